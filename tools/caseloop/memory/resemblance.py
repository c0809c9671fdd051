"""How alike two incidents are: the cosine of what their write-ups say went wrong, and was done about it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count

from caseloop.documents.dates import without_dates
from caseloop.matching.index import Index, highest
from caseloop.matching.topology import Topology
from caseloop.text.terms import Vocabulary, has_digit

_DISTINCTIVE_ROLES = (
    "cause",
    "fix",
    "symptom",
)  # timelines and lessons are alike in all of a team's write-ups
_MOST_SENTENCES = 80
_NEIGHBOURS = 10  # of each case
_BLOCK = 2_000_000  # cosines in memory at once


class Resemblance:
    """Cases are numbered as in `cases`."""

    def __init__(self, topology: Topology, cases: Sequence[str], vocabulary: Vocabulary) -> None:
        self._rows = Index.of(_terms(topology, case, vocabulary) for case in cases).rows

    def neighbours(self) -> Iterator[tuple[float, int, int]]:
        """Yield each case's cosine with each of its nearest others, without ever holding all pairs."""
        height, columns = self._rows.shape[0], self._rows.T.tocsr()
        step = max(_BLOCK // height, 1)
        for start in range(0, height, step):
            for case, cosines in zip(count(start), (self._rows[start : start + step] @ columns).toarray()):
                cosines[case] = 0
                yield from ((float(cosines[x]), case, x) for x in highest(cosines, _NEIGHBOURS).tolist())

    def between(self, ones: Sequence[int], others: Sequence[int]) -> float:
        """Return the mean cosine of a case in `ones` with a case in `others`."""
        return float((self._rows[list(ones)] @ self._rows[list(others)].T).toarray().mean())


def _terms(topology: Topology, case: str, vocabulary: Vocabulary) -> Counter[str]:
    record, causes = topology.records[case]
    told = [
        text for section in record.sections if section.role in _DISTINCTIVE_ROLES for text in section.text
    ]
    blames = {cause: topology.blame(case, cause) for cause in causes}
    quotes = [str((x and x.attributes.get("quote")) or topology.entities[c].label) for c, x in blames.items()]
    texts = (without_dates(record.title), *quotes, *told[:_MOST_SENTENCES])
    return Counter(term for text in texts for term in vocabulary.terms(text) if not has_digit(term))
