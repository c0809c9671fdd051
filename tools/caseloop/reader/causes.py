"""Ranking a report's sentences as statements of its cause, by section, cues and weight in the report."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from caseloop.formats.reading import Statement
from caseloop.reader.blame import blame_in, cause_in, given_cause, named_causes
from caseloop.reader.chains import KeyOf, mentions
from caseloop.reader.cues import cues_in, folded, has, search
from caseloop.reader.dates import without_stamp
from caseloop.reader.labels import is_amiss, news, statement_in
from caseloop.reader.links import Step
from caseloop.reader.outline import Line
from caseloop.reader.weights import centrality, topics
from caseloop.text.names import is_unknown
from caseloop.text.terms import Vocabulary

# A sentence's score is the sum of these, and of its centrality.
_SECTION = {
    "cause": 5.0, "summary": 1.5, "title": 0.5, "factors": 1.0, "fix": 0.3, "symptom": -0.3, "lessons": -1.0,
    "plans": -2.5,
}  # fmt: skip
_BLAME = {"named": 6.0, "blamed": 3.0, "linked": 1.3, "": 0.0}
_WORDING = {
    "fault": 0.9,  "negating": 0.3, "revealing": 1.5, "finding": 0.7, "changing": 0.4,
    "guessing": -0.2, "clear": -0.7, "reporting": -0.7, "responding": -0.7, "curing": -0.5, "recovered": -1.0,
    "unreal": -1.0, "secondary": -1.5, "planning": -1.5,
}  # fmt: skip
_CENTRAL = 2.0
_SLIP = 1.2
_MENDED = 1.0
_ECHO = -1.0
_FOLLOWS_CHANGE = 0.6
_OPENS_SECTION = 1.5
_IS_REPAIR = -2.0

_RIVAL = 0.55  # of the best score, for a second statement in a long report to be a cause too
_SHORT = 8  # sentences; so short a report has no asides, and each of its links is about the incident
_OPENING = 5  # sentences; with no heading over them, they are a long report's summary
_LONGEST_NAME = 7  # words; what is longer is a sentence
_CONSIDERED = 6
_MOST_CAUSES = 12
_MOST_RESERVES = 2
_PERSON = re.compile(
    r"[-—–~ ]*(?:[Bb]y )?[A-Z][^\W\d]*\.?(?:[ '-][A-Z][^\W\d]*\.?){1,3}(?: \(.*\)|, [^.]{1,30})?"
)


class Causes(NamedTuple):
    chosen: list[Statement]
    reserves: list[Statement]


class _Candidate(NamedTuple):
    """`outright` says that the report calls it a cause, where otherwise the reader infers as much."""

    score: float
    cause: Statement
    outright: bool


class CauseRanking:
    """`told` are the sentences that may state a cause, by index, and `steps` the links that they state.

    `fixes` count as evidence: what was put right is what was wrong.
    """

    def __init__(
        self,
        told: Mapping[int, Line],
        steps: Mapping[int, Sequence[Step]],
        fixes: Sequence[Statement],
        vocabulary: Vocabulary,
        key: KeyOf,
    ) -> None:
        self._vocabulary, self._key = vocabulary, key
        self._fixes = {fix.sentence: topics(fix.label, vocabulary) for fix in fixes}
        self._told = {index: line for index, line in told.items() if not _is_byline(told, index)}
        self._steps = {
            index: [
                step
                for step in steps.get(index, ())
                if step.is_real and not step.weak and step.kind == "CAUSES"
            ]
            for index in told
        }
        self._unreal = {index for index, own in steps.items() if not any(step.is_real for step in own)}
        self._blame = {i: blame_in(line.text, self._steps[i], vocabulary) for i, line in self._told.items()}
        self._title = next((line.text for line in told.values() if line.section == "title"), "")
        self._section = [index for index, line in self._told.items() if line.section == "cause"]
        self._is_short = (
            len(told) <= _SHORT
            or not any(line.heading or line.item for line in told.values())
            and len(told) <= 2 * _SHORT
        )
        for index in [
            index for index, blame in self._blame.items() if blame == "named" and self._is_thin(index)
        ]:
            self._blame[index] = "linked"
        self._is_brief = 0 < len(self._section) <= 3  # such a section holds the verdict, and no background

    def choose(self, excluded: Sequence[str]) -> Causes:
        ruled_out = list(map(self._key, excluded[:_MOST_CAUSES]))
        candidates = (
            each
            for each in self._candidates()
            if each.outright or not any(self._key(each.cause.label) <= key for key in ruled_out)
        )
        ranked = self._upstream_first(list(islice(candidates, 3 if self._is_brief else _CONSIDERED)))
        chosen = self._explicit(ranked) or self._last_why() or self._listed() or self._best(ranked)
        if all(each.doubtful for each in chosen):
            chosen = (chosen + self._subject())[:2]
        distinct = {self._key(cause.label): cause for cause in reversed(chosen[:_MOST_CAUSES])}
        chosen = [cause for cause in chosen if cause in distinct.values()]
        used = {cause.sentence for cause in chosen}
        return Causes(
            chosen, [each.cause for each in ranked if each.cause.sentence not in used][:_MOST_RESERVES]
        )

    def _is_thin(self, index: int) -> bool:
        """Whether a long report calls something the cause in passing, by a name that cannot stand alone."""
        if self._is_short or self._told[index].section not in ("story", "plans", "lessons"):
            return False
        name = named_causes(self._told[index].text, self._vocabulary)[0]
        return name.isascii() and len(name.split()) < 3 and not has(name, "slip")

    def _owns_up(self, index: int) -> bool:
        """Whether it has a word for a slip, and not merely the title's word for the symptom."""
        line = self._told[index]
        slips = cues_in(line.text).get("slip", ())
        is_reported = has(line.text, "reporting") and line.section == "symptom"
        return not is_reported and any(
            line.section == "title" or cue.phrase not in folded(self._title) for cue in slips
        )

    def _subject(self) -> list[Statement]:
        """With no cause to give, a title that tells of a fault at least says what the report is about."""
        titles = (index for index, line in islice(self._told.items(), 1) if line.section == "title")
        labels = ((index, statement_in(self._told[index].text, self._vocabulary)) for index in titles)
        return [Statement(label, index, doubtful=True) for index, label in labels if has(label, "fault")]

    def _statement(self, label: str, index: int) -> Statement:
        line = self._told[index]
        is_confirmed = any(step.certainty == "confirmed" for step in self._steps[index])
        is_hedged = has(line.text, "guessing") or (line.section == "cause" and has(line.heading, "guessing"))
        return Statement(label, index, not is_confirmed and (is_hedged or _says_unknown(line.text)))

    def _explicit(self, ranked: list[_Candidate]) -> list[Statement]:
        """The "Root cause:" lines. They outrank a plain "Cause:"."""
        lines = [index for index in self._section if self._told[index].labelled]
        roots = [index for index in lines if search("root", self._told[index].heading)]
        found = []
        for index in roots or lines:
            text, paragraph = self._told[index].text, self._told[index].paragraph
            told = [each.cause for each in ranked if self._told[each.cause.sentence].paragraph == paragraph]
            is_background = len(text.split()) > _LONGEST_NAME and not (is_amiss(text) or self._blame[index])
            if is_background and (faults := [each for each in told if is_amiss(each.label)]):
                found += faults[:2]  # the label opens a whole paragraph, which sets the scene first
                continue
            blamed = [step.source for step in self._steps[index] if step.backward and not step.effect]
            labels = named_causes(text, self._vocabulary) or [
                given_cause([*blamed, text][0], self._vocabulary)
            ]
            found += [
                self._statement(label, index) for label in labels if label and not search("promise", label)
            ]
        return [each for each in found if not each.doubtful] or found

    def _last_why(self) -> list[Statement]:
        """The answer to the last of a run of "why?"."""
        asked = [index for index, line in self._told.items() if search("why", line.text)]
        if (
            len(asked) < 2
            or asked[-1] - asked[-2] > 4
            or self._told[asked[-1]].section in ("plans", "lessons")
        ):
            return []
        for index in filter(self._told.__contains__, (asked[-1], asked[-1] + 1)):
            text = self._told[index].text
            answer = text[question.end() :] if (question := search("why", text)) else text
            if label := statement_in(answer, self._vocabulary):
                return [self._statement(label, index)]
        return []

    def _listed(self) -> list[Statement]:
        """The items of a list of causes. A list of steps, or of events in order, is none."""
        section = self._section
        if not section and self._is_short and not any(self._blame.values()):
            section = [index for index, line in self._told.items() if line.section == "factors"]
        items = [index for index in section if self._told[index].item]
        if not items or any(self._blame[index] == "named" for index in section):
            return []
        if items[0] != section[0] and not search(
            "promise", self._told[section[section.index(items[0]) - 1]].text
        ):
            return []
        found = [
            self._statement(label, index)
            for index in items[: 2 * _MOST_CAUSES]
            if index not in self._unreal and without_stamp(self._told[index].text) == self._told[index].text
            if (label := given_cause(self._label(index), self._vocabulary))
        ]
        is_story = len(found) > 2 and sum(len(each.label.split()) for each in found) > 10 * len(found)
        return [] if is_story else found

    def _label(self, index: int) -> str:
        terse = self._is_short or (self._is_brief and index in self._section)
        return cause_in(self._told[index].text, self._steps[index], self._vocabulary, terse=terse)

    def _candidates(self) -> Iterator[_Candidate]:
        """Best first."""
        scores = self._scores()
        for index in sorted(scores, key=lambda index: -scores[index])[: 4 * _CONSIDERED]:
            line, is_named = self._told[index], self._blame[index] == "named"
            if line.text.endswith(("?", "？")) or (index in self._unreal and not is_named):
                continue
            if line.section == "title" and not (self._blame[index] or has(line.text, "slip", "since")):
                continue
            outright = is_named or line.section == "cause"
            is_vague = not (outright or self._blame[index]) and (
                has(line.text, "recovered") or search("futile", line.text)
            )
            named = named_causes(line.text, self._vocabulary) if is_named else []
            for label in () if is_vague else named or [self._label(index)]:
                if label and not search("promise", label):
                    doubtful = self._statement(label, index).doubtful or not (
                        outright or self._has_grounds(index)
                    )
                    yield _Candidate(scores[index], Statement(label, index, doubtful), outright)

    def _scores(self) -> dict[int, float]:
        scores = {index: self._score(index, place) for place, index in enumerate(self._told)}
        if not self._is_brief:
            for index, weight in centrality(self._told, self._vocabulary).items():
                scores[index] += _CENTRAL * weight + _MENDED * min(1, len(self._mended(index)) / 3)
            for index in self._echoes():
                scores[index] += _ECHO
        for index in self._section[:1]:
            text = self._told[index].text
            is_verdict = self._is_brief and (self._blame[index] or not has(text, "auxiliary"))
            scores[index] += _OPENS_SECTION * bool(is_verdict or is_amiss(text))
        for before, index in pairwise(self._told):
            if self._speaks_for(index, before) and self._blame[index] != "named":
                scores[before] += _BLAME["linked"]
                scores[index] -= _BLAME[self._blame[index]]
        return scores

    def _echoes(self) -> Iterator[int]:
        """The sentences that mostly repeat the title or the symptoms: central, but they explain nothing."""
        terms = {index: topics(line.text, self._vocabulary) for index, line in self._told.items()}
        seen = Counter(
            term
            for i, line in self._told.items()
            if line.section in ("title", "symptom")
            for term in terms[i]
        )
        for index, own in terms.items():
            itself = self._told[index].section in ("title", "symptom")
            if not self._blame[index] and 2 * sum(seen[term] > itself for term in own) >= len(own):
                yield index

    def _score(self, index: int, place: int) -> float:
        line, blame = self._told[index], self._blame[index]
        cues = cues_in(line.text)
        opens_report = not line.section and not line.item and place < _OPENING and not self._is_short
        score = _SECTION.get("summary" if opens_report else line.section, 0)
        score += sum(weight for kind, weight in _WORDING.items() if kind in cues)
        score += _SLIP * self._owns_up(index) + _FOLLOWS_CHANGE * ("since" in cues and "changing" in cues)
        if blame == "named":
            is_dropped = "guessing" in cues and "at_first" in cues
            return max(score, 0) + _BLAME[blame] * (0 if is_dropped else 0.5 if "guessing" in cues else 1)
        if line.labelled and place >= _OPENING and has(line.heading, "vague"):
            blame = "blamed"  # "Problem: …", once the story is under way
        elif line.section == "symptom" and not any(step.backward for step in self._steps[index]):
            blame = "linked" if blame and "changing" in cues else ""  # what a symptom causes is more impact
        is_repair = index in self._fixes or (
            "repairing" in cues and search("repair", without_stamp(line.text))
        )
        is_repair = is_repair and "repairing" in cues
        score += _IS_REPAIR * bool(is_repair and not blame) - 2.0 * line.text.endswith((":", "："))
        return score + _BLAME[blame] - 3.0 * (line.section != "cause" and _says_unknown(line.text))

    def _speaks_for(self, index: int, before: int) -> bool:
        """Whether it says "this caused…" of the sentence before."""
        steps = self._steps.get(index)
        return bool(steps and not steps[0].cause) and index == before + 1

    def _mended(self, index: int) -> frozenset[str]:
        """The sentence's terms that a fix has too."""
        fixed = frozenset().union(*(terms for place, terms in self._fixes.items() if place != index))
        return fixed and fixed & topics(self._told[index].text, self._vocabulary)

    def _has_grounds(self, index: int) -> bool:
        """Whether the report explains anything by the sentence, or only tells it."""
        line = self._told[index]
        if self._blame[index] or self._speaks_for(index + 1, index) or has(line.text, "revealing"):
            return True
        if not is_amiss(news(line.text)) or line.section == "title":
            return False
        if self._owns_up(index) or line.section == "factors":
            return True
        if line.section == "fix":
            return has(line.text, "fault") and not has(line.text, "repairing")
        is_found, is_mended = has(line.text, "finding"), bool(self._mended(index))
        if not self._is_short:
            return is_found and len(self._mended(index)) > 1
        is_opening = index <= min(i for i, each in self._told.items() if each.section != "title")
        return not is_opening and line.section != "symptom" and (is_found or is_mended)

    def _upstream_first(self, ranked: list[_Candidate]) -> list[_Candidate]:
        """What the report explains by something else is a step, and gives its place to that."""
        for _ in ranked if ranked and not ranked[0].outright else ():
            deeper = next((each for each in ranked[1:] if self._explains(each, ranked[0])), None)
            if not deeper:
                break
            ranked = [
                deeper._replace(score=ranked[0].score),
                *(each for each in ranked if each is not deeper),
            ]
        return ranked

    def _explains(self, one: _Candidate, other: _Candidate) -> bool:
        label = self._key(other.cause.label)
        steps = () if one.cause.doubtful else self._steps[one.cause.sentence]
        effects = [self._key(step.effect) for step in steps if step.cause and step.effect]
        return not mentions(self._key(one.cause.label), label) and any(
            mentions(effect, label) and (self._is_short or 2 <= len(label) <= 2 * len(effect))
            for effect in effects
        )

    def _best(self, ranked: list[_Candidate]) -> list[Statement]:
        if not ranked:
            return []
        sure = [each for each in ranked if not each.cause.doubtful]
        is_close = sure and (
            sure[0].score >= ranked[0].score - 1 or (self._is_short and not ranked[0].outright)
        )
        best = sure[0] if is_close else ranked[0]
        chosen = [each.cause for each in ranked if each.cause.sentence == best.cause.sentence]
        others = [each for each in ranked if each.cause not in chosen and not self._explains(best, each)]
        chosen += self._further(best, others)
        if self._is_unsolved(best):
            return [Statement(each.label, each.sentence, doubtful=True) for each in chosen]
        return chosen

    def _further(self, best: _Candidate, others: list[_Candidate]) -> list[Statement]:
        """A short report has a second cause only if it says so. A long one seldom has it all in one sentence."""
        key = self._key(best.cause.label)
        others = [each for each in others if not self._key(each.cause.label) <= key]
        if not self._is_short:
            if self._is_brief and best.outright:
                others = [
                    e
                    for e in others
                    if e.outright and not has(self._told[e.cause.sentence].text, "secondary")
                ]
            rivals = [each.cause for each in others if each.score >= _RIVAL * best.score]
            return [
                each
                for each in rivals
                if self._blame[each.sentence] or is_amiss(each.label) or has(each.label, "changing")
            ][:1]
        others = [e for e in others if not e.cause.doubtful and not mentions(self._key(e.cause.label), key)]
        if best.outright:
            return [
                each.cause
                for each in others
                if self._blame[each.cause.sentence] == "named" and not self._is_brief
            ]
        if not any(has(line.text, "further") for line in self._told.values()):
            return []
        linked = [each for each in others if self._steps[each.cause.sentence]]
        return [each.cause for each in linked if not any(self._explains(other, each) for other in linked)][:1]

    def _is_unsolved(self, best: _Candidate) -> bool:
        """Whether the report's last word is that the cause is not known."""
        if any(is_unknown(self._told[index].text) for index in self._section[:1]):
            return self._blame[best.cause.sentence] != "named" or best.cause.sentence < self._section[0]
        last = max(index for index, blame in self._blame.items() if blame or index == best.cause.sentence)
        return not best.outright and any(
            _says_unknown(line.text)
            for index, line in self._told.items()
            if index >= last or line.section in ("summary", "cause", "fix")
        )


def _says_unknown(text: str) -> bool:
    is_possible = has(text, "negating") or " un" in f" {folded(text)}" or has(text, "naming")
    return is_possible and bool(search("unknown", text))


def _is_byline(told: Mapping[int, Line], index: int) -> bool:
    """A date on a line of its own, or a name that is not all that its section says."""
    line = told[index]
    if not _PERSON.fullmatch(line.text) or line.item or line.labelled or is_amiss(line.text):
        return not without_stamp(line.text).strip(". ")
    return any(
        each in told and told[each].heading == line.heading for each in (index - 1, index + 1, index + 2)
    )
