"""How alike two incidents are, as one fitted score.

The score adds the cosine of what the write-ups say went wrong and was done, and that of their meanings. Each
cosine also counts by how far it stands above those of the two cases' other neighbours, so that a team's usual
vocabulary does not make all of its incidents alike.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from caseloop.documents.dates import without_dates
from caseloop.formats.weights import Weights, read_weights
from caseloop.matching.encoder import Encoder
from caseloop.matching.index import Floats, Index, highest
from caseloop.matching.texts import texts_of
from caseloop.matching.topology import Topology
from caseloop.matching.vectors import meanings_of
from caseloop.text.terms import Vocabulary, has_digit

WEIGHTS = Path(__file__).with_name("weights.toml")

_Rows: TypeAlias = sparse.csr_array | NDArray[np.float32]

_TELLING = ("cause", "fix", "symptom")  # timelines and lessons are alike in all of a team's write-ups
_MOST_SENTENCES = 80
_USUAL = 3  # the neighbours after the nearest one that set a case's usual cosine
_CANDIDATES = 10  # of each case
_BLOCK = 2_000_000  # cosines in memory at once


class Resemblance:
    """Cases are numbered as in `cases`. Meaning counts if the default encoder knows most of them."""

    def __init__(
        self, topology: Topology, cases: Sequence[str], vocabulary: Vocabulary, encoder: Encoder | None
    ) -> None:
        self._rows: dict[str, _Rows] = {
            "words": Index.of(_terms(topology, x, vocabulary) for x in cases).rows
        }
        if encoder and encoder.is_default and (gists := _gists(topology, cases, encoder)) is not None:
            self._rows["gist"] = gists
        self.model = "meaning" if "gist" in self._rows else "words"
        self._usual = {name: np.zeros(len(cases)) for name in self._rows}
        self.candidates: set[tuple[int, int]] = set()
        for name, rows in self._rows.items():
            for case, cosines in enumerate(_cosines(rows)):
                cosines[case] = 0
                nearest = highest(cosines, _CANDIDATES)
                self._usual[name][case] = cosines[nearest[1 : _USUAL + 1]].sum() / _USUAL
                self.candidates.update(
                    (min(case, x), max(case, x)) for x in nearest.tolist() if name == "words"
                )

    def features(self, ones: Sequence[int], others: Sequence[int]) -> dict[str, Floats]:
        """Return the features of each pair of a case in `ones` and the case at the same place in `others`."""
        found = {"bias": np.ones(len(ones))}
        for name, rows in self._rows.items():
            found[name] = np.asarray((rows[list(ones)] * rows[list(others)]).sum(1), float)
            usual = self._usual[name]
            found[f"{name}_margin"] = found[name] - (usual[list(ones)] + usual[list(others)]) / 2
        return found

    def scores(self, ones: Sequence[int], others: Sequence[int], weights: Weights | None = None) -> Floats:
        """Return a score for each pair. Above zero, the two are suggested as one problem."""
        weights = weights or read_weights(WEIGHTS)[self.model]
        features = self.features(ones, others)
        return np.asarray(sum(weights.get(name, 0) * values for name, values in features.items()))


def _terms(topology: Topology, case: str, vocabulary: Vocabulary) -> Counter[str]:
    record, causes = topology.records[case]
    told = [text for section in record.sections if section.role in _TELLING for text in section.text]
    blames = {cause: topology.blame(case, cause) for cause in causes}
    quotes = [str((x and x.attributes.get("quote")) or topology.entities[c].label) for c, x in blames.items()]
    texts = (without_dates(record.title), *quotes, *told[:_MOST_SENTENCES])
    return Counter(term for text in texts for term in vocabulary.terms(text) if not has_digit(term))


def _gists(topology: Topology, cases: Sequence[str], encoder: Encoder) -> NDArray[np.float32] | None:
    """The texts are those that diagnosis encodes, so their vectors are in the cache already."""
    texts: dict[str, list[str]] = {}
    for text in (text for text in texts_of(topology, {}) if len(text.cases) == 1):
        texts.setdefault(text.cases[0], [sentence for sentence, _ in text.passages])
    gists = [each.gist for each in meanings_of([texts.get(case, []) for case in cases], encoder)]
    if 2 * sum(len(gist) > 0 for gist in gists) <= len(gists):
        return None
    size = max(map(len, gists))
    return np.array([gist if len(gist) else np.zeros(size) for gist in gists], np.float32)


def _cosines(rows: _Rows) -> Iterator[Floats]:
    """Yield each row's cosines with all rows, without ever holding all pairs."""
    height = rows.shape[0]
    step, columns = max(_BLOCK // max(height, 1), 1), rows.T.tocsr() if sparse.issparse(rows) else rows.T
    for start in range(0, height, step):
        block = rows[start : start + step] @ columns
        yield from block.astype(float) if isinstance(block, np.ndarray) else block.toarray()
