import io
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir

import pytest
from hypothesis import settings

from caseloop.config.loopconf import load_settings
from caseloop.config.settings import ENGINE_STAGES, Settings, StageSettings
from caseloop.loop.outputs.terminal import Terminal
from caseloop.loop.plan import plan_runs
from caseloop.loop.run import Run
from scripted_model import KEY, ScriptedModel
from stage_calls import Stages

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

# No test, and no process that one starts, may reach a hosted model with the developer's own key.
for name in [name for name in os.environ if name.startswith(("OPENAI_", "ANTHROPIC_"))]:
    del os.environ[name]
# Nor may one download the encoder.
os.environ["CASELOOP_ENCODER"] = "none"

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
# Each command counts its calls, then runs a script that a test may replace. "$1" is where its result goes.
COMMANDS = """\
stages:
  augment: {command: [sh, -c, 'echo augment >> calls; . ./augment.sh', sh, '{ckg}', '{base_ckg}',
                      [--feedback, '{feedback}']]}
  agent: {command: [sh, -c, 'echo agent >> calls; . ./agent.sh', sh, '{agent_report}'], deps: [agent.sh],
          concurrency: 1}
  judge: {command: [sh, -c, 'echo judge >> calls; . ./judge.sh', sh, '{judge_result}'], MORE}
"""
VERDICT = '{"composite_score": 9, "dimensions": [{"name": "Root Cause Accuracy", "score": 9}], "own": 1}'
SCRIPTS = {
    "augment": 'cp "$2" "$1"',
    "agent": "printf '## Root Cause\\nA blocked filter\\n' > \"$1\"",
    "judge": f"echo '{VERDICT}' > \"$1\"",
}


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

    def artifact(self, pattern, run_id="case2", iteration=1):
        (path,) = self.run_folder(run_id).glob(f"*/iterations/iter_{iteration:04d}/{pattern}")
        return path

    def write_cases(self, name, *cases):
        return self.write(name, "".join(json.dumps(case) + "\n" for case in cases))

    def summary(self, run_id="case2"):
        return json.loads((self.run_folder(run_id) / "summary.json").read_text(encoding="utf-8"))

    def use_commands(self, more="", **scripts):
        """Three working commands, called one at a time. In a replacement, WORK is the working script."""
        for stage, script in SCRIPTS.items():
            self.write(f"{stage}.sh", scripts.get(stage, "WORK").replace("WORK", script) + "\n")
        self.configure(COMMANDS.replace("MORE", more if "concurrency" in more else f"concurrency: 1, {more}"))

    def calls(self):
        return (self.folder / "calls").read_text().split()

    def loop(self, line=""):
        """Run case2 in this process. Returns the stages that ran, as "1.judge", and all that was shown."""
        variables = dict(word.split("=") for word in f"case=case2 {line}".split())
        shown = io.StringIO()
        with chdir(self.folder):
            (plan,) = plan_runs(load_settings(), variables)
            Run(plan, Terminal(shown), lambda _, step, forced: f"retry {step.name}").complete()
        return re.findall(r"^  case2\.iter_0*(\S+)", shown.getvalue(), re.MULTILINE), shown.getvalue()

    def start(self, line, module="doit", **options):
        return subprocess.Popen(
            [sys.executable, "-m", module, *line.split()],
            cwd=self.folder,
            env=os.environ | {"PYTHONUTF8": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            **options,
        )

    def doit(self, line, status=0, **options):
        """All that the command printed, once it has ended with this status and no traceback."""
        process = self.start(line, **options)
        output, _ = process.communicate(timeout=120)
        assert process.returncode == status, output
        assert "Traceback" not in output, output
        return output


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture(scope="session")
def chromium():
    """The path of Chromium, without which the tests of the pages are skipped."""
    pytest.importorskip("playwright.sync_api", reason="the browser extra is not installed")
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    return next(found, None) or pytest.skip("Chromium is not on PATH")


@pytest.fixture(scope="module")
def browser(chromium):
    """One for each module, since Playwright's event loop would be in the way of other tests."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def model(monkeypatch):
    """A scripted server, which the environment names as both providers."""
    server = ScriptedModel()
    for provider in ("openai", "anthropic"):
        monkeypatch.setenv(f"{provider.upper()}_BASE_URL", server.url(provider))
        monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    yield server
    server.close()


@pytest.fixture(params=["openai", "anthropic"])
def provider(request):
    pytest.importorskip(request.param)
    return request.param


@pytest.fixture
def engines(tmp_path, model):
    """Makes engines that all ask the scripted server, with the settings given."""

    def make(engine="openai", **own):
        pytest.importorskip(engine)
        return Stages(Settings(tmp_path, stages=dict.fromkeys(ENGINE_STAGES, StageSettings(engine, **own))))

    return make
