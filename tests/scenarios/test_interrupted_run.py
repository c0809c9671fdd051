import os
import select
import signal
import sys
from contextlib import contextmanager

import psutil
import pytest

from caseloop.errors import StageError

DOIT = "case_loop case=case2"
ORCHASTRATOR = "--data data/pump --case-id case2 --start-from-scratch --run-id case2 --resume"
WAITS = "exec > alive; trap 'sleep 0.05; : > tidied; exit 1' TERM; sleep 100 & echo started; wait"


@pytest.fixture
def alive(project):
    """Reads the pipe that the judge's processes hold. It gives b"" once the last of them has ended."""
    os.mkfifo(project.folder / "alive")
    pipe = os.open(project.folder / "alive", os.O_RDONLY | os.O_NONBLOCK)

    def read():
        assert select.select([pipe], [], [], 30)[0], "the judge never started, or never ended"
        return os.read(pipe, 100)

    yield read
    os.close(pipe)


@contextmanager
def judging(project, alive, line, **options):
    project.use_commands(judge=WAITS)
    with project.start(line, **options) as process:
        try:
            assert alive() == b"started\n"
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("number", "module", "line"),
    [
        (signal.SIGINT, "doit", DOIT),
        (signal.SIGTERM, "doit", f"-n 2 {DOIT}"),
        (signal.SIGTERM, "orchastrator.case_loop", ORCHASTRATOR),
    ],
    ids=["ctrl-c", "threads", "orchastrator"],
)
def test_a_stopped_run_leaves_no_child_or_traceback_and_resumes(project, alive, number, module, line):
    with judging(project, alive, line, module=module) as process:
        process.send_signal(number)
        output, _ = process.communicate(timeout=30)
    assert alive() == b""
    assert (project.folder / "tidied").exists()
    assert "Interrupted. Finished stages are kept" in output
    assert "Traceback" not in output
    assert process.returncode == 128 + number
    project.use_commands()
    assert project.loop()[0] == ["1.judge", "1.feedback", "1.stop_check"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets kill() choose the thread")
@pytest.mark.parametrize("flags", ["", "-n 2"])
def test_a_signal_that_reaches_another_thread_still_stops_the_run(project, alive, flags):
    with judging(project, alive, f"{flags} {DOIT}") as process:
        others = set()
        while not others:
            others = {thread.id for thread in psutil.Process(process.pid).threads()} - {process.pid}
        select.select([], [], [], 0.1)  # for the main thread to fall asleep
        os.kill(max(others), signal.SIGTERM)
        process.communicate(timeout=10)
    assert process.returncode == 143


def test_a_live_run_refuses_a_second_process_and_a_dead_one_leaves_no_lock(project, alive):
    with judging(project, alive, DOIT) as process:
        assert f"in use by another process (pid {process.pid})" in project.doit(DOIT, 1)
        assert "in use by another" in project.doit("run -a -s case2.iter_0001.agent", 1)
        assert "in use by another" in project.doit(ORCHASTRATOR, 1, module="orchastrator.case_loop")
        assert project.doit("list case=case2").count("(done)") == 2
        assert "ACCEPT" in project.loop("run_id=other dry_run=1")[1]
    assert alive() == b""
    project.use_commands()
    project.loop()
    assert project.calls() == ["augment", "agent", "judge", "judge"]


def test_two_cases_really_overlap_under_n_2(project):
    meet = ': > "here.$$"; until [ $(ls here.* | wc -l) = 2 ]; do sleep 0.01; done; WORK'
    project.use_commands("timeout: 30", judge=meet)
    assert project.doit("-n 2 case_loop case=case1,case2").count("ACCEPT: ") == 2


def test_a_timeout_ends_children_that_ignore_sigterm_or_leave_the_group(project, alive, monkeypatch):
    monkeypatch.setattr("caseloop.build.process._GRACE_SECONDS", 0.1)
    leaves = "import os, time; os.setsid(); print(1, flush=True); time.sleep(40)"
    judge = f"exec > alive; trap '' TERM; '{sys.executable}' -S -c '{leaves}' & sleep 40"
    project.use_commands("timeout: 1", judge=judge)
    with pytest.raises(StageError, match="timed out after 1 s"):
        project.loop()
    assert alive() + alive() in (b"1\n", b"")


def test_a_child_left_behind_by_a_finished_command_is_ended(project, alive):
    project.use_commands(judge="exec > alive; sleep 100 & WORK")
    project.loop()
    assert alive() == b""


@pytest.mark.parametrize(("module", "line"), [("doit", DOIT), ("orchastrator.case_loop", ORCHASTRATOR)])
def test_ctrl_c_during_the_imports_leaves_no_traceback(project, module, line):
    project.write("msgspec.py", "import signal\nsignal.raise_signal(signal.SIGINT)\n")
    assert project.doit(line, 130, module=module) == ""
