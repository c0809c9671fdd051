import json
import os
import subprocess
import sys

import pytest

from caseloop.errors import StageError

ORDER = ["1.augment", "1.agent", "1.judge", "1.feedback", "1.stop_check"]
OUTPUTS = {"augment": "ckg", "agent": "agent_report", "judge": "judge_result"}
DANGLING = {"entities": [], "relations": [{"source": "a", "target": "b", "type": "CAUSES"}]}


def writes(text):
    return f"echo '{text}' > \"$1\""


def scores(composite, accuracy):
    dimension = f'{{"name": "Root Cause Accuracy", "score": {accuracy}}}'
    return writes(f'{{"composite_score": {composite}, "dimensions": [{dimension}]}}')


@pytest.mark.parametrize(
    ("stage", "script", "cause"),
    [
        *((stage, "true", f"did not write {{{name}}}") for stage, name in OUTPUTS.items()),
        *((stage, ': > "$1"', f"left {{{name}}} empty") for stage, name in OUTPUTS.items()),
        *((stage, 'echo > "$1"', f"invalid: {{{name}}}") for stage, name in OUTPUTS.items()),
        ("augment", writes('{"entities": ['), "invalid: {ckg}"),
        ("augment", writes(json.dumps(DANGLING)), "invalid: {ckg}"),
        ("agent", 'mkdir "$1"', "did not write {agent_report}"),
        ("agent", "printf '\\0\\1\\2\\377\\0\\0\\3' > \"$1\"", "invalid: {agent_report}"),
        ("judge", "WORK; echo no quota >&2; exit 3", "exited with status 3.\n  | no quota"),
        ("judge", "WORK; kill -9 $$", "killed by signal 9"),
        ("judge", scores("NaN", 9), "NaN"),
        ("judge", scores(9, "NaN"), "NaN"),
        *(("judge", scores(bad, 9), "composite_score") for bad in (11, -1, "null", "true", '"nan"')),
        *(("judge", scores(9, bad), "score") for bad in (10.01, -0.5, "null", '"high"')),
        ("judge", scores(9, "1e999"), "out of range"),
        ("judge", writes('{"composite_score": 9}'), "dimensions"),
        ("judge", writes('{"composite_score": 9, "dimensions": []}'), "dimensions"),
        ("judge", scores(9, 9).replace("Root Cause Accuracy", "Actionability"), "Root Cause Accuracy"),
    ],
)
def test_a_failed_command_publishes_nothing_and_is_never_a_score(project, stage, script, cause):
    project.use_commands(**{stage: script})
    with pytest.raises(StageError) as error:
        project.loop()
    assert cause in str(error.value)
    assert "a bug in caseloop" not in str(error.value)
    assert f"Log: {project.artifact(f'logs/{stage}.log')}" in str(error.value)
    assert not list(project.run_folder("case2").glob(f"*/*/*/{'ckg' if stage == 'augment' else stage}"))
    assert not (project.run_folder("case2") / "summary.json").exists()
    project.use_commands()
    assert project.loop()[0] == ORDER[ORDER.index(f"1.{stage}") :]


def test_a_missing_program_is_named(project):
    project.configure("stages: {augment: {command: [no-such-tool, '{ckg}']}}")
    with pytest.raises(StageError, match='cannot start "no-such-tool"'):
        project.loop()


def test_a_command_that_reads_stdin_gets_its_end_at_once(project):
    project.use_commands("timeout: 20", judge="cat; WORK")
    reader, writer = os.pipe()  # open and silent, like a terminal
    try:
        assert "ACCEPT" in project.doit("case_loop case=case2", stdin=reader)
    finally:
        os.close(reader)
        os.close(writer)


def test_the_log_keeps_both_streams_byte_for_byte(project):
    project.use_commands(judge="printf 'out \\377\\n'; printf 'err \\244\\100\\033[2J\\n' >&2; exit 1")
    output = project.doit("case_loop case=case2", 1)
    assert "  | out \ufffd\n  | err \ufffd@\ufffd[2J" in output
    assert project.artifact("logs/judge.log").read_bytes() == b"out \xff\nerr \xa4@\x1b[2J\n"


def test_a_command_cannot_damage_its_inputs(project):
    project.use_commands(augment='WORK; echo junk > "$2"')
    project.loop("max_iters=2 stop_accuracy=10")
    assert project.loop()[0] == []


@pytest.mark.parametrize(
    "typed",
    [
        "doit case_loop case=mine data=data/pump run_id=odd max_iters=2",
        "doit -f project/dodo.py run -a -s case2.iter_0001.judge",
        "orchastrator.case_loop --data data/pump --case-id case2 --start-from-scratch",
    ],
)
def test_the_printed_command_reruns_the_failed_stage(project, typed):
    def shell(line):
        folder = project.folder.parent if " -f " in typed else project.folder
        path = {"PATH": os.defpath}  # without doit, as when the environment is not activated
        return subprocess.run(
            line, shell=True, cwd=folder, env=os.environ | path, capture_output=True, text=True, timeout=60
        )

    project.use_commands(judge="test ! -e broken || exit 1; WORK")
    project.loop()
    broken = project.write("broken", "")
    failed = shell(f"'{sys.executable}' -m {typed}")
    assert failed.returncode == 1, failed.stderr
    broken.unlink()
    project.write("calls", "")
    again = shell(failed.stderr.split("To try again: ")[1])
    assert again.returncode == 0, again.stderr
    assert project.calls() == ["judge"]
