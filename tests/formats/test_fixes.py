import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.errors import InputError
from caseloop.formats.fixes import FORMAT_VERSION, Fix, dump_fixes, parse_fixes, read_fixes

FIX = Fix("a", "full disk", "Rotate the logs; don't delete them.")
fix_lists = st.lists(
    st.builds(Fix, st.sampled_from("abc"), st.text(max_size=5), st.text(max_size=5)),
    unique_by=lambda fix: fix.case_id,
)


def edited(tmp_path, script):
    path = tmp_path / "fixes.db"
    path.write_bytes(dump_fixes([FIX], "then"))
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)
    return path


@given(fix_lists, fix_lists)
def test_a_db_holds_exactly_the_fixes_given_whatever_its_base(old, new):
    assert set(parse_fixes(dump_fixes(new, "now", dump_fixes(old, "then")), "f")) == set(new)


def test_a_rewrite_keeps_what_a_user_added(tmp_path):
    path = edited(
        tmp_path,
        "PRAGMA journal_mode = WAL; ALTER TABLE historical_fixes ADD owner; CREATE TABLE notes AS SELECT 'n';"
        "UPDATE historical_fixes SET owner = 'ops', resolution_notes = NULL",
    )
    assert read_fixes(path) == (FIX,)
    path.write_bytes(dump_fixes([FIX, Fix("b", "leak", "Restart.")], "now", path.read_bytes()))
    with closing(sqlite3.connect(path)) as db:
        rows = db.execute("SELECT case_id, created_at, owner FROM historical_fixes, notes").fetchall()
    assert sorted(rows) == [("a", "then", "ops"), ("b", "now", None)]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("DROP TABLE historical_fixes", "not a fix DB"),
        (f"PRAGMA user_version = {FORMAT_VERSION + 1}", "Upgrade"),
    ],
)
def test_another_kind_of_db_is_refused(tmp_path, script, cause):
    with pytest.raises(InputError, match=cause):
        read_fixes(edited(tmp_path, script))


@given(st.integers(0, 200), st.binary(max_size=8))
def test_a_db_cut_short_is_refused(length, tail):
    with pytest.raises(InputError, match=r"^f: "):
        parse_fixes(dump_fixes([FIX], "then")[:length] + tail, "f")
