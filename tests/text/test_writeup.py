import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.text import cues
from caseloop.text.terms import Vocabulary
from caseloop.text.writeup import read_writeup


def read(report):
    return read_writeup(report, "", Vocabulary())


def links(report):
    return [(link.cause, link.effect) for link in read(report).links]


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
        ("The fan, a cheap model, caused the hum.", [("fan", "hum")]),
        ("The cause of the hum was a loose panel.", [("loose panel", "hum")]),
        ("There was damage from frost.", [("frost", "damage")]),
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
        ("A loose cable turned out to be the root cause.", ["loose cable"]),
        ("The root causes were a loose cable and a dead battery.", ["loose cable", "dead battery"]),
        ("The root cause was not the switch but a loose cable.", ["loose cable"]),
        ("The root cause is a full disk on host db-07.", ["full disk"]),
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
    writeup = read(report)
    assert ([root.label for root in writeup.roots], writeup.names_cause) == (expected, True)


def test_an_unknown_cause_is_not_a_cause():
    assert not read("The line stopped twice. The root cause is unknown.").names_cause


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
    writeup = read(report)
    assert ([each.hypothesis for each in writeup.exclusions], writeup.links) == (expected, [])


def test_meanings():
    found = read('The message "no carrier" means a cut line. 代碼 F21 代表排水異常。').meanings
    assert [each[:2] for each in found] == [("no carrier", "cut line"), ("F21", "排水異常")]


def test_code_is_not_searched_for_statements():
    assert links("```\nerror caused by signal 9\n```") == []


PIECES = [
    *cues.FORWARD,
    *cues.BACKWARD,
    *cues.MEANING,
    "root cause is",
    "ruled out",
    "not",
    "pump",
    "泵",
    "9 ms",
]


@given(st.lists(st.sampled_from([*PIECES, ",", ".", "\n", "\n\n", "#", "(", "```"]) | st.text(max_size=4)))
def test_any_text_gives_labelled_statements(pieces):
    writeup = read(" ".join(pieces))
    assert all(root.label for root in writeup.roots)
    assert all(link.cause and link.cause != link.effect for link in writeup.links)
