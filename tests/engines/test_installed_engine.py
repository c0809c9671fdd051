"""The engine of docs/reference/extending.md, installed as a package of its own."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from benchmarks.cluster import Cluster
from learning import records

GUIDE = (Path(__file__).parents[2] / "docs/reference/extending.md").read_text(encoding="utf-8")
EXAMPLE = re.search(r"```python\n(# overlap\.py\n.*?)```", GUIDE, re.DOTALL)[1]
OTHERS = """
class Whole(Overlap):
    def learn(self, case, graph, feedback, call):
        return graph

    def diagnose(self, query, graph, call):
        call.spend += caseloop.Spend(tokens=5)
        return "## Root Cause\\n" + self.options["answer"]

class Wrong(caseloop.Engine):
    def score(self, case, report, call):
        return {"composite_score": "high"} if self.options else 1 / 0
"""
WHEEL = {
    "overlap.py": EXAMPLE + OTHERS,
    "overlap-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: overlap\nVersion: 1\n",
    "overlap-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "overlap-1.dist-info/RECORD": "",
    "overlap-1.dist-info/entry_points.txt": (
        "[caseloop.engines]\noverlap = overlap:Overlap\nwhole = overlap:Whole\nwrong = overlap:Wrong\n"
    ),
}
LOOP = "case_loop case=case2 data=cases.jsonl max_iters=1"
JUDGE = "stages: {judge: {engine: overlap, options: {least: 8}}}\n"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    with ZipFile(wheel := folder / "overlap-1-py3-none-any.whl", "w") as archive:
        for name, text in WHEEL.items():
            archive.writestr(name, text)
    install = ["-m", "pip", "install", "-q", "--no-index", "--disable-pip-version-check", "--target"]
    subprocess.run([sys.executable, *install, folder / "site", wheel], check=True)
    return folder / "site"


@pytest.fixture
def corpus(project, site, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    project.write_cases("cases.jsonl", *records())
    project.configure(JUDGE)
    return project


def summaries(project):
    return [json.loads(line)["summary"] for line in project.artifact("judge/*").read_text().splitlines()]


def test_it_runs_and_is_stale_once_its_code_changes(corpus, site):
    assert "overlap judge" in corpus.doit(LOOP)
    assert ["shared" in each for each in summaries(corpus)] == [True] * 6
    with (site / "overlap.py").open("a") as source:
        source.write("\n")
    shown = corpus.doit(LOOP)
    assert re.findall(r"iter_0001\.(augment|agent|judge)", shown) == ["judge"]
    assert "the engine's version changed" in shown


def test_it_may_serve_every_stage(corpus):
    options = "{agent: {options: {answer: gremlins}}, judge: {options: {least: 9}}}"
    corpus.configure(f"stages: {options}\n")
    corpus.doit(f"{LOOP} engine=whole")
    assert "gremlins" in corpus.artifact("agent/agent_report*").read_text()
    assert json.loads(corpus.artifact(".receipts/agent.json").read_text())["spend"]["tokens"] == 30


@pytest.mark.parametrize(
    ("stages", "error"),
    [
        ("judge: {engine: wrong}", "the wrong engine failed: ZeroDivisionError"),
        ("judge: {engine: wrong, options: {a: 1}}", "the wrong engine failed: its verdict"),
        ("agent: {engine: overlap}", "the overlap engine has no diagnose method"),
        ("judge: {engine: overlop}", '"overlap"'),
    ],
)
def test_a_failure_is_named_and_is_no_score(corpus, stages, error):
    corpus.configure(f"stages: {{{stages}}}\n")
    process = corpus.start(LOOP)
    shown, _ = process.communicate()
    assert process.returncode
    assert error in shown
    assert "Traceback" not in shown
    assert not list(corpus.folder.rglob("judge_result*"))


@pytest.mark.slow
def test_it_runs_on_dask(corpus, site, tmp_path):
    pytest.importorskip("distributed")
    with Cluster(tmp_path / "cluster") as cluster:
        cluster.add_workers(1, 2, {"PYTHONPATH": str(site)})
        corpus.doit(f"{LOOP} executor={cluster.address}")
    remote = summaries(corpus)
    corpus.doit(f"{LOOP} run_id=here")
    lines = corpus.artifact("judge/*", "here").read_text().splitlines()
    assert remote == [json.loads(line)["summary"] for line in lines]
