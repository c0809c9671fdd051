"""Ranking a report's sentences as statements of its cause, by section, cues and weight in the report."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from caseloop.formats.reading import Statement
from caseloop.reader.blame import Blame, blame_in, cause_in, named_causes, says_unknown
from caseloop.reader.cues import cues_in, folded, has, search
from caseloop.reader.dates import without_stamp
from caseloop.reader.labels import clauses, is_amiss, news, shortened, standing_alone
from caseloop.reader.links import Step
from caseloop.reader.narrative import Story, Traits, worth
from caseloop.reader.outline import Line
from caseloop.reader.weights import centrality, echoes, topics
from caseloop.text.terms import HAN, Vocabulary

# A sentence's score is the sum of these.
_SECTION = {
    "cause": 5.0, "summary": 1.5, "factors": 1.0, "title": 0.5, "fix": 0.3, "symptom": -0.3, "lessons": -1.0,
    "plans": -2.5,
}  # fmt: skip
_BLAME = {"named": 6.0, "blamed": 3.0, "linked": 1.3, "": 0.0}
_WORDING = {
    "revealing": 1.5, "fault": 0.9, "changing": 0.4, "negating": 0.3, "guessing": -0.2,
    "curing": -0.5, "clear": -0.7, "responding": -0.7, "recovered": -1.0, "unreal": -1.0,
    "secondary": -1.5, "planning": -1.5,
}  # fmt: skip
_GRAMMAR = {"earlier": 0.8, "complaint": -1.5}
_CENTRAL = 2.0
_OPENS_SECTION = 1.5
_OWNS_UP = 1.2
_HEADLINE = 3.5
_IS_FINDING = 1.2
_AGREES = 0.3  # for each term, up to four, that the title or a fix has too
_ECHOES_SYMPTOM = -1.0
_IS_REPAIR = -2.0
_LEADS_IN = -2.0

_FAINT, _CLEAR = 4.5, 10.5  # scores that settle whether a long report's cause is doubtful

_SHORT = 8  # sentences, or twice as many of a Chinese note, whose lines are often scraps
_BRIEF = 3  # sentences
_OPENING = 5  # sentences; with no heading over them, they are a long report's summary
_MOST_TRIED = 24


class Candidate(NamedTuple):
    """`outright` says that the report calls it a cause, where otherwise the reader infers as much."""

    score: float
    cause: Statement
    outright: bool


class Ranking:
    """`told` are the sentences that may state a cause, by index, and `steps` the links that they state.

    `fixes` count as evidence: what was put right is what was wrong. A report that `is_short` has no asides,
    so each of its links is about the incident. A cause section that `is_brief` holds a verdict and no story.
    """

    def __init__(
        self,
        told: Mapping[int, Line],
        steps: Mapping[int, Sequence[Step]],
        fixes: Sequence[Statement],
        vocabulary: Vocabulary,
    ) -> None:
        self.told, self.vocabulary = told, vocabulary
        self.section = [index for index, line in told.items() if line.section == "cause"]
        is_scrappy = all(not line.heading and not line.item for line in told.values())
        is_scrappy = is_scrappy and any(HAN.search(line.text) for line in told.values())
        self.is_short = len(told) <= _SHORT * (2 if is_scrappy else 1)
        self.is_brief = 0 < len(self.section) <= _BRIEF
        self.is_story = not self.is_short and not self.is_brief
        self.steps = {index: list(filter(self._may_be_root, steps.get(index, ()))) for index in told}
        self.unreal = {index for index, own in steps.items() if not any(step.is_real for step in own)}
        self.blame = {index: self._blame(index) for index in told}
        self._fixes = {fix.sentence: topics(fix.label, vocabulary) for fix in fixes}
        self._title = next((folded(line.text) for line in told.values() if line.section == "title"), "")

    def candidates(self) -> Iterator[Candidate]:
        """Best first. Each is cut down to its label only when it is asked for."""
        scores = self.scores()
        for index, traits in self.traits():
            scores[index] += worth(traits, "cause")
        for index in sorted(scores, key=lambda i: -scores[i])[:_MOST_TRIED]:
            outright = self.blame[index] == "named" or self.told[index].section == "cause"
            for name in self.names(index):
                doubtful = self.is_guess(index) or not (outright or self._has_grounds(index, scores[index]))
                yield Candidate(scores[index], Statement(name, index, doubtful), outright)

    def names(self, index: int) -> list[str]:
        """The causes that a sentence would give, if it were chosen."""
        if not self._may_state_cause(index):
            return []
        is_named = self.blame[index] == "named"
        labels = named_causes(self.told[index].text, self.vocabulary) if is_named else [self.label(index)]
        return [self._in_full(label, index) for label in labels if label and not search("promise", label)]

    def traits(self) -> Iterator[tuple[int, Traits]]:
        """Of each sentence, if there is a story to weigh it by."""
        if self.is_story:
            story, blaming = Story(self.told, self.vocabulary), set(filter(self.blame.get, self.told))
            yield from ((index, story.of_cause(index, blaming)) for index in self.told)

    def label(self, index: int) -> str:
        """A verdict's may be a bare name, unless that is only the change that set the fault off."""
        if self._is_headline(index):
            return shortened(self.told[index].text)
        steps = self.steps[index]
        is_trigger = any(has(step.cause, "changing") and not is_amiss(step.cause) for step in steps[:1])
        terse = self.is_short or (self.is_brief and index in self.section and not is_trigger)
        return cause_in(self.told[index].text, steps, self.vocabulary, terse=terse)

    def is_guess(self, index: int) -> bool:
        line = self.told[index]
        is_hedged = has(line.text, "guessing") or (line.section == "cause" and has(line.heading, "guessing"))
        is_confirmed = any(step.certainty == "confirmed" for step in self.steps[index])
        return not is_confirmed and (is_hedged or says_unknown(line.text))

    def _in_full(self, label: str, index: int) -> str:
        before, after = (
            line.text if line and line.heading == self.told[index].heading and line.section != "title" else ""
            for line in map(self.told.get, (index - 1, index + 1))
        )
        subject = search("subject", text := news(self.told[index].text))
        if subject and text.startswith(label[:20], subject.end()):
            label = f"{subject[1]}{label}"  # "it was made for…" needs what "it" stands for
        return standing_alone(label, before, after, self.vocabulary)

    def _may_be_root(self, step: Step) -> bool:
        return step.is_firm and (self.is_short or not has(step.effect, "handling"))

    def _blame(self, index: int) -> Blame:
        """To call something the cause in passing, by a name that cannot stand alone, is only to link it."""
        line = self.told[index]
        blame = blame_in(line.text, self.steps[index], self.vocabulary)
        if blame != "named" or self.is_short or line.section not in ("story", "plans", "lessons"):
            return blame
        name = named_causes(line.text, self.vocabulary)[0]
        return "linked" if name.isascii() and len(name.split()) < 3 and not has(name, "slip") else blame

    def _may_state_cause(self, index: int) -> bool:
        line, blame = self.told[index], self.blame[index]
        if line.text.endswith(("?", "？")) or (index in self.unreal and blame != "named"):
            return False
        if (
            says_unknown(line.text)
            and not blame
            and not (line.section == "cause" and has(line.text, "fault"))
        ):
            return False
        is_impact = line.section == "symptom" and not (is_amiss(line.text) or has(line.text, "changing"))
        if is_impact and blame in ("", "linked") and not self.is_short:
            return False
        if blame or line.section == "cause" or self._points_back(index + 1):
            return True
        if line.section == "title":
            return has(line.text, "slip", "since") or self._is_headline(index)
        is_well = has(line.text, "recovered") or (has(line.text, "clear") and not is_amiss(line.text))
        return not is_well and not search("futile", line.text)

    def scores(self) -> dict[int, float]:
        """Before the story is weighed."""
        scores = {index: self._score(index, place) for place, index in enumerate(self.told)}
        if not self.is_brief:
            terms = {index: topics(line.text, self.vocabulary) for index, line in self.told.items()}
            title = topics(self._title, self.vocabulary)
            for index, weight in centrality(terms).items():
                shared = (
                    () if self.told[index].section == "title" else terms[index] & title | self._mended(index)
                )
                scores[index] += _CENTRAL * weight + _AGREES * min(4, len(shared))
            symptoms = {index for index, line in self.told.items() if line.section in ("title", "symptom")}
            opening = [index for index, line in self.told.items() if line.section in ("", "summary")][:1]
            opening = [index for index in opening if not has(self.told[index].text, "changing", "slip")]
            for index in {*echoes(terms, symptoms), *opening}:  # a summary opens with what was seen
                scores[index] += _ECHOES_SYMPTOM * (not self.blame[index])
        for index in self.section[:1]:
            text = self.told[index].text
            is_verdict = self.is_brief and (self.blame[index] or not has(text, "auxiliary"))
            scores[index] += _OPENS_SECTION * bool(is_verdict or is_amiss(text))
        for index in reversed(scores):  # "it" hands its weight to what it stands for
            if index - 1 in scores and self._points_back(index) and self.blame[index] != "named":
                if self.told[index].section != "symptom":
                    explained = _BLAME["linked"] * bool(self.steps[index])
                    scores[index - 1] = max(scores[index - 1] + explained, scores[index])
                scores[index] -= _BLAME[self.blame[index] or "linked"]
        return scores

    def _score(self, index: int, place: int) -> float:
        line, blame = self.told[index], self.blame[index]
        cues = cues_in(line.text)
        opens_report = not line.section and not line.item and place < _OPENING and not self.is_short
        score = _SECTION.get("summary" if opens_report else line.section, 0)
        score += sum(weight for kind, weight in _WORDING.items() if kind in cues)
        score += _OWNS_UP * self._owns_up(index) + _HEADLINE * self._is_headline(index)
        score += sum(weight for name, weight in _GRAMMAR.items() if search(name, line.text))
        score += _IS_FINDING * (is_finding := line.section != "cause" and _is_finding(line.text))
        if blame == "named":
            belief = 1 if "guessing" not in cues else 0 if "at_first" in cues else 0.5
            return max(score, 0) + _BLAME[blame] * belief
        if line.section == "symptom" and not any(step.backward for step in self.steps[index]):
            blame = "linked" if blame and "changing" in cues else ""  # what a symptom causes is more impact
        if "repairing" in cues and not blame and not is_finding:
            score += _IS_REPAIR * bool(index in self._fixes or search("repair", without_stamp(line.text)))
        return score + _BLAME[blame] + _LEADS_IN * line.text.endswith((":", "："))

    def _is_headline(self, index: int) -> bool:
        """Whether it is a title that says what did the harm. That is the writer's verdict in one line."""
        line = self.told[index]
        is_causal = has(line.text, "forward", "backward", "headline") and not search("root", line.text)
        return line.section == "title" and not self.is_short and is_causal

    def _owns_up(self, index: int) -> bool:
        """Whether it has a word for a slip, and not merely the title's word for the symptom."""
        line = self.told[index]
        slips = cues_in(line.text).get("slip")
        if not slips or search("complaint", line.text):
            return False
        return line.section == "title" or any(cue.phrase not in self._title for cue in slips)

    def _points_back(self, index: int) -> bool:
        """Whether it tells what came of the sentence before: "this caused…", "it then failed"."""
        text, steps = self.told[index].text if index in self.told else "", self.steps.get(index)
        goes_on = bool(search("pointing", text) or search("ensuing", text))
        if steps:
            is_bare = not steps[0].cause and len(clauses(steps[0].source)) < 2
            return (is_bare or goes_on) and not any(step.backward for step in steps)
        return goes_on and is_amiss(text) and not has(text, "revealing", "slip")

    def _mended(self, index: int) -> frozenset[str]:
        """The sentence's terms that a fix has too."""
        fixed = frozenset().union(*(terms for place, terms in self._fixes.items() if place != index))
        return fixed and fixed & topics(self.told[index].text, self.vocabulary)

    def _has_grounds(self, index: int, score: float) -> bool:
        """Whether the report explains anything by the sentence, or only tells it."""
        line = self.told[index]
        if self.is_story and not _FAINT <= score < _CLEAR:
            return score >= _CLEAR
        if (
            self.blame[index]
            or self._points_back(index + 1)
            or has(line.text, "revealing")
            or self._is_headline(index)
        ):
            return True
        if line.section == "title" or search("complaint", line.text) or not is_amiss(news(line.text)):
            return False
        if self._owns_up(index) or line.section == "factors":
            return True
        if line.section == "fix":
            return has(line.text, "fault") and not has(line.text, "repairing")
        is_found, mended = has(line.text, "finding"), self._mended(index)
        if not self.is_short:
            return is_found and len(mended) > 1
        is_opening = index <= min(i for i, each in self.told.items() if each.section != "title")
        return not is_opening and line.section != "symptom" and (is_found or bool(mended))


def _is_finding(sentence: str) -> bool:
    """Whether it tells what someone found, and not merely that something was found."""
    telling = search("telling", without_stamp(sentence))
    return has(telling[0], "finding") if telling else bool(search("found", sentence))
