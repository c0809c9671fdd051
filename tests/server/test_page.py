"""The page as Chromium shows it."""

import shutil

import pytest

import caseloop

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("width", [360, 1280])
def test_asking_reading_and_correcting(serve, ckg, width):
    playwright = pytest.importorskip("playwright.sync_api", reason="the browser extra is not installed")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    url, complaints, expect = serve().url, [], playwright.expect
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=program).new_page(
            viewport={"width": width, "height": 800}
        )
        page.on("console", lambda message: complaints.append(message.text))
        page.on("request", lambda each: each.url.startswith((url, "data:")) or complaints.append(each.url))

        def shows(selector, text):
            expect(page.locator(selector).first).to_contain_text(text, timeout=30_000)
            assert page.evaluate("document.documentElement.scrollWidth") <= width

        page.goto(url)
        page.get_by_label("What do you see?").fill("Connection pools are exhausted, and checkout is slow.")
        page.keyboard.press("Control+Enter")
        shows(".verdict h2", "index")
        shows("#similar mark", "checkout")
        page.locator("#similar h3 a").first.press("Enter")
        shows(".write-up .read.fix", "Recreate the index")
        page.go_back()
        page.reload()
        shows(".verdict h2", "index")
        page.get_by_role("button", name="Confirm this cause").click()
        shows("[role=status]", "Confirmed")
        page.get_by_role("button", name="Reject it").click()
        shows(".verdict h2", "No known cause")

        page.get_by_role("link", name="Review").click()
        shows(".cases li", "doubtful")
        page.locator(".cases a").first.click()
        page.get_by_label("The cause, in your words").fill("<b>a loose wire</b>")
        page.keyboard.press("Enter")
        shows("header .cause", "<b>a loose wire</b>")
    assert complaints == []
    assert caseloop.show_case(ckg, "checkout").rejected
    assert caseloop.list_cases(ckg, doubtful=True) == []
