import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from caseloop.cli.group import caseloop


class Job:
    """A task that writes out.txt, in the current folder. Each script counts its calls, then runs its text."""

    run = Path("output/harness/runs/spec")

    def __init__(self):
        self.spec = {
            "task": "Write a greeting",
            "tasks": [{"id": "T1", "covers": ["AC-1"], "run": ["sh", "build.sh"], "deliverable": "out.txt"}],
            "criteria": [{"id": "AC-1", "criterion": "It says hello", "verify": ["sh", "check.sh"]}],
            "fix": ["sh", "fix.sh"],
        }
        self.scripts(build="echo hello > out.txt", check="grep hello out.txt", fix="")

    def scripts(self, **scripts):
        for name, text in scripts.items():
            Path(f"{name}.sh").write_text(f"echo {name} >> calls\n{text}\n", "utf-8")

    def second_criterion(self, script, deliverable=None):
        self.scripts(other=script)
        self.spec["criteria"].append(
            {"id": "AC-2", "criterion": "It is polite", "verify": ["sh", "other.sh"]}
        )
        if deliverable:
            self.spec["tasks"].append(
                {"covers": "AC-2", "run": f"touch {deliverable}", "deliverable": deliverable}
            )
        else:
            self.spec["tasks"][0]["covers"].append("AC-2")

    def save(self):
        Path("spec.yaml").write_text(json.dumps(self.spec), "utf-8")

    def verify(self, status=0, *options):
        self.save()
        return self.given("spec.yaml", status, *options)

    def given(self, spec, status=0, *options):
        result = CliRunner().invoke(caseloop, ["verify", str(spec), *options], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    def calls(self):
        """Those since this was last asked."""
        path = Path("calls")
        made = path.read_text().split() if path.exists() else []
        path.unlink(missing_ok=True)
        return made

    def read(self, name):
        return (self.run / name).read_text("utf-8")

    def rows(self):
        lines = self.read("evidence/ledger.md").splitlines()
        return [line.removeprefix("EVIDENCE ").split(" | ") for line in lines if line.startswith("EVIDENCE")]

    def checkpoints(self, status):
        rows = (line.split("\t") for line in self.read("evidence/checkpoints.tsv").splitlines())
        return [name for _, name, given, _ in rows if given == status]


@pytest.fixture
def job(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    return Job()
