"""A write-up's account of its incident: the sentences that its writer states, and what each one links."""

from collections.abc import Sequence
from functools import cached_property

from caseloop.reader.blame import admits_no_cause, full_label, named_causes, standing_alone, terse_label
from caseloop.reader.cues import has, pattern, search, without
from caseloop.reader.dates import is_stamped, without_date, without_stamp
from caseloop.reader.labels import is_amiss, size, topics
from caseloop.reader.links import CausalStep, read_steps
from caseloop.reader.outline import Line
from caseloop.text.names import is_unknown
from caseloop.text.terms import HAN, Vocabulary

_NOTE = 8  # sentences, or twice as many of a Chinese note without headings, whose lines are often scraps
_PLAIN_NAMING = 20  # words; a longer sentence that names the cause has more to say than the name


class Account:
    """The sentences that the writer states, in `told` by line index, without output, prompts or bylines.

    `named` has what each sentence calls the cause. A write-up `is_note` if it is too short to have asides.
    """

    def __init__(self, lines: Sequence[Line], vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.told = {
            index: line._replace(text=without_date(line.text)) if line.section == "title" else line
            for index, line in enumerate(lines)
            if _is_told(line) and not _is_byline(lines, index)
        }
        self.steps = {index: read_steps(line.text, vocabulary) for index, line in self.told.items()}
        self.named = {index: named_causes(line.text, vocabulary) for index, line in self.told.items()}
        is_scrappy = all(not line.heading and not line.item for line in self.told.values())
        is_scrappy = is_scrappy and any(HAN.search(line.text) for line in self.told.values())
        self.is_note = len(self.told) <= _NOTE * (2 if is_scrappy else 1)

    def section(self, *names: str) -> list[int]:
        return [index for index, line in self.told.items() if line.section in names]

    def are_together(self, one: int, other: int) -> bool:
        """Return whether both sentences are told, and under the same heading."""
        first, second = self.told.get(one), self.told.get(other)
        return bool(first and second and (first.section, first.heading) == (second.section, second.heading))

    def beside(self, index: int, offset: int) -> str:
        """Return the text of a neighbouring sentence under the same heading, if there is one."""
        return self.told[index + offset].text if self.are_together(index, index + offset) else ""

    def blaming(self, index: int) -> list[CausalStep]:
        """Return the sentence's steps that may name a root cause."""
        return [step for step in self.steps[index] if step.blames and not search("response", step.effect)]

    def labels(self, index: int, *, terse: bool) -> list[str]:
        """Return the causes that a sentence gives, as bare names if `terse`. Each can be understood alone."""
        text, labels = self.told[index].text, self.named[index]
        if self.is_run_on(index):
            labels, terse = [], False
        if not labels or not (terse or size(text) <= _PLAIN_NAMING):
            labels = [(terse_label if terse else full_label)(text, self.blaming(index), self.vocabulary)]
        before, after = self.beside(index, -1), self.beside(index, 1)
        if search("leaning", text) and not topics(without(text, "fault", "mistake"), self.vocabulary):
            labels = [text.rstrip(". ")]  # "That was a mistake" has no word to spare
        return [alone for label in labels if (alone := standing_alone(label, before, after, self.vocabulary))]

    def is_run_on(self, index: int) -> bool:
        """Return whether it chains its clauses, as Chinese and Japanese do, so that one alone says little."""
        return self.is_postmortem and bool(HAN.search(self.told[index].text)) and len(self.named[index]) < 2

    def may_state_cause(self, index: int) -> bool:
        """Return False for a question, a denial, a plan, what did not happen, and a title with no fault."""
        line, steps = self.told[index], self.steps[index]
        if line.text.endswith(("?", "？")) or line.section == "excluded":
            return False
        if admits_no_cause(line.text, self.vocabulary):
            return False
        if self.named[index] or self.blaming(index):
            return True
        if line.section == "title":
            return is_amiss(line.text) or has(line.text, "change")
        is_well = has(line.text, "all_clear") and not is_amiss(line.text)
        is_well = is_well or (bool(search("spared", line.text)) and not has(line.text, "fault"))
        is_denied = search("denial", line.text) or (steps and not any(step.is_real for step in steps))
        is_denied = is_denied or has(line.text, "dismissing")
        is_ignorant = index in self.unknown and not (line.section == "cause" and has(line.text, "fault"))
        is_plan = (
            line.section != "cause" and has(line.text, "planning") and not has(line.text, "fault", "mistake")
        )
        return not (is_well or is_plan or is_denied or is_ignorant or search("futile", line.text))

    def is_guess(self, index: int) -> bool:
        line = self.told[index]
        is_hedged = has(line.text, "guessing")
        if line.section == "cause":  # under "Likely cause", or after "Unknown, but"
            is_hedged = is_hedged or has(line.heading, "guessing") or is_unknown(line.text.partition(",")[0])
        is_confirmed = any(step.mood == "confirmed" for step in self.steps[index])
        return not is_confirmed and (is_hedged or index in self.unknown)

    def is_doubted(self, index: int) -> bool:
        """Return whether the sentence hedges, or the writer's last word is that the cause is not known."""
        told = self.told
        admitted = [i for i in self.section("cause")[:1] if admits_no_cause(told[i].text, self.vocabulary)]
        admitted += [
            i for i in self.unknown if not is_stamped(told[i].text) and not search("then", told[i].text)
        ]
        is_settled = not admitted or (self.named[index] and index > max(admitted))
        return self.is_guess(index) or not is_settled

    @cached_property
    def is_postmortem(self) -> bool:
        """Whether it tells how a response went, as a note, a guide and a bare verdict do not."""
        if self.is_note or not self.section("summary", "story", "plans", "lessons"):
            return False
        is_timed = any(is_stamped(line.text) or is_stamped(line.heading) for line in self.told.values())
        done = [bool(search("deed", self.told[index].text)) for index in self.section("fix")]
        return is_timed or bool(self.section("lessons")) or 2 * sum(done) >= len(done)

    @cached_property
    def terms(self) -> dict[int, frozenset[str]]:
        return {index: topics(without_stamp(line.text), self.vocabulary) for index, line in self.told.items()}

    @cached_property
    def unknown(self) -> set[int]:
        """The sentences that say that the cause is not known."""
        likely = (i for i, line in self.told.items() if has(line.text, "negating", "naming", "unknown"))
        return {index for index in likely if search("unknown", self.told[index].text)}


def is_aside(line: Line) -> bool:
    return bool(line.void or search("aside", line.text) or search("placeholder", line.text))


def _is_told(line: Line) -> bool:
    if not line.prose or line.section == "about" or is_aside(line) or search("alert", line.text):
        return False
    if line.text.endswith(("?", "？")):
        return bool(search("why", line.text))
    is_stated = line.section in ("fix", "plans") or (line.labelled and not has(line.text, "form"))
    return is_stated or not search("prompt", line.text)


def _is_byline(lines: Sequence[Line], index: int) -> bool:
    """Return whether it is a date on a line of its own, or a person's name above or below a cause."""
    line = lines[index]
    is_plain = line.section == "cause" and not line.item and not line.labelled
    if not is_plain or not pattern("person", line.text).fullmatch(line.text) or is_amiss(line.text):
        return not without_stamp(line.text).strip(". ")
    return sum(each.heading == line.heading for each in lines[max(index - 1, 0) : index + 2]) > 1
