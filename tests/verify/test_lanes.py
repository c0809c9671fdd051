import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.verify.spec.lanes import classify

TASKS = {
    "full": """Fix a typo in the PRODUCTION config|Rotate the API key|更換資料庫密碼|Fix the crash in auth""",
    "bug": """Fix the crash|Fix the bug behind the typo|Fix the crash that a typo causes
        Fix login|fix: empty rows|Add a lock to fix the race|The totals are wrong
        Please fix the date picker|[UI] Fix the overlap|Repair the export|Resolve the deadlock in the queue
        The app crashes on start|Crash on empty input|Export fails for large files|Search doesn’t work
        Stop the server from hanging|Investigate the KeyError in the parser|Debug the flaky upload
        Memory leak in the worker|Login is broken|A one-line fix for the segfault
        Fix the crash in the docs build|修复导出的bug|修复崩溃|程式啟動時閃退|解决导出失败的问题""",
    "tiny": """A one-liner|Fix a typo|Fix the typo in the error message
        Correct the misspelled heading|修正错别字""",
    "normal": """Debug the product's typography for its author|Add a reproduction for the secretary
        Add crash reporting|Write a crash course|Add regression tests|Fit a linear regression
        Retry when the upload fails|Make the build fail on a warning|Add a fixture for fixed-width files
        Fix the formatting|Fix spelling errors in the README|Add a prefix to each error|Freeze the versions
        Add a checker for broken links|Send an email if a job crashes|Resolve host names once
        Fixed-width output for the report|Show the fix for each failure|新增崩溃报告""",
}


@pytest.mark.parametrize("lane", TASKS)
def test_a_task_is_classified_by_its_words(lane):
    tasks = [each.strip() for each in TASKS[lane].replace("\n", "|").split("|")]
    assert {task: classify(task) for task in tasks if classify(task)[0] != lane} == {}


@given(st.text(), st.text())
def test_no_other_word_lowers_a_risky_task(before, after):
    assert classify(f"{before} security {after}")[0] == "full"


def test_a_crash_needs_its_root_cause_before_anything_is_built(job):
    job.spec["task"] = "Fix the crash"
    assert 'Lane: bug (the task says "fix" and "crash"' in (shown := job.verify(2))
    assert 'Add it as "root_cause", or set "lane: normal"' in shown
    assert job.calls() == []
