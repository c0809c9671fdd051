"""Which sentence encoder a graph is learnt with, and answered with. Only learning downloads one."""

from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from msgspec.structs import replace

from caseloop.build.notices import say_once
from caseloop.config.settings import AUTO, NO_ENCODER, Settings
from caseloop.errors import InputError
from caseloop.services.model_hub import DEFAULT_MODEL, ModelFiles, download_model, find_model

if TYPE_CHECKING:
    from caseloop.formats.graph import Graph
    from caseloop.matching.encoder import Encoder

_BRIEFLY = 4.0, 120.0  # seconds to wait for the hub to answer, and then for the default model to arrive
_PATIENTLY = 30.0, 1800.0


def fetch(settings: Settings) -> None:
    """Download the model if it is not here. The default one may be done without, and a named one may not."""
    name = _chosen(settings)
    if not name or find_model(name, settings.folder):
        return
    if settings.encoder != AUTO:
        download_model(name, _PATIENTLY)
    elif not _download_default():
        say_once(f"{name} could not be downloaded, so cases are matched by their words alone.")


def installed(settings: Settings) -> ModelFiles | None:
    """Return the files of the model that learning will record."""
    name = _chosen(settings)
    return find_model(name, settings.folder) if name else None


def recorded(graph: "Graph", settings: Settings) -> "Graph":
    """Return the graph with the installed model's name and digest in its metadata, or with none."""
    metadata = {key: value for key, value in graph.metadata.items() if key != "encoder"}
    if files := installed(settings):
        metadata["encoder"] = {"name": files.name, "digest": files.digest}
    return replace(graph, metadata=metadata)


def encoder_of(graph: "Graph", settings: Settings) -> "Encoder | None":
    """Return the model that the graph was learnt with. If it is not on this machine, say so."""
    wanted = graph.metadata.get("encoder")
    if settings.encoder == NO_ENCODER or not isinstance(wanted, dict):
        return None
    name = str(wanted.get("name"))
    if files := find_model(name, settings.home or settings.folder):
        from caseloop.matching.encoder import load_encoder

        return load_encoder(files)
    say_once(
        f"this graph's encoder, {name}, is not on this machine, so cases are matched by their words alone. "
        "`caseloop learn` downloads it."
    )
    return None


def _chosen(settings: Settings) -> str:
    """Return the encoder's name, or "" if none is needed, as in a dry run or with an agent command."""
    if settings.encoder == NO_ENCODER or settings.engine("agent") in ("dry", "command"):
        return ""
    return DEFAULT_MODEL if settings.encoder == AUTO else settings.encoder


@cache
def _download_default() -> bool:
    with suppress(InputError):
        download_model(DEFAULT_MODEL, _BRIEFLY)
        return True
    return False
