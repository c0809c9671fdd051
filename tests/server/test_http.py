import base64
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlencode

import msgspec
import pytest
from click.testing import CliRunner

import caseloop
from caseloop.cli.group import caseloop as group
from caseloop.formats.corrections import corrections_beside
from caseloop.reader.corrections import read_corrections

QUERY = {"query": "Connection pool usage is 100%. Checkout p99 latency is 4200 ms."}


def test_the_answer_is_that_of_the_python_api(serve, ckg):
    expected = msgspec.json.encode(caseloop.diagnose(ckg, QUERY["query"], project=ckg.parent))
    assert serve()("/api/diagnose", QUERY).json == msgspec.json.decode(expected) | {"id": "query"}


def test_bad_requests_are_refused(serve):
    send = serve()
    for path in ("/api/diagnose", "/api/alertmanager", "/review"):
        for body in (b"", b"\xff", b"[" * 50_000, {"query": 1}, {"query": " "}, {"alerts": [1]}):
            assert send(path, body).status == 400
    for path in ("/api/diagnose", "/review", "/"):
        reply = send(path, b"", Content_Length="2000000")
        assert (reply.status, "may hold 1 MB" in reply.text) == (413, True)
    for path in ("/ckg.json", "/case?id=../ckg.json", "/?kept=gone"):
        assert send(path).status == 404


def test_other_origins_and_host_names_are_refused(serve):
    send = serve()
    assert send("/api/diagnose", QUERY, Origin=send.url).status == 200
    for header in ({"Origin": "http://other.test"}, {"Origin": "null"}, {"Host": "localhost.other.test"}):
        assert send("/api/diagnose", QUERY, **header).status == 403
    assert send("/", Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="image").status == 403


def test_a_token_is_needed_off_loopback_and_then_on_every_request(serve):
    from caseloop.server.guard import check_host

    for host in ("0.0.0.0", "::", "", "oncall.test"):
        with pytest.raises(caseloop.InputError, match="CASELOOP_TOKEN"):
            check_host(host, None)
    send = serve(token="right")
    assert (send("/").status, send("/healthz").status) == (401, 200)
    basic = "Basic " + base64.b64encode(b"me:right").decode()
    for given, status in (("Bearer right", 200), (basic, 200), ("Bearer wrong", 401), ("Basic é", 401)):
        assert send("/review", Authorization=given).status == status


def test_a_new_graph_is_picked_up_and_a_broken_one_is_not(serve, ckg):
    send = serve()
    caseloop.correct(ckg, "checkout", cause="a dropped index")
    assert send("/api/diagnose", QUERY).json["causes"][0]["label"] == "a dropped index"
    ckg.write_text("{")
    assert send("/api/diagnose", QUERY).json["causes"][0]["label"] == "a dropped index"
    assert "last good version" in send("/").text


def test_a_query_too_long_for_an_address_survives_a_reload(serve):
    send = serve()
    address = send("/", urlencode({"q": f"{QUERY['query']}\n" * 200})).headers["location"]
    assert address.startswith("/?kept=")
    assert "Likely cause" in send(address).text


@pytest.mark.parametrize(("command", "package"), [("serve", "uvicorn"), ("mcp", "mcp")])
def test_a_missing_extra_gives_the_command_that_installs_it(command, package, monkeypatch):
    monkeypatch.setitem(sys.modules, package, None)
    result = CliRunner().invoke(group, [command, "--ckg", "absent.json"])
    assert result.exit_code == 2
    assert f'pip install ".[{command}]"' in result.output


@pytest.mark.slow
def test_many_clients_with_corrections_and_a_rebuild_lose_nothing(serve, ckg, learnt):
    send = serve()

    def request(number):
        if number == 501:
            caseloop.learn(learnt.with_name("cases"), ckg, max_iters=1, project=ckg.parent)
        if number % 100 == 0:
            return send(
                "/review", urlencode({"action": "confirm", "case": "pump", "q": f"Gravel x{number}."})
            )
        return send("/api/diagnose", {"query": f"{QUERY['query']} Reported by x{number}."})

    with ThreadPoolExecutor(20) as clients:
        assert {reply.status for reply in clients.map(request, range(1000))} == {200, 303}
    assert len(read_corrections(corrections_beside(ckg))) == 10
    assert len(caseloop.show_case(ckg, "pump").confirmed) == 10


def test_an_undo_is_not_repeated_and_says_how_to_bring_back_a_case_whose_file_is_gone(serve, ckg):
    send = serve()
    (entry,) = caseloop.correct(ckg, "pump", ignore=True).corrections
    caseloop.correct(ckg, "checkout", fix="Wait.")
    assert "caseloop learn FILE --base-ckg" in send("/undo", f"keys={entry.key}").text
    for form in (f"keys={entry.key}", ""):
        assert "undone already" in send("/undo", form).text
    assert [each.fix for each in read_corrections(corrections_beside(ckg))] == ["Wait."]


def test_a_graph_of_the_first_release_can_be_searched_and_read(serve, ckg):
    shutil.copy(Path(__file__).parents[1] / "released" / "graph-v1.json", ckg)
    send, case = serve(), caseloop.list_cases(ckg)[0]
    assert case.id in send(f"/review?{urlencode({'find': case.causes[0]})}").text
    assert "learn it again" in send(f"/case?{urlencode({'id': case.id})}").text
