"""The digest of the code behind a module, for receipts and cache keys. It reads sources and imports none."""

import os
import re
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from caseloop.build.receipts import digest, digest_path, digest_value

# These decide where and whether work is done, never what comes of it.
_PLUMBING = ("caseloop.build.", "caseloop.parallel.", "caseloop.errors.")
# Parsing with `ast` would take longer than all the rest of a run that has nothing to do.
_IMPORT = re.compile(r"\n[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*\)|(?:\\\n|.)*)")
_NAME = re.compile(r"([\w.]+)(?: +as +\w+)?|#.*")


@cache
def digest_code(*modules: str) -> str:
    """Return a digest of these modules, of all that they import from their own package, and of their data.

    An import inside a function counts. A module's data are the other files in its package's folder, and the
    data folders there that it names, such as `tables`. Where the package is installed does not count.
    """
    found: dict[str, str] = {}
    pending = list(modules)
    for name in modules:
        if not _file_of(name):
            raise ModuleNotFoundError(f"No module named {name!r}")
    while pending:
        if (name := pending.pop()) not in found and (path := _file_of(name)):
            found[name], imported = _scan(name, path)
            pending += imported
    return digest_value(found)


def version_of(file: str, *modules: str) -> str:
    """Return the code of `modules`, and of a `file` that calls them. Its other imports do not count."""
    return digest_value((digest_path(Path(file)), digest_code(*modules)))


@cache
def _scan(name: str, path: Path) -> tuple[str, tuple[str, ...]]:
    """Return the digest of one module with its data, and the names that it may import."""
    content = path.read_bytes()
    source = content.decode(errors="replace")
    package = name if path.stem == "__init__" else name.rpartition(".")[0]
    data = {
        entry: _digest_data(path.parent / entry)
        for entry, is_folder in (_data_in(path.parent) if package else ())
        if not is_folder or re.search(rf"[\"'/]{re.escape(entry)}[\"'/]", source)
    }
    top = name.partition(".")[0]
    imported = tuple(
        each
        for each in _imports(source, package)
        if each.partition(".")[0] == top and not f"{each}.".startswith(_PLUMBING)
    )
    return digest_value((digest(content), data)), imported


def _imports(source: str, package: str) -> Iterator[str]:
    """Yield the imported names. `from a import b` gives `a` and `a.b`, as `b` may be a module."""
    for origin, listed in _IMPORT.findall(f"\n{source}"):
        if dots := len(origin) - len(origin.lstrip(".")):
            origin = f"{package.rsplit('.', dots - 1)[0]}.{origin[dots:]}".rstrip(".")
        yield origin
        yield from (f"{origin}.{each}".lstrip(".") for each in _NAME.findall(listed) if each)


@cache
def _file_of(name: str) -> Path | None:
    parent, _, last = name.rpartition(".")
    if not parent:
        spec = find_spec(name)
        return Path(spec.origin) if spec and spec.origin and spec.has_location else None
    for folder in _folders_of(parent):
        if f"{last}.py" in _entries(folder):
            return folder / f"{last}.py"
        if last in _entries(folder) and "__init__.py" in _entries(folder / last):
            return folder / last / "__init__.py"
    return None


@cache
def _folders_of(package: str) -> tuple[Path, ...]:
    parent, _, last = package.rpartition(".")
    if parent:
        return tuple(folder / last for folder in _folders_of(parent))
    spec = find_spec(package)
    return tuple(map(Path, (spec and spec.submodule_search_locations) or ()))


@cache
def _entries(folder: Path) -> frozenset[str]:
    return frozenset(os.listdir(folder) if folder.is_dir() else ())  # noqa: PTH208 - names are enough


@cache
def _data_in(folder: Path) -> tuple[tuple[str, bool], ...]:
    """Return the name of each data file or folder here, and whether it is a folder."""
    names = (name for name in _entries(folder) if not name.startswith((".", "__")) and name[-3:] != ".py")
    return tuple(
        (name, (folder / name).is_dir()) for name in names if "__init__.py" not in _entries(folder / name)
    )


_digest_data = cache(digest_path)
