import os
import select
import signal

import pytest

STAGES = """\
stages:
  augment: {command: [sh, -c, 'echo >> augments; cp "$0" "$1"', '{base_ckg}', '{ckg}']}
  agent: {command: [sh, -c, 'echo filter > "$0"', '{agent_report}']}
  judge: {command: [sh, judge.sh, '{judge_result}']}
"""
VERDICT = '{"composite_score": 9, "dimensions": [{"name": "Root Cause Accuracy", "score": 9}]}'


def read(pipe):
    assert select.select([pipe], [], [], 60)[0], "the judge never started, or never ended"
    return os.read(pipe, 100)


@pytest.mark.parametrize(
    ("number", "flags"), [(signal.SIGINT, ""), (signal.SIGTERM, "-n 2"), (signal.SIGKILL, "")]
)
def test_a_stopped_run_leaves_no_child_or_lock_and_resumes(project, number, flags):
    project.configure(STAGES)
    project.write("judge.sh", "exec > alive; sleep 100 & echo started; wait")
    os.mkfifo(project.folder / "alive")
    pipe = os.open(project.folder / "alive", os.O_RDONLY | os.O_NONBLOCK)
    process = project.start(f"{flags} case_loop case=case2")
    try:
        assert read(pipe) == b"started\n"
        if number == signal.SIGKILL:
            assert "in use by another process" in project.doit("case_loop case=case2", 1)
            assert project.doit("list case=case2").count("(done)") == 2
    finally:
        process.send_signal(number)
        output, _ = process.communicate(timeout=60)
    assert read(pipe) == b""  # the pipe closes when the last of the judge's processes has ended
    os.close(pipe)
    assert "Traceback" not in output
    assert process.returncode == (-number if number == signal.SIGKILL else 128 + number)

    project.write("judge.sh", f"echo '{VERDICT}' > \"$1\"")
    assert "ACCEPT" in project.doit("case_loop case=case2")
    assert (project.folder / "augments").read_text() == "\n"


def test_a_failed_stage_prints_the_command_that_reruns_it_alone(project):
    project.configure(STAGES)
    project.write("judge.sh", "exit 1")
    command = project.doit("case_loop case=case2 run_id=mine", 1).split("To try again: doit ")[1]
    project.write("judge.sh", f"echo '{VERDICT}' > \"$1\"")
    output = project.doit(command)
    assert output.count("case2.iter_") == 1
    assert "accuracy 9" in output
