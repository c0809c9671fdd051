import gzip
import shutil
from contextlib import closing

import pytest
from click.testing import CliRunner

from caseloop.build.history import PACKED, stored_bytes, versions
from caseloop.build.workspace import Workspace
from caseloop.cli.group import caseloop

LARGE = b"".join(b'{"id": %d, "cause": "a worn bearing"}\n' % number for number in range(30_000))


def rebuild(root, *contents):
    for data in contents:
        with closing(Workspace(root)) as workspace:
            workspace.publish({root / "run.json": b"{}", root / "a/out": data})


def prune(*arguments, status=0):
    result = CliRunner().invoke(caseloop, ["prune", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_a_content_is_stored_once(tmp_path):
    rebuild(tmp_path, b"one", b"two", b"one", b"two", b"one")
    assert [(each / "a/out").read_bytes() for each in versions(tmp_path)] == [b"one", b"two"] * 2
    assert stored_bytes(versions(tmp_path)) == len(b"onetwo")


def test_a_large_file_is_packed_and_stored_once(tmp_path):
    rebuild(tmp_path, LARGE, b"", LARGE, b"")
    first, second = tmp_path.glob(f"history/*/a/out{PACKED}")
    assert first.samefile(second)
    assert gzip.decompress(first.read_bytes()) == LARGE
    assert stored_bytes(versions(tmp_path)) < len(LARGE) / 5


def test_a_restored_folder_is_unpacked_and_shares_nothing(tmp_path):
    folder = tmp_path / "a"
    files = {folder / "large": LARGE, folder / "receipt": b"same", folder / "own.gz": b"same"}
    with closing(Workspace(tmp_path)) as workspace:
        workspace.publish(files)
        workspace.retire(folder)
        workspace.restore(folder, folder / "receipt")
    assert {path: path.read_bytes() for path in folder.iterdir()} == files
    assert {path.stat().st_nlink for path in files} == {1}


def test_a_full_disk_leaves_a_file_as_it_was(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(shutil, "copyfileobj", full)
    rebuild(tmp_path, LARGE, b"")
    assert [path.read_bytes() for path in tmp_path.glob("history/*/a/*")] == [LARGE]


def test_prune_keeps_the_latest_versions_and_the_current_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = tmp_path / ".caseloop/ckg.json"
    rebuild(run, b"one", b"two", b"one", b"now")
    assert "would delete 3 versions" in prune("--dry-run")
    assert "deleted 2 versions" in prune("ckg.json", "--keep", 1)
    assert [path.read_bytes() for path in run.glob("history/*/a/out")] == [b"one"]
    assert "deleted 1 version" in prune(run)
    assert "Nothing to prune" in prune()
    assert (run / "a/out").read_bytes() == b"now"


@pytest.mark.parametrize("name", [".", "absent.json"])
def test_prune_refuses_what_is_no_run(tmp_path, name):
    (tmp_path / "history/2024").mkdir(parents=True)
    assert "not a run" in prune(tmp_path / name, status=2)
    assert [path.name for path in tmp_path.rglob("*")] == ["history", "2024"]


def test_prune_leaves_a_run_that_is_in_use(tmp_path):
    rebuild(tmp_path, b"one", b"two")
    with closing(Workspace(tmp_path)):
        assert "in use" in prune(tmp_path, status=1)
    assert versions(tmp_path)
