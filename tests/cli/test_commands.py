"""What the commands do around an engine: arguments, files, messages and signals."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from caseloop import __version__
from caseloop.cli.group import COMMANDS

AUGMENT = "augment --report data/pump.md"
DIAGNOSE = "diagnose --ckg empty.json"
JUDGE = "judge --human-report data/pump.md"


def start(line, **streams):
    command = [sys.executable, "-m", "caseloop", *line.split()]
    return subprocess.Popen(command, stderr=subprocess.PIPE, **streams)


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def echoing_agent(engine):
    engine("agent", "shutil.copy(*sys.argv[1:])", "{prompt}", "{agent_report}")


def test_help_and_version(caseloop):
    assert caseloop("--version").stdout == f"caseloop {__version__}\n"
    for name in COMMANDS:
        assert f"  {name} " in caseloop("--help").stdout
        assert f"Usage: caseloop {name}" in caseloop(f"{name} -h").stdout


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("diagnos", 'Did you mean "diagnose"?'),
        (f"{AUGMENT} --output g", "either --ckg"),
        (f"{AUGMENT} --output g --init-empty --ckg empty.json", "either --ckg"),
        (f"{AUGMENT} --output g --ckg data/first", "data/first: not valid JSON"),
        (f"{AUGMENT} --init-empty --output data", "data: this is a folder"),
        (f"{AUGMENT} --init-empty --output data/../data/pump.md", "--output would overwrite --report"),
        (f"{AUGMENT} --init-empty --output g --diff g", "--diff would overwrite --output"),
        (f"{AUGMENT} --ckg empty.json --output g --diff empty.json", "--diff would overwrite --ckg"),
        (f"{AUGMENT} --init-empty --output g --fix-db-out dodo.py", "dodo.py: already exists"),
        (f"{AUGMENT} --init-empty --output g --fix-db dodo.py", "dodo.py: not a fix DB"),
        ("augment --report data --init-empty --output g --case one", "holds 6 cases"),
        (DIAGNOSE, "in one way"),
        (f"{DIAGNOSE} - --cases c.jsonl", "in one way"),
        (f"{DIAGNOSE} -", "standard input: no observations"),
        (f"{DIAGNOSE} absent", "absent: no such file"),
        (f"{JUDGE} --agent-report /dev/null", "nothing to score"),
        (f"{JUDGE} --agent-report dodo.py --output dodo.py", "--output would overwrite --agent-report"),
    ],
)
def test_bad_input_gets_a_message_and_changes_nothing(caseloop, examples, line, cause):
    before = files()
    result = caseloop(line, 2)
    assert cause in result.stderr and not result.stdout
    assert files() == before


def test_a_failed_engine_leaves_the_graph_as_it_was(caseloop, engine):
    engine("augment", "open(sys.argv[1], 'w').write('{'); sys.exit('out of credit')", "{ckg}")
    before = files()
    assert "out of credit" in caseloop(f"{AUGMENT} --ckg empty.json --output empty.json", 1).stderr
    assert files() == before


def test_an_output_that_is_a_link_or_a_pipe_is_not_replaced(caseloop, engine):
    engine("augment", "shutil.copy(*sys.argv[1:])", "{base_ckg}", "{ckg}")
    Path("link").symlink_to("graph.json")
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        caseloop(f"{AUGMENT} --init-empty --output link --diff pipe")
        assert json.loads(pipe.read())["added_entities"] == []
    assert Path("link").is_symlink() and json.loads(Path("graph.json").read_bytes())["entities"] == []


def test_feedback_about_another_case_is_pointed_out(caseloop, engine):
    engine("augment", "shutil.copy(*sys.argv[1:])", "{base_ckg}", "{ckg}")
    Path("f.json").write_text('{"per_case": {"case_02": {"composite_score": 3}}}')
    line = f"{AUGMENT} --init-empty --output g --feedback f.json"
    assert "add --case case_02" in caseloop(line).stderr
    assert "--case" not in caseloop(f"{line} --case case_02").stderr


def test_the_agent_is_shown_only_the_query_of_a_case_file(caseloop, echoing_agent):
    assert caseloop(f"{DIAGNOSE} data/pump.md").stdout.startswith("Casing vibration is 9.8 mm/s.\n")


def test_a_query_cannot_control_the_terminal(caseloop, echoing_agent):
    assert caseloop(f"{DIAGNOSE} -", stdin="磁碟 \x1b[2J[red]").stdout == "磁碟 \\x1b[2J[red]\n"


def test_a_commands_verdict_keeps_its_own_keys(caseloop, engine):
    verdict = {"composite_score": 2, "dimensions": [{"name": "Accuracy", "score": 1}], "model": "m"}
    engine("judge", f"open(sys.argv[1], 'w').write({json.dumps(verdict)!r})", "{judge_result}")
    printed = caseloop(f"{JUDGE} --agent-report dodo.py --case-name 泵 --output new/v.json --json").stdout
    assert printed == Path("new/v.json").read_text("utf-8")
    assert json.loads(printed).items() >= (verdict | {"case_name": "泵"}).items()


def test_output_is_utf8_in_any_locale(echoing_agent):
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONIOENCODING": "ascii"}
    assert (
        "大核" in start(f"{DIAGNOSE} data/first", stdout=subprocess.PIPE, env=env).communicate()[0].decode()
    )


def test_a_closed_pipe_ends_quietly(echoing_agent):
    with start(f"{DIAGNOSE} data/first", stdout=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_ctrl_c_ends_quietly(engine):
    engine("agent", "os.kill(os.getppid(), 2); time.sleep(60)", "{agent_report}")
    process = start(f"{DIAGNOSE} data/first")
    assert process.communicate(timeout=30)[1] == b""
    assert process.returncode == 128 + signal.SIGINT


def test_the_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "caseloop", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "caseloop.formats" in imported
    assert "numpy" not in imported
