import errno
from pathlib import Path

import pytest

from caseloop.build.files import write_atomic
from caseloop.build.receipts import NEVER_RAN, Spend, digest_path, read_receipt, why_stale
from caseloop.build.workspace import Workspace
from caseloop.errors import CaseloopError


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(tmp_path)
    yield workspace
    workspace.close()


def test_every_replaced_version_is_kept(workspace, tmp_path):
    for data in (b"1", b"2", b"2", b"3"):
        workspace.publish({tmp_path / "a/out": data})
    assert (tmp_path / "a/out").read_bytes() == b"3"
    assert [path.read_bytes() for path in sorted(tmp_path.glob("history/*/a/out"))] == [b"1", b"2"]


def test_a_full_disk_replaces_nothing(workspace, tmp_path, monkeypatch):
    one, two = tmp_path / "one", tmp_path / "two"
    workspace.publish({one: b"old", two: b"old"})
    write = Path.write_bytes

    def nearly_full(path, data):
        if data == b"large":
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, data)

    monkeypatch.setattr(Path, "write_bytes", nearly_full)
    with pytest.raises(CaseloopError, match=r"two: cannot be written: No space.*Free some space"):
        workspace.publish({one: b"new", two: b"large"})
    assert one.read_bytes() == two.read_bytes() == b"old"


def test_a_folder_has_one_holder_at_a_time(tmp_path):
    first = Workspace(tmp_path)
    with pytest.raises(CaseloopError, match=r"in use by another process \(pid \d+\)"):
        Workspace(tmp_path)
    first.close()
    Workspace(tmp_path).close()


@pytest.mark.parametrize(
    ("inputs", "reasons"),
    [
        ({"a": "1"}, []),
        ({"a": "2"}, ["a changed"]),
        ({"a": None}, ["a is missing"]),
        ({"b": "1"}, ["b is a new input", "a is no longer an input"]),
    ],
)
def test_a_receipt_says_which_input_differs(workspace, tmp_path, inputs, reasons):
    workspace.commit(tmp_path / "receipt", {"a": "1"}, {tmp_path / "out": b"x"}, Spend())
    assert why_stale(read_receipt(tmp_path / "receipt"), inputs, [tmp_path / "out"]) == reasons


def test_a_receipt_notices_damage(workspace, tmp_path):
    receipt, out = tmp_path / "receipt", tmp_path / "out"
    workspace.commit(receipt, {}, {out: b"x"}, Spend())
    out.write_bytes(b"y")
    assert why_stale(read_receipt(receipt), {}, [out]) == ["its output out was edited"]
    out.unlink()
    assert why_stale(read_receipt(receipt), {}, [out]) == ["its output out is missing"]
    receipt.write_bytes(receipt.read_bytes()[:20])
    assert why_stale(read_receipt(receipt), {}, [out]) == [NEVER_RAN]


def test_a_folder_is_digested_without_its_caches(tmp_path):
    write_atomic(tmp_path / "tool.py", b"1")
    before = digest_path(tmp_path)
    write_atomic(tmp_path / "__pycache__/tool.pyc", b"cache")
    assert digest_path(tmp_path) == before
    write_atomic(tmp_path / "tool.py", b"2")
    assert digest_path(tmp_path) != before
