"""The file kind and the language of docs/reference/extending.md, added to a copy of the source."""

import json
import shutil
from pathlib import Path

import pytest

import caseloop
from manual import DOCS, blocks

PAGE = DOCS / "reference/extending.md"
GERMAN = """\
# Ofen bleibt kalt
## Symptome
Der Ofen erreicht nur 120 °C.
## Ursache
Ein gebrochener Heizstab führte zu Wärmeverlust.
## Behebung
Heizstab ersetzt.
"""


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "source"))
    return shutil.copytree(Path(caseloop.__file__).parent, tmp_path / "source/caseloop")


def learnt_answer(project, query):
    project.write("query.txt", query)
    project.doit("learn cases --out ckg.json", module="caseloop")
    return json.loads(project.doit("diagnose --ckg ckg.json query.txt --json", module="caseloop"))


def test_a_file_kind(source, project):
    _, reader, branch = blocks(PAGE, "python")
    (source / "documents/notebook.py").write_text(reader)
    kinds = source / "documents/kinds.py"
    start = "def _read(path: Path, kind: str, data: bytes) -> Document:\n"
    known = kinds.read_text().replace("*_WITH_PICTURES}", '*_WITH_PICTURES, ".ipynb"}')
    kinds.write_text(known.replace(start, start + branch))
    text = ["# The kiln stays cold\n\n", "The kiln stayed cold.\n\n", "Root cause: a cracked element"]
    project.write("cases/kiln.ipynb", json.dumps({"cells": [{"cell_type": "markdown", "source": text}]}))

    answer = learnt_answer(project, "The kiln is cold.")

    assert answer["causes"][0]["label"] == "cracked element"
    assert answer["similar"][0]["title"] == "The kiln stays cold"


def test_a_language(source, project):
    (source / "text/tables/reports.de.toml").write_text(blocks(PAGE, "toml")[1], "utf-8")
    project.write("cases/ofen.md", GERMAN)

    (cause,) = learnt_answer(project, "Der Ofen bleibt kalt.")["causes"]

    assert cause["chain"][:2] == ["Ein gebrochener Heizstab", "Wärmeverlust"]
    assert cause["fixes"] == ["Heizstab ersetzt."]
