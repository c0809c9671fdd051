import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from caseloop.reader.report import read_report


def links(report):
    return [(link.cause, link.effect) for link in read_report(report).links if not link.inferred]


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        ("A worn belt caused the slipping.", [("worn belt", "slipping")]),
        ("The slipping was caused by a worn belt.", [("worn belt", "slipping")]),
        ("Because the fan stopped, the rack overheated.", [("fan stopped", "rack overheated")]),
        ("The fan stopped, so the rack overheated.", [("fan stopped", "rack overheated")]),
        ("The fan stopped. This led to overheating.", [("fan stopped", "overheating")]),
        ("Dust caused a jam, which led to a stall.", [("Dust", "jam"), ("jam", "stall")]),
        ("Damp leads to rust, mould and rot.", [("Damp", "rust"), ("Damp", "mould"), ("Damp", "rot")]),
        ("A leak caused the pressure to fall to 0.2 bar.", [("leak", "pressure falling")]),
        ("A worn belt\ncaused the\nslipping.", [("worn belt", "slipping")]),
        ("We fixed the noise caused by a loose panel.", [("loose panel", "noise")]),
        ("Wear caused by grit leads to play.", [("grit", "Wear"), ("Wear", "play")]),
        ("The cause of the hum was a loose panel.", [("loose panel", "hum")]),
        ("Damp causes rust and is hard to stop.", [("Damp", "rust")]),
        ("The generated file is large.", []),
        ("皮带磨损导致打滑。", [("皮带磨损", "打滑")]),
        ("打滑是由於皮帶磨\n\n損造成的。", [("皮帶磨損", "打滑")]),
        ("由于风扇停转，导致机柜过热。", [("风扇停转", "机柜过热")]),
    ],
)
def test_links(report, expected):
    assert links(report) == expected


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        ("The root cause was an expired certificate, which broke logins.", ["expired certificate"]),
        ("The root cause was supply ripple.", ["supply ripple"]),
        ("A loose cable turned out to be the root cause.", ["loose cable"]),
        ("The root causes were a loose cable and a dead battery.", ["loose cable", "dead battery"]),
        ("The root cause was not the switch but a loose cable.", ["loose cable"]),
        ("## Cause\n\nThe tank ran dry because the float stuck.\n\n## Fix\n\nFree it.", ["float stuck"]),
        ("## Root causes\n\n- A loose cable\n- A dead battery", ["loose cable", "dead battery"]),
        ("**Root cause:** a dead battery", ["dead battery"]),
        ("Dust caused a jam. The jam caused a stall.", ["Dust"]),
        ("We suspected that heat caused the stall. We confirmed that dust caused the stall.", ["dust"]),
        ("原因分析\n\n证书过期。\n\n处理办法\n\n更新证书。", ["证书过期"]),
        ("經排查，根本原因是憑證過期，導致登入失敗。", ["憑證過期"]),
    ],
)
def test_roots(report, expected):
    reading = read_report(report)
    assert ([cause.label for cause in reading.causes], reading.names_cause) == (expected, True)


def test_an_unknown_cause_is_not_a_cause():
    assert not read_report("The line stopped twice. The root cause is unknown.").names_cause


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        ("The stall was not caused by the motor.", ["motor"]),
        ("Voltage was steady, so we ruled out the supply.", ["supply"]),
        ("We suspected the supply, but ruled it out.", ["supply"]),
        ("It was not a network problem.", ["network"]),
        ("We cannot rule out the supply.", []),
        ("電壓穩定，可以排除電源。", ["電源"]),
        ("故障与网络无关。", ["网络"]),
    ],
)
def test_exclusions_are_never_links(report, expected):
    reading = read_report(report)
    assert ([each.hypothesis for each in reading.exclusions], reading.links) == (expected, ())


def test_meanings():
    found = read_report('The message "no carrier" means a cut line. 代碼 F21 代表排水異常。').meanings
    assert [(each.sign, each.meaning) for each in found] == [("no carrier", "cut line"), ("F21", "排水異常")]


def test_code_is_not_searched_for_statements():
    assert links("```\nerror caused by signal 9\n```") == []


PIECES = (
    "caused",
    "due to",
    "because",
    "so",
    "which",
    "means",
    "root cause is",
    "Root cause:",
    "ruled out",
    "not",
    "why?",
    "fixed by",
    "did not help",
    "pump",
    "the",
    "This",
    "failed",
    "泵",
    "导致",
    "是因为",
    "9 ms",
    "09:15",
    "2024-13-45",
    ",",
    ".",
    "\n",
    "\n\n",
    "\n# ",
    "\n## Cause\n",
    "\n- ",
    "\n- [ ] ",
    "\n    ",
    "\n---\n",
    "|",
    "(",
    "```",
    "~~",
    "**",
    "<!--",
    "-->",
    "<del>",
)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=40))
def test_any_text_gives_labelled_statements(pieces):
    reading = read_report(" ".join(pieces))
    assert all(0 < len(cause.label.split()) <= 30 for cause in (*reading.causes, *reading.reserves))
    assert all(link.cause and link.effect and link.cause != link.effect for link in reading.links)
    cited = (*reading.causes, *reading.links, *reading.symptoms, *reading.fixes, *reading.exclusions)
    assert all(reading.sentences[each.sentence].text for each in cited)


@pytest.mark.parametrize("cause", ["error 502", "bug #1234", "fault 3"])
def test_a_root_cause_line_may_give_only_a_numbered_fault(cause):
    (read,) = read_report(f"The kiln stayed cold.\n\nRoot cause: {cause}.").causes
    assert (read.label, read.doubtful) == (cause, False)
