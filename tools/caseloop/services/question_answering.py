"""An extractive question-answering model, on this machine. It needs the "qa" extra."""

import atexit
import gc
import logging
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

from caseloop.build.notices import say_once
from caseloop.errors import InputError

MODEL = "deepset/roberta-base-squad2"
UNREAD = -15.0  # the strength of a sentence past the last window

_REVISION = "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4"  # the one that the reader's weights were fitted with
_FILES = "config.json", "tokenizer_config.json", "vocab.json", "merges.txt", "model.safetensors"
_WINDOW, _OVERLAP, _LONGEST_ANSWER = 384, 64, 40  # tokens
_MOST_WINDOWS = 16  # about 4,000 words, which bounds the time that one text takes
_MOST_CHARACTERS = 50_000


def check_installed() -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise InputError('reader: qa needs the "qa" extra. Run: pip install torch transformers')


def answer_strengths(question: str, sentences: Sequence[str]) -> tuple[float, ...]:
    """Return, for each sentence, the log odds of the best answer that starts in it against no answer."""
    tokenizer, model = _loaded()
    windows = tokenizer(
        question,
        " ".join(sentences)[:_MOST_CHARACTERS],
        truncation="only_second",
        max_length=_WINDOW,
        stride=_OVERLAP,
        return_overflowing_tokens=True,
    )
    ends = list(accumulate(len(sentence) + 1 for sentence in sentences))
    strengths = [UNREAD] * len(sentences)
    for window in islice(windows.encodings, _MOST_WINDOWS):
        starts, stops = _logits(model, window.ids)
        for token in (token for token, part in enumerate(window.sequence_ids) if part == 1):
            strength = starts[token] + max(stops[token : token + _LONGEST_ANSWER]) - starts[0] - stops[0]
            owner = bisect_right(ends, window.offsets[token][0])
            strengths[owner] = max(strengths[owner], strength)
    return tuple(round(each, 2) for each in strengths)  # the last digits vary with the number of threads


def _logits(model: Any, tokens: list[int]) -> tuple[list[float], list[float]]:
    """Return how well each token would start the answer, and end it. The first stands for no answer."""
    import torch

    with torch.inference_mode():
        found = model(input_ids=torch.tensor([tokens]))
    return found.start_logits[0].tolist(), found.end_logits[0].tolist()


@cache
def _loaded() -> tuple[Any, Any]:
    """Return the tokenizer and the model."""
    folder = _downloaded()
    import transformers

    atexit.unregister(gc.freeze)  # or PyTorch's extensions would report leaks as the process ends
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    return tokenizer, transformers.AutoModelForQuestionAnswering.from_pretrained(folder)


def _downloaded() -> Path:
    """Return the model's folder. With a fixed revision, the hub is not asked about a file that is here."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)
    if not try_to_load_from_cache(MODEL, _FILES[-1], revision=_REVISION):
        say_once(f"downloading {MODEL} (500 MB), once.")
    try:
        files = [hf_hub_download(MODEL, file, revision=_REVISION, token=False) for file in _FILES]
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        raise InputError(
            f"reader: qa needs {MODEL}, which the model hub did not give ({type(error).__name__}). "
            "Try again with a network, or remove that line from loopconf.yaml."
        ) from None
    return Path(files[0]).parent
