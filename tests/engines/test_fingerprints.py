"""What an engine's fingerprint covers without being told."""

import os
import re
import shutil
from pathlib import Path

import pytest

import caseloop
from caseloop.config.settings import Settings, StageSettings
from caseloop.engines.chosen import Engines


def test_an_upgrade_redoes_only_the_stages_whose_code_or_tables_changed(project, tmp_path, monkeypatch):
    def redone():
        shown = project.doit("case_loop case=case2 dry_run=1")
        return re.findall(r"iter_0001\.(augment|agent|judge)", shown)

    assert redone() == ["augment", "agent", "judge"]
    package = shutil.copytree(Path(caseloop.__file__).parent, tmp_path / "upgrade/caseloop")
    monkeypatch.setenv("PYTHONPATH", str(package.parent), prepend=os.pathsep)
    for name in ("stages/judge/dry.py", "stages/agent/offline.py", "build/files.py", "cli/learn.py"):
        with (package / name).open("a") as source:
            source.write("\n")
    assert redone() == ["judge"]


def test_editing_a_script_that_the_command_names_redoes_its_stage(project):
    script = project.write("agent.sh", "printf '## Root Cause\\nA blocked filter\\n' > \"$1\"\n")
    project.configure("stages: {agent: {command: [sh, agent.sh, '{agent_report}']}}\n")
    project.loop("max_iters=1")
    assert project.loop()[0] == []
    script.write_text(script.read_text() + "\n")
    ran, shown = project.loop()
    assert ran == ["1.agent"]
    assert "the dep agent.sh changed" in shown


@pytest.mark.parametrize(
    ("argument", "named"),
    [
        ("./tools/a.py", ("tools/a.py",)),
        ("--rules=tools/a.py", ("tools/a.py",)),
        (("--rules", "tools/a.py"), ("tools/a.py",)),
        *((each, ()) for each in ("./listed", "tools", ".env", "venv/bin/python", "../outside", "x" * 5000)),
    ],
    ids=range(9),
)
def test_which_arguments_are_deps(project, argument, named):
    for name in ("tools/a.py", "listed", ".env", "venv/bin/python", "venv/pyvenv.cfg", "../outside"):
        project.write(name, "")
    stages = {"agent": StageSettings("command", ("run", argument), ("listed",))}
    assert Engines(Settings(project.folder, stages=stages))["agent"].deps == ("listed", *named)
