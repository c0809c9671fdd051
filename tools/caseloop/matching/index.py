"""Texts as TF-IDF vectors of their terms and pairs of terms."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from caseloop.matching.observations import DENIED, Statement
from caseloop.matching.threads import one_thread
from caseloop.text.terms import has_digit, term_of

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]
Counts = Mapping[str, float]
Terms = tuple[bytes, bytes]  # the hashes of a text's terms, and their weights before rarity counts

_PAIR = 0.6  # the weight of two neighbouring terms, against one
_MOST_REPEATS = 3  # of a term in a query: a log repeats what matters least
_MOST_PAIRED = 2500  # rows, whose pairs take 50 MB
_DENSE = 500  # terms
_COMPOUND = re.compile(r"(?<![A-Za-z])[A-Z]*+[a-z]++[A-Z][A-Za-z]*+")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


@dataclass(frozen=True)
class Index:
    """A TF-IDF index.

    `rows` has a row for each text. Its columns are terms, in the order of their `hashes`.
    `spread` is the number of texts that have each term.
    """

    hashes: NDArray[np.uint32]
    spread: NDArray[np.intp]
    rows: sparse.csr_array

    @classmethod
    def of(cls, texts: Iterable[Counts], padding: float = 0) -> "Index":
        return cls.of_terms(map(terms_of, texts), padding)

    @classmethod
    def of_terms(cls, texts: Iterable[Terms], padding: float = 0) -> "Index":
        """Return an index. Each text counts as `padding` rare terms longer, so short ones match less."""
        hashes, weights, ends = [np.zeros(0, np.uint32)], [np.zeros(0)], [0]
        for own_hashes, own_weights in texts:
            hashes.append(np.frombuffer(own_hashes, np.uint32))
            weights.append(np.frombuffer(own_weights))
            ends.append(ends[-1] + len(hashes[-1]))
        known, columns, spread = np.unique(np.concatenate(hashes), return_inverse=True, return_counts=True)
        height = len(ends) - 1
        values = np.concatenate(weights) * _rarity(spread, height)[columns]
        owners = np.repeat(np.arange(height), np.diff(ends))
        squares = np.bincount(owners, values**2, height) + padding * _rarity(np.ones(1), height) ** 2
        values /= np.sqrt(squares)[owners]
        rows = sparse.csr_array((values, columns, ends), shape=(height, len(known)))
        rows.sort_indices()
        return cls(known, spread, rows)

    def query(self, counts: Counts) -> tuple[NDArray[np.intp], Floats]:
        """Return the columns and weights of a unit vector.

        Unknown words lengthen it, since they show that the query is about something else. Unknown numbers
        and identifiers do not, as every incident has its own, and nor does what is denied.
        """
        columns, spread = self._find(counts)
        weights = _weights(counts, _MOST_REPEATS) * _rarity(spread, self.rows.shape[0])
        weights[(spread == 0) & np.array([DENIED in term or has_digit(term) for term in counts], bool)] = 0
        return columns[spread > 0], weights[spread > 0] / (np.linalg.norm(weights) or 1)

    def rows_for(self, texts: Sequence[Counts]) -> sparse.csr_array:
        """Return a unit row for each text, with this index's rarities. It must know all their terms."""
        columns, values, ends = [np.zeros(0, np.intp)], [np.zeros(0)], [0]
        for counts in texts:
            own, spread = self._find(counts)
            weights = _weights(counts) * _rarity(spread, self.rows.shape[0])
            columns.append(own)
            values.append(weights / (np.linalg.norm(weights) or 1))
            ends.append(ends[-1] + len(own))
        parts = np.concatenate(values), np.concatenate(columns), ends
        return sparse.csr_array(parts, shape=(len(texts), len(self.hashes)))

    def cosines(self, counts: Counts) -> Floats:
        """Return the query's cosine with each text."""
        columns, weights = self.query(counts)
        return np.asarray(self._by_term[:, columns] @ weights)

    def holding(self, terms: Sequence[str], groups: Sequence[Rows]) -> NDArray[np.bool_]:
        """Return, for each group of rows, whether any of its texts has each term."""
        columns, spread = self._find(terms)
        held = np.zeros((len(groups), len(terms)), bool)
        for place, rows in enumerate(groups):
            for row in rows.tolist():
                if len(own := self.rows.indices[self.rows.indptr[row] : self.rows.indptr[row + 1]]):
                    held[place] |= own[own.searchsorted(columns).clip(max=len(own) - 1)] == columns
        return held & (spread > 0)

    @cached_property
    def _by_term(self) -> sparse.csc_array:
        return self.rows.tocsc()

    def spread_of(self, terms: Iterable[str]) -> NDArray[np.intp]:
        return self._find(terms)[1]

    def rarity_of(self, terms: Iterable[str]) -> Floats:
        return _rarity(self.spread_of(terms), self.rows.shape[0])

    def _find(self, terms: Iterable[str]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        wanted = _hashes(terms)
        if not len(self.hashes):
            return np.zeros(len(wanted), np.intp), np.zeros(len(wanted), np.intp)
        columns = np.searchsorted(self.hashes, wanted).clip(max=len(self.hashes) - 1)
        return columns, self.spread[columns] * (self.hashes[columns] == wanted)


class Pairs:
    """The cosines between rows. Once many have been asked for, all pairs are compared at once."""

    def __init__(self, rows: sparse.csr_array) -> None:
        self._rows, self._height = rows, rows.shape[0]
        self._all: Floats | None = None
        self._asked = 0

    def among(self, chosen: Rows) -> Floats:
        self._asked += len(chosen)
        if self._all is None and self._height <= min(_MOST_PAIRED, self._asked):
            self._all = _all_pairs(self._rows)
        if self._all is not None:
            return np.asarray(self._all.take(chosen[:, None] * self._height + chosen))
        rows = self._rows[chosen]
        return np.asarray((rows @ rows.T).toarray())


def _all_pairs(rows: sparse.csr_array) -> Floats:
    """Return each row's product with each. The commonest terms are most of the work, and quicker if dense."""
    order = np.argsort(-np.bincount(rows.indices, minlength=rows.shape[1]), kind="stable")
    common, rest = rows[:, order[:_DENSE]].toarray(), rows[:, order[_DENSE:]]
    with one_thread():
        return np.asarray(common @ common.T + (rest @ rest.T).toarray())


def highest(values: Floats, most: int) -> Rows:
    """Return the places of the highest positive values, best first. The earlier one wins a tie."""
    places = np.flatnonzero(values > 0)
    rounded = values[places].round(9)
    kept = rounded >= (np.partition(rounded, -most)[-most] if len(places) > most else 0)
    return places[kept][np.argsort(-rounded[kept], kind="stable")[:most]]


def count_terms(weighted: Iterable[tuple[Statement, float]]) -> Counts:
    """Return terms and pairs, each counted by its statement's weight.

    "Not X" is also about X, and "TimeoutError" is also about a timeout.
    """
    counts: defaultdict[str, float] = defaultdict(float)
    for statement, weight in weighted:
        terms = [word.term for word in statement.words]
        plain = [term.removeprefix(DENIED) for term in terms]
        compounds = () if statement.text[1:].islower() else _COMPOUND.findall(statement.text)
        parts = (part for word in compounds for part in _PART.findall(word))
        for term in dict.fromkeys(
            (*terms, *map(" ".join, pairwise(plain)), *map(term_of, map(str.lower, parts)))
        ):
            counts[term] += weight
            if term.startswith(DENIED):
                counts[term[1:]] += weight
    return counts


def terms_of(counts: Counts) -> Terms:
    """Return the part of a text's row that depends on no other text."""
    return _hashes(counts).tobytes(), _weights(counts).tobytes()


def _hashes(terms: Iterable[str]) -> NDArray[np.uint32]:
    return np.fromiter(map(zlib.crc32, map(str.encode, terms)), np.uint32)


def _weights(counts: Counts, most: float = np.inf) -> Floats:
    repeats = np.fromiter(counts.values(), float, len(counts)).clip(max=most)
    kinds = np.array([_PAIR if " " in term else 1 for term in counts])
    return np.asarray(kinds * np.where(repeats > 1, 1 + np.log(repeats), repeats))


def _rarity(spread: NDArray[np.intp] | Floats, texts: int) -> Floats:
    return np.asarray(1 + np.log((1 + texts) / (1 + spread)))
