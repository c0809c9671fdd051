"""What must be gone is gone: an ignored case's text, and the secrets in corrections."""

import gzip
import stat
from pathlib import Path

import pytest

import caseloop as api

LEARN = "learn cases --out ckg.json"
IGNORE = "correct --ckg ckg.json lobby --ignore"
RETRACT = "learn --retract lobby --base-ckg ckg.json --out ckg.json"
FILE = Path("ckg.corrections.yaml")
SECRET = "q7Zx2Lm9Vb4Nc8Rt1Yw6"
CASES = {
    "pump": "Flow at the north pump is low. Root cause: a blocked filter.\n\nFix: Clean the filter.",
    "fan": "The fan stops, and the breaker trips. Root cause: a loose cable.\n\nFix: Tighten it.\n\n"
    "E2E Test Query:\nThe fan stops.",
    "lobby": "# Zebra display\n\nThe zebra display flickers, and the breaker trips.\n\n"
    "Root cause: CAUSE.\n\nFix: Call the zebra company.\n\nE2E Test Query:\nThe zebra sign is dark.",
}


def holding(word, *folders):
    """The files that hold a word, leaving out the write-ups."""
    files = [path for each in folders or "." for path in Path(each).rglob("*") if path.is_file()]
    texts = {str(x): gzip.decompress(x.read_bytes()) if x.suffix == ".gz" else x.read_bytes() for x in files}
    return [
        name for name, text in texts.items() if word.lower().encode() in text.lower() and "cases/" not in name
    ]


@pytest.fixture
def learnt(caseloop, request):
    Path("cases").mkdir()
    for name, text in CASES.items():
        Path(f"cases/{name}.md").write_text(text.replace("CAUSE", getattr(request, "param", "a zebra bite")))
    caseloop(LEARN)


@pytest.mark.parametrize("learnt", ["a zebra bite", "a loose cable"], indirect=True)
@pytest.mark.parametrize("steps", [[IGNORE], [RETRACT], [IGNORE, LEARN], [RETRACT, LEARN]], ids=str)
def test_an_ignored_case_leaves_no_text(caseloop, learnt, steps):
    caseloop("diagnose --ckg ckg.json -", stdin="The breaker trips.")
    for step in steps:
        caseloop(step)
    assert "zebra" not in caseloop("show --ckg ckg.json lobby --json").output.lower()
    current = [name for name in holding("zebra") if "/history/" not in name]
    assert not [name for name in current if name == "ckg.json" or name.endswith(".db")]
    caseloop("prune --keep 5")
    assert not holding("zebra")
    caseloop(LEARN)
    assert not holding("zebra")
    FILE.unlink()
    caseloop(LEARN)
    assert api.show_case("ckg.json", "lobby").title == "Zebra display"


def test_a_case_that_came_back_is_pruned_again(caseloop, learnt):
    for _ in range(2):
        caseloop(IGNORE)
        caseloop("prune")
        assert not holding("zebra")
        FILE.unlink()
        caseloop(LEARN)


def test_what_was_said_about_an_ignored_case_leaves_the_graph_too(caseloop, learnt):
    caseloop("confirm --ckg ckg.json --case lobby -", stdin="The zebra is dim.")
    caseloop("correct --ckg ckg.json lobby --cause 'a zebra kick'")
    caseloop(IGNORE)
    caseloop("prune")
    assert holding("zebra") == [str(FILE)]
    caseloop(LEARN)
    assert holding("zebra") == [str(FILE)]


def test_prune_reaches_the_projects_doit_runs(caseloop, learnt):
    cases = "a: {data: cases/lobby.md}, b: {data: cases/fan.md}, all: {data: cases}"
    Path("loopconf.yaml").write_text(f"cases: {{{cases}}}")
    *_, unrelated = [api.run_loop(case, max_iters=1) for case in ("a", "all", "b")]
    api.run_loop("a", dry_run=True)
    caseloop(IGNORE)
    caseloop("prune")
    assert not holding("zebra")
    assert unrelated.graph.exists()
    assert [case.id for case in api.list_cases(api.run_loop("all", max_iters=1).graph)] == ["fan", "pump"]


def test_corrections_are_masked_as_they_come_in(caseloop, learnt):
    caseloop(f"correct --ckg ckg.json pump --fix 'Connect to postgres://app:{SECRET}@db/orders'")
    caseloop("confirm --ckg ckg.json --case pump -", stdin=f"ops@example.com saw Bearer {SECRET} refused")
    assert not holding(SECRET) and not holding("ops@example.com")
    assert "holds a credential" not in caseloop(LEARN).output
    FILE.write_text(f"corrections:\n  - case: fan\n    cause: api_key={SECRET} expired\n")
    Path("cases/pump.md").write_text(f"{CASES['pump']}\n\nDB_PASSWORD={SECRET}")
    said = caseloop(LEARN).output
    assert "cases/pump.md holds a credential" in said and f"{FILE} holds a credential" in said
    assert holding(SECRET) == [str(FILE)]


def test_a_new_graph_is_no_more_readable_than_its_write_ups(caseloop, learnt):
    Path("cases/fan.md").chmod(0o600)
    caseloop("learn cases --out a.json")
    caseloop("augment --report cases/fan.md --init-empty --output b.json")
    assert {stat.S_IMODE(Path(name).stat().st_mode) for name in ("a.json", "b.json")} == {0o600}


def test_no_copy_is_more_readable_than_its_graph(caseloop, learnt):
    Path("ckg.json").chmod(0o600)
    Path("one.md").write_text("The freezer was warm. Root cause: an open door.")
    caseloop(IGNORE)
    caseloop("augment --report one.md --ckg ckg.json --output a.json --diff diff.json --fix-db-out fixes.db")
    caseloop("learn one.md --base-ckg ckg.json --out b.json")
    caseloop("learn one.md --out ckg.json --replace")
    copies = [*Path().glob("*.json"), FILE, Path("fixes.db"), *Path(".caseloop").glob("*/**/*.json")]
    assert [path for path in copies if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
