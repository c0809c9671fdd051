"""Updating a Markdown spec's traceability matrix: its statuses, empty Evidence cells and missing rows."""

import os
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from caseloop.build.files import write_atomic
from caseloop.errors import CaseloopError, InputError
from caseloop.text.decoding import decode
from caseloop.verify.evidence.documents import as_markdown
from caseloop.verify.spec.model import Spec
from caseloop.verify.spec.reading import criterion_id, is_markdown

_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "cp950", "gb18030", "cp1252")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_STATUS = re.compile(r"^(\W*?[\s*_`]*)(?:pending|verified|failed|todo|tbd)(?![a-z0-9])", re.IGNORECASE)
_EMPTY = ("", "-", "–", "—")


class Matrix:
    """`ledger` is what an empty Evidence cell is pointed at."""

    def __init__(self, spec: Spec, ledger: Path) -> None:
        self._spec, self._ledger = spec, as_markdown(str(ledger))
        self.path = Path(os.path.realpath(spec.source))
        self._as_read = self.without_results(self._content())

    def is_in(self, file: str) -> bool:
        return is_markdown(file) and os.path.realpath(file) == str(self.path)

    def without_results(self, data: bytes) -> bytes:
        """Return the spec with each status as pending, so that an update of them makes nothing stale."""
        return self._with({each.id: "pending" for each in self._spec.criteria}, data)

    def update(self, statuses: Mapping[str, str]) -> str:
        """Write the statuses into the matrix. Return why that could not be done, or ""."""
        old = self._content()
        if (new := self._with(statuses, old)) == old:
            return ""
        if self.without_results(old) != self._as_read:
            return "it was edited during this run"
        if os.access(self.path, os.W_OK) and self.path.stat().st_mode & 0o222:
            with suppress(CaseloopError):
                write_atomic(self.path, new)
                return ""
        return "it cannot be written"

    def _content(self) -> bytes:
        with suppress(OSError):
            return self.path.read_bytes() if is_markdown(self._spec.source) and self.path.is_file() else b""
        return b""

    def _with(self, statuses: Mapping[str, str], data: bytes) -> bytes:
        if not data or not is_markdown(self._spec.source):
            return data
        from caseloop.verify.spec.markdown import read_markdown

        try:
            text = decode(data, self._spec.source)
            tables = read_markdown(text, self._spec.source).tables
        except InputError:
            return data
        if not (encoding := _encoding(data, text)):
            return data
        lines = _LINE.findall(data.decode(encoding))
        newline = lines[0].removeprefix(lines[0].rstrip("\r\n"))
        tables = tuple(each for each in tables if each.is_plain and {"id", "status"} <= {*each.keys})
        listed: set[str] = set()
        for table in tables:
            for number, row in table.rows.items():
                name = criterion_id(row["id"])
                listed |= {name} if table.is_matrix else set()
                if name in statuses:
                    lines[number] = self._row(lines[number], table.keys, statuses[name])
        for table in [each for each in tables if each.is_matrix][-1:]:
            for name in (name for name in statuses if name not in listed):
                blank = "|" + "".join(
                    f" {as_markdown(name)} |" if key == "id" else " |" for key in table.keys
                )
                last = lines[table.end - 1]
                last += "" if last.endswith(("\r", "\n")) else newline
                lines[table.end - 1] = last + self._row(blank + newline, table.keys, statuses[name])
        return "".join(lines).encode(encoding)

    def _row(self, line: str, keys: tuple[str | None, ...], status: str) -> str:
        from caseloop.verify.spec.markdown import CELL_EDGE

        body = line.rstrip()
        cells = CELL_EDGE.split(body)
        first = int(not cells[0].strip())
        if (short := first + len(keys) - len(cells) + (not cells[-1])) > 0:
            cells = [*(cells if cells[-1] else cells[:-1]), *[" "] * short, ""]
        for index, key in enumerate(keys, first):
            cell = cells[index]
            if key == "evidence" and cell.strip() in _EMPTY:
                cells[index] = f" {self._ledger} "
            elif key == "status" and cell.strip() in _EMPTY:
                cells[index] = f" {status} "
            elif key == "status":
                known = _STATUS.match(cell)
                cells[index] = known[1] + status + cell[known.end() :] if known else f" {status};{cell}"
        return "|".join(cells) + line[len(body) :]


def _encoding(data: bytes, text: str) -> str:
    """Return the one in which `data` holds the `text`, and which gives the same bytes back."""
    for encoding in _ENCODINGS:
        with suppress(UnicodeError):
            raw = data.decode(encoding)
            plain = unicodedata.normalize("NFC", re.sub("\r\n?", "\n", raw.lstrip("\ufeff")))
            if plain == text and raw.encode(encoding) == data:
                return encoding
    return ""
