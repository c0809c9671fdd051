"""The vectors of whole write-ups, kept in the user's cache folder by content. They hold no text."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import lru_cache
from itertools import islice
from math import pi, sqrt
from os import cpu_count

import msgspec
import numpy as np
from numpy.typing import NDArray

from caseloop.build.code import digest_code
from caseloop.build.files import narrow
from caseloop.build.receipts import digest_value
from caseloop.matching.cache import cache_folder
from caseloop.matching.encoder import Encoder, Vectors, unit
from caseloop.services.call import Progress, no_progress

_MOST_SENTENCES = 400  # of one write-up, which bounds the time that a pasted log takes
_REPEATED = 20_000  # sentences that are remembered, since the rows of an export repeat them
_BATCH = 64  # write-ups that are saved together, so that an interrupted run keeps its work
_KEPT_DAYS = 90
_MOST_THREADS = 8


class Meaning(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Some sentences, encoded. Only the signs of the sentences' and words' vectors are kept, as bits.

    That takes a thirty-second of the room, and ranks write-ups as well as the whole vectors do.
    """

    mean: bytes = b""
    sentence_bits: bytes = b""
    word_bits: bytes = b""

    @property
    def gist(self) -> Vectors:
        """The direction of the sentences' mean."""
        return np.frombuffer(self.mean, np.float16).astype(np.float32)

    def sentence_cosines(self, vectors: Vectors) -> Vectors:
        """Return an estimate of each sentence's cosine with each of the unit `vectors`."""
        return _cosines(self.sentence_bits, vectors)

    def word_cosines(self, vectors: Vectors) -> Vectors:
        """Return an estimate of each word's cosine with each of the unit `vectors`."""
        return _cosines(self.word_bits, vectors)


def meanings_of(
    texts: Sequence[Sequence[str]], encoder: Encoder, progress: Progress = no_progress
) -> list[Meaning]:
    """Return the meaning of each list of sentences. It is empty if the model does not know their language."""
    salt = encoder.digest, digest_code(__name__)
    keys = [digest_value((salt, each)) for each in texts]
    found = _read(set(keys))
    if missing := {key: each for key, each in zip(keys, texts, strict=True) if key not in found}:
        fresh = _encode_all(missing, encoder)
        for done in range(0, len(missing), _BATCH):
            progress(done, len(missing))
            found |= (batch := dict(islice(fresh, _BATCH)))
            _write(batch)
    return [found[key] for key in keys]


def _encode_all(texts: dict[str, Sequence[str]], encoder: Encoder) -> Iterator[tuple[str, Meaning]]:
    def meaning(sentences: Sequence[str]) -> Meaning:
        if not sentences or not encoder.knows("\n".join(sentences[:_MOST_SENTENCES])):
            return Meaning()
        vectors, words = zip(*(_encoded(each, encoder) for each in sentences[:_MOST_SENTENCES]), strict=True)
        rows = np.array(vectors)
        return Meaning(unit(rows.mean(0)).astype(np.float16).tobytes(), _bits(rows), b"".join(words))

    encoder.encode("")  # loads the model once, before the threads need it
    pool = ThreadPoolExecutor(min(cpu_count() or 1, _MOST_THREADS))
    try:
        yield from zip(texts, pool.map(meaning, texts.values()), strict=True)
    finally:
        pool.shutdown(cancel_futures=True)


@lru_cache(_REPEATED)
def _encoded(sentence: str, encoder: Encoder) -> tuple[Vectors, bytes]:
    """Return a sentence's vector and its words' bits. Validation asks for many again, so they are cached."""
    encoded = encoder.encode(sentence)
    return encoded.sentence, _bits(encoded.by_word)


def _bits(vectors: Vectors) -> bytes:
    return np.packbits(vectors > 0, axis=1).tobytes()


def _cosines(bits: bytes, vectors: Vectors) -> Vectors:
    """Estimate cosines from sign bits. A unit vector's n signs have a product of about √(2n/π) with it."""
    size = vectors.shape[1]
    packed: NDArray[np.uint8] = np.frombuffer(bits, np.uint8).reshape(-1, -(-size // 8))
    ones = np.unpackbits(packed, axis=1, count=size).astype(np.float32)
    return np.asarray((2 * (ones @ vectors.T) - vectors.sum(1)) / np.float32(sqrt(2 * size / pi)))


def _read(keys: set[str]) -> dict[str, Meaning]:
    """Return the cached meanings that have these keys. A cache that cannot be read counts as empty."""
    found = {}
    with suppress(sqlite3.Error, OSError, msgspec.DecodeError), closing(_open()) as cache, cache:
        unused = []
        for key in keys:
            for data, day in cache.execute("SELECT meaning, day FROM vectors WHERE key = ?", (key,)):
                found[key] = msgspec.msgpack.decode(data, type=Meaning)
                unused += [(_today(), key)] * (day < _today())
        cache.executemany("UPDATE vectors SET day = ? WHERE key = ?", unused)
    return found


def _write(meanings: dict[str, Meaning]) -> None:
    with suppress(sqlite3.Error, OSError), closing(_open()) as cache, cache:
        rows = ((key, _today(), msgspec.msgpack.encode(each)) for key, each in meanings.items())
        cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)
        cache.execute("DELETE FROM vectors WHERE day < ?", (_today() - _KEPT_DAYS,))


def _open() -> sqlite3.Connection:
    cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    cache = sqlite3.connect(path := cache_folder() / "vectors-1.sqlite")
    narrow(path, 0o600)
    cache.execute("PRAGMA secure_delete = ON")
    cache.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, day INTEGER, meaning BLOB)")
    cache.execute("CREATE INDEX IF NOT EXISTS by_day ON vectors (day)")
    return cache


def _today() -> int:
    return int(time.time() // 86_400)
