import asyncio
import json
import queue
import re
import shutil
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from caseloop.server.chat import Chat

SUMMARY = "Connection pool usage is 100%. Checkout p99 latency is 4200 ms."


def alert(name="CheckoutSlow", summary=SUMMARY, **more):
    return {"labels": {"alertname": name}, "annotations": {"summary": summary}, **more}


@pytest.fixture
def notify(serve, receiver):
    chat = Chat(receiver.url)
    send = serve(chat=chat)

    def post(*alerts):
        reply = send("/api/alertmanager", {"alerts": alerts})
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
            assert [tool.annotations.read_only_hint for tool in tools] == [True] * 3
            assert len((await client.call_tool("list_cases", {})).structured_content["cases"]) == 3
            assert (await client.call_tool("get_case", {"id": "pump"})).structured_content["sections"]
            assert "no case" in (await client.call_tool("get_case", {"id": "absent"})).content[0].text
            return (await client.call_tool("diagnose", {"query": json.dumps(alert())})).structured_content

    assert asyncio.run(ask()) == retried | {"id": "query"}
