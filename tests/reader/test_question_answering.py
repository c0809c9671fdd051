"""`reader: qa`, with a stand-in for the model, and with the real one where its extra is installed."""

import json
from importlib.util import find_spec
from pathlib import Path

import pytest
from click.testing import CliRunner

from caseloop.cli.group import caseloop
from caseloop.config.loopconf import parse_settings
from caseloop.errors import InputError
from caseloop.reader.report import read_report
from caseloop.services import question_answering

REPORT = (
    "# Cold store alarm\n\nThe cold store was warm all night. The night crew moved the stock to the van. "
    "The door seal was torn along its lower edge. The evaporator coil was blocked with ice. "
    "The morning delivery left an hour late."
)


def favouring(words, asked=None):
    def answer(question, sentences):
        if asked is not None:
            asked.append(sentences)
        return [8 if words in each else -8 for each in sentences]

    return answer


def learn():
    result = CliRunner().invoke(caseloop, ["learn", "cases", "--out", "ckg.json"])
    return result.exit_code, result.output


def causes():
    entities = json.loads(Path("ckg.json").read_bytes())["entities"]
    return " ".join(each["label"] for each in entities if each["type"] == "RootCause")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("cases").mkdir()
    Path("cases/cold.md").write_text(REPORT)
    Path("loopconf.yaml").write_text("reader: qa\n")


@pytest.mark.parametrize("words", ["door seal", "evaporator coil"])
def test_the_models_answer_decides_between_like_sentences(words):
    assert words in read_report(REPORT, answerer=favouring(words)).causes[0].label


@pytest.mark.parametrize(
    "report", [f"{REPORT}\n\nRoot cause: a tripped breaker.", "冷库整夜温度偏高。蒸发器结冰导致制冷失效。"]
)
def test_the_model_is_not_asked_about_a_stated_cause_or_another_language(report):
    asked = []
    assert read_report(report, answerer=favouring("seal", asked)) == read_report(report)
    assert not asked


def test_the_setting_is_checked():
    assert parse_settings({"reader": " QA"}, Path(), "file").reader == "qa"
    with pytest.raises(InputError, match="file: reader must be plain or qa"):
        parse_settings({"reader": "gpt"}, Path(), "file")


def test_without_the_extra_learning_names_it_and_writes_nothing(folder, monkeypatch):
    monkeypatch.setattr(question_answering, "find_spec", lambda name: None)
    status, shown = learn()
    assert status == 2 and "pip install torch transformers" in shown
    assert not Path("ckg.json").exists()


def test_a_write_up_is_asked_about_once_and_read_again_when_the_reader_changes(folder, monkeypatch):
    asked = []
    monkeypatch.setattr(question_answering, "check_installed", lambda: None)
    monkeypatch.setattr(question_answering, "answer_strengths", favouring("evaporator coil", asked))
    learn()
    with_model = causes()
    Path("cases/lift.md").write_text("The lift stalled.\n\nRoot cause: a dirty contact.")
    learn()
    assert "evaporator coil" in with_model and len(asked) == 1

    Path("loopconf.yaml").write_text("reader: plain\n")
    learn()
    assert read_report(REPORT).causes[0].label in causes()
    assert "evaporator coil" not in causes()


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("transformers"), reason='needs the "qa" extra')
def test_the_real_model_finds_the_sentence_in_any_window():
    filler = [f"The crew checked shelf {number} and logged it." for number in range(80)]
    sentences = [*filler, "The incident happened because the evaporator coil was blocked with ice.", *filler]
    strengths = question_answering.answer_strengths("What was the root cause of the incident?", sentences)
    assert strengths.index(max(strengths)) == len(filler)
