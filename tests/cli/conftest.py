import json
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from caseloop.cli.group import caseloop as group


@pytest.fixture
def caseloop(tmp_path, monkeypatch):
    """Runs a command line in an empty folder, and checks its status and that it ended tidily."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0, stdin=None):
        result = CliRunner().invoke(group, line, stdin, catch_exceptions=False, prog_name="caseloop")
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def examples(caseloop):
    caseloop("init")
    Path("empty.json").write_text('{"entities": [], "relations": []}')


@pytest.fixture
def engine(examples):
    """Makes a stage run some Python, with the given placeholders as `sys.argv[1:]`."""

    def configure(stage, code, *placeholders):
        Path("engine.py").write_text(f"import os, shutil, sys, time\n{code}\n", "utf-8")
        command = [sys.executable, "-S", "engine.py", *placeholders]
        Path("loopconf.yaml").write_text(json.dumps({"stages": {stage: {"command": command}}}))

    return configure
