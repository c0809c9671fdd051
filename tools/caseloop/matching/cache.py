"""Large indexes are kept in the user's cache folder. Each is named by all that it was made from."""

import hashlib
import io
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import msgspec
import numpy as np
from scipy import sparse

from caseloop.build.code import digest_code
from caseloop.build.files import hide_from_git, narrow, write_atomic
from caseloop.errors import CaseloopError
from caseloop.matching.index import Index, count_terms
from caseloop.matching.observations import Observer
from caseloop.matching.texts import Passages

_WORTH_KEEPING = 100_000  # bytes of text; less is indexed in a tenth of a second
_MOST_KEPT = 16


def cache_folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 - Path raises with no home
    return Path(home, "caseloop")


def indexed(texts: Sequence[Passages], observer: Observer, padding: float, *, keep: bool = True) -> Index:
    made_from = msgspec.json.encode((texts, observer.vocabulary.glossary, padding))
    if not keep or len(made_from) < _WORTH_KEEPING:
        return _build(texts, observer, padding)
    name = hashlib.sha256(made_from + digest_code(__name__).encode()).hexdigest()[:32]
    path = cache_folder() / f"{name}.npz"
    with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile):
        return _read(path)
    index = _build(texts, observer, padding)
    with suppress(CaseloopError, OSError):  # an answer does not depend on the cache
        _write(path, index)
    return index


def _build(texts: Sequence[Passages], observer: Observer, padding: float) -> Index:
    read = observer.statements
    counts = (count_terms((each, weight) for text, weight in own for each in read(text)) for own in texts)
    return Index.of(counts, padding)


def _read(path: Path) -> Index:
    with path.open("rb") as file, np.load(file) as kept:
        hashes, ends = kept["hashes"], kept["ends"]
        rows = sparse.csr_array((kept["values"], kept["columns"], ends), shape=(len(ends) - 1, len(hashes)))
    os.utime(path)
    return Index(hashes, np.bincount(rows.indices, minlength=len(hashes)), rows)


def _write(path: Path, index: Index) -> None:
    file, rows = io.BytesIO(), index.rows
    np.savez(file, hashes=index.hashes, values=rows.data, columns=rows.indices, ends=rows.indptr)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    hide_from_git(path.parent)
    write_atomic(path, file.getvalue())
    narrow(path, 0o600)
    for old in sorted(path.parent.glob("*.npz"), key=lambda each: each.stat().st_mtime)[:-_MOST_KEPT]:
        old.unlink()
