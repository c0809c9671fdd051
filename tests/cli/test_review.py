import json
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import caseloop as api
from caseloop.loop.delivery import Delivery
from learning import FAULTS, records

FILE = Path("ckg.corrections.yaml")
LEARN = "learn cases.jsonl --out ckg.json"
IN_PLACE = "learn --base-ckg ckg.json --out ckg.json"
HUM = "A low drone comes from the plinth, and the mounting bolts keep working free."


@pytest.fixture(autouse=True)
def learnt(caseloop):
    Path("cases.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records()))
    caseloop(LEARN)


def causes():
    return {case.id: case.causes for case in api.list_cases("ckg.json")}


def claimed(query):
    return [cause.label for cause in api.diagnose("ckg.json", query).claimed]


@pytest.mark.parametrize("learn", [LEARN, IN_PLACE])
def test_corrections_outlive_learning_until_they_are_removed(caseloop, learn):
    before = causes()
    caseloop("correct --ckg ckg.json filter0 --cause 'a shut valve'")
    caseloop("correct --ckg ckg.json filter1 --same-as filter0")
    caseloop("correct --ckg ckg.json bearing0 --fix 'Grease it.'")
    caseloop("correct --ckg ckg.json cable0 --ignore")
    caseloop("confirm --ckg ckg.json --case bearing1 -", stdin=HUM)
    for _ in range(2):
        assert claimed(FAULTS["blocked filter"]) == ["a shut valve"]
        assert "cable0" not in causes()
        assert api.diagnose("ckg.json", HUM).claimed[0].fixes == ("Grease it.",)
        assert "other content" not in caseloop(learn).output
    FILE.write_text("corrections: []\n")
    caseloop(learn)
    if learn == IN_PLACE:  # only its write-up can bring an ignored case back
        del before["cable0"]
    assert causes() == before
    assert not claimed(HUM)


def test_the_later_of_a_confirmation_and_a_rejection_wins():
    like = "The mounting bolts have slackened, and there is a drone from the plinth."
    api.confirm("ckg.json", "bearing0", HUM)
    assert claimed(like) == ["worn bearing"]
    api.reject("ckg.json", "bearing1", HUM)
    assert not claimed(like)
    api.confirm("ckg.json", "cable0", HUM)
    assert claimed(like) == ["loose cable"]
    assert [claimed(query) for query in FAULTS.values()] == [[cause] for cause in FAULTS]


def test_a_confirmed_query_is_answered_whatever_its_words_suggest():
    for query in (FAULTS["loose cable"], "The shaft is normal. The housing is fine."):
        api.confirm("ckg.json", "bearing0", query)
        assert claimed(query)[0] == "worn bearing"


def test_a_rejection_stops_a_cause_that_the_write_up_supports():
    api.reject("ckg.json", "cable0", FAULTS["loose cable"])
    answer = api.diagnose("ckg.json", "The breaker trips and the display flickers.")
    assert answer.abstained
    assert "cable0" not in [each.id for each in answer.similar]


def test_corrections_made_at_once_are_all_kept():
    Path("ckg.json").chmod(0o640)
    Path("link.json").symlink_to("ckg.json")
    with ThreadPoolExecutor(6) as pool:
        names = zip(["ckg.json", "link.json"] * 3, causes(), strict=True)
        list(pool.map(lambda each: api.correct(*each, cause=f"not {each[1]}"), names))
    assert all(own == (f"not {case}",) for case, own in causes().items())
    assert stat.S_IMODE(Path("ckg.json").stat().st_mode) == 0o640


@pytest.mark.parametrize("learn", [LEARN, IN_PLACE])
def test_a_correction_made_during_learning_is_kept(caseloop, monkeypatch, learn):
    deliver = Delivery.deliver

    def overtaken(self, result):
        api.correct("ckg.json", "filter0", cause="a shut valve")
        return deliver(self, result)

    monkeypatch.setattr(Delivery, "deliver", overtaken)
    caseloop(learn)
    assert causes()["filter0"] == ("a shut valve",)


def test_a_mistake_is_refused_and_a_lost_case_is_reported(caseloop):
    assert 'mean "filter0"' in caseloop("correct --ckg ckg.json fliter0 --ignore", 2).output
    caseloop("correct --ckg ckg.json filter0 --ignore --cause x", 2)
    caseloop("correct --ckg ckg.json filter0 --cause ' '", 2)
    caseloop("confirm --ckg ckg.json --case filter0 -", 2, stdin="")
    assert not FILE.exists()
    FILE.write_text("corrections:\n- case: gone\n  ignore: true\n")
    assert "gone: a correction names this case" in caseloop(LEARN).output


def test_a_case_is_shown_with_its_sentences_and_as_text(caseloop):
    shown = json.loads(caseloop("show --ckg ckg.json filter0 --json").stdout)
    assert shown["causes"] == [{"label": "blocked filter", "sentence": shown["sections"][-1]["sentences"][0]}]
    api.correct("ckg.json", "filter0", cause="\x1b]0;owned\x07")
    for line in ("list --ckg ckg.json", "show --ckg ckg.json filter0"):
        assert "\x1b" not in caseloop(line).output


def test_a_graph_of_the_first_release_can_be_corrected(caseloop):
    shutil.copy(Path(__file__).parents[1] / "released" / "graph-v1.json", "ckg.json")
    case = next(iter(causes()))
    api.correct("ckg.json", case, cause="a cracked plinth")
    api.confirm("ckg.json", case, HUM)
    assert claimed(HUM) == ["a cracked plinth"]
    assert "learn the write-up again" in caseloop(f"show --ckg ckg.json {case}").output


def test_a_run_is_judged_by_the_corrected_cause(caseloop):
    caseloop("init project")
    with Path("project/loopconf.yaml").open("a") as settings:
        settings.write("\ncorrections: said.yaml\n")
    for cause in ("a shut valve", "a split hose"):
        Path("project/said.yaml").write_text(f"corrections:\n- {{case: pump, cause: {cause}}}\n")
        outcome = api.run_loop("pump", project="project")
        assert (outcome.decision, api.list_cases(outcome.graph)[0].causes) == ("ACCEPT", (cause,))
