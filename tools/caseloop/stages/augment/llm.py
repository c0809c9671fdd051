"""Reading write-ups with a language model. What it quotes from them is merged and fitted as offline."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec.structs import astuple, replace

from caseloop.formats import reading
from caseloop.formats.case import Case
from caseloop.formats.feedback import Feedback
from caseloop.formats.reading import Exclusion, Link, Meaning, Reading, Statement
from caseloop.matching.topology import reach
from caseloop.services.llm.client import Client
from caseloop.services.llm.reading import read_in_parts
from caseloop.services.llm.schema import Name, Sentence, at_most
from caseloop.stages.augment.offline import read_offline
from caseloop.text.names import Key, is_unknown, key_of, same
from caseloop.text.quotes import Source, gist, numbers_in
from caseloop.text.terms import Vocabulary

_OWN_WORDS = 0.5  # the share of a name's terms that must be the report's
_SHOWN = 3
_MOST_REMARKS = 10
_LONGEST_REMARK = 300  # characters
_KINDS: dict[str, Literal["CAUSES", "PREVENTS", "ENABLES"]] = {
    "causes": "CAUSES", "prevents": "PREVENTS", "enables": "ENABLES",
}  # fmt: skip


class Fact(msgspec.Struct, frozen=True):
    quote: Sentence

    @property
    def names(self) -> tuple[str, ...]:
        return ()


class Thing(Fact, frozen=True):
    name: Name

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name,)


class Step(Fact, frozen=True):
    cause: Name
    effect: Name
    kind: Literal["causes", "prevents", "enables"] = "causes"

    @property
    def names(self) -> tuple[str, ...]:
        return self.cause, self.effect


class Sign(Fact, frozen=True):
    observation: Name
    points_to: Name

    @property
    def names(self) -> tuple[str, ...]:
        return self.observation, self.points_to


class Facts(msgspec.Struct, frozen=True):
    root_causes: Annotated[tuple[Thing, ...], at_most(maxItems=6)]
    links: Annotated[tuple[Step, ...], at_most(maxItems=24)] = ()
    symptoms: Annotated[tuple[Thing, ...], at_most(maxItems=4)] = ()
    signs: Annotated[tuple[Sign, ...], at_most(maxItems=8)] = ()
    ruled_out: Annotated[tuple[Thing, ...], at_most(maxItems=8)] = ()
    fixes: Annotated[tuple[Fact, ...], at_most(maxItems=5)] = ()


class Extraction(msgspec.Struct, frozen=True):
    """The `facts` that a text bears out, quoted in its own words, and the names of those that were `dropped`.

    `requests` identify the replies in the cache.
    """

    facts: Facts
    dropped: tuple[str, ...] = ()
    requests: tuple[str, ...] = ()

    @property
    def count(self) -> int:
        return sum(map(len, astuple(self.facts)))


_F = TypeVar("_F", bound=Fact)


class Assignment(msgspec.Struct, frozen=True):
    """A passage to read. `feedback` is what went wrong when the last reading of it was put to the test."""

    passage: str
    feedback: dict[str, tuple[str, ...]] = {}


def feedback_on(case: Case, feedback: Feedback | None) -> dict[str, tuple[str, ...]]:
    lesson = feedback.per_case.get(case.id) if feedback else None
    if not (lesson and lesson.has_gaps):
        return {}
    lacking = (element for each in lesson.dimensions for element in each.missing_elements)
    found = {
        "missed": tuple(dict.fromkeys((*lesson.missed, *lacking))),
        "wrongly_claimed": lesson.wrongly_claimed,
        "unexplained_observations": lesson.unexplained,
    }
    return {
        key: tuple(text[:_LONGEST_REMARK] for text in texts[:_MOST_REMARKS])
        for key, texts in found.items()
        if texts
    }


def extract(client: Client, assignment: Assignment, vocabulary: Vocabulary) -> Extraction:
    passage, more = assignment.passage, {"feedback": assignment.feedback} if assignment.feedback else {}
    source, terms, numbers = Source(passage), set(vocabulary.terms(passage)), numbers_in(passage)
    dropped, earlier = [], len(client.answered)

    def is_own(name: str) -> bool:
        """A true quotation does not vouch for whatever name comes with it."""
        key = key_of(name, vocabulary)
        is_worded = len(key & terms) >= _OWN_WORDS * len(key) or source.find(name) is not None
        return bool(gist(name)) and is_worded and numbers_in(name) <= numbers

    def grounded(facts: Sequence[_F]) -> tuple[_F, ...]:
        kept = []
        for fact in dict.fromkeys(facts):
            if (quote := source.find(fact.quote)) and all(map(is_own, fact.names)):
                kept.append(replace(fact, quote=quote))
            else:
                dropped.append(" ".join((" → ".join(fact.names) or fact.quote).split()))
        return tuple(kept)

    stated = _together(list(read_in_parts(client, "reread" if more else "augment", passage, Facts, **more)))
    return Extraction(
        Facts(*map(grounded, astuple(stated))), tuple(dropped), tuple(client.answered[earlier:])
    )


def combine(parts: Sequence[Extraction]) -> Extraction:
    dropped = tuple(name for part in parts for name in part.dropped)
    return Extraction(_together([part.facts for part in parts]), dropped)


def notes_on(case_id: str, found: Extraction) -> list[str]:
    notes = []
    if dropped := found.dropped:
        shown = ", ".join(f'"{name:.60}"' for name in dropped[:_SHOWN]) + ", …" * (len(dropped) > _SHOWN)
        total = found.count + len(dropped)
        notes.append(f"{case_id}: dropped {len(dropped)} of the model's {total} facts as ungrounded: {shown}")
    if not _roots(found.facts):
        notes.append(f"{case_id}: the model gave no grounded root cause, so the report was read offline.")
    return notes


def reading_of(case: Case, facts: Facts, vocabulary: Vocabulary) -> Reading:
    """Readings and limits are still read by rule, so no number in the graph is a model's."""
    offline = read_offline(case, vocabulary)
    if not _roots(facts):
        return offline
    key = cache(partial(key_of, vocabulary=vocabulary))
    sentences, gists = list(offline.sentences), [gist(each.text) for each in offline.sentences]
    names: dict[Key, str] = {}

    def cite(fact: Fact) -> int:
        """The sentence that holds the quotation. One that spans several is added as an aside."""
        wanted = gist(fact.quote)
        if not any(wanted in each for each in gists):
            sentences.append(reading.Sentence(fact.quote, "aside"))
            gists.append(wanted)
        return next(number for number, each in enumerate(gists) if wanted in each)

    def named(name: str) -> str:
        """The first spelling of a thing stands for the later ones, so that the steps join up."""
        known = next((each for each in names if same(each, key(name))), key(name))
        return names.setdefault(known, name.strip())

    roots = {named(each.name): cite(each) for each in _roots(facts)}
    steps = (Link(named(s.cause), named(s.effect), cite(s), _KINDS[s.kind]) for s in facts.links)
    links = tuple(dict.fromkeys(link for link in steps if link.cause != link.effect))
    # One part of a long report may take for the root what another part traces further back.
    causal = [(link.cause, link.effect) for link in links if link.kind == "CAUSES"]
    later = {name for root in roots for name in reach(root, causal)}
    excluded = set(map(cite, facts.ruled_out))
    found = replace(
        offline,
        causes=tuple(
            Statement(*root) for root in roots.items() if root[0] not in later or roots.keys() <= later
        ),
        reserves=(),
        links=links,
        meanings=tuple(Meaning(s.observation.strip(), s.points_to.strip(), cite(s)) for s in facts.signs),
        exclusions=tuple(
            Exclusion(e.name.strip(), sentences[cite(e)].text, cite(e)) for e in facts.ruled_out
        ),
        limits=tuple(number for number in offline.limits if number not in excluded),
        symptoms=tuple(Statement(each.name.strip(), cite(each)) for each in facts.symptoms),
        fixes=tuple(Statement(sentences[n].text, n) for n in dict.fromkeys(map(cite, facts.fixes))),
    )
    return replace(found, sentences=tuple(sentences))


def _roots(facts: Facts) -> list[Thing]:
    return [root for root in facts.root_causes if not is_unknown(root.name)]


def _together(parts: Sequence[Facts]) -> Facts:
    return Facts(*(sum(lists, ()) for lists in zip(*map(astuple, parts), strict=True)))
