import pytest

from caseloop.verify.spec.wording import why_vague

VAGUE = """
it works|It works!|Everything should work as expected|The code is correct|No bugs|TBD|...|Done|true
The exporter works|CSV export works correctly|The page looks good|The API is fast and reliable
The interface should be user-friendly|The file may or may not have a header|Rows are sorted if possible
一切正常|功能可以正常工作|导出功能运行正常|尽量减少延迟
"""
OBSERVABLE = """
out.csv starts with a header row|It is empty|The tests pass|The copy is the same|The working tree is clean
Login works with an expired token|Export works offline|The total is correct|It parses dates correctly
The page loads in under 2 s|`make install` works|The report lists the open work|The status is 200 OK
It prints "ok"|The README says "it works"|The graph is valid|导出文件的第一行是表头|断网时导出正常
"""


@pytest.mark.parametrize(("texts", "expected"), [(VAGUE, True), (OBSERVABLE, False)], ids=["vague", "not"])
def test_wording_is_refused_only_if_nothing_could_contradict_it(texts, expected):
    statements = texts.strip().replace("\n", "|").split("|")
    assert [each for each in statements if bool(why_vague(each)) != expected] == []


@pytest.mark.parametrize("lane", ["normal", "tiny"])
def test_it_works_verified_by_true_is_refused_with_the_way_to_mend_it(job, lane):
    job.spec["lane"] = lane
    job.spec["criteria"][0] |= {"criterion": "it works", "verify": "true"}
    shown = job.verify(2)
    assert 'AC-1 cannot be false: "it works"' in shown and "Say what would be seen" in shown
    assert "AC-1 cannot fail: `true`" in shown and "exits with 1" in shown
    assert job.checkpoints("FAIL") == ["CP-3" if lane == "tiny" else "CP-1"]
    assert job.calls() == []


@pytest.mark.parametrize("key", ["accept", "integration", "claims"])
def test_every_kind_of_verifier_must_be_able_to_fail(job, key):
    (job.spec["criteria"][0] if key == "accept" else job.spec)[key] = "/bin/true"
    assert "cannot fail: `/bin/true`" in job.verify(2)


def test_a_script_is_run_whatever_it_looks_like(job):
    job.spec["criteria"][0]["verify"] = "sh -c 'grep hello out.txt; echo checked'"
    assert "PASSED" in job.verify()


def test_a_lane_without_a_page_says_which_lane_has_one(job):
    assert 'set "lane: full"' in job.verify()
