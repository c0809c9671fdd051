"""The fix DB: what was done about earlier incidents, in SQLite."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import msgspec

from caseloop.errors import InputError
from caseloop.formats.document import check_version
from caseloop.text.decoding import read_bytes

FORMAT_VERSION = 1

_SCHEMA = """CREATE TABLE IF NOT EXISTS historical_fixes (
    id INTEGER PRIMARY KEY, case_id TEXT UNIQUE NOT NULL, root_cause TEXT NOT NULL, symptom_summary TEXT,
    metrics_json TEXT, fix_description TEXT NOT NULL, resolution_notes TEXT, created_at TEXT)"""


class Fix(msgspec.Struct, frozen=True):
    """What was done about one case, as a row of the fix DB."""

    case_id: str
    root_cause: str
    fix_description: str
    symptom_summary: str = ""
    metrics_json: str = "{}"
    resolution_notes: str = ""


_COLUMNS = ", ".join(Fix.__struct_fields__)


def read_fixes(path: Path) -> tuple[Fix, ...]:
    return parse_fixes(read_bytes(path), str(path))


def parse_fixes(data: bytes, source: str) -> tuple[Fix, ...]:
    try:
        with closing(_open(data)) as db:
            check_version(db.execute("PRAGMA user_version").fetchone()[0], FORMAT_VERSION, source)
            return _rows(db)
    except (sqlite3.Error, UnicodeError, MemoryError) as error:  # MemoryError: a damaged page count
        raise InputError(f"{source}: not a fix DB with a historical_fixes table: {error}.") from None


def dump_fixes(fixes: Iterable[Fix], created_at: str, base: bytes = b"") -> bytes:
    """Return a DB of exactly these fixes.

    Unchanged rows of `base`, and its other columns and tables, stay.
    """
    wanted = {fix.case_id: fix for fix in fixes}
    with closing(_open(base)) as db:
        db.execute("PRAGMA secure_delete = ON")  # or a removed row's text would stay in a free page
        db.execute(_SCHEMA)
        db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        stale = [(fix.case_id,) for fix in _rows(db) if wanted.get(fix.case_id) != fix]
        db.executemany("DELETE FROM historical_fixes WHERE case_id = ?", stale)
        kept = {fix.case_id for fix in _rows(db)}
        db.executemany(
            f"INSERT INTO historical_fixes ({_COLUMNS}, created_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
            [
                (*msgspec.structs.astuple(fix), created_at)
                for fix in wanted.values()
                if fix.case_id not in kept
            ],
        )
        db.commit()
        return db.serialize()


def _open(data: bytes) -> sqlite3.Connection:
    db = sqlite3.connect(":memory:")
    if data:
        # Bytes 18 and 19 mark write-ahead logging, which a DB in memory cannot have.
        db.deserialize(data[:18] + b"\1\1" + data[20:])
    return db


def _rows(db: sqlite3.Connection) -> tuple[Fix, ...]:
    rows = db.execute(f"SELECT {_COLUMNS} FROM historical_fixes ORDER BY id")
    return tuple(Fix(*("" if value is None else str(value) for value in row)) for row in rows)
