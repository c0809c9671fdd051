import json

import pytest

from caseloop.formats.case import Case
from caseloop.memory.runbooks import Runbooks
from caseloop.reader.query import parse_query
from caseloop.reader.runbooks import is_runbook, read_runbook

STEPS = (
    "## Diagnosis\n\nCheck the fuse:\n\n```sh\nkiln  status --all\n```\n\n"
    "## Mitigation\n\n1. Replace the fuse."
)
BOOK = f"# KilnTooCold\n\n## Meaning\n\nThe kiln is below its set point.\n\n{STEPS}"


def case(text, source="a.md", **fields):
    title = text.partition("\n")[0].lstrip("# ") if text.startswith("# ") else ""
    return Case(source.rpartition("/")[2].removesuffix(".md"), text, title=title, source=source, **fields)


@pytest.mark.parametrize(
    "book",
    [
        case(BOOK),
        case(BOOK, date="2030-01-02"),
        case(
            "# KilnTooCold\n\n## Meaning\n\nIt is cold.\n\n## Impact\n\nPots crack.\n\n## Diagnosis\n\nTODO"
        ),
        case("# KilnTooCold\n\nSee [the other one](KilnOff.md)."),
        case("# Watchdog\n\nThis alert fires at all times.\n\n## Triage\n\nNothing is needed."),
        case("# Runbook: cold kiln\n\n## Cause\n\nA fuse.\n\n## Steps\n\n1. Replace it."),
        case("# Cold kiln\n\n## Possible causes\n\n- A fuse\n\n## Fix\n\nA new fuse.", "runbooks/cold.md"),
        case("# Cold kiln\n\n1. Open the panel.\n2. If the fuse is black, replace it.\n3. Restart the kiln."),
        case(
            "# Cold kiln\n\n## Overview\n\nIt is cold.\n\n## Troubleshooting\n\n"
            "Check the fuse.\n\n## Resolution\n\nReplace it."
        ),
        case("# kiln_too_cold\n\n**What it means:** it is cold.\n\n**What to do:** Replace the fuse."),
        case(
            "# 窑温过低\n\n## 告警解释\n\n该告警表示窑温过低。\n\n"
            "## 可能原因\n\n保险丝熔断。\n\n## 处理步骤\n\n请检查保险丝。"
        ),
        case("# 窯の温度低下 対応手順書\n\n## 手順\n\nヒューズを確認してください。"),
    ],
)
def test_runbooks_of_many_styles(book):
    assert is_runbook(book)


@pytest.mark.parametrize(
    "incident",
    [
        case(BOOK + "\n\nRoot cause: a blown fuse.", "runbooks/a.md"),
        case(BOOK, query="It is cold."),
        case(BOOK, root_causes=("a fuse",)),
        case(BOOK + "\n\n## Timeline\n\n09:00 The alert fired."),
        case(f"# Cold kiln\n\n## Symptoms\n\nIt is cold.\n\n## Cause\n\nThe fuse is too small.\n\n{STEPS}"),
        case(f"# Cold kiln\n\n## Summary\n\nIt is cold because the fuse is too small.\n\n{STEPS}"),
        case("# KilnTooCold\n\nThe kiln was cold. We found a blown fuse. It had aged.\n\nCheck it yearly."),
        case("# KilnTooCold\n\nThe kiln is cold because the fuse is too small. Use a larger one."),
        case("# A stale runbook misled us\n\nThe fuse blew.\n\n- Update it.", date="2030-01-02"),
        case("# Stale runbook\n\nThe fuse blew, and the steps named the wrong panel.", date="2030-01-02"),
        case("# Kiln stops\n\n1. Open it.\n2. Start it.\n3. Wait an hour.", date="2030-01-02"),
        case(
            "# Cold kiln\n\nThe fuse blew. This alert was late.\n\n"
            "## Action items\n\n- Add a fuse.\n- Test it."
        ),
    ],
)
def test_an_incident_or_an_article_with_a_cause_is_none(incident):
    assert not is_runbook(incident)


def test_steps_are_as_written_and_keep_an_opening_that_instructs():
    warned = BOOK.replace("set point.", "set point. Do not open the door.")

    assert read_runbook(case(BOOK)).procedures[0].steps == STEPS
    assert "Do not open the door." in read_runbook(case(warned)).procedures[0].steps


SHELF = [
    case(BOOK, "east/KilnTooCold.md"),
    case("# KilnTooColdForLong\n\nCall the potter.", "east/KilnTooColdForLong.md"),
    case("# KilnOff\n\nSee [Kiln Too Cold]()", "east/KilnOff.md"),
    case("# Runbook: Door\n\nShut the east door.", "east/door-ajar.md"),
    case("# Runbook: Door\n\nShut the west door.", "west/door-ajar.md"),
    case("# Glaze runbooks\n\n## GlazeLow\n\nOrder glaze.\n\n## GlazeDry\n\nAdd water.", "glaze.md"),
]


def alert(name, **annotations):
    return json.dumps(
        {"alerts": [{"labels": {"alertname": name, "part": "door"}, "annotations": annotations}]}
    )


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("KilnTooCold", [STEPS]),
        ("[FIRING:1] kiln_too_cold (east)", [STEPS]),
        ("the kiln too cold alert again", [STEPS]),
        (alert("KilnTooCold"), [STEPS]),
        (alert("KilnTooColdForLong"), ["Call the potter."]),
        (alert("KilnTooColdToday"), []),
        (alert("BigKilnTooCold"), []),
        ("KilnOff", ["See [Kiln Too Cold]()", STEPS]),
        (alert("X", runbook_url="https://example.com/r/west/door-ajar/?token=1"), ["Shut the west door."]),
        ("runbook_url = https://example.com/east/door-ajar.html", ["Shut the east door."]),
        (alert("X", runbook_url="https://example.com/glaze.md#glazedry"), ["Add water."]),
        ("GlazeLow", ["Order glaze."]),
        ("Someone left the door open, and the glaze low shelf fell.", []),
        ("Pots crack.\nRuled out: KilnTooCold", []),
    ],
)
def test_an_alert_finds_its_own_runbook_and_no_other(query, expected):
    found = Runbooks(map(read_runbook, SHELF)).named_in(parse_query(query, "query"))

    assert [each.steps for each in found] == expected


def test_a_query_keeps_neither_the_host_nor_the_parameters_of_an_address():
    query = parse_query(alert("X", runbook_url="https://me:pw@wiki.example.com/door?sig=abc"), "query")

    assert query == "X\ndoor\nRunbook: door"
