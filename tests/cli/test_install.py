"""Real installs of the last commit, outside the checkout. They need pip's package index."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from manual import follow_tutorial

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


def run(*command, cwd):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stdout + result.stderr


def decision(project):
    return json.loads((project / "output/closed_loop_runs/run_case2/summary.json").read_bytes())["decision"]


@pytest.fixture
def clone(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this copy of the source is not a git checkout")
    run("git", "clone", "--quiet", ROOT, "clone", cwd=tmp_path)
    return tmp_path / "clone"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_caseloop_runs_the_tutorial_and_the_loop(tmp_path, clone, source):
    scripts = tmp_path / "env/bin"
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    requirement = "git+" + clone.as_uri().replace("://", "://localhost")  # an older pip wants a host
    if source == "wheel":
        run(scripts / "pip", "wheel", "--no-deps", clone, cwd=tmp_path)
        requirement = next(tmp_path.glob("*.whl")).as_uri()
    run(scripts / "pip", "install", "--no-compile", f"caseloop[serve] @ {requirement}", cwd=tmp_path)
    (package,) = tmp_path.glob("env/lib/*/site-packages/caseloop")
    code = clone / "tools/caseloop"
    files = (path.relative_to(code) for path in code.rglob("*.*") if "__pycache__" not in path.parts)
    assert [file for file in files if not (package / file).exists()] == []
    clone.rename(tmp_path / "out of reach")

    no_hub = {"CASELOOP_ENCODER": "auto", "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    assert "matched by their words alone" in follow_tutorial(scripts, tmp_path, **no_hub)
    run(scripts / "doit", "case_loop", "case=case2", cwd=tmp_path / "incidents")
    assert decision(tmp_path / "incidents") == "ACCEPT"


def test_the_readmes_command_works_in_a_fresh_clone(clone):
    run("./doit", "case_loop", "case=case2", "max_iters=5", cwd=clone)
    assert decision(clone) == "ACCEPT"
