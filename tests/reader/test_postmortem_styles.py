"""Model-written postmortems, in the layouts that teams use."""

import pytest

from caseloop.reader.report import read_report

STYLES = {
    "five whys": (
        "## 5 Whys\n\n1. Why did the line stop? The fuse blew.\n2. Why did it blow? A bearing seized.\n"
        "3. Why did it seize? Because the oil pump strainer was missing.\n",
        ["oil pump strainer was missing"],
    ),
    "five whys, in bold": (
        "The batch was scrapped.\n\n**Why was it scrapped?**\nIt was too salty.\n\n"
        "**Why was it too salty?**\nThe dosing scale was never calibrated.\n",
        ["dosing scale was never calibrated"],
    ),
    "five whys, in Chinese": (
        "为什么停机？因为保险丝熔断。\n\n为什么熔断？因为滤网堵塞。",
        ["滤网堵塞"],
    ),
    "timeline": (
        "## Timeline\n\n- 09:02 Alarms fire.\n- 09:40 Root cause identified: a reversed check valve.\n",
        ["reversed check valve"],
    ),
    "timeline, as a chain": (
        "## Timeline\n\n- 09:02 UTC A tripped breaker caused a chiller stop.\n- 09:40 Power is back.\n",
        ["tripped breaker"],
    ),
    "timeline, as a table": (
        "| Time | Event |\n|---|---|\n| 09:40 | We identified the root cause as a dry sump |\n",
        ["dry sump"],
    ),
    "contributing factors": (
        "## Root cause\n\nThe ledger job ran twice.\n\n## Contributing factors\n\n- No alert on duplicates\n",
        ["ledger job ran twice"],
    ),
    "contributing factors alone": (
        "## Contributing factors\n\n- Look-alike packaging\n- An unstaffed night pharmacy\n",
        ["Look-alike packaging", "unstaffed night pharmacy"],
    ),
    "table of fields": (
        "| Field | Value |\n|---|---|\n| Owner | Payments |\n| **Root cause** | Expired signing key |\n",
        ["Expired signing key"],
    ),
    "table of causes": (
        "| Symptom | Cause | Fix |\n|---|---|---|\n| Squeal | Glazed belt | Replace it |\n",
        ["Glazed belt"],
    ),
    "front matter": (
        '---\ntitle: Late trains\ndate: 2024-03-01\nroot_cause: "frozen points"\n---\n\nTrains ran late.\n',
        ["frozen points"],
    ),
    "front matter, over Chinese": ("---\nroot_cause: 道岔冻结\n---\n\n列车晚点。\n", ["道岔冻结"]),
    "setext": (
        "Kiln trip\n=========\n\nRoot Cause\n----------\n\nA cracked thermocouple.\n\n"
        "Next time\n---------\n\nSpares were not in stock.\n",
        ["cracked thermocouple"],
    ),
    "bold label": ("**Root cause** — a *stale* route\\_table entry\n", ["stale route_table entry"]),
    "numbered headings": (
        "## Causes\n\n### 1. Blocked drain\n\nLeaves fell.\n\n### 2. Failed float switch\n\nIt was old.\n",
        ["Blocked drain", "Failed float switch"],
    ),
    "background first": (
        "## Cause\n\nThe mixer reads cards. This is caused by a worn card slot, which drops bits.\n",
        ["worn card slot"],
    ),
    "setting first": (
        "## Cause\n\nEach van has a tracker. During the night shift, the trackers were not charged.\n",
        ["trackers were not charged"],
    ),
    "condition": ("## Cause\n\nIf the hopper is empty, the auger cannot prime.\n", ["hopper is empty"]),
    "promised list": (
        "## Cause\n\nThe possible causes are as follows:\n\n- The lens is dirty.\n- The lamp is weak.\n",
        ["lens is dirty", "lamp is weak"],
    ),
    "steps": ("## Cause\n\n1. Check the gauge.\n2. Run the pump.\n\nThe seal is torn.\n", ["seal is torn"]),
    "shared noun": (
        "## Cause\n\nThe press stops due to hydraulic or electrical faults.\n",
        ["hydraulic or electrical faults"],
    ),
    "blame": (
        "Orders stalled. The outage was caused by a change that dropped the queue's only consumer.",
        ["change that dropped the queue's only consumer"],
    ),
    "Chinese setting": ("## 原因分析\n\n在灌装过程中，喷嘴发生堵塞，导致液位偏低。", ["喷嘴发生堵塞"]),
    "Chinese condition": ("## 原因分析\n\n当气压不足时，夹具无法闭合。", ["气压不足"]),
}


@pytest.mark.parametrize(("report", "expected"), STYLES.values(), ids=STYLES)
def test_the_cause_is_named_as_an_engineer_would(report, expected):
    reading = read_report(report)
    assert ([cause.label for cause in reading.causes], reading.names_cause) == (expected, True)


@pytest.mark.parametrize(
    "report",
    [
        "The script creates a folder.",
        "There was some noise after the service.",
        "## Root cause\n\nUnknown at this time. Logs were not kept.",
    ],
)
def test_loose_wording_names_no_cause(report):
    assert not read_report(report).names_cause


def _long(*sentences: str, title: str = "Ticket gates shut") -> str:
    """A write-up with enough besides the given sentences to count as a long one."""
    log = "".join(f"- 09:{minute}0 Steward {minute} walks the platform.\n" for minute in range(6))
    return (
        f"# {title}\n\n## Summary\n\nQueues formed. Trains ran. {' '.join(sentences)}\n\n## Timeline\n\n{log}"
    )


FIRST_CAUSES = {
    "a finding beats a complaint": (
        _long("Riders reported missing fares.", "We found that the gates hold only one tariff."),
        "gates hold only one tariff",
    ),
    "a pronoun hands its weight back": (
        _long("A cleaner unplugged the gate hub.", "It then lost its keys.", "This led to refused cards."),
        "cleaner unplugged the gate hub; it then lost its keys",
    ),
    "a bare flaw takes the next sentence": (
        _long("This was caused by a subtle bug.", "The reader counts leap days twice."),
        "subtle bug; reader counts leap days twice",
    ),
    "a demonstrative takes its noun": (
        _long("Each gate has a fare key.", "Somehow, this key was accidentally erased overnight."),
        "Each gate has a fare key; this key was accidentally erased overnight",
    ),
    "a short reason keeps its fault": (
        _long("Due to a stale timetable, the gates locked at noon."),
        "Due to a stale timetable, the gates locked at noon",
    ),
    "RCA in a title opens no section": (
        _long("This was caused by a flooded cable duct.", title="RCA - gate failures"),
        "flooded cable duct",
    ),
    "a Fault section tells the symptom": (
        "## Fault\n\nThe gates failed.\n\n## Root cause\n\nThe tariff was never loaded.\n",
        "tariff was never loaded",
    ),
}


@pytest.mark.parametrize(("report", "label"), FIRST_CAUSES.values(), ids=FIRST_CAUSES)
def test_the_first_cause_stands_alone(report: str, label: str) -> None:
    assert read_report(report).causes[0].label == label


def test_a_fix_says_what_was_done() -> None:
    [fix] = read_report(_long("We aired the cabinet.", "This resolved the issue.")).fixes
    assert fix.label == "We aired the cabinet. This resolved the issue."


@pytest.mark.parametrize(
    "sentence", ["The gates failed after a tariff update.", "A smell followed the rain."]
)
def test_what_only_follows_in_time_is_no_step(sentence: str) -> None:
    assert read_report(sentence).links == ()


def test_a_title_that_names_the_culprit_is_the_cause_of_a_long_report():
    events = "\n".join(f"- 09:{minute} We looked at panel {minute}." for minute in range(10, 22))
    report = f"# Swollen door seal causes cold store alarm\n\nThe alarm rang.\n\n## Timeline\n\n{events}\n"
    assert read_report(report).causes[0].label == "Swollen door seal causes cold store alarm"


def test_a_coded_cause_is_named_by_its_code_and_gloss():
    reading = read_report("The line stopped. The root cause was feed_jam (feeder jammed) at station 4.")
    assert [cause.label for cause in reading.causes] == ["feed_jam (feeder jammed)"]
