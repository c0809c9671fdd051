"""Whatever a model or its server does, the end is the right score or a clear failure."""

import json
import socket
import time
from base64 import b64encode
from types import SimpleNamespace

import pytest

from caseloop.errors import StageError
from caseloop.formats.case import Case
from caseloop.services.call import Call
from scripted_model import HANGS, KEY, Fails, Says, Sends, marks

CASE = Case("pump", "The pump stopped because the filter was blocked.", "Flow is 0 L/min.")
FINAL, DRAFT = json.dumps(marks(8)), json.dumps(marks(2))


@pytest.fixture
def judge(engines, provider):
    def score(call=None, **own):
        return engines(provider, **own).judge(CASE, "## Root Cause\nA blocked filter", call=call).verdict

    return score


def with_score(text):
    return FINAL.replace("8", text, 1)


def files(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file()).decode()


READABLE = {
    "fence": f"```json\n{FINAL}\n```",
    "prose": f'Here is my {{brief}} view: {FINAL}\nAsk for {{"more": 1}} if you like.',
    "wrapped": f'{DRAFT} {{"verdict": {FINAL}}}',
    "draft": f"A first try:\n```json\n{DRAFT}\n```\nOn reflection:\n```json\n{FINAL}\n```",
    "think": f'<think>Perhaps {DRAFT}, or {{"half of one</think>\n{FINAL}',
    "think with no opening": f"Perhaps {DRAFT}\n</think>\n\n{FINAL}",
    "tag in a string": json.dumps(marks(8, summary="The log shows </think> and <think>.")),
    "tag in prose before": f"The report's <think> tag is noise.\n{FINAL}",
    "tag in prose after": f"{FINAL}\nI ignored the `</think>` in the log, and the </think> after it.",
    "score as a string": with_score('"8"'),
    "null for a list": json.dumps(marks(8, wrong_causes=None)),
    "own composite": json.dumps(marks(8, composite_score=10)),
}
UNREADABLE = {
    "NaN": (with_score("NaN"), "score"),
    "NaN as a string": (with_score('"nan"'), "score"),
    "huge": (with_score("9e124"), "<= 10"),
    "negative": (with_score("-1"), ">= 0"),
    "a word": (with_score('"high"'), "score"),
    "true": (with_score("true"), "score"),
    "null": (with_score("null"), "missing required field `score`"),
    "no dimension": ('{"root_cause_accuracy": {"score": 9}}', "missing required field"),
    "good draft, bad final": (f"{DRAFT} Final: {with_score('11')}", "<= 10"),
    "only reasoning": (f"{DRAFT}</think>", "no answer after its reasoning"),
    "endless reasoning": (f"<think>{DRAFT}", "never ends its reasoning"),
    "broken off": (FINAL[:-30], "not valid JSON"),
    "empty": ("", "is empty"),
    "refusal in prose": ("I cannot help with that.", "I cannot help with that"),
}


@pytest.mark.parametrize("name", READABLE)
def test_the_final_answer_is_found(model, judge, name):
    model.script = [READABLE[name]]
    assert (judge().composite_score, len(model.requests)) == (8, 1)


@pytest.mark.parametrize("name", UNREADABLE)
def test_an_invalid_reply_is_a_failure_that_is_paid_for_and_never_reused(model, judge, name):
    (reply, problem), call = UNREADABLE[name], Call()
    model.script = [reply] * 3
    with pytest.raises(StageError, match=f"no valid reply in 3 tries.*{problem}"):
        judge(call)
    assert call.spend.tokens == 360
    assert judge().composite_score == 9


def test_the_model_is_told_what_was_wrong(model, judge):
    model.script = [with_score("11"), FINAL]
    assert judge().composite_score == judge().composite_score == 8
    assert len(model.requests) == 2
    assert "root_cause_accuracy.score" in model.requests[1].body["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Says(f"{DRAFT} But on refl", "cut"), "cut off. Raise max_output_tokens"),
        (Says("Not allowed.", "refused"), 'refused to answer: "Not allowed."'),
        (Fails(400, "This model's maximum context length is 8192 tokens."), "Lower max_input_chars"),
        (Fails(400, "prompt is too long: 300000 tokens > 200000 maximum"), "Lower max_input_chars"),
        (
            Fails(401, f"Incorrect API key provided: {KEY[:12]}***"),
            "401: it refuses the key. Set [A-Z]+_API_KEY",
        ),
        (Fails(404, "No such model."), "No such model.*Check the model"),
        (Fails(429, "insufficient_quota"), "Add credit"),
        (Fails(402, "This request requires more credits, or fewer max_tokens."), "credit is out"),
        (Fails(400, "Your credit balance is too low to access the API."), "credit is out"),
        (Sends(b'{"error": {"code": 402, "message": "Insufficient credits"}}'), "credit is out"),
        (Sends(b'{"error": {"code": "403", "message": "Flagged."}}'), "answered 403.*Flagged"),
        (Sends(b'{"type": "error", "error": {"type": "authentication_error"}}'), "refuses the key"),
        (Fails(429, retry_after="3600"), "a wait of 3600 s"),
        (Sends(b"<html>Welcome</html>"), "did not answer in the .* protocol.*Welcome"),
    ],
)
def test_a_lasting_failure_is_not_retried(model, judge, reply, message):
    model.script = [reply]
    with pytest.raises(StageError, match=message) as failure:
        judge()
    assert len(model.requests) == 1
    assert KEY[:12] not in str(failure.value)


@pytest.fixture
def waits(monkeypatch):
    """The seconds of each wait between tries, none of which is slept."""
    asked = []
    clock = SimpleNamespace(sleep=asked.append, monotonic=time.monotonic)
    monkeypatch.setattr("caseloop.services.llm.transport.time", clock)
    return asked


def test_a_rate_limit_is_waited_out(model, judge, waits):
    model.script = [Fails(429, retry_after=each) for each in ("7", "Thu, 01 Jan 2015 00:00:00 GMT")]
    model.script.append(Fails(429, retry_after="1", retry_after_ms="250"))
    assert (judge().composite_score, waits) == (9, [7, 0, 0.25])


@pytest.mark.parametrize("retry_after", ["", "0"])
def test_retries_outlast_a_rate_window_and_then_end(model, judge, waits, retry_after):
    model.rule = lambda _: Fails(429, "Too many tokens, please wait.", retry_after)
    with pytest.raises(StageError, match="Lower concurrency"):
        judge()
    assert 60 <= sum(waits) < 90
    with pytest.raises(StageError, match="Tried 2 times"):
        judge(retries=1)
    model.rule = lambda _: Fails(500, retry_after=retry_after)
    with pytest.raises(StageError, match="Tried 5 times"):
        judge()


def test_an_error_inside_a_200_is_retried_by_its_code(model, judge, waits):
    broken = {"message": {"content": DRAFT}, "finish_reason": "error"}
    bodies = [
        {"error": {"code": 429}},
        {"choices": [broken | {"error": {"code": 502}}]},
        {"choices": [broken]},
    ]
    model.script = [Sends(json.dumps(body).encode()) for body in bodies]
    assert (judge().composite_score, len(waits)) == (9, 3)


@pytest.mark.parametrize("provider", ["anthropic"])
def test_a_reply_that_its_server_disowns_is_never_a_score(model, judge):
    model.script = [Says(DRAFT, "void")] * 4 + [FINAL]
    with pytest.raises(StageError, match=r"no valid reply.*as the server reports"):
        judge()
    assert judge().composite_score == 8


@pytest.mark.parametrize("provider", ["openai"])
def test_thinking_that_shows_only_in_the_total_is_paid_for(model, judge):
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 920}
    model.script, call = [Says(FINAL, usage=usage)], Call()
    judge(call, input_price=1e6, output_price=2e6)
    assert (call.spend.tokens, call.spend.cost) == (920, 100 + 2 * 820)


@pytest.mark.parametrize(
    "complaint",
    [
        "This model's maximum context length is 8192 tokens. However, you requested {total} tokens "
        "(5000 in the messages, {limit} in the completion). Please reduce the length.",
        "'max_tokens' or 'max_completion_tokens' is too large: {limit}. This model's maximum context length "
        "is 8192 tokens and your request has 5000 input tokens ({limit} > 8192 - 5000).",
        "max_tokens={limit} cannot be greater than max_model_len=max_total_tokens=8192.",
    ],
)
def test_the_output_limit_shrinks_to_fit_a_small_context(model, judge, complaint):
    def rule(request):
        limit = request.body["max_tokens"]
        return Fails(400, complaint.format(limit=limit, total=5000 + limit)) if 5000 + limit > 8192 else None

    model.rule = rule
    assert judge(samples=2).composite_score == 9
    assert [request.body["max_tokens"] for request in model.requests] == [8192, 4096, 2048, 4096, 2048]


def test_passing_failures_are_retried_up_to_a_limit(model, judge, waits):
    model.script = [Fails(500)] * 3 + [Fails(529, retry_after=""), Sends(b'{"cho', length=99)]
    with pytest.raises(StageError, match=r"answered 500.*Tried 3 times"):
        judge(retries=2)
    assert judge(retries=2).composite_score == 9


@pytest.mark.parametrize("reply", [HANGS, Sends(b" " * 9999, pause=0.01)], ids=["silent", "trickling"])
def test_a_hang_ends_at_the_timeout(model, judge, waits, reply):
    model.rule = lambda _: reply
    with pytest.raises(StageError, match=r"no reply in 0.1 s.*raise timeout.*Tried 2 times"):
        judge(timeout=0.1)


def test_a_server_that_is_down_is_named(judge):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(StageError, match=f"connection to {url} failed.*Check base_url"):
            judge(base_url=url, model="m", retries=0)


def test_a_rejected_parameter_is_dropped_once_for_all_requests(model, judge, provider):
    refused = ["temperature", "output_config", "response_format"] + ["max_tokens"] * (provider == "openai")
    model.rule = lambda request: next(
        (Fails(400, f"Unsupported parameter: '{name}'.") for name in refused if name in request.body), None
    )
    assert judge(temperature=0.5, samples=3).composite_score == 9
    first, *_, last = model.requests
    assert first.body["temperature"] == 0.5
    assert last.body["max_completion_tokens" if provider == "openai" else "max_tokens"] == 8192
    assert len(model.requests) == 3 + (4 if provider == "openai" else 2)
    assert '"root_cause_accuracy"' in last.system  # the schema is still stated


def test_a_complaint_that_never_ends_is_a_failure(model, judge):
    model.rule = lambda _: Fails(400, "Bad temperature, max_tokens and schema.")
    with pytest.raises(StageError, match="Bad temperature"):
        judge()


def test_tokens_are_estimated_if_the_server_counts_none(model, judge):
    model.script, call = [Says(FINAL, counted=False)], Call()
    judge(call, input_price=1, output_price=1)
    assert call.spend.tokens > 500
    assert call.spend.cost == pytest.approx(call.spend.tokens / 1e6)


def test_credentials_are_sent_but_never_shown_or_kept(model, judge, provider, tmp_path):
    login = b64encode(b"me:p@ssword-of-mine").decode()
    url = model.url(provider).replace("//", "//me:p%40ssword-of-mine@") + "?token=query-token-123"
    echo = f"{KEY} {login} p@ssword-of-mine query-token-123"
    model.script = [Fails(403, echo), marks(8, summary=echo)]
    with pytest.raises(StageError) as failure:
        judge(base_url=url, model="m")
    shown = str(failure.value) + judge(base_url=url, model="m").summary + files(tmp_path)
    assert not any(secret in shown for secret in [*echo.split(), "p%40"])
    assert model.requests[0].headers["authorization"] == f"Basic {login}"
    assert model.requests[0].path.endswith("?token=query-token-123")


def test_the_cache_goes_by_all_that_affects_a_reply(model, judge, provider, tmp_path):
    (tmp_path / "mine.md").write_text("Be strict.")
    changes = [{}, {"model": "m"}, {"temperature": 1}, {"max_output_tokens": 9}, {"prompt": "mine.md"}]
    changes += [{"model": "m", "base_url": model.url(provider) + "/other"}]
    for own in changes * 2 + [{"timeout": 5, "input_price": 1}]:
        judge(**own)
    assert len(model.requests) == len(changes)
    assert model.requests[4].system.startswith("Be strict.")
    for path in tmp_path.rglob("*.json"):
        path.write_text(path.read_text().replace("9.0", "99"))
    assert (judge().composite_score, len(model.requests)) == (9, len(changes) + 1)
