"""A team's memory in the chat, in MCP and on the page."""

import asyncio
import json
from urllib.parse import urlencode

import pytest

import caseloop
from caseloop.config.settings import Settings

RATTLE = "The pump rattles and its flow is low."
FILES = {
    "2030-01-05-pump": f"# Pump loses flow\n\n{RATTLE}\n\nRoot cause: leaves blocked the inlet strainer.\n\n"
    "Fix: Clean the strainer basket.\n\n## Action items\n\n- [x] Clean the basket\n"
    "- [ ] Fit a `<b>leaf</b>` guard (@here) [ticket](https://example.com/7)",
    "2030-04-09-pump": "# Pump starves\n\nRoot cause: silt had built up in the strainer basket.\n\n"
    "Fix: Clean the inlet strainer basket.",
    "2030-09-01-pump": "# Pump runs dry\n\nRoot cause: a rag was caught in the inlet strainer.\n\n"
    "Fix: Clean the strainer basket.",
    "2030-02-02-oven": "# Burnt biscuits\n\nThe oven overheats.\n\nRoot cause: a stuck relay.",
    "PumpFlowLow": "# PumpFlowLow\n\n## Diagnosis\n\nCheck the gauge. <script>alert(1)</script>\n\n"
    "```\npumpctl flush --unit 4 --verbose --since 09:00 --until 10:00 --format wide --columns all\n```",
}
ALERT = {"labels": {"alertname": "PumpFlowLow"}, "annotations": {"summary": RATTLE}}


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    folder = tmp_path_factory.mktemp("memory")
    (folder / "cases").mkdir()
    for name, text in FILES.items():
        (folder / f"cases/{name}.md").write_text(text)
    return caseloop.learn(folder / "cases", folder / "ckg.json", max_iters=1, project=folder).graph


def test_the_chat_hears_of_the_runbook_and_the_open_action_but_nobody_is_mentioned(ckg):
    from caseloop.server.message import diagnosed

    message = diagnosed(caseloop.diagnose(ckg, json.dumps(ALERT)), {})

    assert "This may have happened three times" in message
    assert "Not marked done last time: Fit a" in message
    assert "Runbook: PumpFlowLow" in message
    assert "@here" not in message


def test_mcp_gives_every_list_in_pages(ckg):
    mcp = pytest.importorskip("mcp")
    from caseloop.server.assistant import make_server
    from caseloop.server.live import LiveGraph

    async def ask():
        async with mcp.Client(make_server(LiveGraph(ckg, Settings(ckg.parent)))) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).structured_content

            first = await call("list_cases", limit=3)
            rest = await call("list_cases", offset=first["next_offset"])
            assert [case["id"] for case in first["cases"] + rest["cases"]] == sorted(FILES)
            assert (rest["total"], rest["next_offset"]) == (5, None)
            assert (await call("list_actions", only_open=True))["total"] == 1
            assert (await call("list_recurring", since="2030-Q3"))["groups"][0]["suggested"]
            assert "## Root cause" in (await call("draft", query=RATTLE))["markdown"]
            assert (await client.call_tool("list_cases", {"offset": -1})).is_error

    asyncio.run(ask())


def test_a_page_of_long_items_is_cut_short():
    from caseloop.server.paging import page_of

    assert page_of("items", ["x" * 15_000] * 3, 0, 50)["next_offset"] == 1


def test_a_group_that_has_changed_is_not_accepted(serve, ckg):
    send = serve()

    reply = send(
        "/recurring", "group=0000", Content_Type="application/x-www-form-urlencoded", Origin=send.url
    )

    assert (reply.status, "has changed" in reply.text) == (409, True)
    assert caseloop.list_recurring(ckg)[0].suggested


@pytest.mark.slow
@pytest.mark.parametrize("width", [360, 1280])
def test_from_an_alert_to_its_group_its_actions_and_its_draft(browser, serve, width):
    from playwright.sync_api import expect

    url, page, complaints = serve().url, browser.new_page(viewport={"width": width, "height": 800}), []
    page.on("console", lambda each: complaints.append(each.text))
    page.on("dialog", lambda each: complaints.append(each.message))

    def sees(selector, text):
        expect(page.locator(selector).first).to_contain_text(text, timeout=30_000)
        assert page.evaluate("document.documentElement.scrollWidth") <= width

    def tap(role, name):
        with page.expect_navigation():
            page.get_by_role(role, name=name).first.click()

    page.goto(f"{url}/?{urlencode({'q': f'PumpFlowLow: {RATTLE}'})}")
    sees(".runbook pre", "pumpctl flush")
    sees("#before code", "<b>leaf</b>")
    sees("#before h2", "may have happened three times")

    tap("link", "Review the group")
    places = [dot.bounding_box()["x"] for dot in page.locator(".timeline i").all()]
    assert 0 < places[0] < places[1] < places[2] < width
    tap("button", "Split off Pump runs dry")
    sees(".group", "Suggested · 2 incidents")
    tap("button", "Undo")
    tap("button", "Accept as one problem")
    sees(".group", "Accepted · 3 incidents")
    tap("link", "Ask")
    sees("#before h2", "This has happened three times.")

    tap("link", "Start this incident's write-up")
    sees("pre", "Not marked done: Fit a")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert RATTLE in download.value.path().read_text()

    tap("link", "Actions")
    sees("[role=status]", "1 not marked done")
    tap("link", "Show all")
    sees(".actions", "Clean the basket")
    page.goto(f"{url}/case?id=PumpFlowLow")
    sees("header", "This is a runbook")
    sees(".write-up pre", "pumpctl flush")
    assert complaints == []
