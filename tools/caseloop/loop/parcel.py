"""What a worker on another machine needs of the project's folder, as content."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from msgspec.structs import replace

from caseloop.build.files import disk_errors
from caseloop.build.receipts import counted_files, digest_path
from caseloop.config.settings import FILE_NAME, MODEL_ENGINES, Settings, StageSettings
from caseloop.errors import InputError
from caseloop.services import environment
from caseloop.text.decoding import MEGABYTE, read_bytes

_MOST_BYTES = 256 * MEGABYTE
_OWN = ".caseloop_parcel"  # for the glossary and the prompts, wherever they came from


class Parcel:
    """The settings of these `stages` and the files that they name. It holds no key.

    A dep with an absolute path stays behind, and the worker must have the same content at that path.
    """

    def __init__(self, settings: Settings, stages: Sequence[str]) -> None:
        self._files: dict[str, tuple[bytes, int]] = {}  # with their modes
        self._folders: list[str] = []
        self._expected: dict[str, str | None] = {}
        self._addresses: dict[str, str] = {}
        self._size = 0
        self._settings = Settings(
            loop=settings.loop,
            configured=settings.configured,
            glossary=self._add_own(settings, settings.glossary),
            stages={stage: self._add_stage(settings, stage) for stage in stages},
        )

    def unpack(self) -> Settings:
        """Into a folder that lasts as long as this parcel. `.env` and the cache are the worker's own."""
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
        stages = {stage: self._addressed(stage, own) for stage, own in self._settings.stages.items()}
        return replace(self._settings, folder=folder, home=Path.cwd(), stages=stages)

    def _addressed(self, stage: str, own: StageSettings) -> StageSettings:
        """The receipt names the coordinator's server, so a worker asks that one, whatever its own default."""
        if stage not in self._addresses:
            return own
        from caseloop.services.llm.endpoint import PROVIDERS, Endpoint

        if Endpoint(own.engine, own.base_url, Path.cwd()).address == self._addresses[stage]:
            return own
        return replace(own, base_url=self._addresses[stage], model=own.model or PROVIDERS[own.engine].model)

    def _add_stage(self, settings: Settings, stage: str) -> StageSettings:
        own = settings.stage(stage)
        # The other engines read no file, so their deps only say when they are stale.
        deps = own.deps if own.engine == "command" else ()
        deps = tuple(dep for dep in deps if Path(dep).name != environment.FILE_NAME)
        for dep in deps:
            self._add_dep(settings.folder, dep)
        if own.engine not in MODEL_ENGINES:
            return replace(own, deps=deps, base_url=None, prompt=None, excerpt_prompt=None)
        from caseloop.services.llm.endpoint import Endpoint

        self._addresses[stage] = Endpoint(own.engine, own.base_url, settings.folder).address
        if (url := urlsplit(own.base_url or "")).query or "@" in url.netloc:
            raise InputError(
                f"{stage}: a base_url with a login or a query is not sent to Dask workers. Take it out of "
                f"{FILE_NAME}, and set {own.engine.upper()}_BASE_URL here and on each worker."
            )
        prompt, excerpt = (self._add_own(settings, name) for name in (own.prompt, own.excerpt_prompt))
        return replace(own, deps=deps, prompt=prompt, excerpt_prompt=excerpt)

    def _add_own(self, settings: Settings, name: str | None) -> str | None:
        if name is None:
            return None
        sent = f"{_OWN}/{len(self._files)}/{Path(name).name}"
        self._files[sent] = read_bytes(settings.folder / name), 0o600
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
