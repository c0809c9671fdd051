import os
import subprocess
import sys

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

CASE = """\
The pump stopped because the inlet filter was blocked. Replacing the filter fixed it.
---
E2E Test Query:
Flow is 0 L/min. Inlet pressure is low.
"""
CONFIG = """\
cases:
  case1: {data: data/pump}
  case2: {data: data/pump}
loop: {patience: 2, min_improvement: 1.0}
"""


class Project:
    """A user's folder with two small cases, in which doit runs as a process of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.write("data/pump", CASE)
        self.write("dodo.py", "from caseloop.tasks import *\n")
        self.configure("")

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def configure(self, more):
        self.write("loopconf.yaml", CONFIG + more)

    def run_folder(self, run_id):
        return self.folder / "output" / "closed_loop_runs" / f"run_{run_id}"

    def start(self, line):
        return subprocess.Popen(
            [sys.executable, "-m", "doit", *line.split()],
            cwd=self.folder,
            env=os.environ | {"PYTHONUTF8": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def doit(self, line, status=0):
        """All that the command printed, once it has ended with this status and no traceback."""
        process = self.start(line)
        output, _ = process.communicate(timeout=120)
        assert process.returncode == status, output
        assert "Traceback" not in output, output
        return output


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")
