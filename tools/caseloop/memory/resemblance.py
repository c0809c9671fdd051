"""How alike two incidents are: the cosine of what their write-ups say went wrong, and was done about it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from statistics import fmean

import numpy as np
from scipy import sparse

from caseloop.documents.dates import without_dates
from caseloop.matching.index import Index, highest
from caseloop.matching.topology import Topology
from caseloop.text.terms import Vocabulary, has_digit

# Timelines and lessons are alike in all of a team's write-ups, so they only show which words are common.
_DISTINCTIVE_ROLES = "cause", "fix", "symptom"
_MOST_SENTENCES = 80  # of the distinctive ones, and of the rest
_NEIGHBOURS = 10  # of each case
_CROWD = 5  # nearest cases, whose mean cosine says how like everything a case is
_DISCOUNT = 0.25  # of that mean is taken off each of the case's cosines
_BLOCK = 2_000_000  # cosines in memory at once


class Resemblance:
    """Cosines, less a discount for a write-up that is like many others. Cases are numbered as in `cases`."""

    def __init__(self, topology: Topology, cases: Sequence[str], vocabulary: Vocabulary) -> None:
        texts = [_texts(topology, case) for case in cases]
        told = [_terms(distinctive, vocabulary) for distinctive, _ in texts]
        rest = (_terms(other, vocabulary) for _, other in texts)
        self._rows = Index.of(own + other for own, other in zip(told, rest, strict=True)).rows_for(told)
        self._nearest = list(_nearest(self._rows))
        crowds = ([*own.values(), *[0] * (len(cases) - 1 - len(own))][:_CROWD] for own in self._nearest)
        self._discounts = np.array([_DISCOUNT * fmean(crowd) for crowd in crowds])

    def neighbours(self) -> Iterator[tuple[float, int, int]]:
        """Yield each case's resemblance to each of its nearest others."""
        for case, own in enumerate(self._nearest):
            for other, cosine in own.items():
                yield float(cosine - self._discounts[case] - self._discounts[other]), case, other

    def between(self, ones: Sequence[int], others: Sequence[int]) -> float:
        """Return the mean resemblance of a case in `ones` to a case in `others`."""
        left, right = list(ones), list(others)
        cosine = (self._rows[left] @ self._rows[right].T).toarray().mean()
        return float(cosine - self._discounts[left].mean() - self._discounts[right].mean())


def _nearest(rows: sparse.csr_array) -> Iterator[dict[int, float]]:
    """Yield each row's cosines with its nearest others, highest first, without ever holding all pairs."""
    height, columns = rows.shape[0], rows.T.tocsr()
    step = max(_BLOCK // height, 1)
    for start in range(0, height, step):
        for row, cosines in zip(count(start), (rows[start : start + step] @ columns).toarray()):
            cosines[row] = 0
            yield {other: float(cosines[other]) for other in highest(cosines, _NEIGHBOURS).tolist()}


def _texts(topology: Topology, case: str) -> tuple[list[str], list[str]]:
    """Return the case's distinctive sentences, and the rest."""
    record, causes = topology.records[case]
    told: list[str] = []
    rest: list[str] = []
    for section in record.sections:
        (told if section.role in _DISTINCTIVE_ROLES else rest).extend(section.text)
    blames = {cause: topology.blame(case, cause) for cause in causes}
    quotes = [str((x and x.attributes.get("quote")) or topology.entities[c].label) for c, x in blames.items()]
    return [without_dates(record.title), *quotes, *told[:_MOST_SENTENCES]], rest[:_MOST_SENTENCES]


def _terms(texts: Iterable[str], vocabulary: Vocabulary) -> Counter[str]:
    return Counter(term for text in texts for term in vocabulary.terms(text) if not has_digit(term))
