"""What a worker on another machine needs of the project's folder, as content."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from caseloop.build.files import disk_errors
from caseloop.build.receipts import counted_files, digest_path
from caseloop.config.settings import Settings
from caseloop.engines.base import Engine
from caseloop.engines.chosen import Engines
from caseloop.errors import InputError
from caseloop.services import environment
from caseloop.text.decoding import MEGABYTE, read_bytes

_MOST_BYTES = 256 * MEGABYTE
_OWN = ".caseloop_bundle"  # for the glossary and the prompts, wherever they came from


class Bundle:
    """The settings of these `stages` and the files that they name. It holds no key.

    A dep with an absolute path stays behind, and the worker must have the same content at that path.
    """

    def __init__(self, engines: Engines, stages: Sequence[str]) -> None:
        self._files: dict[str, tuple[bytes, int]] = {}  # with their modes
        self._folders: list[str] = []
        self._expected: dict[str, str | None] = {}
        self._size = 0
        settings = engines.settings
        send = partial(self._add_own, settings.folder)
        self._settings = Settings(
            loop=settings.loop, configured=settings.configured, glossary=send(settings.glossary)
        )
        self._stages = {stage: engines[stage].for_worker(send) for stage in stages}
        self._deps = {stage: self._add_deps(engines[stage]) for stage in stages}

    def unpack(self) -> Settings:
        """Write the files to a temporary folder, and return settings for it.

        `.env` stays the worker's own.
        """
        for name, digest in self._expected.items():
            if digest_path(Path(name)) != digest:
                raise InputError(
                    f"{name} is missing or different on a Dask worker. Copy it there, or list it under deps "
                    "by a relative path, so that it is sent."
                )
        with disk_errors(Path("a Dask worker's temporary folder")):
            root = Path(tempfile.mkdtemp(prefix="caseloop-"))
            weakref.finalize(self, shutil.rmtree, root, ignore_errors=True)
            # Deep enough that a dep such as ../tools stays inside.
            depth = max((Path(name).parts.count("..") for name in (*self._files, *self._folders)), default=0)
            folder = root.joinpath(*["project"] * depth)
            for name in (".", *self._folders):
                Path(os.path.normpath(folder / name)).mkdir(parents=True, exist_ok=True)
            for name, (data, mode) in self._files.items():
                path = Path(os.path.normpath(folder / name))
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
                path.chmod(mode)
        stages = {stage: replace(make(), deps=self._deps[stage]) for stage, make in self._stages.items()}
        return replace(self._settings, folder=folder, home=Path.cwd(), stages=stages)

    def _add_deps(self, engine: Engine) -> tuple[str, ...]:
        """Add the files that the engine reads, and return their names. Other deps only make it stale."""
        deps = tuple(
            dep for dep in engine.deps if engine.reads_deps and Path(dep).name != environment.FILE_NAME
        )
        for dep in deps:
            self._add_dep(engine.folder, dep)
        return deps

    def _add_own(self, folder: Path, name: str | None) -> str | None:
        if name is None:
            return None
        sent = f"{_OWN}/{len(self._files)}/{Path(name).name}"
        self._files[sent] = read_bytes(folder / name), 0o600
        return sent

    def _add_dep(self, folder: Path, dep: str) -> None:
        path = folder / dep
        if Path(dep).is_absolute():
            self._expected[dep] = digest_path(path)
            return
        self._folders += [dep] if path.is_dir() else []
        for name in [Path(dep, name) for name in counted_files(path)] if path.is_dir() else [Path(dep)]:
            facts = (folder / name).stat()
            self._size += facts.st_size
            if self._size > _MOST_BYTES:
                raise InputError(
                    f"{dep}: the deps are over {_MOST_BYTES // MEGABYTE} MB, too much to send to workers. "
                    "Put the large ones on each worker, and list them by their absolute path."
                )
            self._files[str(name)] = (folder / name).read_bytes(), facts.st_mode & 0o777 | 0o600
