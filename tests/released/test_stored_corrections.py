"""A graph and its corrections, as commit 0ab1d94 wrote them:

    caseloop learn cases --out ckg.json
    caseloop learn --retract door --base-ckg ckg.json --out ckg.json
    caseloop correct --ckg ckg.json 2024/outage --cause "a shut valve"
    caseloop correct --ckg ckg.json row-2 --fix "Grease it."
    caseloop correct --ckg ckg.json lobby --ignore
    caseloop confirm --ckg ckg.json --case 2025/outage -     (a log with a password and an address)

cases/2025/outage.md holds that password too. Never edit the archive: add another.
"""

import tarfile
from pathlib import Path

import pytest

import caseloop
from caseloop.cli.group import caseloop as group

SECRET = "q7Zx2Lm9Vb4Nc8Rt1Yw6"
ADDRESS = "ops@example.com"
COMMANDS = [
    "learn cases --out ckg.json",
    "learn cases --base-ckg ckg.json --out ckg.json",
    "augment --report cases --ckg ckg.json --output ckg.json",
]


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("corrections-0ab1d94.tar.xz")) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)


def run(line):
    group.main(line.split(), standalone_mode=False)


def ids():
    return {case.id for case in caseloop.list_cases("ckg.json")}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_id_and_correction_holds(command, capsys):
    before = ids()
    run(command)
    assert ids() == before == {"2024/outage", "2025/outage", "row-1", "row-2"}
    assert caseloop.show_case("ckg.json", "2024/outage").causes[0].label == "a shut valve"
    assert caseloop.show_case("ckg.json", "row-2").fixes[0].label == "Grease it."
    assert caseloop.show_case("ckg.json", "2025/outage").confirmed
    assert "undone" not in "".join(capsys.readouterr())


@pytest.mark.parametrize("command", COMMANDS)
def test_they_follow_changes_made_before_the_upgrade(command):
    Path("cases/2024/outage.md").rename("cases/2024/pump.md")
    Path("cases/lobby.md").rename("cases/display.md")
    head, *rows = Path("cases/tickets.csv").read_text().splitlines()
    Path("cases/tickets.csv").write_text("\n".join([head, "Stuck lift,Root cause: a bent rail.", *rows]))
    run(command)
    assert ids() == {"pump", "2025/outage", "row-1", "row-2", "row-3"}
    assert caseloop.show_case("ckg.json", "pump").causes[0].label == "a shut valve"
    assert caseloop.show_case("ckg.json", "row-2").causes[0].label == "worn bearing"
    assert caseloop.show_case("ckg.json", "row-2").fixes[0].label == "Grease it."


@pytest.mark.parametrize(
    "command",
    [*COMMANDS, "learn --base-ckg ckg.json --out ckg.json", "correct --ckg ckg.json row-1 --cause rust"],
)
def test_the_next_change_removes_secrets_and_ignored_text(command):
    unwanted = [SECRET.lower(), ADDRESS, "flickered"]
    assert all(each in Path("ckg.json").read_text().lower() for each in unwanted)
    run(command)
    assert [each for each in unwanted if each in Path("ckg.json").read_text().lower()] == []
