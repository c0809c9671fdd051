import errno
import resource
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from caseloop.errors import CaseloopError

# In a mount namespace of its own: a small disk, filled by the judge's first call, and then emptied.
ON_A_SMALL_DISK = """
mkdir output && mount -t tmpfs -o size=1m tmpfs output || exit 77
"$0" -m doit case_loop case=case2; echo "status $?"
rm output/ballast
"$0" -m doit case_loop case=case2; echo "status $?"
"""


def test_a_disk_that_fills_at_any_write_is_a_clear_error_and_the_run_resumes(project, monkeypatch):
    write = Path.write_bytes
    for room in count():
        shutil.rmtree(project.folder / "output", ignore_errors=True)
        writes = count()

        def fills(path, data, writes=writes, room=room):
            if next(writes) < room:
                return write(path, data)
            write(path, data[: len(data) // 2])
            raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch:
            patch.setattr(Path, "write_bytes", fills)
            try:
                project.loop("dry_run=1")
                break
            except CaseloopError as error:
                message = str(error)
        assert "cannot be written: No space left on device. Free some space" in message
        run = project.run_folder("case2_dry")
        finished = len(list(run.rglob(".receipts/*")))
        ran, shown = project.loop("dry_run=1")
        assert len(ran) == 5 - finished
        assert "ACCEPT" in shown
        assert not list(run.glob("history/*/inputs"))  # a torn one would have been replaced
    assert room > 15


def test_a_limit_on_file_size_is_a_clear_error(project):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))

    assert "Free some space" in project.doit("case_loop case=case2 dry_run=1", 1, preexec_fn=limit)
    assert "ACCEPT" in project.loop("dry_run=1")[1]


def test_a_command_that_meets_a_really_full_disk_is_explained(project):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-Urm", "true"], check=False).returncode:
        pytest.skip("needs a mount namespace")
    project.use_commands(
        judge="test -e filled || head -c 2000000 /dev/zero > output/ballast; : > filled; WORK"
    )
    arguments = ["unshare", "-Urm", "sh", "-c", ON_A_SMALL_DISK, sys.executable]
    done = subprocess.run(arguments, cwd=project.folder, capture_output=True, text=True, timeout=60)
    if done.returncode == 77:
        pytest.skip("cannot mount a tmpfs")
    assert "The disk is full" in done.stderr
    assert "Traceback" not in done.stderr
    assert [line for line in done.stdout.splitlines() if line.startswith("status")] == [
        "status 1",
        "status 0",
    ]
    assert project.calls() == ["augment", "agent", "judge", "judge"]
