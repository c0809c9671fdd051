"""The served page as Chromium shows it, on a phone and on a desk. All tests share one server."""

import json
import threading
from urllib.parse import urlencode

import pytest

import caseloop
from caseloop.config.settings import Settings
from caseloop.formats.corrections import corrections_beside

pytestmark = pytest.mark.slow

PUMP = "2024-03-01-pm-5-pump"
STALL = "The conveyor stalls and parcels pile up."
FOREIGN = "Our orchids have yellow leaves since the greenhouse was repainted."
WRITE_UPS = {
    PUMP: """\
# Pump loses flow

The pump rattles and its flow is low. The inlet gauge shows a deep vacuum. <script>alert(1)</script>

| Time | Event | Who | Where | Ticket | State |
|---|---|---|---|---|---|
| 09:14 | [Paged](https://example.com/d/1) | Operator | Bay | `MAINT_4711_PUMP_HALL` | Acknowledged |

```
pumpctl status --unit 4 --verbose --since 09:00 --until 10:00 --format wide --columns all
```

![A plot](https://example.com/plot.png) [Run](javascript:alert(2)) <!-- A private remark. -->

## Root cause

The outage was caused by a **blocked strainer**, which nobody had cleaned since the spring.

## Fix

Clean the strainer basket.
""",
    "2024-05-02-pm-6-pump": """\
# Pump runs hot

The pump rattles and its flow is low. The bearing housing glows and smells of burnt grease.

Root cause: a worn bearing.

Fix: Replace the bearing, and lend the torque wrench back to the kitchen.
""",
    "lobby": "# <img src=x> Dark lobby\n\nThe lobby lamps flickered. The cause may have been a loose wire.\n",
    "oven": "# Burnt biscuits\n\nThe kitchen oven overheats.\n\nRoot cause: a stuck relay.\n",
    "roller": f"## Symptoms\n\n{STALL} The idler frame squeals loudly.\n\nRoot cause: a seized roller.\n",
    "sensor": f"## Symptoms\n\n{STALL} The gate beacon blinks amber.\n\nRoot cause: a dusty sensor.\n",
}


@pytest.fixture(scope="module")
def site(tmp_path_factory, chromium):
    pytest.importorskip("starlette")
    pytest.importorskip("uvicorn")
    from caseloop.server.app import make_app
    from caseloop.server.listening import address_of, listen, server_for
    from caseloop.server.live import LiveGraph

    folder = tmp_path_factory.mktemp("site")
    (folder / "cases").mkdir()
    for name, text in WRITE_UPS.items():
        (folder / f"cases/{name}.md").write_text(text)
    ckg = caseloop.learn(folder / "cases", folder / "ckg.json", max_iters=1, project=folder).graph
    listener, server = listen("127.0.0.1", 0), server_for(make_app(LiveGraph(ckg, Settings(folder))))
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()
    yield address_of(listener), ckg, ckg.read_bytes()
    server.should_exit = True


class User:
    def __init__(self, page, width, url, ckg):
        self.page, self.width, self.url, self.ckg = page, width, url, ckg

    def open(self, path, **fields):
        self.page.goto(f"{self.url}{path}?{urlencode(fields)}")

    def ask(self, text):
        self.page.goto(self.url)
        self.type("What do you see?", text)
        self.page.keyboard.press("Control+Enter")

    def type(self, label, text):
        self.page.get_by_label(label).fill(text)

    def tap(self, name, within="main"):
        with self.page.expect_navigation():
            self.page.locator(within).get_by_role("button", name=name).first.click()

    def sees(self, selector, text):
        from playwright.sync_api import expect

        expect(self.page.locator(selector).first).to_contain_text(text, timeout=30_000)
        assert self.page.evaluate("document.documentElement.scrollWidth") <= self.width

    def said(self, case=PUMP):
        return [(each.kind, each.text) for each in caseloop.show_case(self.ckg, case).corrections]


@pytest.fixture(params=[360, 1280])
def user(request, browser, site):
    """Starts from the graph as it was learnt, and checks that no page ran a script or used the network."""
    url, ckg, learnt = site
    if ckg.read_bytes() != learnt:
        ckg.write_bytes(learnt)
    corrections_beside(ckg).unlink(missing_ok=True)
    page, complaints = browser.new_page(viewport={"width": request.param, "height": 800}), []
    page.on("console", lambda each: "status of 4" in each.text or complaints.append(each.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("request", lambda each: each.url.startswith((url, "data:")) or complaints.append(each.url))
    yield User(page, request.param, url, ckg)
    page.close()
    assert complaints == []


def test_a_rejection_is_undone_where_it_was_made_and_only_that(user):
    user.ask("The kitchen oven overheats.")
    user.sees(".verdict h2", "stuck relay")
    user.tap("Reject it")
    user.sees(".verdict h2", "No known cause")
    caseloop.correct(user.ckg, PUMP, fix="A colleague's later fix.")
    user.page.reload()
    user.tap("Undo", "[role=status]")
    user.sees(".verdict h2", "stuck relay")
    assert (user.said("oven"), len(user.said())) == ([], 1)


def test_ignoring_takes_two_taps_and_is_undone_on_the_cases_page(user):
    user.open("/case", id=PUMP)
    assert not user.page.get_by_role("button", name="ignore it").is_visible()
    user.page.get_by_text("Ignore this case").click()
    user.tap("Yes, ignore it")
    user.sees("[role=status]", "now ignored")
    user.page.get_by_role("link", name="Cases").click()
    user.page.locator("#ignored a").click()
    user.tap("Undo", "#corrections")
    user.sees(".write-up", "deep vacuum")
    assert user.said() == []


def test_a_case_is_shown_as_it_was_written(user):
    user.ask("The inlet gauge shows a deep vacuum.")
    user.sees(".verdict blockquote", "nobody had cleaned since the spring")
    user.page.locator(".verdict a").first.click()
    user.sees(".write-up td", "09:14")
    user.sees(".write-up pre", "pumpctl status --unit 4")
    user.sees(".write-up strong .read.cause", "blocked strainer")
    user.sees(".write-up .read.fix", "Clean the strainer basket")
    user.sees(".write-up mark", "inlet gauge")
    user.sees(".write-up", "<script>alert(1)</script>")
    links = user.page.locator(".write-up a").evaluate_all("all => all.map(each => each.href)")
    assert links == ["https://example.com/d/1", "https://example.com/plot.png"]
    assert "private remark" not in user.page.content()
    user.page.go_back()
    user.sees(".verdict h2", "blocked strainer")


def test_a_search_reads_the_write_ups_and_keeps_the_question_to_confirm(user):
    user.ask(FOREIGN)
    user.sees(".verdict h2", "No known cause")
    assert user.page.locator("#similar, #checks, button[value=confirm]").count() == 0
    user.type("Search the cases", "Kitchen")
    user.tap("Search")
    user.sees("[role=status]", "2 of 6")
    user.type("Search the cases", "wrench kitchen")
    user.tap("Search")
    user.sees(".cases li", "lend the torque wrench")
    user.sees("#question", FOREIGN)
    user.tap("It was this")
    user.sees(".verdict", "worn bearing")
    user.sees(".verdict", "A person confirmed this cause")
    assert user.said("2024-05-02-pm-6-pump") == [("confirm", FOREIGN)]


def test_a_weak_match_is_folded_away_and_has_no_button(user):
    user.ask("The garden hose has low flow after the neighbour parked a lorry on it yesterday.")
    user.sees(".verdict h2", "No known cause")
    assert user.page.locator("#weak a:visible, button[value=confirm]").count() == 0
    user.page.get_by_text("Weak matches").click()
    user.sees("#weak a:visible", "Pump")


def test_a_cause_and_a_fix_are_saved_and_undone_together(user):
    user.open("/review")
    user.sees(".cases li", "doubtful")
    user.page.locator(".cases a").first.click()
    user.type("The cause, in your words", "<b>a loose neutral</b>")
    user.type("The fix, in your words", "Tighten it.")
    user.tap("Save")
    user.sees("header .cause", "<b>a loose neutral</b>")
    assert user.said("lobby") == [("cause", "<b>a loose neutral</b>"), ("fix", "Tighten it.")]
    user.tap("Undo", "[role=status]")
    assert user.said("lobby") == []


def test_a_case_is_found_or_offered_by_its_name_and_nothing_typed_is_lost(user):
    user.open("/case", id="PM-005")
    user.sees("h1", "Pump loses flow")
    user.open("/case", id="pump")
    user.sees("[role=status]", "2 of 6")
    user.open("/case", id="lobby")
    user.type("another case", "pump")
    user.type("The fix, in your words", "Clean it.")
    user.tap("Save")
    user.sees(".refusal", "nothing is saved yet")
    assert user.page.get_by_label("another case").input_value() == "pump"
    user.tap("Same cause as Pump runs hot")
    user.sees("header .cause", "worn bearing")
    user.type("another case", "PM-005")
    user.tap("Save")
    assert user.said("lobby") == [
        ("same_as", "2024-05-02-pm-6-pump"),
        ("fix", "Clean it."),
        ("same_as", PUMP),
    ]


def test_a_resolved_alert_and_a_huge_paste_are_told_why(user):
    user.ask(json.dumps({"alerts": [{"status": "resolved", "labels": {"alertname": "PumpRattles"}}]}))
    user.sees("#refusal", "This alert is resolved")
    assert "PumpRattles" in user.page.locator("#q").input_value()
    user.page.evaluate("() => { q.value = 'x'.repeat(1_100_000); q.form.requestSubmit(); q.value = ''; }")
    user.sees("#refusal", "may hold 1 MB")
    user.page.evaluate("() => { q.value = 'x'.repeat(1_100_000); q.form.submit(); q.value = ''; }")
    user.sees("header", "may hold 1 MB")


@pytest.mark.parametrize("reply", ["Yes", "No"])
def test_a_tap_on_a_check_tells_two_candidates_apart(user, reply):
    user.ask(STALL)
    user.sees(".verdict", "Possibly")
    user.sees("#similar h2", "Other candidates")
    check = user.page.locator("#checks li").first
    text, seen_in = check.locator("button").first.get_attribute("value"), check.locator("a").inner_text()
    user.tap(reply, "#checks")
    assert user.page.locator("#q").input_value() == f"{STALL}\n{'Ruled out: ' * (reply == 'No')}{text}"
    user.sees(".verdict h2", "roller" if (seen_in == "roller") == (reply == "Yes") else "sensor")
