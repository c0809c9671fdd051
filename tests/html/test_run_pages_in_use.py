"""What a person does with a corpus's page, on a phone and on a desk. All tests share one run."""

import json
import shlex
import sys

import pytest
from click.testing import CliRunner

import caseloop
from caseloop.cli.group import caseloop as group
from learning import records

pytestmark = pytest.mark.slow

CASES = [
    *records(4),
    {
        "id": "twofold",
        "report": "The mixer stalls.\n\nRoot cause: a bent paddle.\n\nRoot cause: a split cooler.",
        "query": "The mixer stalls.",
        "root_causes": ["bent paddle", "split cooler"],
    },
    {
        "id": "calm",
        "report": "The fan is silent. Root cause: a blown fuse.",
        "query": "The fan is normal. The fuse is fine.",
        "root_causes": ["blown fuse"],
    },
    {
        "id": "quoted",
        "report": "# Hoist stuck\n\nAt 16:03 the hoist stopped.\n\n"
        "Because the winch was cut off by the supplier, and not gently by us, the hoist got stuck.",
        "query": "The hoist stopped and is not moving, as the winch was cut off.",
    },
]


@pytest.fixture(scope="module")
def run(tmp_path_factory, chromium):
    """A run whose thresholds no case meets, so that its page gives the reason for each."""
    folder = tmp_path_factory.mktemp("a project")
    (folder / "loopconf.yaml").write_text("loop: {stop_overall: 10, stop_accuracy: 10, stop_chain: 10}\n")
    (folder / "cases.jsonl").write_text("".join(json.dumps(each) + "\n" for each in CASES))
    return caseloop.learn(folder / "cases.jsonl", folder / "graphs/ckg.json", max_iters=1, project=folder)


@pytest.fixture(params=[360, 1280])
def page(request, browser, run):
    page = browser.new_page(viewport={"width": request.param, "height": 700})
    page.set_default_timeout(15_000)
    page.goto((run.folder / "report.html").as_uri())
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= request.param
    page.close()


def fold(page, case):
    found = page.locator(".failure", has=page.locator(f"summary > b:text-is('{case}')")).first
    found.locator("summary").first.click()
    return found


def test_a_hit_opens_its_write_up_and_going_back_keeps_the_search(page):
    from playwright.sync_api import expect

    box, hits = page.get_by_label("Search the causes"), page.locator("#causes article:visible")
    page.get_by_role("link", name="Causes in the graph").click()
    expect(box).to_be_in_viewport()
    box.fill("hoist")
    for back in (page.go_back, page.get_by_role("link", name="Back to the causes").click):
        hits.get_by_role("link", name="Hoist stuck").click()
        expect(page.locator(".sheet:visible")).to_contain_text("At 16:03 the hoist stopped.")
        expect(page.locator(".sheet:visible .read.cause").last).to_contain_text("winch was cut off")
        back()
        expect(page.locator(".sheet:visible")).to_have_count(0)
        expect(hits).to_be_in_viewport()
    page.go_back()  # to before "Causes" was followed
    page.wait_for_url("**/report.html?causes=hoist")
    assert (box.input_value(), hits.count()) == ("hoist", 1)


def test_each_case_is_given_a_true_reason(page):
    assert "Does not claim" not in page.locator("main").text_content()
    quoted = fold(page, "quoted")
    assert "Got" not in quoted.locator("summary").first.inner_text()
    assert "as the expert does" in quoted.locator(".dimensions").inner_text()
    assert "No observation matches" in fold(page, "calm").locator("summary").first.inner_text()
    twofold = fold(page, "twofold").locator("summary").first
    assert "Its causes bent paddle; split cooler" in twofold.inner_text()
    assert twofold.locator(".bad").count() == 0


def test_one_of_two_causes_is_shown_as_found_and_not_as_wrong(page, tmp_path):
    agent = ["sh", "-c", "printf '## Root Cause\\n1. bent paddle\\n' > $0", "{agent_report}"]
    (tmp_path / "loopconf.yaml").write_text(json.dumps({"stages": {"agent": {"command": agent}}}))
    (tmp_path / "cases.jsonl").write_text("".join(json.dumps(each) + "\n" for each in CASES[-3:]))
    run = caseloop.learn(tmp_path / "cases.jsonl", tmp_path / "ckg.json", max_iters=1, project=tmp_path)
    page.goto((run.folder / "report.html").as_uri())
    twofold, calm = (fold(page, case).locator("summary").first.inner_text() for case in ("twofold", "calm"))
    assert "Its causes bent paddle; split cooler\nFound bent paddle" in twofold
    assert "got" not in twofold.lower()
    assert "Its cause blown fuse\nGot bent paddle" in calm


def test_a_printed_correction_works_from_any_folder_and_says_what_follows(page, run, tmp_path, monkeypatch):
    calm = fold(page, "calm")
    assert "counts at once" in calm.inner_text()
    monkeypatch.chdir(tmp_path)
    _, *words = shlex.split(calm.locator(".command").first.inner_text())
    said = CliRunner().invoke(group, words).output
    assert caseloop.show_case(run.graph, "calm").corrected
    _, *words = shlex.split(said.partition("To take it back: ")[2])
    assert "has this cause now: blown fuse" in CliRunner().invoke(group, words).output


def test_a_verification_without_a_page_says_which_lane_has_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check = [sys.executable, "-c", "assert open('out.csv').read() == ''"]
    spec = {
        "task": "Make the exporter write a file",
        "tasks": [{"run": ["touch", "out.csv"], "deliverable": "out.csv"}],
        "criteria": [{"id": "AC-1", "criterion": "out.csv is there, and is empty", "verify": check}],
    }
    (tmp_path / "spec.yaml").write_text(json.dumps(spec))
    assert "Only the full lane writes a page" in CliRunner().invoke(group, ["verify", "spec.yaml"]).output
