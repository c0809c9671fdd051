"""Which reports the offline engine reads when a corpus is learnt again."""

import pytest
from msgspec.structs import replace

from caseloop.config.settings import Settings
from caseloop.engines import reading_cache
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import Graph
from caseloop.loop.learning import learn
from caseloop.reader.cases import read_cases
from caseloop.services.call import Call
from caseloop.stages.augment import offline
from learning import records
from stage_calls import Stages


@pytest.fixture
def cases(project):
    return list(read_cases(project.write_cases("cases.jsonl", *records())))


@pytest.fixture
def read(monkeypatch):
    """The id of each case that is read."""
    ids, real = [], offline.read_offline
    monkeypatch.setattr(offline, "read_offline", lambda case, *rest: ids.append(case.id) or real(case, *rest))
    return ids


def test_only_an_edited_case_is_read_again_and_the_graph_is_the_same(cases, read, tmp_path):
    learn(cases, tmp_path / "run")
    read.clear()
    cases[2] = replace(cases[2], report=cases[2].report + " It was a Tuesday.")
    again = learn(cases, tmp_path / "run").graph
    assert read == [cases[2].id]
    assert again.read_bytes() == learn(cases, tmp_path / "anew").graph.read_bytes()


@pytest.mark.parametrize("change", ["glossary", "reader", "damage"])
def test_what_makes_every_case_be_read_again(cases, read, tmp_path, monkeypatch, change):
    path, glossary = tmp_path / "readings", Glossary()
    Stages(Settings()).augment(cases, Graph(), Call(readings=path))
    if change == "glossary":
        glossary = Glossary((("filter", "strainer"),))
    elif change == "reader":
        monkeypatch.setattr(reading_cache, "digest_code", lambda *_: "another")
    else:
        path.write_bytes(path.read_bytes()[:-1])
    Stages(Settings(), glossary).augment(cases, Graph(), Call(readings=path))
    assert read == [case.id for case in cases] * 2
