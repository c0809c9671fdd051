import json
import os
import socket
import subprocess
import sys
import zlib
from unittest.mock import Mock

import numpy as np
import pytest

from caseloop.config.loopconf import parse_settings
from caseloop.formats.case import Case, Query
from caseloop.matching.encoder import Encoded, Encoder, unit
from caseloop.stages.agent.offline import Agent
from learning import ask, learn

WRITE_UPS = {
    "lift": "# Lift stalls\n\nThe elevator halted between floors and the doors stayed shut.\n\n"
    "Root cause: a dirty door contact.",
    "boiler": "# Boiler locks out\n\nThe burner failed to ignite and the radiators cooled.\n\n"
    "Root cause: a cracked electrode.",
    "till": "# Till drops sales\n\nCard payments were declined at every checkout.\n\n"
    "Root cause: an expired merchant key.",
}
GRAPH = learn(*(Case(name, text) for name, text in WRITE_UPS.items()))


class Thesaurus:
    """Stands in for a model: each word has a random vector, which its synonyms share."""

    digest, is_default = "thesaurus", False
    SAME = {"heaters": "radiators", "chilly": "cooled", "stove": "burner", "misfired": "failed"}  # noqa: RUF012

    def __init__(self):
        self.encoded = []

    def knows(self, text):
        return text.isascii()

    def encode(self, sentence):
        self.encoded.append(sentence)
        words = sentence.lower().replace(".", " ").split() or ["nothing"]
        seeds = (zlib.crc32(self.SAME.get(word, word).encode()) for word in words)
        rows = unit(np.array([np.random.default_rng(seed).normal(size=128) for seed in seeds], np.float32))
        return Encoded(unit(rows.mean(0)), words, rows)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "caseloop"


def diagnose(encoder, query, graph=GRAPH):
    return Agent(graph, encoder=encoder).diagnose(Query("asked", query))


def test_meaning_finds_a_case_that_shares_no_word():
    assert not ask(GRAPH, "heaters chilly stove misfired").similar
    assert diagnose(Thesaurus(), "heaters chilly stove misfired").similar[0].id == "boiler"


def test_only_new_text_is_encoded_and_the_cache_changes_no_answer(cache):
    fresh = diagnose(Thesaurus(), "heaters chilly stove misfired")
    assert diagnose(warm := Thesaurus(), "heaters chilly stove misfired") == fresh
    assert warm.encoded == ["heaters chilly stove misfired"]
    (stored,) = cache.glob("vectors*")
    assert b"radiators" not in stored.read_bytes()
    assert not stored.stat().st_mode & 0o077
    stored.write_bytes(b"damaged" * 500)
    assert diagnose(Thesaurus(), "heaters chilly stove misfired") == fresh


def test_the_runtime_is_told_to_send_no_telemetry(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)  # it reads the variable as it is imported
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    with pytest.raises(ImportError):
        _ = Encoder(Mock())._session
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_a_language_that_the_model_lacks_is_matched_by_words():
    graph = learn(Case("泵", "水泵漏水，地面积水。根因是密封圈老化。"), base=GRAPH)
    assert diagnose(Thesaurus(), "水泵漏水", graph) == ask(graph, "水泵漏水")


@pytest.mark.parametrize(
    ("given", "read"), [("None", "none"), (False, "none"), (" AUTO", "auto"), ("a/B", "a/B")]
)
def test_the_setting_as_people_type_it(given, read, tmp_path):
    assert parse_settings({"encoder": given}, tmp_path, "loopconf.yaml").encoder == read


@pytest.fixture
def caseloop(tmp_path):
    for name, text in WRITE_UPS.items():
        (tmp_path / "cases").mkdir(exist_ok=True)
        (tmp_path / "cases" / f"{name}.md").write_text(text)

    def run(*arguments, stdin="", **variables):
        environment = os.environ | {"CASELOOP_ENCODER": "auto"} | variables
        command = [sys.executable, "-m", "caseloop", *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, input=stdin, capture_output=True, text=True
        )

    return run


@pytest.fixture
def silent_hub(tmp_path):
    """A hub that accepts connections and never answers, and an empty model cache."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}"
        yield {"HF_ENDPOINT": address, "HF_HUB_CACHE": str(tmp_path / "hub"), "no_proxy": "127.0.0.1"}


LEARN = "learn", "cases", "--out", "ckg.json"
ASK = "diagnose", "--ckg", "ckg.json", "--json", "-"


def test_without_the_hub_learning_says_so_and_uses_words(caseloop, silent_hub, tmp_path):
    done = caseloop(*LEARN, **silent_hub)
    assert (done.returncode, done.stderr.count("words alone")) == (0, 1)
    assert "encoder" not in json.loads((tmp_path / "ckg.json").read_text())["metadata"]


def test_a_named_model_that_is_missing_is_an_error(caseloop, tmp_path):
    (tmp_path / "loopconf.yaml").write_text("encoder: ./models/mine")
    done = caseloop(*LEARN, HF_HUB_OFFLINE="1")
    assert (done.returncode, "./models/mine" in done.stderr) == (2, True)


@pytest.mark.slow
def test_the_default_model_arrives_and_hears_other_words(caseloop, silent_hub, tmp_path):
    query = "No heating in the building: it will not light and the rooms are getting cold."
    caseloop(*LEARN, CASELOOP_ENCODER="none")
    if "words alone" in caseloop(*LEARN).stderr:
        pytest.skip("the model hub cannot be reached")
    assert "encoder" in json.loads((tmp_path / "ckg.json").read_text())["metadata"]
    assert json.loads(caseloop(*ASK, stdin=query).stdout)["similar"][0]["id"] == "boiler"
    elsewhere = caseloop(*ASK, stdin="The burner fails to ignite.", **silent_hub)
    assert "not on this machine" in elsewhere.stderr
    assert json.loads(elsewhere.stdout)["causes"][0]["cases"] == ["boiler"]
    assert not (tmp_path / "hub").exists()
