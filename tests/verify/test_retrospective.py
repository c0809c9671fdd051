import re
from pathlib import Path

RETRO = "evidence/CP-7-retro.md"


def tables(job):
    """The rows of the failures, and those of the times."""
    parts = job.read(RETRO).split("\n## ")[1:]
    return [[line[2:-2].split(" | ") for line in part.splitlines() if line[:4] == "| CP"] for part in parts]


def test_a_pass_leads_on_to_how_long_each_checkpoint_took(job):
    job.scripts(build="sleep 0.3; echo hello > out.txt")
    assert f"Retrospective (CP-7): {job.run / RETRO}" in job.verify()
    failures, times = tables(job)
    assert not failures and "Nothing failed." in job.read(RETRO)
    assert [row[:3] for row in times] == [[f"CP-{n}", "PASS", "1"] for n in (1, 2, 3, "3v", 5)]
    assert float(times[2][3].removesuffix(" s")) >= 0.3
    before = job.read(RETRO)
    job.verify()
    assert job.read(RETRO) == before


def test_it_tells_what_failed_and_what_mended_it_over_every_attempt(job):
    job.spec["criteria"][0]["criterion"] = "It works"
    job.verify(2)
    job.spec["criteria"][0]["criterion"] = "It says hello"
    job.scripts(build="exit 3")
    job.verify(1)
    assert tables(job)[0][-1][-1] == "not mended yet"
    job.scripts(
        build="echo bye > out.txt", fix="echo hello > out.txt", check="cat out.txt; grep -q hel out.txt"
    )
    job.verify()
    del job.spec["fix"]
    Path("out.txt").write_text("ciao")
    job.verify(4)
    job.verify(4)
    job.scripts(check="grep ciao out.txt")
    job.verify()

    refused, unbuilt, *checks = tables(job)[0]
    assert (refused[0], refused[4]) == ("CP-1", "a change to the spec or its scripts")
    assert "cannot be false" in refused[3] and "exited with status 3" in unbuilt[3]
    assert checks == [
        ["CP-3v", "AC-1", "1", "bye", "the fix command, with a change to the deliverable"],
        ["CP-3v", "AC-1", "2", "ciao", "an edit, with a change to check.sh"],
    ]


def test_a_check_that_passes_with_no_change_is_called_flaky(job):
    job.scripts(check="test -e seen || { touch seen; echo '<b>down</b> | x'; exit 2; }")
    job.verify(4)
    job.verify()
    ((*_, seen, remedy),) = tables(job)[0]
    assert seen == r"&lt;b>down&lt;/b> \| x" and "may be flaky" in remedy


def test_a_failure_whose_criterion_was_dropped_is_not_called_mended(job):
    job.second_criterion("exit 2")
    job.verify(4)
    del job.spec["criteria"][1], job.spec["tasks"][0]["covers"][1]
    job.verify()
    assert tables(job)[0][0][-1] == "nothing: the check left the spec"


def test_a_log_with_no_times_says_so_and_a_wait_for_approval_is_no_failure(job):
    job.spec["lane"] = "full"
    job.verify(4)
    log = job.run / ".receipts/trail.jsonl"
    log.write_text(re.sub(r',"seconds":[\d.e-]+', "", log.read_text()).replace('"time":"20', '"time":"19'))
    job.verify(0, "--approve")
    failures, times = tables(job)
    assert not failures and times[0][3] == "not timed"
    assert times[-1][3].endswith("h of waiting for approval")
