"""The past cases that a query may be about, found by words and by meaning, each with its features."""

from typing import NamedTuple

import numpy as np

from caseloop.matching.asked import FEWEST_TERMS, Asked
from caseloop.matching.cache import indexed
from caseloop.matching.encoder import Encoded, Encoder, Vectors
from caseloop.matching.features import meaning_features, phrase_features, practice_features, word_features
from caseloop.matching.index import Floats, Index, highest
from caseloop.matching.observations import Observer
from caseloop.matching.texts import Text
from caseloop.matching.topology import Topology
from caseloop.matching.vectors import Meaning, meanings_of
from caseloop.services.call import Progress, no_progress
from caseloop.text.terms import term_of

_EACH_WAY = 8  # candidates by each cheap measure; only these are compared word by word
_QUESTION_PADDING = 4

_Key = tuple[tuple[str, ...], tuple[str, ...]]  # causes and cases


class Candidate(NamedTuple):
    """A case, or what else the graph says of a cause. `causes` are ids, the chief one first."""

    causes: tuple[str, ...]
    cases: tuple[str, ...]
    features: dict[str, float]


class Search:
    """Texts with the same cases and causes, such as a write-up and its own query, make one candidate."""

    def __init__(
        self,
        topology: Topology,
        texts: list[Text],
        index: Index,
        observer: Observer,
        encoder: Encoder | None = None,
        progress: Progress = no_progress,
    ) -> None:
        rows: dict[_Key, list[int]] = {}
        for row, text in enumerate(texts):
            rows.setdefault((text.causes, text.cases), []).append(row)
        self._index, self._texts, self._observer = index, texts, observer
        self._keys: list[_Key] = list(rows)
        self._rows = [np.array(own) for own in rows.values()]
        self._owners = np.zeros(len(texts), np.intp)
        for number, own in enumerate(self._rows):
            self._owners[own] = number
        sizes = [sum(len(sentence.encode()) for sentence, _ in text.passages) for text in texts]
        self._lengths = np.bincount(self._owners, sizes, len(rows))
        practice: dict[_Key, tuple[str, ...]] = {
            (causes, (case,)): record.practice for case, (record, causes) in topology.records.items()
        }
        self._questions = [practice.get(key, ()) for key in rows]
        self._question_index = None
        if any(self._questions):
            passages = [tuple((question, 1.0) for question in own) for own in self._questions]
            self._question_index = indexed(passages, observer, _QUESTION_PADDING)
        self._told: list[Meaning] = []
        if encoder:
            sentences = [[sentence for sentence, _ in text.passages] for text in texts]
            found = meanings_of([*sentences, *self._questions], encoder, progress)
            self._told, self._practice = found[: len(texts)], found[len(texts) :]
            self._gists = _gists(found)

    def candidates(self, asked: Asked, cosines: Floats, left_out: list[int]) -> list[Candidate]:
        """Return the cases nearest to the query, each with its features.

        `cosines` are the query's with each text, and `left_out` are rows of texts to pass over.
        """
        cheap = {"cosine": self._best(cosines)}
        if self._question_index:
            cheap["question_cosine"] = self._question_index.cosines(asked.counts)
        if vectors := self._vectors(asked, cosines):
            gists = self._gists @ vectors.sentence
            cheap["gist"] = self._best(gists[: len(cosines)])
            cheap["question_gist"] = gists[len(cosines) :].astype(float)
        for measure in cheap.values():
            measure[self._owners[left_out]] = 0
        chosen = sorted({number for each in cheap.values() for number in highest(each, _EACH_WAY).tolist()})
        has_word = any(cheap[way].any() for way in cheap if way.endswith("cosine"))
        if not chosen or len(asked.terms) < (1 if has_word else FEWEST_TERMS):
            return []
        found = [{name: float(each[number]) for name, each in cheap.items()} for number in chosen]
        self._add_words(asked, chosen, found)
        if vectors:
            self._add_meaning(asked, vectors, chosen, found)
        keys = map(self._keys.__getitem__, chosen)
        return [Candidate(causes, cases, each) for (causes, cases), each in zip(keys, found, strict=True)]

    def _vectors(self, asked: Asked, cosines: Floats) -> Encoded | None:
        """Return the query's vectors, or None if the nearest text is in a language the encoder lacks."""
        if not self._told or not self._gists.size:
            return None
        return None if cosines.any() and not self._told[cosines.argmax()].word_bits else asked.vectors

    def _add_words(self, asked: Asked, chosen: list[int], found: list[dict[str, float]]) -> None:
        rarity = self._index.rarity_of(asked.terms)
        held = self._index.holding(asked.terms, [self._rows[number] for number in chosen])
        for features, number, own in zip(found, chosen, held, strict=True):
            features |= word_features(asked, rarity, own, self._lengths[number], len(self._keys))
        whole = [(number, each) for number, each, own in zip(chosen, found, held, strict=True) if own.all()]
        for number, features in whole if len(whole) > 1 else ():
            features["word_for_word"] = float(self._tells(number, asked))
        if self._question_index:
            rarity = self._question_index.rarity_of(asked.terms)
            held = self._question_index.holding(asked.terms, [np.array([number]) for number in chosen])
            for features, number, own in zip(found, chosen, held, strict=True):
                features |= practice_features(len(self._questions[number]), rarity, own)

    def _tells(self, number: int, asked: Asked) -> bool:
        """Return whether, for each statement of the query, the case has one sentence with all its terms."""
        passages = (text for row in self._rows[number] for text, _ in self._texts[row].passages)
        told = [frozenset(self._observer.vocabulary.terms(text)) for text in passages]
        wanted = (each.subject.intersection(asked.terms) for each in asked.statements)
        return all(any(terms <= sentence for sentence in told) for terms in wanted)

    def _add_meaning(
        self, asked: Asked, vectors: Encoded, chosen: list[int], found: list[dict[str, float]]
    ) -> None:
        rarity = self._index.rarity_of(map(term_of, vectors.words))
        held = self._index.holding(asked.pairs, [self._rows[number] for number in chosen])
        for features, number, own in zip(found, chosen, held, strict=True):
            features |= phrase_features(own)
            if told := [self._told[row] for row in self._rows[number] if self._told[row].word_bits]:
                features |= meaning_features(vectors, rarity, told, self._practice[number])

    def _best(self, by_text: Floats | Vectors) -> Floats:
        best = np.zeros(len(self._keys))
        np.maximum.at(best, self._owners, by_text)
        return best


def _gists(meanings: list[Meaning]) -> Vectors:
    """Return a row for each meaning. That of an empty one is zero."""
    gists = np.zeros((len(meanings), max((len(each.gist) for each in meanings), default=0)), np.float32)
    for row, each in enumerate(meanings):
        gists[row, : len(each.gist)] = each.gist
    return gists
