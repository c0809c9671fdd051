"""Reading one report: its sentences are ranked first, and the chosen ones cut down to labels second."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from caseloop.formats.reading import Exclusion, Link, Meaning, Reading, Role, Sentence, Statement
from caseloop.reader import chains
from caseloop.reader.blame import named_causes
from caseloop.reader.causes import choose_causes
from caseloop.reader.cues import folded, has, pattern, search
from caseloop.reader.dates import without_date, without_stamp
from caseloop.reader.fixes import read_fixes
from caseloop.reader.labels import is_amiss, is_specific, statement_in
from caseloop.reader.links import Step, hinted_steps, read_steps
from caseloop.reader.outline import Line, read_outline
from caseloop.reader.ranking import Ranking
from caseloop.reader.signs import read_exclusions, read_meanings, read_symptoms
from caseloop.text import lexicon
from caseloop.text.measurements import read_measures
from caseloop.text.names import key_of
from caseloop.text.terms import Vocabulary

_ROLES: dict[str, Role] = {
    "title": "title", "symptom": "symptom", "cause": "cause", "factors": "cause", "excluded": "cause",
    "fix": "fix", "plans": "fix", "lessons": "aside", "about": "aside",
}  # fmt: skip
_LIMIT_WORDS = frozenset().union(
    lexicon.ABOVE, lexicon.BELOW, lexicon.COMPARATIVES, lexicon.TRAILING_COMPARATORS, lexicon.CEILINGS,
    lexicon.FLOORS, lexicon.EXPECTATIONS, lexicon.HABITS, lexicon.RANGE_NORMS,
)  # fmt: skip
_FULL_ACCOUNT = 10  # sentences
_NOT_THE_INCIDENT = ("plans", "lessons")


class Parsed(NamedTuple):
    """What is known before a cause is chosen. `told` are the sentences by index; `body` lacks the title."""

    told: dict[int, Line]
    body: dict[int, Line]
    steps: dict[int, list[Step]]
    meanings: list[Meaning]
    exclusions: list[Exclusion]
    ranking: Ranking


def read_report(text: str, vocabulary: Vocabulary | None = None) -> Reading:
    """What a Markdown report states. It depends on nothing but the text and the vocabulary's glossary."""
    vocabulary = vocabulary or Vocabulary()
    key = cache(partial(key_of, vocabulary=vocabulary))
    title, date, lines = read_outline(text)
    if _is_blank_form(lines):
        return Reading(tuple(Sentence(line.text, "aside", line.heading) for line in lines), title)
    told, body, steps, meanings, exclusions, ranking = parse(lines, vocabulary)
    blaming, excluding = ranking.told, {each.sentence for each in exclusions}
    causes, reserves = choose_causes(ranking, [each.hypothesis for each in exclusions], key)
    causes = [_by_its_name(_by_its_code(cause), meanings, vocabulary) for cause in causes]
    sure = [cause for cause in causes if not cause.doubtful]
    symptoms = read_symptoms(blaming, steps, sure, vocabulary)
    fixes = read_fixes(body, causes, vocabulary)

    ruled_out = {key(each.hypothesis) for each in exclusions}
    guessed = {cause.sentence for cause in causes}  # any other guess is no step
    links = [
        link
        for link in _links(told, steps, vocabulary)
        if key(link.cause) not in ruled_out and (not link.inferred or link.sentence in guessed)
    ]
    links += (
        Link(cause, effect, index, inferred=True)
        for index, line in blaming.items()
        if line.section not in ("fix", *_NOT_THE_INCIDENT)
        for cause, effect in hinted_steps(line.text, vocabulary)
        if cause and effect and key(cause) not in ruled_out
    )
    links = chains.join(links, causes, key)
    for cause in sure:
        if any(step.certainty == "confirmed" for step in steps.get(cause.sentence, ())):
            links += chains.bridge(cause, links, causes)
        links += chains.onset(cause, links, lines[cause.sentence].text)
    links += chains.endings(sure, links, symptoms, key)

    roles: dict[int, Role] = dict.fromkeys((fix.sentence for fix in fixes), "fix")
    labels = {cause.label for cause in sure}
    concluding = [link.sentence for link in links if link.cause in labels and not link.inferred]
    concluding += [
        cause.sentence
        for cause in causes
        if not cause.doubtful or has(lines[cause.sentence].text, "guessing")
    ]
    roles |= dict.fromkeys([*excluding, *concluding], "cause")
    roles |= dict.fromkeys(
        (symptom.sentence for symptom in symptoms if symptom.sentence not in roles), "symptom"
    )
    return Reading(
        tuple(Sentence(line.text, _role(line, roles.get(i)), line.heading) for i, line in enumerate(lines)),
        title,
        date,
        tuple(causes),
        tuple(reserves),
        tuple(links),
        tuple(symptoms),
        tuple(fixes),
        tuple(meanings),
        tuple(exclusions),
        tuple(i for i, line in told.items() if i not in excluding and _sets_limit(line, vocabulary)),
    )


def parse(lines: Sequence[Line], vocabulary: Vocabulary) -> Parsed:
    told = {
        index: line._replace(text=without_date(line.text)) if line.section == "title" else line
        for index, line in enumerate(lines)
        if _is_told(line)
    }
    steps = {index: found for index, line in told.items() if (found := read_steps(line.text, vocabulary))}
    meanings, exclusions = _meanings_and_exclusions(told, steps, vocabulary)
    excluding = {each.sentence for each in exclusions}
    blaming = {
        index: line
        for index, line in told.items()
        if index not in excluding
        or line.labelled
        or named_causes(line.text, vocabulary)
        or _affirms(steps.get(index, ()))
        if line.section != "excluded" and not _is_byline(told, index)
    }
    body = {index: line for index, line in told.items() if line.section != "title"}
    ranking = Ranking(_account_first(blaming), steps, read_fixes(body, [], vocabulary)[:3], vocabulary)
    return Parsed(told, body, steps, meanings, exclusions, ranking)


def _is_blank_form(lines: Sequence[Line]) -> bool:
    """Whether it is a template that nobody has filled in, whose text is advice and examples."""
    titles = {line.text for line in lines if line.section == "title"}
    if any(
        is_amiss(title) and not search("placeholder", title) and not has(title, "form") for title in titles
    ):
        return False  # someone has begun, and left some parts as they were
    headings = {line.heading for line in lines} | titles
    return sum(bool(search("placeholder", heading)) for heading in headings) > 1


def _is_told(line: Line) -> bool:
    """Whether the writer states it of the incident."""
    if not line.prose or line.void or line.section == "about":
        return False
    if line.text.endswith(("?", "？")):
        return bool(search("why", line.text))
    is_stated = line.section in ("fix", "plans") or (line.labelled and not has(line.text, "form"))
    return not _is_aside(line) and (is_stated or not search("prompt", line.text))


def _account_first(told: Mapping[int, Line]) -> Mapping[int, Line]:
    """After a full account or beside a root cause, a run of "why?" ends in how the team works.

    Its last answer then has no privilege.
    """
    asked = [index for index, line in told.items() if search("why", line.text)]
    asking = {told[index].heading for index in asked} | {
        line.heading for line in told.values() if search("whys", line.heading)
    }
    causes = {line.heading for line in told.values() if line.section == "cause"}
    if asking and any(search("root", heading) for heading in causes - asking):
        return {i: line for i, line in told.items() if line.heading not in asking & causes and i not in asked}
    if len(asked) < 2 or sum(index < asked[0] for index in told) < _FULL_ACCOUNT:
        return told
    return {
        index: line._replace(section="story") if line.heading in asking and not line.labelled else line
        for index, line in told.items()
        if index not in asked
    }


def _is_byline(told: Mapping[int, Line], index: int) -> bool:
    """A date on a line of its own, or a name that is not all that a cause section says."""
    line = told[index]
    is_plain = line.section == "cause" and not line.item and not line.labelled
    if not is_plain or not pattern("person").fullmatch(line.text) or is_amiss(line.text):
        return not without_stamp(line.text).strip(". ")
    return any(
        told[each].heading == line.heading for each in (index - 1, index + 1, index + 2) if each in told
    )


def _is_aside(line: Line) -> bool:
    return bool(search("aside", line.text) or search("placeholder", line.text))


def _role(line: Line, found: Role | None) -> Role:
    if found and line.section != "title":
        return found
    if not line.prose:
        return "fix" if line.section == "fix" else "output"
    if line.section != "title" and (line.void or _is_aside(line)):
        return "aside"
    return _ROLES.get(line.section, "story")


def _affirms(steps: Sequence[Step]) -> bool:
    return any(step.is_real and step.cause for step in steps)


def _meanings_and_exclusions(
    told: Mapping[int, Line], steps: Mapping[int, Sequence[Step]], vocabulary: Vocabulary
) -> tuple[list[Meaning], list[Exclusion]]:
    meanings: list[Meaning] = []
    exclusions: list[Exclusion] = []
    for index, line in told.items():
        if line.section not in _NOT_THE_INCIDENT:
            previous = told[index - 1].text if index - 1 in told else ""
            meanings += read_meanings(line.text, previous, index, vocabulary)
            exclusions += read_exclusions(line, previous, index, steps.get(index, ()), vocabulary)
    return meanings, exclusions


def _by_its_code(cause: Statement) -> Statement:
    """A code with its gloss in brackets is a whole name. What follows it is this incident's circumstance."""
    coded = re.match(r"[^\W_]+(?:_[^\W_]+)+ \([^()]+\)", cause.label)
    return Statement(coded[0], cause.sentence, cause.doubtful) if coded else cause


def _by_its_name(cause: Statement, meanings: Sequence[Meaning], vocabulary: Vocabulary) -> Statement:
    """An identifier that a sign was said to stand for is the cause's name, without the verb after it."""
    for name in (each.meaning for each in meanings if each.meaning.isascii() and not cause.label.isascii()):
        if (
            cause.label.startswith(name)
            and len(cause.label) <= len(name) + 2
            and not has(cause.label, "fault")
        ):
            return Statement(name, cause.sentence, cause.doubtful)
    return cause


def _links(
    told: Mapping[int, Line], steps: Mapping[int, Sequence[Step]], vocabulary: Vocabulary
) -> Iterator[Link]:
    for index, own in steps.items():
        for step in own if told[index].section not in _NOT_THE_INCIDENT else ():
            cause = step.cause
            if not cause and index - 1 in told:
                earlier = [each.effect for each in steps.get(index - 1, ()) if each.effect and each.is_real]
                cause = earlier[-1] if earlier else statement_in(told[index - 1].text, vocabulary)
            is_response = (
                has(step.effect, "repairing") and search("repair", step.effect) and not is_amiss(step.effect)
            )
            if (
                step.is_real
                and step.effect
                and not is_response
                and (step.cause or is_specific(cause, vocabulary))
            ):
                yield Link(cause, step.effect, index, step.kind, inferred=step.certainty == "guessed")


def _sets_limit(line: Line, vocabulary: Vocabulary) -> bool:
    if line.section in ("fix", *_NOT_THE_INCIDENT) or not any(map(str.isdigit, line.text)):
        return False
    words = re.findall(r"[a-z]+|[<>]", folded(line.text))
    may_set_one = not line.text.isascii() or not _LIMIT_WORDS.isdisjoint(words)  # spares most the slow test
    return may_set_one and bool(read_measures(line.text, vocabulary.tokens(line.text))[1])
