"""Ranking a report's sentences as statements of its cause, by section, cues and weight in the report."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from caseloop.formats.reading import Statement
from caseloop.reader.chains import KeyOf, mentions
from caseloop.reader.cues import cues_in, folded, has, search, section_named
from caseloop.reader.dates import without_stamp
from caseloop.reader.labels import is_amiss, is_specific, name_in, news, shortened, statement_in, tidy
from caseloop.reader.links import Step
from caseloop.reader.outline import Line
from caseloop.reader.weights import centrality
from caseloop.text.names import is_unknown
from caseloop.text.terms import Vocabulary

_SECTIONS = {
    "cause": 5.0, "factors": 1.5, "summary": 1.2, "fix": 0.5, "symptom": -0.3, "plans": -2.5, "lessons": -1.5,
}  # fmt: skip
_WORDING = {
    "slip": 1.0, "revealing": 1.5, "finding": 0.6, "changing": 0.3, "confirming": 0.3,
    "guessing": -0.3, "reporting": -0.7, "responding": -0.7, "planning": -1.5, "unreal": -1.0, "curing": -1.0,
    "recovered": -1.0,
}  # fmt: skip
_NAMED, _BLAMED, _LINKED, _AMISS, _CENTRAL = 6.0, 3.0, 1.5, 1.0, 2.0
_RIVAL = 0.55  # of the best score, for a second statement of a long report to be a cause too
_SHORT = 14  # sentences; so short a report has no asides, and each of its links is about the incident
_MOST_CAUSES = 12
_MOST_RESERVES = 3
_CONSIDERED = 12
_PERSON = re.compile(r"(?:[A-Z][a-z]*\.?,? ?){2,3}(?:\(.*\))?")


class Candidate(NamedTuple):
    """`outright` says that the report calls it a cause, where otherwise the reader infers as much."""

    score: float
    statement: Statement
    outright: bool = False


class Causes(NamedTuple):
    chosen: list[Statement]
    reserves: list[Statement]


def named_causes(sentence: str, vocabulary: Vocabulary) -> list[str]:
    """What the sentence itself calls the cause."""
    match = search("named", sentence) if re.search("cause|culprit|reason|因", folded(sentence)) else None
    if not match or search("promise", match[1][:60]):
        return []
    several = re.search(r"causes\b|两个|三个", match.string[: match.start(1)])
    text = sentence[slice(*match.span(1))]
    parts = re.split(r",? and (?:also )?|; |以及|、", text) if several else [text]
    return [
        label
        for part in parts
        if (label := _stated(news(part) if match.end(1) < match.end() else part, vocabulary))
    ]


def _stated(text: str, vocabulary: Vocabulary) -> str:
    """The label in words that are given as the cause."""
    if instead := search("instead", text):
        text = text[instead.start(1) :]
    elif is_unknown(text) or re.match(r"not (?:an?|the|yet|due|caused)\b|不是|并非", folded(text)):
        return ""
    if affirmed := search("affirmed", text):
        text = text[: affirmed.start()]
    label = name_in(text, vocabulary)
    return label if is_specific(label, vocabulary) else ""


class CauseRanking:
    """`told` are the sentences that may state a cause, and `steps` the links that they state."""

    def __init__(
        self,
        told: Mapping[int, Line],
        steps: Mapping[int, Sequence[Step]],
        vocabulary: Vocabulary,
        key: KeyOf,
    ) -> None:
        self._told, self._vocabulary, self._key = told, vocabulary, key
        self._order = list(told)
        self._steps = {
            index: [step for step in own if step.is_real and not step.weak and step.kind == "CAUSES"]
            for index, own in steps.items()
        }
        self._unreal = {index for index, own in steps.items() if not any(step.is_real for step in own)}
        self._is_short = len(told) <= _SHORT

    def choose(self, title: str, excluded: Sequence[str]) -> Causes:
        ranked = [
            each
            for each in self._ranked(title)
            if each.outright
            or not any(self._key(each.statement.label) <= self._key(name) for name in excluded)
        ]
        chosen = self._explicit() or self._last_why() or self._listed() or self._best(ranked)
        chosen = self._distinct(chosen)[:_MOST_CAUSES]
        used = {cause.sentence for cause in chosen}
        reserves = [each.statement for each in ranked if each.statement.sentence not in used]
        return Causes(chosen, reserves[:_MOST_RESERVES])

    def _explicit(self) -> list[Statement]:
        """The "Root cause:" lines. Those that say "root" outrank a plain "Cause:"."""
        lines = {i: line for i, line in self._told.items() if line.labelled and line.section == "cause"}
        roots = {i: line for i, line in lines.items() if re.search("root|根", folded(line.heading))}
        found = []
        for index, line in (roots or lines).items():
            named = named_causes(line.text, self._vocabulary)
            blamed = [s.source for s in self._steps.get(index, ()) if s.backward and not s.effect]
            for label in named or [_stated(blamed[0] if blamed else line.text, self._vocabulary)]:
                if label and not search("promise", label):
                    found.append(Statement(label, index, self._is_guess(index)))
        return [each for each in found if not each.doubtful] or found

    def _last_why(self) -> list[Statement]:
        """The answer to the last of a run of "why?"."""
        asked = [place for place, index in enumerate(self._order) if search("why", self._told[index].text)]
        if len(asked) < 2 or asked[-1] - asked[-2] > 4:
            return []
        for index in self._order[asked[-1] :][:2]:
            text = self._told[index].text
            answer = text[question.end() :] if (question := search("why", text)) else text
            if label := statement_in(answer, self._vocabulary):
                return [Statement(label, index, self._is_guess(index))]
        return []

    def _listed(self) -> list[Statement]:
        """The items of a list of causes. A list of steps, or of events in order, is none."""
        sections = {line.section for line in self._told.values()}
        name = "cause" if "cause" in sections or not self._is_short else "factors"
        section = [(index, line) for index, line in self._told.items() if line.section == name]
        first = next((place for place, (_, line) in enumerate(section) if line.item), None)
        if first is None or (first and not search("promise", section[first - 1][1].text)):
            return []
        if any(named_causes(line.text, self._vocabulary) for _, line in section):
            return []
        found = [
            Statement(label, index, self._is_guess(index))
            for index, line in section
            if line.item and index not in self._unreal and without_stamp(line.text) == line.text
            if (label := _stated(self._label(index), self._vocabulary))
        ]
        return found if self._is_short else sorted(found, key=lambda each: not is_amiss(each.label))

    def _ranked(self, title: str) -> list[Candidate]:
        weights = centrality(self._told, title, self._vocabulary)
        scores = {index: self._score(index) + _CENTRAL * weights[index] for index in self._told}
        opening = [i for i, line in self._told.items() if line.section == "cause" and not self._is_byline(i)]
        for index in opening[:1]:
            scores[index] += 1.5 if self._is_short or is_amiss(self._told[index].text) else 0
        for place, index in enumerate(self._order):
            steps = self._steps.get(index)
            if place and steps and not steps[0].cause:  # "This caused…" speaks for the sentence before
                scores[self._order[place - 1]] += _LINKED
                scores[index] -= _LINKED
        found = []
        for index in sorted(scores, key=lambda index: -scores[index])[:_CONSIDERED]:
            line = self._told[index]
            named = named_causes(line.text, self._vocabulary)
            if self._is_byline(index) or (index in self._unreal and not named):
                continue
            outright = bool(named) or line.section == "cause"
            doubtful = self._is_guess(index) or not (outright or self._has_grounds(index))
            for label in named or [self._label(index)]:
                if (
                    is_specific(label, self._vocabulary)
                    and not is_unknown(label)
                    and not search("promise", label)
                ):
                    found.append(Candidate(scores[index], Statement(label, index, doubtful), outright))
        return self._upstream_first(found)

    def _score(self, index: int) -> float:
        line, steps = self._told[index], self._steps.get(index, ())
        cues = cues_in(line.text)
        score = _SECTIONS.get(line.section, 0) + sum(
            weight for kind, weight in _WORDING.items() if kind in cues
        )
        score += (
            _AMISS * is_amiss(line.text) - 1.0 * ("clear" in cues) - 2.0 * line.text.endswith((":", "："))
        )
        if named_causes(line.text, self._vocabulary):
            return (
                max(score, 0)
                + _NAMED
                - 2.0 * ("guessing" in cues)
                - 4.0 * has(line.text, "at_first") * ("guessing" in cues)
            )
        if any(step.certainty == "confirmed" or (step.cause and not step.effect) for step in steps):
            return score + _BLAMED
        if search("located", line.text):
            return score + _BLAMED
        return (
            score
            + _LINKED * bool(steps)
            - 3.0 * bool(search("unknown", line.text) and line.section != "cause")
        )

    def _label(self, index: int) -> str:
        text, vocabulary = self._told[index].text, self._vocabulary
        if located := search("located", text):
            return name_in(text[located.start(1) :], vocabulary)
        steps = [step for step in self._steps.get(index, ()) if step.cause]
        effects = {step.effect for step in steps}
        sources = [step for step in steps if step.cause not in effects]
        step = next(
            (each for each in sources if each.certainty == "confirmed"), sources[0] if sources else None
        )
        if step:
            label = (
                name_in(step.source, vocabulary) if step.backward else statement_in(step.source, vocabulary)
            )
            is_whole = is_amiss(label) and len(vocabulary.terms(label)) > 2
            if is_specific(label, vocabulary) and (
                self._is_short or is_whole or not step.effect or not text.isascii()
            ):
                return label
            if step.backward and len(text.split()) > 30:
                return label
            return shortened(tidy(news(text)))
        return statement_in(text, vocabulary)

    def _is_byline(self, index: int) -> bool:
        """A name or a date on a line of its own."""
        line = self._told[index]
        is_name = (
            _PERSON.fullmatch(line.text) and not line.item and not line.labelled and not is_amiss(line.text)
        )
        follows = index + 1 in self._told and self._told[index + 1].section == line.section
        return bool(is_name and (follows or index - 1 in self._told)) or not without_stamp(line.text).strip(
            ". "
        )

    def _is_guess(self, index: int) -> bool:
        line, steps = self._told[index], self._steps.get(index, ())
        if any(step.certainty == "confirmed" for step in steps):
            return False
        is_hedged = has(line.heading, "guessing") and section_named(line.heading, whole=True) == "cause"
        return is_hedged or has(line.text, "guessing") or bool(search("unknown", line.text))

    def _has_grounds(self, index: int) -> bool:
        """Whether the report explains anything by the sentence, or only tells it."""
        line, following = self._told[index], self._steps.get(index + 1)
        if self._steps.get(index) or (following and not following[0].cause) or search("located", line.text):
            return True
        is_found = has(line.text, "finding", "slip") or line.section in ("factors", "fix")
        is_mended = (
            self._is_short
            and index != self._order[0]
            and line.section != "symptom"
            and any(
                has(later.text, "repairing")
                and self._key(later.text) & self._key(line.text)
                and not search("futile", later.text)
                for place, later in self._told.items()
                if place > index
            )
        )
        return has(line.text, "revealing") or (is_amiss(news(line.text)) and (is_found or is_mended))

    def _upstream_first(self, ranked: list[Candidate]) -> list[Candidate]:
        """What the report explains by something else is a step, and gives its place to that."""
        for _ in range(4 if ranked and not ranked[0].outright else 0):
            deeper = next((each for each in ranked[1:] if self._explains(each, ranked[0])), None)
            if not deeper:
                break
            ranked = [
                deeper._replace(score=ranked[0].score),
                *(each for each in ranked if each is not deeper),
            ]
        return ranked

    def _explains(self, one: Candidate, other: Candidate) -> bool:
        label = self._key(other.statement.label)
        steps = self._steps.get(one.statement.sentence, ()) if not one.statement.doubtful else ()
        return not mentions(self._key(one.statement.label), label) and any(
            step.cause
            and step.effect
            and mentions(self._key(step.effect), label)
            and (self._is_short or len(label) <= 2 * len(self._key(step.effect)))
            for step in steps
        )

    def _best(self, ranked: list[Candidate]) -> list[Statement]:
        if not ranked:
            return []
        sure = [each for each in ranked if not each.statement.doubtful]
        best = sure[0] if sure and (self._is_short or sure[0].score >= ranked[0].score - 1) else ranked[0]
        chosen = [each.statement for each in ranked if each.statement.sentence == best.statement.sentence]
        others = [each for each in ranked if each.statement not in chosen and not self._explains(best, each)]
        others = [
            each
            for each in others
            if not mentions(self._key(each.statement.label), self._key(chosen[0].label))
        ]
        if not self._is_short:
            chosen += [each.statement for each in others if each.score >= _RIVAL * best.score][:1]
        elif not best.outright and any(has(line.text, "further") for line in self._told.values()):
            linked = [each for each in others if self._steps.get(each.statement.sentence) and each in sure]
            chosen += [
                e.statement for e in linked if not any(self._explains(o, e) for o in sure if o is not e)
            ][:1]
        elif best.outright:
            chosen += [
                e.statement
                for e in others
                if e in sure and named_causes(self._told[e.statement.sentence].text, self._vocabulary)
            ]
        if self._is_unsolved(best):
            return [Statement(each.label, each.sentence, True) for each in chosen[:1]]
        return chosen

    def _is_unsolved(self, best: Candidate) -> bool:
        """Whether the report's last word is that the cause is not known."""
        for index, line in self._told.items():
            if line.section == "cause" and is_unknown(line.text):
                return True
            is_last_word = index >= best.statement.sentence or line.section in ("summary", "cause", "fix")
            if (
                is_last_word
                and (not best.outright or line.section == "cause")
                and search("unknown", line.text)
            ):
                return True
        return False

    def _distinct(self, causes: list[Statement]) -> list[Statement]:
        return list({self._key(cause.label): cause for cause in reversed(causes)}.values())[::-1]
