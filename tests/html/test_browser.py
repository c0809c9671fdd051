"""The pages as Chromium shows them."""

import json
import shlex
import subprocess
import sys

import pytest

from learning import OVEN, records

pytestmark = pytest.mark.slow

HOSTILE = "<script>alert(1)</script> | <img src=http://127.0.0.1:1/x> ![a](http://127.0.0.1:1/y) </svg>"
LONG = "電源管理晶片的散熱片鬆脫" * 6 + "W" * 60
# The text of each box stays inside it, and nothing reaches past the window.
SPILLS = """() => [
  ...[...document.querySelectorAll(".box text")].filter(text => {
    const [inner, outer] = [text, text.parentNode.querySelector("rect")].map(e => e.getBoundingClientRect());
    return inner.left < outer.left || inner.right > outer.right || inner.bottom > outer.bottom;
  }),
  ...[...document.querySelectorAll("main *")].filter(e => e.getBoundingClientRect().right > innerWidth),
].map(e => e.outerHTML.slice(0, 200))"""


@pytest.fixture
def visit(browser):
    """Opens a page with every fold open, and checks what must hold of all pages."""

    def open_page(path):
        page, requests, complaints = browser.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        page.goto(path.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        for width in (360, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(SPILLS) == []
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        assert complaints == []
        assert page.locator("script").count() == 1
        assert page.locator("img:not([src^='data:'])").count() == 0
        return page

    return open_page


def test_a_cases_page_shows_hostile_and_long_text_as_text(project, visit):
    report = f"{LONG}導致溫度過高。\n\n{HOSTILE}\n第二行\n\n根本原因是{LONG}。"
    project.write("data/pump", f"{report}\nE2E Test Query:\n溫度過高。\n{HOSTILE}\nsecond line\n")
    process = project.start("case=case2")
    process.communicate()
    page = visit(project.run_folder("case2") / "report.html")
    assert page.locator("h1").inner_text().endswith("case2")
    shown = HOSTILE.replace("![a](http://127.0.0.1:1/y)", "[picture: a]")
    assert f"{shown}\n第二行" in page.locator(".document").first.inner_text()
    assert f"{HOSTILE}\nsecond line" in page.locator("pre").last.inner_text()
    page.locator(".mark.chain:visible").first.click()
    assert "導致溫度過高" in page.locator(":target").inner_text()


def test_a_cases_page_follows_the_run_from_escalation_to_acceptance_to_failure(project, visit):
    typed = r"__init__ in /srv/_a_/**/b*.py, at \\host\_share\*.log, took 2**8 s and 2*3*4 ms"
    query = "The chamber temperature is high. The biscuits come out black."
    project.write("data/pump", f"{OVEN.report}\n\n**Note:** {typed}\nE2E Test Query:\n{query}\n")
    path = project.run_folder("case2") / "report.html"
    project.doit("case=case2 max_iters=1 stop_overall=10 caveat_floor=10", 4)
    page = visit(path)
    assert f"Note: {typed}" in page.locator(".document").first.inner_text()
    again = page.locator("#next pre").first.inner_text()
    assert again == "doit case_loop run_id=case2 max_iters=3"
    page.set_viewport_size({"width": 360, "height": 800})
    assert min(page.locator("svg:visible").evaluate_all("all => all.map(e => e.getScreenCTM().a)")) > 0.95

    project.doit(again.removeprefix("doit "), 4)
    second = visit(path).locator(".change").nth(1).inner_text()
    assert "its query had not been taught" in second
    assert "The biscuits come out black. confirms stuck relay" in second

    project.doit("case=case2 stop_overall=1 stop_accuracy=1")
    project.use_commands(judge="echo out of order >&2; exit 1")
    project.start("case=case2").communicate()
    page = visit(path)
    assert page.locator("h1").inner_text() == "FAILED case2"
    assert "judge failed" in page.locator("pre").inner_text()
    project.configure("")
    project.doit("case=case2")
    assert visit(path).locator("h1").inner_text() == "ACCEPT case2"


def test_a_dry_run_is_plainly_synthetic(project, visit):
    project.doit("case=case2 dry_run=1")
    page = visit(project.run_folder("case2_dry") / "report.html")
    assert page.locator("h1").inner_text() == "DRY RUN case2"
    assert page.locator("header.good, .meter.good").count() == 0


def test_a_corpus_page_says_why_each_case_falls_short_and_its_remedy_works(project, visit):
    cases = records(2)
    twin = cases[0] | {"id": "it's a twin", "report": "Flow is low. Root cause: cracked impeller."}
    report = "# Belt noise\n\nThe belt squeals at dawn. We suspect that the cause may be a damp pulley."
    project.write_cases("many.jsonl", *cases, twin, {"id": "belt", "report": report})
    project.start("learn many.jsonl --out ckg.json", module="caseloop").communicate()
    page = visit(project.folder / ".caseloop/ckg.json/report.html")
    assert "when held out" in page.locator(".why").inner_text()
    assert "same query but different causes" in page.locator("#wrong summary").first.inner_text()
    assert "same query but different causes" in page.locator("#conflicts").inner_text()
    assert "belt" not in page.locator("#wrong .failure > summary b").all_inner_texts()
    assert "The belt squeals at dawn." in page.locator("#derived .failure").inner_text()
    card = page.locator("#causes article", has_text="damp pulley")
    assert card.locator("h3 .tag").inner_text() == "doubtful"
    assert all(text in card.inner_text() for text in ("Belt noise", "We suspect that the cause may be"))
    for command in page.locator("#wrong .failure").first.locator(".command").all_inner_texts():
        line = command.replace("caseloop", f"{shlex.quote(sys.executable)} -m caseloop")
        subprocess.run(line, shell=True, cwd=project.folder, check=True)


def test_a_search_matches_what_shows_and_survives_going_back(project, visit):
    cases = records(4)
    cases.append(cases[0] | {"id": HOSTILE, "root_causes": [HOSTILE]})
    project.write_cases("many.jsonl", *cases)
    project.doit("learn many.jsonl --out ckg.json", module="caseloop")
    graph = json.loads((project.folder / "ckg.json").read_text("utf-8"))
    (cause,) = (each["id"] for each in graph["entities"] if each["label"] == "worn bearing")
    sign = {"phrase": "p90latency", "negated": True}
    graph["entities"].append(
        {"id": "s", "type": "AnomalyPattern", "label": 'not "p90latency"', "attributes": sign}
    )
    graph["relations"].append(
        {"source": "s", "target": cause, "type": "INDICATES", "evidence": "Folded away."}
    )
    project.write("ckg.json", json.dumps(graph))
    project.doit("export ckg.json --to html --output ckg.html", module="caseloop")
    visit(project.folder / ".caseloop/ckg.json/report.html")
    page = visit(project.folder / "ckg.html")
    page.reload()
    found = page.locator("#causes h3:visible")
    assert HOSTILE in found.all_text_contents()
    assert "“p90latency” is negated or called normal" in page.locator(".signs li").all_text_contents()
    for words, labels in (("folded", []), ("Called NORMAL", ["worn bearing"]), ("cable3", ["loose cable"])):
        page.get_by_label("Search the causes").fill(words)
        assert found.all_text_contents() == labels
    page.goto("about:blank")
    page.go_back()
    assert found.all_text_contents() == ["loose cable"]
    assert page.get_by_role("link", name="cable3").is_visible()
    assert page.locator("output").inner_text() == f"1 of {page.locator('#causes article').count()}"


def test_a_verifications_page_shows_observations_as_text_and_embeds_the_image(project, visit, browser):
    camera = browser.new_page(viewport={"width": 900, "height": 60})
    camera.screenshot(path=project.write("taken.png", ""))
    project.write("check.py", f"import shutil; shutil.copy('taken.png', 'shot.png'); print({HOSTILE!r})")
    check = [sys.executable, "check.py"]
    criterion = {"id": "AC-1", "criterion": f"{HOSTILE}\nsecond line", "verify": check}
    spec = {
        "task": HOSTILE,
        "lane": "full",
        "tasks": [{"id": "T1", "covers": ["AC-1", "AC-2"], "run": ["touch", "out"], "deliverable": "out"}],
        "criteria": [
            criterion | {"visual": True, "artifact": "shot.png"},
            criterion | {"id": "AC-2", "artifact": project.write("seen.txt", HOSTILE).name},
        ],
        "claims": check,
        "integration": check,
    }
    project.write("spec.yaml", json.dumps(spec))
    project.doit("verify spec.yaml --run-id r", 4, module="caseloop")
    page = visit(project.folder / "output/harness/runs/r/report.html")
    assert page.locator("h1").inner_text() == f"AWAITING APPROVAL {HOSTILE}"
    assert page.locator(".criterion h3").first.inner_text() == f"AC-1: {HOSTILE}\nsecond line"
    assert f"PASS Acceptance {HOSTILE}" in page.locator(".criterion").first.inner_text()
    assert page.locator(".artifact").inner_text() == HOSTILE
    assert "Approval CP-6 AWAITING" in page.locator("#checkpoints").inner_text()
    assert page.locator(".bad").count() == 0
    assert page.locator("img").evaluate("image => image.naturalWidth") == 900
