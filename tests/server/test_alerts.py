import asyncio
import json
import queue
import re
import shutil
import subprocess
import sys
import threading
import time
from contextlib import closing
from email.utils import formatdate
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlencode
from urllib.request import urlopen

import pytest

import caseloop
from caseloop.config.settings import StageSettings
from caseloop.formats.diagnosis import Cause, Diagnosis
from caseloop.server.chat import Chat, Message
from caseloop.server.message import diagnosed
from scripted_model import Fails

SUMMARY = "Connection pool usage is 100%. Checkout p99 latency is 4200 ms."


def alert(name="CheckoutSlow", summary=SUMMARY, **more):
    return {"labels": {"alertname": name}, "annotations": {"summary": summary}, **more}


def heard(receiver):
    return "\n\n".join(receiver.messages.get()["text"] for _ in range(receiver.messages.qsize()))


@pytest.fixture
def waits(monkeypatch):
    """The chat's waits, which are recorded and take no time."""
    asked = []
    monkeypatch.setattr("caseloop.server.chat.time", SimpleNamespace(sleep=asked.append))
    monkeypatch.setattr("caseloop.server.chat._FIRST_WAIT", 1e-6)
    return asked


@pytest.fixture
def notify(serve, receiver, waits):
    chat = Chat(receiver.url)
    send = serve(chat=chat)

    def post(*alerts, **body):
        reply = send("/api/alertmanager", {"alerts": alerts, **body})
        chat.wait()
        return reply.json["diagnoses"]

    return post


def test_an_alert_is_posted_once_until_it_resolves(notify, receiver):
    (diagnosis,) = notify(alert(), alert("PumpNoise", "The pump crackles.", status="resolved"))
    assert diagnosis["similar"][0]["id"] == "checkout"
    notify(alert(summary=SUMMARY.replace("4200", "4300")))
    assert notify(alert(status="resolved")) == []
    assert receiver.messages.qsize() == 1
    notify(alert())
    assert receiver.messages.qsize() == 2


def test_a_failing_receiver_is_logged_without_its_url_and_tried_again(notify, receiver, caplog):
    receiver.status = 500
    assert notify(alert())
    assert "answered 500" in caplog.text
    assert "s3cret" not in caplog.text
    receiver.status = 200
    notify(alert())
    assert receiver.messages.qsize() == 1


def test_a_message_cannot_mention_or_link_and_marks_a_guess(notify, receiver):
    notify(
        alert("<!channel> @here [a](http://b.test) www.c.test"), alert("Lobby", "The lobby lamps flickered.")
    )
    text = receiver.messages.get_nowait()["text"]
    assert not re.search(r"[<>]|@here|://|\]\(|\.test", text)
    assert "doubtful" in text


@pytest.mark.parametrize("script", [[(429, "")] * 15, [(503, ""), (408, "")], [(None, "")]])
def test_a_passing_failure_of_the_chat_loses_nothing(notify, receiver, script):
    receiver.script = script
    notify(alert())
    assert heard(receiver).count("Alert: CheckoutSlow") == 1


def test_retry_after_is_honoured_as_seconds_and_as_a_date(notify, receiver, waits):
    receiver.script = [(429, "7"), (503, formatdate(time.time() + 900, usegmt=True))]
    notify(alert())
    assert waits == [7, pytest.approx(900, abs=100)]
    assert heard(receiver)


def test_a_message_that_is_refused_for_good_is_not_retried(notify, receiver, waits):
    receiver.script = [(404, "")]
    notify(alert())
    assert (waits, heard(receiver)) == ([], "")


def test_what_a_full_queue_turns_away_is_not_marked_as_told(receiver, monkeypatch):
    from caseloop.server.told import Level

    monkeypatch.setattr("caseloop.server.chat._MOST_WAITING", 2)
    chat, names = Chat(receiver.url), [b"a", b"b", b"c"]
    chat.post([Message("x" * 3000, chat.told.claim([name], Level.ANSWERED)) for name in names])
    chat.wait()
    assert receiver.messages.qsize() == 2
    assert chat.told.claim(names, Level.ANSWERED) == [b"c"]


def test_every_name_is_told_and_those_with_an_answer_come_first(notify, receiver):
    unknown = [alert(f"Odd{n}", "Zebras yodel.") for n in range(25)]
    assert len(notify(*unknown, *(alert(f"Slow{n}") for n in range(12)))) == 37
    assert all(len(each["text"]) < 4000 for each in receiver.messages.queue)
    paragraphs = heard(receiver).split("\n\n")
    assert ["Likely cause" in each for each in paragraphs] == [True] * 12 + [False] * 25


def test_names_past_the_limit_are_told_when_the_group_repeats(notify, receiver, monkeypatch):
    monkeypatch.setattr("caseloop.server.webhook._MOST_NAMES", 2)
    for _ in range(4):
        notify(*(alert(f"Slow{n}") for n in range(5)))
    text = heard(receiver)
    assert re.findall(r"Alert: Slow(\d)", text) == list("01234")
    assert text.count("5 names are firing") == 3


def test_alerts_that_the_sender_left_out_are_mentioned_even_if_nothing_else_is_new(notify, receiver):
    for count in (0, 7, 7):
        notify(alert(), truncatedAlerts=count)
    assert heard(receiver).count("left out 7 more alerts") == 1


@pytest.mark.parametrize("limit", [None, 100_000])
def test_a_large_group_is_cut_down_and_not_refused(notify, receiver, monkeypatch, limit):
    for module in ("alerts", "app") if limit else ():
        monkeypatch.setattr(f"caseloop.server.{module}.MOST_BYTES", limit)
    (diagnosis,) = notify(*(alert(startsAt=str(n), generatorURL="é" * 200) for n in range(1000)))
    assert diagnosis["similar"][0]["id"] == "checkout"
    assert ("only its first" in heard(receiver)) == bool(limit)


@pytest.mark.parametrize(
    ("name", "reason"), [("DatasourceNoData", ""), ("DatasourceError", ""), ("CheckoutSlow", "NoData")]
)
def test_a_failure_of_the_monitoring_is_not_diagnosed_as_its_rules_incident(
    notify, receiver, ckg, name, reason
):
    blind = alert(name)
    blind["labels"]["rulename"], blind["annotations"]["grafana_state_reason"] = "Pool", reason
    (diagnosis,) = notify(blind)
    assert (diagnosis["abstained"], diagnosis["similar"]) == (True, [])
    assert re.fullmatch(f"Alert: {name}\nThe monitoring failed.*\nRules affected .1.: Pool", heard(receiver))
    pasted = caseloop.diagnose(ckg, json.dumps(blind), project=ckg.parent)
    assert (pasted.abstained, pasted.similar) == (True, ())


@pytest.fixture
def with_model(serve, receiver, model):
    pytest.importorskip("openai")
    chat = Chat(receiver.url)
    send = serve(chat=chat, stages={"agent": StageSettings("openai")})

    def post(*alerts):
        reply = send("/api/alertmanager", {"alerts": alerts})
        chat.wait()
        return reply

    return post


def test_one_failed_model_call_spoils_no_other_and_is_made_up_for(with_model, receiver, model):
    model.rule = lambda request: Fails(403) if "Broken" in request.material["observations"] else None
    reply = with_model(alert("Broken"), alert())
    assert reply.status == 200
    assert [[each["id"] for each in reply.json[key]] for key in reply.json] == [["CheckoutSlow"], ["Broken"]]
    assert re.search("Likely cause.*Alert: Broken\nIts diagnosis failed", heard(receiver), re.DOTALL)
    assert (with_model(alert("Broken")).status, heard(receiver)) == (502, "")
    model.rule = lambda _: None
    with_model(alert("Broken"), alert())
    assert re.findall("Alert: .*\nLikely", heard(receiver)) == ["Alert: Broken\nLikely"]


def test_a_slow_model_call_holds_up_no_answer_and_is_told_later(with_model, receiver, model, monkeypatch):
    released = threading.Event()
    model.rule = lambda _: released.wait(60) and None
    monkeypatch.setattr("caseloop.server.webhook._PATIENCE", 0)
    for _ in range(2):
        reply = with_model(alert(), alert("DatasourceError"))
        assert (reply.status, reply.json["failed"][0]["id"]) == (200, "CheckoutSlow")
    assert heard(receiver).count("is slow") == 1
    released.set()
    assert "Likely cause" in receiver.messages.get(timeout=60)["text"]
    assert len(model.requests) == 1


def test_nothing_private_in_a_query_travels(with_model, serve, receiver, model):
    private = "postgres://app:hunter2x@db ann@corp.test Bearer hunter2x9Zq81LmP0aa <!-- hunter\nhunter -->"
    leaky = alert("Slow ann@corp.test", f"{SUMMARY} {private}")
    leaky["labels"]["db_password"] = "hunter2x"
    send, address = serve(), urlencode({"q": f"{SUMMARY} {private}"})
    travelled = [with_model(leaky).text, heard(receiver), str(model.requests[0].body)]
    travelled += [send("/api/diagnose", {"query": query}).text for query in (private, json.dumps(leaky))]
    replies = [send("/", address), *(send(f"{path}?id=pump&{address}") for path in ("/", "/case", "/review"))]
    travelled += [reply.headers["Location"] for reply in replies]
    assert [text for text in travelled if re.search("hunter|corp", text) or "REDACTED" not in text] == []
    assert [send(reply.headers["Location"]).status for reply in replies] == [200] * 4


@pytest.mark.slow
def test_what_is_queued_is_sent_on_sigterm(receiver, ckg):
    receiver.status = 429
    command = [sys.executable, "-m", "caseloop", "serve", "--ckg", ckg, "--port=0", "--notify", receiver.url]
    with subprocess.Popen(command, cwd=ckg.parent, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://\S+", process.stderr.readline())[0] + "api/alertmanager"
            for n in range(5):
                urlopen(url, json.dumps({"alerts": [alert(f"Slow{n}")]}).encode()).close()
            receiver.script, receiver.status = [(429, "1")], 200
        finally:
            process.terminate()
    assert re.findall(r"Alert: Slow(\d)", heard(receiver)) == list("01234")


@pytest.mark.slow
def test_a_real_alertmanagers_retry_is_posted_once_and_an_assistant_agrees(serve, receiver, ckg, tmp_path):
    mcp = pytest.importorskip("mcp")
    name = "prometheus-alertmanager"
    if not (program := shutil.which(name) or shutil.which(name, path=Path(sys.executable).parent)):
        pytest.skip("Alertmanager is not installed: run .ci/alertmanager")
    chat, answers = Chat(receiver.url), queue.Queue()

    def losing_the_first_answer(app):
        statuses = [503]

        async def serve_one(scope, receive, send):
            async def altered(message):
                if "status" in message:
                    message["status"] = statuses.pop() if statuses else message["status"]
                else:
                    answers.put(json.loads(message["body"])["diagnoses"])
                await send(message)

            await app(scope, receive, altered)

        return serve_one

    hook = {"url": serve(losing_the_first_answer, chat=chat).url + "/api/alertmanager"}
    route = {"receiver": "a", "group_wait": "0s", "group_interval": "1s", "repeat_interval": "1s"}
    config = {"route": route, "receivers": [{"name": "a", "webhook_configs": [hook]}]}
    (tmp_path / "alertmanager.yml").write_text(json.dumps(config))
    flags = (
        "config.file=alertmanager.yml storage.path=. web.listen-address=127.0.0.1:0 cluster.listen-address="
    )
    command = [program, *(f"--{flag}" for flag in flags.split())]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            ports = (re.search(r"Listening on.*127\.0\.0\.1:(\d+)", line) for line in process.stderr)
            with closing(HTTPConnection("127.0.0.1", int(next(filter(None, ports))[1]))) as manager:
                manager.request(
                    "POST", "/api/v2/alerts", json.dumps([alert()]), {"Content-Type": "application/json"}
                )
                assert manager.getresponse().status == 200
            (lost,), (retried,), (repeated,) = (answers.get(timeout=60) for _ in range(3))
        finally:
            process.kill()
    chat.wait()
    assert lost == retried == repeated
    assert "Slow checkout after a schema migration" in receiver.messages.get_nowait()["text"]
    assert receiver.messages.empty()

    async def ask():
        arguments = ["-m", "caseloop", "mcp", "--ckg", str(ckg), "--project", str(tmp_path)]
        async with mcp.Client(mcp.StdioServerParameters(command=sys.executable, args=arguments)) as client:
            tools = (await client.list_tools()).tools
            assert [tool.annotations.read_only_hint for tool in tools] == [True] * 6
            assert len((await client.call_tool("list_cases", {})).structured_content["cases"]) == 3
            assert (await client.call_tool("get_case", {"id": "pump"})).structured_content["sections"]
            assert "no case" in (await client.call_tool("get_case", {"id": "absent"})).content[0].text
            return (await client.call_tool("diagnose", {"query": json.dumps(alert())})).structured_content

    assert asyncio.run(ask()) == retried | {"id": "query"}


def test_a_fix_reaches_the_chat_with_no_hidden_space():
    cause = Cause("a stale module", 0.9, fixes=("rm /srv/app/__init__.pyc",), claimed=True)
    assert "Past fix: `rm /srv/app/__init__.pyc`" in diagnosed(Diagnosis("a", False, (cause,)), {})
