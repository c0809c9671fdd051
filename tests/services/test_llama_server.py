"""The engines against a real llama.cpp server, which .ci/llama installs.

Its model is too small to be right. These tests prove the protocols and the grounding, not the quality.
"""

import json
import socket
import subprocess
import time
from http.client import HTTPConnection
from pathlib import Path

import pytest

from caseloop.config.settings import Settings
from caseloop.errors import StageError
from caseloop.formats.case import Case, Query
from caseloop.formats.graph import Graph
from caseloop.formats.verdict import WEIGHTS, composite
from caseloop.services.call import Call
from caseloop.services.llm.client import Client
from caseloop.services.llm.transport import Overflow
from caseloop.stages.augment.model.extraction import Assignment, extract
from caseloop.text.terms import Vocabulary
from stage_calls import Stages

pytestmark = pytest.mark.slow

HOME = Path(__file__).parents[2] / ".llama"
REPORT = "The pump stopped because the inlet filter was blocked. Replacing the filter fixed it."
CASE = Case("pump", REPORT, "Flow is 0 L/min.\nInlet pressure is low.")


def post(port, path, body):
    connection = HTTPConnection("127.0.0.1", port, timeout=10)
    try:
        connection.request("POST", path, json.dumps(body))
        response = connection.getresponse()
        return json.load(response) if response.status == 200 else None
    except OSError:
        return None
    finally:
        connection.close()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    program, weights = HOME / "env/bin/llama-server", HOME / "model.gguf"
    if not (program.exists() and weights.exists()):
        pytest.skip("llama.cpp or its model is not installed: run .ci/llama")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --ctx-size 4096 --parallel 1 --threads 1 --flash-attn off"
    options += " --cache-type-k f32 --cache-type-v f32"  # some builds are very slow with half precision
    # So small a model would repeat itself to the end of every list. A harder penalty makes it babble.
    options += " --repeat-penalty 1.1 --repeat-last-n 128 --dry-multiplier 1.5"
    log = tmp_path_factory.mktemp("llama") / "log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            [program, "--model", weights, *options.split()], stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + 60
        while not post(port, "/tokenize", {"content": "ready"}):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()


@pytest.fixture
def llama(engines, server):
    def make(provider="openai", **own):
        url = server + "/v1" * (provider == "openai")
        return engines(provider, model="small", base_url=url, **{"max_output_tokens": 2000} | own)

    return make


def test_augment_gets_valid_facts_and_keeps_only_those_that_quote_the_report(llama):
    call = Call()
    found = extract(Client(llama()["augment"]._model, call), Assignment(REPORT), Vocabulary(()))
    assert call.spend.tokens > 0
    assert found.count + len(found.dropped) > 0
    facts = found.facts
    kept = (*facts.root_causes, *facts.links, *facts.symptoms, *facts.signs, *facts.ruled_out, *facts.fixes)
    assert all(fact.quote in REPORT for fact in kept)


def test_the_agent_gets_a_valid_answer_that_is_held_to_the_graph(llama):
    graph, call = Stages(Settings()).augment([CASE], Graph()).graph, Call()
    diagnosis = llama().agent(graph, call=call)(Query(CASE.id, CASE.query)).diagnosis
    assert call.spend.tokens > 0
    assert diagnosis.claimed or diagnosis.missing
    for cause in diagnosis.causes:
        assert cause.label in {entity.label for entity in graph.entities}
        assert set(cause.evidence) <= set(CASE.query.splitlines())


def test_the_judge_gets_five_scores_and_pays_once(llama):
    calls = Call(), Call()
    first, second = (llama().judge(CASE, "A blocked filter.", call=call).verdict for call in calls)
    assert [each.name for each in first.dimensions] == list(WEIGHTS)
    assert first.composite_score == composite(first.dimensions)
    assert first == second
    assert calls[0].spend.tokens > calls[1].spend.tokens == 0


def test_an_unusable_reply_through_the_anthropic_sdk_is_a_failure_and_not_a_score(llama):
    call = Call()
    with pytest.raises(StageError, match=r"no valid reply|cut off"):
        llama("anthropic", max_output_tokens=60).judge(CASE, "A blocked filter.", call=call)
    assert call.spend.tokens > 0


def test_a_real_overflow_is_recognised(llama, provider):
    with pytest.raises(Overflow):
        llama(provider).judge(CASE, "The filter was blocked. " * 1000)
