"""Where a story explains itself and tells what mended it, when no heading or cue says so.

Each sentence has traits: its place, its wording and the next one's, and the terms that it shares with the
rest. text/tables/traits.toml says what each trait is worth.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from math import fsum, log
from typing import Literal

import msgspec

from caseloop.reader.cues import cues_in, pattern, search
from caseloop.reader.dates import is_stamped, without_stamp
from caseloop.reader.outline import Line
from caseloop.reader.weights import Topics, topics
from caseloop.text import lexicon
from caseloop.text.terms import Vocabulary

Traits = dict[str, float]

_FORMS = ("present", "earlier", "setting", "telling", "indefinite", "definite", "joined", "deed", "repair")
_OF_THE_NEXT = frozenset({"fault", "lingering", "responding", "repairing"})


def worth(traits: Traits, as_a: Literal["cause", "fix"]) -> float:
    weights = _weights()[as_a]
    return fsum(weights.get(name, 0) * value for name, value in traits.items())


@cache
def _weights() -> dict[str, Traits]:
    return msgspec.convert(lexicon.table("traits"), dict[str, Traits])


class Story:
    """`told` are a report's sentences by index."""

    def __init__(self, told: Mapping[int, Line], vocabulary: Vocabulary) -> None:
        self._told = told
        self._terms = {index: topics(line.text, vocabulary) for index, line in told.items()}
        self._counts = Counter(term for own in self._terms.values() for term in own)
        self._planned = Counter(t for i in told if told[i].section == "plans" for t in self._terms[i])
        opening = [i for i in told if told[i].section in ("", "summary") and len(self._terms[i]) > 2][:1]
        symptoms = [i for i in told if told[i].section in ("title", "symptom")]
        self._seen = frozenset().union(*(self._terms[i] for i in (*opening, *symptoms)))
        self._sizes: Counter[str] = Counter()  # the sentences under each heading
        self._places: dict[int, tuple[float, int]] = {}  # in the report, and under the heading
        for place, (index, line) in enumerate(told.items()):
            self._places[index] = place / len(told), self._sizes[line.heading]
            self._sizes[line.heading] += 1

    def of_cause(self, index: int, blaming: Collection[int]) -> Traits:
        """`blaming` are the sentences that link a cause to an effect."""
        goes_on = bool(self._next(index))
        return self._traits(index) | {
            "blames": index in blaming,
            "next_blames": goes_on and index + 1 in blaming,
        }

    def of_fix(self, index: int, broken: Topics) -> Traits:
        """`broken` has the cause's terms."""
        return self._traits(index) | {"mends": _share(len(self._terms[index] & broken - self._seen), 3)}

    def _traits(self, index: int) -> Traits:
        line, terms = self._told[index], self._terms[index]
        (place, number), size = self._places[index], self._sizes[line.heading]
        within, unseen = number / max(size - 1, 1), terms - self._seen
        before, after = (self._told.get(each, line._replace(paragraph=-1)) for each in (index - 1, index + 1))
        return dict.fromkeys(self._wording(index), 1.0) | {
            "late": place,
            "at_an_end": (2 * place - 1) ** 2,
            "late_in_section": within,
            "within_summary": line.section in ("", "summary") and 1 - (2 * within - 1) ** 2,
            "in_long_cause": line.section == "cause" and log(size) / 2,
            "opens_section": not number,
            "opens_paragraph": before.paragraph != line.paragraph,
            "ends_paragraph": after.paragraph != line.paragraph,
            "after_output": index - 1 not in self._told,
            "item": line.item,
            "stamped": is_stamped(line.text),
            "identifier": bool(pattern("identifier").search(line.text)),
            "length": 2 * _share(len(terms), 16),
            "unseen": 2 * _share(sum(self._counts[term] > 1 for term in unseen), 6),
            "planned": 2 * _share(sum(self._planned[t] > (line.section == "plans") for t in unseen), 4),
        }

    def _wording(self, index: int) -> Iterator[str]:
        line = self._told[index]
        yield f"in_{line.section or 'opening'}"
        yield from (f"under_{kind}" for kind in ("inquiry", "summing") if kind in cues_in(line.heading))
        yield from (f"has_{kind}" for kind in cues_in(line.text))
        yield from (f"is_{form}" for form in _FORMS if search(form, without_stamp(line.text)))
        yield from (f"next_{kind}" for kind in cues_in(self._next(index)).keys() & _OF_THE_NEXT)

    def _next(self, index: int) -> str:
        """The sentence that follows under the same heading."""
        other = self._told.get(index + 1)
        return other.text if other and other.heading == self._told[index].heading else ""


def _share(count: int, most: int) -> float:
    return min(count, most) / most
