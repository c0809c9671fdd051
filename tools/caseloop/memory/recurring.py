"""Grouping the incidents that are the same problem again.

What people said comes first. Then cases that share a cause join, and then groups that are alike on average.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from heapq import heapify, heappop, heappush
from pathlib import Path

from caseloop.documents.dates import without_dates
from caseloop.documents.vocabulary import folded, pattern
from caseloop.formats.actions import record_entities
from caseloop.formats.graph import is_doubtful
from caseloop.formats.recurrence import Group, grouping_of
from caseloop.formats.weights import read_weights
from caseloop.matching.topology import Topology
from caseloop.memory.resemblance import Resemblance
from caseloop.text.terms import Vocabulary

WEIGHTS = Path(__file__).with_name("weights.toml")

_SAMPLE = 12  # cases that stand for a larger group when it is compared


class Partition:
    """Cases, by number, in groups that only ever join. Cases that a person told `apart` never share one."""

    def __init__(self, size: int, apart: Mapping[int, set[int]]) -> None:
        self._of = [[case] for case in range(size)]
        self._apart = apart

    def group(self, case: int) -> list[int]:
        return self._of[case]

    def groups(self) -> list[list[int]]:
        return [group for case, group in enumerate(self._of) if len(group) > 1 and group[0] == case]

    def may_join(self, one: int, other: int) -> bool:
        small, large = sorted((self._of[one], self._of[other]), key=len)
        barred = (rival for case in small for rival in self._apart.get(case, ()))
        return small is not large and all(self._of[rival] is not large for rival in barred)

    def join(self, one: int, other: int) -> None:
        small, large = sorted((self._of[one], self._of[other]), key=len)
        large += small
        for case in small:
            self._of[case] = large

    def join_alike(self, keys: Iterable[str]) -> None:
        """Join the cases that have the same key, other than the empty one, as far as people allow."""
        leaders: dict[str, list[int]] = {}
        for case, key in ((case, key) for case, key in enumerate(keys) if key):
            known = leaders.setdefault(key, [])
            if (leader := next((each for each in known if self.may_join(each, case)), None)) is not None:
                self.join(leader, case)
            elif all(self._of[each] is not self._of[case] for each in known):
                known.append(case)


class Recurring:
    def __init__(self, topology: Topology, vocabulary: Vocabulary) -> None:
        self._topology, self._vocabulary = topology, vocabulary
        records = topology.records
        self.cases = sorted(records, key=lambda case: (records[case][0].date or "~", case))

    @cached_property
    def _resemblance(self) -> Resemblance:
        return Resemblance(self._topology, self.cases, self._vocabulary)

    def groups(self, *, by_text: bool = True, bar: float | None = None) -> list[Group]:
        """Return the groups, the largest and latest first. Without `by_text`, no write-ups are compared.

        `bar` is the mean resemblance above which groups join, in place of the fitted one.
        """
        numbers = {case: number for number, case in enumerate(self.cases)}
        entities = record_entities(self._topology.entities.values())
        said = [grouping_of(entities[case]) for case in self.cases]
        apart = {n: {numbers[x] for x in each.unlike if x in numbers} for n, each in enumerate(said)}
        partition = Partition(len(self.cases), apart)
        partition.join_alike(each.group for each in said)
        partition.join_alike(self._shared_cause(case, labelled=True) for case in self.cases)
        settled = {case: tuple(group) for group in partition.groups() for case in group[:1]}
        partition.join_alike(self._shared_cause(case, labelled=False) for case in self.cases)
        by_text &= len(self.cases) > 1 and not all(self._shared_cause(x, labelled=True) for x in self.cases)
        if by_text:
            self._join_by_text(partition, set(settled), bar or read_weights(WEIGHTS)["groups"]["bar"])
        found = [
            self._described(sorted(group), max((settled.get(x, ()) for x in group), key=len))
            for group in partition.groups()
        ]
        return sorted(found, key=lambda group: (len(group.cases), group.last, group.cases), reverse=True)

    def _shared_cause(self, case: str, *, labelled: bool) -> str:
        """Return the id of the case's chief cause, if it is sure. A `labelled` one was named by a person."""
        for name in self._topology.records[case][1][:1]:
            cause = self._topology.entities[name]
            if cause.attributes.get("labelled") if labelled else not is_doubtful(cause):
                return name
        return ""

    def _join_by_text(self, partition: Partition, settled: set[int], bar: float) -> None:
        """Join by average linkage. Two groups that people have each settled are left as they are."""
        queue = [(-round(x, 9), one, other, 2) for x, one, other in self._resemblance.neighbours() if x > bar]
        heapify(queue)
        compared = set()
        while queue:
            _, one, other, size = heappop(queue)
            groups = partition.group(one), partition.group(other)
            if not partition.may_join(one, other) or not any(settled.isdisjoint(each) for each in groups):
                continue
            state = frozenset((group[0], len(group)) for group in groups)
            if size == sum(map(len, groups)):
                partition.join(one, other)
            elif state not in compared:  # a group has grown since, so the pair waits for its new turn
                compared.add(state)
                if (mean := self._resemblance.between(*map(_sample, groups))) > bar:
                    heappush(queue, (-round(mean, 9), one, other, sum(map(len, groups))))

    def _described(self, members: Sequence[int], accepted: Sequence[int]) -> Group:
        cases = [self.cases[number] for number in members]
        dates = tuple(self._topology.records[case][0].date for case in cases)
        return Group(
            label=self._label(cases),
            cases=tuple(cases),
            first=min(filter(None, dates), default=""),
            last=max(dates),
            suggested=len(accepted) < len(members),
            dates=dates,
            accepted=tuple(self.cases[number] for number in sorted(accepted)),
        )

    def _label(self, cases: Sequence[str]) -> str:
        """Return the cause that all the cases share, or else the cause or title most like the others' own."""
        records = [self._topology.records[case] for case in cases[-_SAMPLE:]]
        chiefs = [[self._topology.entities[name] for name in causes[:1]] for _, causes in records]
        if chiefs[0] and all(each == chiefs[0] for each in chiefs):
            return chiefs[0][0].label
        names = [
            [*(cause.label for cause in own if not is_doubtful(cause)), _subject(record.title)]
            for (record, _), own in zip(records, chiefs, strict=True)
        ]
        terms = [set(self._vocabulary.terms(" ".join(own))) for own in names]

        def typicality(choice: tuple[int, str]) -> float:
            own = set(self._vocabulary.terms(choice[1]))
            shared = sum(len(own & other) for place, other in enumerate(terms) if place != choice[0])
            return float(shared / (1 + len(own)) ** 0.5)

        choices = [(place, name) for place, own in enumerate(names) for name in own if name]
        return max(choices, key=typicality)[1] if choices else cases[0]


def _subject(title: str) -> str:
    """Return a title without its date, and without the parts that only say what kind of document it is."""
    parts = (
        " ".join(part.split()).strip(",") for part in re.split(r"\s[-–—]\s|[:：]\s", without_dates(title))
    )
    return ": ".join(part for part in parts if pattern("titles", "generic").sub("", folded(part)).strip())


def _sample(group: Sequence[int]) -> Sequence[int]:
    return group[:: -(-len(group) // _SAMPLE)]
