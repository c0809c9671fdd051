"""The one place that describes a sentence: named features in. weights.toml says what each is worth.

To teach the reader something, add a feature here or a cue in text/tables/reports.*.toml, and refit with
`python -m benchmarks.fit_reader DATA`. No feature depends on a language but through those tables.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from math import fsum, log, sqrt

from caseloop.reader.blame import named_causes, says_unknown
from caseloop.reader.cues import cues_in, has, search
from caseloop.reader.dates import is_stamped, without_stamp
from caseloop.reader.labels import is_amiss, size, topics
from caseloop.reader.links import Step, read_steps
from caseloop.reader.outline import Line
from caseloop.text.terms import HAN, Vocabulary

Features = dict[str, float]

_CAUSE_CUES = (
    "fault", "mistake", "latent", "change", "negating", "confirming", "finding", "guessing", "unreal",
    "planning", "secondary", "reporting", "responding", "repairing", "recovered", "all_clear",
)  # fmt: skip
_CAUSE_PATTERNS = ("problem_was", "past_perfect", "present", "leaning", "promise")
_FIX_CUES = (
    "curing", "undoing", "repairing", "recovered", "planning", "unreal", "responding", "reporting",
    "finding", "fault", "mistake", "negating", "guessing",
)  # fmt: skip
_FIX_PATTERNS = ("deed", "past_perfect", "leaning", "present")
_NOTE = 8  # sentences, or twice as many of a Chinese note without headings, whose lines are often scraps
_SOON = 3  # sentences from a repair to the recovery that it is credited with


class Account:
    """The sentences in which a write-up tells of its incident, by their index among all its lines."""

    def __init__(self, told: Mapping[int, Line], vocabulary: Vocabulary) -> None:
        self.told, self.vocabulary = told, vocabulary
        self.steps = {index: read_steps(line.text, vocabulary) for index, line in told.items()}
        self.named = {index: named_causes(line.text, vocabulary) for index, line in told.items()}
        is_scrappy = all(not line.heading and not line.item for line in told.values())
        is_scrappy = is_scrappy and any(HAN.search(line.text) for line in told.values())
        self.is_note = len(told) <= _NOTE * (2 if is_scrappy else 1)

    def section(self, *names: str) -> list[int]:
        return [index for index, line in self.told.items() if line.section in names]

    def blaming(self, index: int) -> list[Step]:
        """Return the sentence's steps that may name a root cause."""
        return [step for step in self.steps.get(index, ()) if step.blames]

    def beside(self, index: int, offset: int) -> str:
        """Return the text of a neighbouring sentence under the same heading, if there is one."""
        own, other = self.told[index], self.told.get(index + offset)
        return other.text if other and other[1:3] == own[1:3] else ""

    @cached_property
    def terms(self) -> dict[int, frozenset[str]]:
        return {index: topics(without_stamp(line.text), self.vocabulary) for index, line in self.told.items()}

    @cached_property
    def unknown(self) -> list[int]:
        """The sentences that say that the cause is not known."""
        return [index for index, line in self.told.items() if says_unknown(line.text)]

    def only_repeats(self, index: int) -> bool:
        """Return whether a later sentence says no more than the one that tells the symptom."""
        terms, sign = self.terms[index], min(self._signs, default=index)
        is_same = index > sign and len(terms) > 1 and terms <= self.terms[sign]
        return is_same and not self.blaming(sign) and not self.blaming(index) and not self.named[index]

    def as_cause(self, index: int) -> Features:
        line, steps, terms = self.told[index], self.blaming(index), self.terms[index]
        text, following = without_stamp(line.text), self.blaming(index + 1) if self.beside(index, 1) else []
        is_why = search("why", text) or search("why", self.told.get(index - 1, line).text)
        return {
            **self._place(index),
            **_wording(text, _CAUSE_CUES, _CAUSE_PATTERNS),
            "names_the_cause": bool(self.named[index]),
            "blames_the_incident_on": any(step.is_backward and not step.effect for step in steps),
            "gives_a_reason": any(step.is_backward for step in steps),
            "gives_an_effect": any(step.cause and not step.is_backward for step in steps),
            "is_only_an_effect": any(not step.cause for step in steps[:1]),
            "next_is_its_effect": any(not step.cause for step in following[:1]),
            "is_confirmed": any(step.mood == "confirmed" for step in steps),
            "is_explained_elsewhere": self._is_explained(index),
            "answers_last_why": bool(is_why) and index >= self._last_why,
            "is_amiss_in_cause_section": line.section == "cause" and is_amiss(text),
            "is_first_mistake": index == self._first("mistake"),
            "title_blames": line.section == "title" and bool(steps or has(text, "mistake", "change")),
            "has_identifier": bool(search("identifier", text)),
            "central": self._centrality[index],
            "shares_title": self._shared(index, self._titled, 3),
            "shares_repairs": self._shared(index, self._repaired, 4),
            "shares_plans": self._shared(index, self._planned, 4),
            "shares_explanations": self._shared(index, self._explained, 6),
            "repeats_symptoms": sum(self._seen[term] > (index in self._signs) for term in terms)
            / (len(terms) + 1),
        }

    def as_fix(self, index: int, cause: int | None) -> Features:
        """Return the sentence's features as the fix, given which sentence tells the cause."""
        line, steps = self.told[index], self.blaming(index)
        text = without_stamp(line.text)
        later = [self.told[each].text for each in range(index + 1, index + 1 + _SOON) if each in self.told]
        broken = self.terms[cause] if cause is not None and cause != index else frozenset()
        is_pending = line.item and has(line.heading, "pending") and not search("deed", text)
        return {
            **self._place(index),
            **({"in_fix": 0, "in_plans": 1} if is_pending else {}),
            **_wording(text, _FIX_CUES, _FIX_PATTERNS),
            "is_the_cause": index == cause,
            "precedes_the_cause": cause is not None and index < cause and line[1:3] == self.told[cause][1:3],
            "shares_cause": min(len(self.terms[index] & broken), 3) / 3,
            "is_restated": self._shared(index, self._deeds, 5),
            "central": self._centrality[index],
            "sums_up_a_repair": line.section in ("", "summary") and has(text, "repairing"),
            "is_first_undoing": index == self._first("undoing"),
            "is_first_cure": index == self._first("curing"),
            "explains": bool(steps or self.named[index]),
            "recovery_follows": any(has(each, "recovered") for each in later),
            "repair_was_done": has(text, "repairing") and bool(search("deed", text)),
            "repairs_and_recovers": has(text, "repairing") and has(text, "recovered"),
            "repairs_in_fix_section": line.section == "fix" and has(text, "repairing") and not is_pending,
        }

    def as_complement(self, index: int, first: int) -> Features:
        """Return the features of a sentence as the second of a quote, beside those that it has as a cause."""
        own, other = self.terms[index], self.terms[first]
        is_next, is_previous = (index == first + step and bool(self.beside(first, step)) for step in (1, -1))
        return {
            "is_next": is_next,
            "is_previous": is_previous,
            "is_leant_on": is_previous and bool(search("leaning", self.told[first].text)),
            "in_same_section": self.told[index][1:3] == self.told[first][1:3],
            "is_title": self.told[index].section == "title",
            "repeats_first": len(own & other) / (len(own) + 1),
            "adds_terms": log(1 + len(own - other)),
        }

    def as_no_cause(self) -> Features:
        """Return the features of the answer that the write-up gives no cause at all."""
        return {"none": 1, "none_if_long": log(1 + len(self.told)), "none_if_unknown": bool(self.unknown)}

    def _place(self, index: int) -> Features:
        line, words = self.told[index], size(without_stamp(self.told[index].text))
        place, number, count = self._places[index]
        return {
            f"in_{line.section or 'opening'}": 1,
            "late": place,
            "opens_section": not number,
            "late_in_section": number / count,
            "in_long_section": log(count),
            "is_timed": is_stamped(line.text) or is_stamped(line.heading),
            "length": log(1 + min(words, 30)),
            "leads_in": line.text.endswith((":", "：")),
        }

    @cached_property
    def _places(self) -> dict[int, tuple[float, int, int]]:
        """For each sentence: how far into the write-up, its number in its section, and that one's length."""
        counts, seen = Counter(line.section for line in self.told.values()), Counter[str]()
        places = {}
        for place, (index, line) in enumerate(self.told.items()):
            places[index] = place / len(self.told), seen[line.section], counts[line.section]
            seen[line.section] += 1
        return places

    @cached_property
    def _centrality(self) -> dict[int, float]:
        """From 0 to 1, how often the rest of the write-up returns to each sentence's terms."""
        counts = self._count(lambda _: True)[1]
        weights = {i: fsum(log(counts[t]) for t in own) / sqrt(len(own) + 4) for i, own in self.terms.items()}
        heaviest = max(weights.values(), default=0) or 1
        return {index: weight / heaviest for index, weight in weights.items()}

    def _count(self, is_wanted: Callable[[int], object]) -> tuple[set[int], Counter[str]]:
        """Return the sentences that are wanted, and in how many of them each term is."""
        wanted = set(filter(is_wanted, self.told))
        return wanted, Counter(term for index in wanted for term in self.terms[index])

    def _shared(self, index: int, group: tuple[set[int], Counter[str]], enough: int) -> float:
        """Return, from 0 to 1, how many of the sentence's terms some other sentence of the group has."""
        members, counts = group
        return min(sum(counts[term] > (index in members) for term in self.terms[index]), enough) / enough

    @cached_property
    def _titled(self) -> tuple[set[int], Counter[str]]:
        return self._count(lambda index: self.told[index].section == "title")

    @cached_property
    def _repaired(self) -> tuple[set[int], Counter[str]]:
        return self._count(lambda i: self.told[i].section == "fix" or has(self.told[i].text, "curing"))

    @cached_property
    def _deeds(self) -> tuple[set[int], Counter[str]]:
        return self._count(lambda index: has(self.told[index].text, "repairing", "curing"))

    @cached_property
    def _planned(self) -> tuple[set[int], Counter[str]]:
        return self._count(lambda index: self.told[index].section == "plans")

    @cached_property
    def _explained(self) -> tuple[set[int], Counter[str]]:
        return self._count(
            lambda index: (
                self.told[index].section == "cause"
                or self.named[index]
                or self.blaming(index)
                or has(self.told[index].text, "mistake")
            )
        )

    @cached_property
    def _signs(self) -> set[int]:
        return {*self.section("symptom"), *self.section("", "summary")[:1]}

    @cached_property
    def _seen(self) -> Counter[str]:
        return self._count(self._signs.__contains__)[1]

    @cached_property
    def _last_why(self) -> int:
        return max((index for index, line in self.told.items() if search("why", line.text)), default=0)

    def _first(self, kind: str) -> int | None:
        """Return the first sentence below the title that has a cue of this kind."""
        return self._firsts.get(kind)

    @cached_property
    def _firsts(self) -> dict[str, int]:
        body = [(index, line) for index, line in self.told.items() if line.section != "title"]
        return {kind: index for index, line in reversed(body) for kind in cues_in(line.text)}

    def _is_explained(self, index: int) -> bool:
        """Return whether what the sentence blames is an effect in another sentence, and so not the root."""
        blamed = [topics(step.cause, self.vocabulary) for step in self.blaming(index)[:1]]
        return any(own and self._effects.get(own, {index}) != {index} for own in blamed)

    @cached_property
    def _effects(self) -> dict[frozenset[str], set[int]]:
        effects: dict[frozenset[str], set[int]] = {}
        for index in self.told:
            for step in self.blaming(index):
                effects.setdefault(topics(step.effect, self.vocabulary), set()).add(index)
        return effects


def _wording(text: str, kinds: Sequence[str], patterns: Sequence[str]) -> Features:
    cues = cues_in(text)
    found = [kind for kind in kinds if kind in cues] + [name for name in patterns if search(name, text)]
    return {f"has_{name}": 1 for name in found}
