"""Finding a sentence encoder's files, in a folder or in the model hub's cache, and downloading them."""

import logging
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Thread
from typing import NamedTuple

from caseloop.build.receipts import digest_path
from caseloop.errors import InputError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_DIGEST = "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"  # of its network

_TOKENIZER = "tokenizer.json"
_NETWORKS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")


class ModelFiles(NamedTuple):
    """An encoder's files. `name` is the model's name on the hub, or its folder as the user wrote it."""

    name: str
    tokenizer: Path
    network: Path

    @property
    def digest(self) -> str:
        """That of the network, so a model is the same under any name."""
        return _digest(self.network, self.network.stat().st_mtime_ns)


def find_model(name: str, project: Path) -> ModelFiles | None:
    """Return the model's files if they are on this machine. Nothing is downloaded."""
    folder = project / Path(name).expanduser()
    found = [folder / each for each in (_TOKENIZER, *_NETWORKS)]
    if not folder.is_dir():
        from huggingface_hub import try_to_load_from_cache

        with suppress(ValueError):  # a path that is no model's name either
            found = [Path(str(try_to_load_from_cache(name, each))) for each in (_TOKENIZER, *_NETWORKS)]
    tokenizer, *networks = found
    network = next((each for each in networks if each.is_file()), None)
    return ModelFiles(name, tokenizer, network) if network and tokenizer.is_file() else None


def download_model(name: str, patience: tuple[float, float]) -> None:
    """Put the model in the hub's cache, or raise an `InputError`.

    `patience` is the seconds to wait for the small first file, and then for the network's weights.
    """
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        _download(name, _TOKENIZER, patience[0])
        for network in _NETWORKS:
            with suppress(RemoteEntryNotFoundError):
                return _download(name, network, patience[1])
        reason = "it has no ONNX file"
    except TimeoutError:
        reason = "the model hub is too slow to answer"
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        reason = f"the model hub did not give it ({type(error).__name__})"
    raise InputError(
        f'encoder: "{name}" is no folder with {_TOKENIZER} and model.onnx, and {reason}. '
        "Correct it in loopconf.yaml, or set it to none."
    )


@cache
def _digest(path: Path, changed: int) -> str:
    return str(digest_path(path))


def _download(name: str, file: str, seconds: float) -> None:
    """Download a file, or time out. The hub's client cannot be cancelled, so a slow thread is left behind."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)
    disable_progress_bars()
    done: Future[object] = Future()

    def fetch() -> None:
        try:
            done.set_result(hf_hub_download(name, file, token=False if name == DEFAULT_MODEL else None))
        except Exception as error:
            done.set_exception(error)

    Thread(target=fetch, daemon=True).start()
    done.result(seconds)
