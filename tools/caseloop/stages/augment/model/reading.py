"""A language model's facts as a reading, which is then merged and fitted as an offline one is."""

import re
from bisect import bisect
from collections.abc import Iterable, Mapping
from functools import cache, partial
from itertools import accumulate
from typing import Literal, get_args

from msgspec.structs import replace

from caseloop.documents.dates import date_in
from caseloop.formats.actions import Action
from caseloop.formats.case import Case
from caseloop.formats.graph import reach
from caseloop.formats.reading import Exclusion, Link, Meaning, Reading, Role, Sentence, Statement
from caseloop.reader.action_facts import plain
from caseloop.reader.actions import read_actions
from caseloop.reader.quotes import quotable
from caseloop.stages.augment.merging.memory import ReadingWithActions
from caseloop.stages.augment.model.extraction import Extraction, why_offline
from caseloop.stages.augment.model.facts import Fact, Facts, FollowUp, Remedy, RootCause
from caseloop.stages.augment.offline import read_offline
from caseloop.text.names import Key, key_of
from caseloop.text.quotes import gist
from caseloop.text.terms import Vocabulary

_SUSPECTED_CERTAINTY = (
    0.4  # the certainty of a cause that its writer only suspects; under a half, a cause is doubtful
)
_URL = re.compile(r"https?://\S+")
_KINDS: dict[str, Literal["CAUSES", "PREVENTS", "ENABLES"]] = {
    "causes": "CAUSES", "prevents": "PREVENTS", "enables": "ENABLES",
}  # fmt: skip
_REMEDIES: tuple[str, ...] = get_args(Remedy.__annotations__["kind"])


class _Sentences:
    """A write-up's sentences, in which the model's quotations are found."""

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        self.all = list(sentences)
        self._gists = [gist(each.text) for each in self.all]

    def cite(self, fact: Fact, role: Role | None = None) -> int:
        """Return the longest sentence of the quotation, having given them all the role."""
        return max(self.span(fact, role), key=lambda number: len(self._gists[number]))

    def span(self, fact: Fact, role: Role | None = None) -> tuple[int, ...]:
        """Return the sentences of the quotation. Words that the reader took otherwise are added as one."""
        wanted = gist(fact.quote)
        start = "".join(self._gists).find(wanted)
        if start < 0:
            start = sum(map(len, self._gists))
            self.all.append(Sentence(plain(fact.quote), "aside"))
            self._gists.append(wanted)
        ends = list(accumulate(map(len, self._gists)))
        found = tuple(range(bisect(ends, start), bisect(ends, start + len(wanted) - 1) + 1))
        for number in found:
            if role and self.all[number].role != "title":
                self.all[number] = replace(self.all[number], role=role)
        return found


def reading_of(case: Case, found: Extraction, labels: Mapping[str, str], vocabulary: Vocabulary) -> Reading:
    """Return the reading that the facts make. `labels` has the earlier label of each cause that recurs.

    Measurements and limits are still read by rule, so no number in the graph is a model's.
    """
    offline, facts = read_offline(case, vocabulary), found.facts
    if why_offline(case, found):
        return offline
    key = cache(partial(key_of, vocabulary=vocabulary))
    sentences = _Sentences(  # the model's symptoms replace those that were read by rule
        replace(each, role="story") if each.role == "symptom" and facts.symptoms else each
        for each in offline.sentences
    )
    names: dict[Key, str] = {}

    def named(name: str) -> str:
        """Return one spelling for names with the same terms. A word more or less makes another thing."""
        return names.setdefault(key(name), labels.get(name, name).strip())

    for check in facts.checks:  # the agent offers a case's symptoms as what to check next
        sentences.cite(check, "symptom")
    symptoms = tuple(Statement(each.name.strip(), sentences.cite(each, "symptom")) for each in facts.symptoms)
    remedies = sorted(facts.fixes, key=lambda each: _REMEDIES.index(each.kind))
    fixes = dict.fromkeys(sentences.cite(each, "fix") for each in remedies if each.kind != "failed")
    causes: dict[str, Statement] = {}
    for root in roots_of(facts):
        causes.setdefault(named(root.name), _cause(root, named(root.name), sentences))
    steps = (Link(named(s.cause), named(s.effect), sentences.cite(s), _KINDS[s.kind]) for s in facts.links)
    links = tuple(dict.fromkeys(link for link in steps if link.cause != link.effect))
    meanings = tuple(
        Meaning(s.observation.strip(), named(s.points_to), sentences.cite(s)) for s in facts.signs
    )
    excluded = {each.name.strip(): sentences.cite(each, "cause") for each in facts.ruled_out}
    follow_ups = tuple(dict.fromkeys(_action(each, case.report) for each in facts.action_items))
    return ReadingWithActions(
        sentences=tuple(sentences.all),
        title=offline.title or next((each.name.strip() for each in facts.title), ""),
        date=next((each.day for each in facts.date), offline.date),
        causes=tuple(causes.values()),
        links=links,
        symptoms=symptoms,
        fixes=tuple(Statement(quotable(sentences.all[number].text), number) for number in fixes),
        meanings=meanings,
        exclusions=tuple(Exclusion(name, sentences.all[n].text, n) for name, n in excluded.items()),
        limits=tuple(number for number in offline.limits if number not in excluded.values()),
        follow_ups=follow_ups or read_actions(case.report),
    )


def roots_of(facts: Facts) -> list[RootCause]:
    """Return the root causes, without a suspicion beside a finding, or one that follows from another.

    One part of a long report may take for the root what another part traces further back.
    """
    roots = [root for root in facts.root_causes if root.established] or list(facts.root_causes)
    causal = [(gist(link.cause), gist(link.effect)) for link in facts.links if link.kind == "causes"]
    later = {name for root in roots for name in reach(gist(root.name), causal)}
    return [root for root in roots if gist(root.name) not in later] or roots


def _cause(root: RootCause, label: str, sentences: _Sentences) -> Statement:
    return Statement(
        label,
        sentences.cite(root),
        doubtful=not root.established,
        quote=sentences.span(root, "cause"),
        certainty=1 if root.established else _SUSPECTED_CERTAINTY,
    )


def _action(item: FollowUp, report: str) -> Action:
    """Return the action item, without an owner, date or link that the write-up does not have."""
    owner, due, link = (
        text if text in report else "" for text in map(str.strip, (item.owner, item.due, item.link))
    )
    done = None if item.status == "unstated" else item.status == "done"
    return Action(plain(item.quote), done, owner, date_in(due) or due, link if _URL.fullmatch(link) else "")
