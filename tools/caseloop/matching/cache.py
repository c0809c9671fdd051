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

from caseloop.build.cache import ContentCache
from caseloop.build.code import digest_code
from caseloop.build.files import hide_from_git, narrow, write_atomic
from caseloop.build.receipts import digest_value
from caseloop.errors import CaseloopError
from caseloop.matching.index import Index, Terms, count_terms, terms_of
from caseloop.matching.observations import Observer
from caseloop.matching.texts import Passages

_WORTH_KEEPING = 100_000  # bytes of text; less is indexed in a tenth of a second
_MOST_KEPT = 16


def cache_folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 - Path raises with no home
    return Path(home, "caseloop")


def indexed(texts: Sequence[Passages], observer: Observer, padding: float, *, keep: bool = True) -> Index:
    """Return the texts' index. Without `keep`, the cache is read and not written."""
    made_from = msgspec.json.encode((texts, observer.vocabulary.glossary, padding))
    if len(made_from) < _WORTH_KEEPING:
        return Index.of_terms((_terms(each, observer) for each in texts), padding)
    name = hashlib.sha256(made_from + digest_code(__name__).encode()).hexdigest()[:32]
    path = cache_folder() / f"{name}.npz"
    with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile):
        return _read(path)
    # An edit changes how rare each term is, and so every row. The other texts need not be read again, though.
    kind = digest_value((observer.vocabulary.glossary, padding, digest_code(__name__)))[:32]
    last = ContentCache(path.with_name(f"{kind}.terms"), tuple[bytes, bytes])
    keys = list(map(digest_value, texts))
    for key, text in zip(keys, texts, strict=True):
        if key not in last:
            last[key] = _terms(text, observer)
    index = Index.of_terms(map(last.__getitem__, keys), padding)
    if keep:
        with suppress(CaseloopError, OSError):  # an answer does not depend on the cache
            _write(path, index)
            last.save(keys)
            narrow(path.with_name(f"{kind}.terms"), 0o600)
    return index


def _terms(text: Passages, observer: Observer) -> Terms:
    read = ((each, weight) for passage, weight in text for each in observer.statements(passage))
    return terms_of(count_terms(read))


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
    kept = [*path.parent.glob("*.npz"), *path.parent.glob("*.terms")]
    for old in sorted(kept, key=lambda each: each.stat().st_mtime)[:-_MOST_KEPT]:
        old.unlink()
