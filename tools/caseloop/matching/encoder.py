"""A sentence encoder on ONNX Runtime. It gives a vector for a sentence, and one for each word in context."""

import json
import os
import re
from functools import cache, cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from caseloop.errors import InputError
from caseloop.services.model_hub import DEFAULT_DIGEST, ModelFiles
from caseloop.text.lexicon import STOP_WORDS

Vectors = NDArray[np.float32]

_MOST_PIECES = 128  # of a sentence; small encoders are trained on no more
_SAMPLE = 2000  # characters, which are enough to tell a text's language
_WORD = re.compile(r"[^\W\d_]+")
# An English vocabulary cuts English into about 1.2 pieces a word, and its neighbours into 2 or more.
_FOREIGN_PIECES = 1.6
_ENGLISH_SHARE = 0.15  # of a text's words; with so many English stop words, its long words are only jargon
_MULTILINGUAL = 100_000  # entries of a vocabulary; those of one language have about 30,000


class Encoded(NamedTuple):
    """Unit vectors: one for the whole sentence, and a row for each of its `words` that is no stop word."""

    sentence: Vectors
    words: list[str]
    by_word: Vectors


class Encoder:
    def __init__(self, files: ModelFiles) -> None:
        self.name, self._files = files.name, files
        self.digest = files.digest

    @property
    def is_default(self) -> bool:
        """Whether this is the model that the shipped weights were fitted with."""
        return self.digest == DEFAULT_DIGEST

    def knows(self, text: str) -> bool:
        """Return whether the text is in a language that the model was trained on."""
        if not (words := _WORD.findall(text[:_SAMPLE].lower())):
            return False
        if len(self._pieces) >= _MULTILINGUAL:
            return True
        latin = [word for word in words if word.isascii()]
        if 2 * sum(map(len, latin)) < sum(map(len, words)):
            return False
        if sum(word in STOP_WORDS for word in latin) >= _ENGLISH_SHARE * len(words):
            return True
        pieces = self._tokenizer.encode(" ".join(words), add_special_tokens=False)
        return len(pieces) <= _FOREIGN_PIECES * len(words)

    def encode(self, sentence: str) -> Encoded:
        """Encode one sentence. A quantised network's result would depend on the others in a batch."""
        ids = self._tokenizer.encode(sentence).ids
        del ids[_MOST_PIECES - 1 : -1]  # the last piece marks the end
        row = np.array([ids], np.int64)
        inputs = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        states: Vectors = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        starts, words = self._words(ids[1:-1])
        if not starts:
            return Encoded(unit(states.mean(0)), [], states[:0])
        summed = np.add.reduceat(unit(states[1:-1]), starts)
        is_kept = [word.isalnum() and word not in STOP_WORDS for word in words]
        return Encoded(unit(states.mean(0)), list(compress(words, is_kept)), unit(summed[is_kept]))

    def _words(self, ids: list[int]) -> tuple[list[int], list[str]]:
        """Return where each word starts among the pieces, and its text."""
        starts: list[int] = []
        words: list[str] = []
        for place, piece in enumerate(map(self._pieces.__getitem__, ids)):
            # WordPiece marks a word's later pieces with "##", and SentencePiece its first with "▁".
            goes_on = piece.isalnum() if "▁" in self._marks else piece.startswith("##")
            if goes_on and words:
                words[-1] += piece.removeprefix("##")
            else:
                starts.append(place)
                words.append(piece.removeprefix("▁").lower())
        return starts, words

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        try:
            saved = json.loads(self._files.tokenizer.read_bytes())
            tokenizer = Tokenizer.from_str(json.dumps(saved | {"padding": None, "truncation": None}))
        except Exception as error:
            raise _damaged(self._files.tokenizer, error) from None
        # Version 1 must be compiled. The "qa" extra needs an earlier one.
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer

    @cached_property
    def _pieces(self) -> dict[int, str]:
        return {number: piece for piece, number in self._tokenizer.get_vocab().items()}

    @cached_property
    def _marks(self) -> set[str]:
        return {piece[:1] for piece in self._pieces.values()}

    @cached_property
    def _session(self) -> Any:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports its use, with a device's id
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a sentence is too small to share out, so callers use threads
        options.log_severity_level = 3
        try:
            return onnxruntime.InferenceSession(self._files.network, options, ["CPUExecutionProvider"])
        except Exception as error:
            raise _damaged(self._files.network, error) from None

    @cached_property
    def _inputs(self) -> list[str]:
        return [each.name for each in self._session.get_inputs()]


@cache
def load_encoder(files: ModelFiles) -> Encoder:
    """Return the process's one encoder for these files."""
    return Encoder(files)


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9), np.float32)


def _damaged(file: object, error: Exception) -> InputError:
    reason = str(error).partition("\n")[0][:200]
    return InputError(f"{file}: cannot be loaded as an encoder ({reason}). Delete it, or set encoder: none.")
