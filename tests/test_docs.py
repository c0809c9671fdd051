"""The docs' examples run, and their links lead somewhere. Those that need a server are tested beside it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import caseloop
from caseloop.cli.group import COMMANDS
from caseloop.config.loopconf import parse_settings
from caseloop.config.variables import VARIABLES
from caseloop.formats.case import parse_case
from caseloop.formats.glossary import read_glossary
from caseloop.formats.graph import parse_graph
from caseloop.formats.verdict import parse_verdict
from caseloop.reader.cases import read_cases
from caseloop.reader.corrections import read_corrections
from manual import DOCS, blocks, follow_tutorial, without_confidences

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(DOCS.rglob("*.md")), *ROOT.glob("examples/*/README.md")]
MANUAL = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
RUNNABLE = re.compile(r"(caseloop|doit|python -m orchastrator|echo|cd|cp) ")
NEEDS_MORE = re.compile(r"neo4j|dask|API_KEY")


def commands(page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    return [line for line in lines if RUNNABLE.match(line) and not NEEDS_MORE.search(line)]


def named(pages):
    return pytest.mark.parametrize("page", pages, ids=[page.name for page in pages])


@pytest.fixture
def shell(tmp_path):
    """Runs a script in a new project, which is also the home folder."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run(script):
        environment = os.environ | {"PATH": path, "HOME": str(tmp_path)}
        done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode()
        return done.stdout.decode()

    run("caseloop init")
    return run


@named([page for page in MANUAL if commands(page) and page.name != "tutorial.md"])
def test_the_commands_run_in_order(page, shell):
    said = shell("\n".join(commands(page)))
    for shown in blocks(page, "markdown") if page.name == "README.md" else ():
        assert without_confidences(shown) in without_confidences(said)


@pytest.mark.skipif(not shutil.which("curl"), reason="the tutorial uses curl")
def test_the_tutorial_gives_the_answers_that_it_shows(tmp_path):
    pytest.importorskip("uvicorn")
    follow_tutorial(Path(sys.executable).parent, tmp_path)


def test_the_workflow_passes_on_a_question_that_was_never_taught(shell, tmp_path):
    (job,) = yaml.safe_load(blocks(DOCS / "ci.md", "yml")[0])["jobs"].values()
    install, *steps = (step["run"] for step in job["steps"] if "run" in step)
    assert install.startswith("pip install")
    (tmp_path / "postmortems").mkdir()
    for name in ("pump.md", "checkout.md"):
        shutil.copy(ROOT / "data" / name, tmp_path / "postmortems")
    queries = {"questions": "The pump rattles", "kept-back": "A crackling noise at the pump's inlet"}
    for name, query in queries.items():
        (tmp_path / f"{name}.jsonl").write_text(json.dumps({"case": "pump", "query": query}))
    assert "OK: 2 questions" in shell("\n".join(steps))


def test_the_python_example_runs(shell, tmp_path):
    (tmp_path / "example.py").write_text(blocks(DOCS / "reference/api.md", "python")[0])
    diagnosis, loop = shell("python example.py").splitlines()
    assert "strainer" in diagnosis
    assert loop.startswith("ACCEPT output/")


@named(MANUAL)
def test_each_sample_file_is_accepted_by_its_reader(page, tmp_path):
    samples = [(kind, text) for kind in ("yaml", "json", "text") for text in blocks(page, kind)]
    for kind, text in samples:
        sample = tmp_path / ("sample.jsonl" if kind == "json" else "sample")
        sample.write_text(text, "utf-8")
        if kind == "text":
            assert "E2E Test Query" not in text or parse_case(text, "id", page.name).query
        elif kind == "json":
            raw = json.loads(text)
            read = parse_graph if "entities" in raw else parse_verdict if "dimensions" in raw else None
            assert read(raw, page.name) if read else read_cases(sample)
        elif isinstance(yaml.safe_load(text).get("corrections"), list):
            assert read_corrections(sample)
        elif all(isinstance(value, list) for value in yaml.safe_load(text).values()):
            assert read_glossary(sample).groups
        elif "task" not in (raw := yaml.safe_load(text)):
            assert parse_settings(raw, tmp_path, page.name)


@pytest.mark.parametrize(("language", "name"), [("yaml", "spec.yaml"), ("markdown", "spec.md")])
def test_the_sample_specs_pass_after_a_fix(shell, tmp_path, language, name):
    files = {
        name: blocks(DOCS / "reference/verification.md", language)[0],
        "build.py": "open('out.csv', 'w').write('1')",
        "check.py": "exit(open('out.csv').read() != 'header')",
        "repair.py": "open('out.csv', 'w').write('header')",
    }
    for file, text in files.items():
        (tmp_path / file).write_text(text)
    assert "fix 1 of 2" in shell(f"caseloop verify {name}")


@named(PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall("^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_public_surface_is_documented():
    text = "".join(page.read_text("utf-8") for page in MANUAL)
    wanted = [f"`{name}" for name in (*caseloop.__all__, *VARIABLES)] + [
        f"caseloop {name}" for name in COMMANDS
    ]
    assert [name for name in wanted if name not in text] == []
