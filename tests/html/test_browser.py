"""The pages as Chromium shows them."""

import json
import shutil
import sys

import pytest

from learning import records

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


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="the browser extra is not installed")
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("Chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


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
    assert f"{HOSTILE}\n第二行" in page.locator(".document").first.inner_text()
    assert f"{HOSTILE}\nsecond line" in page.locator("pre").last.inner_text()
    page.locator(".mark.chain").first.click()
    assert "導致溫度過高" in page.locator(":target").inner_text()


def test_a_corpus_page_and_an_export_can_be_searched(project, visit):
    cases = records(4)
    cases.append(cases[0] | {"id": HOSTILE, "root_causes": [HOSTILE]})
    project.write_cases("many.jsonl", *cases)
    project.doit("learn many.jsonl --out ckg.json", module="caseloop")
    project.doit("export ckg.json --to html --output ckg.html", module="caseloop")
    for path in ("ckg.html", ".caseloop/ckg.json/report.html"):
        page = visit(project.folder / path)
        assert HOSTILE in page.locator("#causes h3").all_inner_texts()
        assert page.locator("#causes article:has(svg)").count() == 4
        page.get_by_label("Search the causes").fill("Shaft SQUEALS")
        assert page.locator("#causes h3:visible").all_inner_texts() == ["worn bearing"]
        assert page.locator("output").first.inner_text() == "1 of 4"
    assert page.locator("#wrong summary b").count() == 1


def test_a_verifications_page_shows_observations_as_text_and_embeds_the_image(project, visit, browser):
    camera = browser.new_page(viewport={"width": 900, "height": 60})
    camera.screenshot(path=project.write("taken.png", ""))
    project.write("check.py", f"import shutil; shutil.copy('taken.png', 'shot.png'); print({HOSTILE!r})")
    check = [sys.executable, "check.py"]
    criterion = {"id": "AC-1", "criterion": f"{HOSTILE}\nsecond line", "verify": check}
    spec = {
        "task": HOSTILE,
        "lane": "full",
        "tasks": [{"id": "T1", "covers": ["AC-1"], "run": ["touch", "out"], "deliverable": "out"}],
        "criteria": [criterion | {"visual": True, "artifact": "shot.png"}],
        "claims": check,
        "integration": check,
    }
    project.write("spec.yaml", json.dumps(spec))
    project.doit("verify spec.yaml --run-id r", 4, module="caseloop")
    page = visit(project.folder / "output/harness/runs/r/report.html")
    assert page.locator("h1").inner_text() == f"AWAITING APPROVAL {HOSTILE}"
    assert page.locator(".criterion h3").inner_text() == f"AC-1: {HOSTILE}\nsecond line"
    assert f"PASS CP-5 {HOSTILE}" in page.locator(".criterion").inner_text()
    assert page.locator("img").evaluate("image => image.naturalWidth") == 900
