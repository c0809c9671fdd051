"""A correction stays with its incident, and no case is lost or doubled, whatever happens to the files."""

import json
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import caseloop as api
from caseloop.cli.group import caseloop as group
from caseloop.formats.corrections import Correction
from caseloop.loop import corrections_text
from caseloop.reader import corrections

LEARN = "learn cases --out ckg.json --max-iters 1"
ADD = "learn cases --out ckg.json --base-ckg ckg.json --max-iters 1"
AUGMENT = "augment --report cases --ckg ckg.json --output ckg.json"
FILE = Path("ckg.corrections.yaml")
GIVEN = "a shut valve"
STORIES = {
    "filter": "Flow fell at the north pump, and its gauge showed a vacuum. Root cause: a blocked filter.",
    "bearing": "The long shaft squealed all night, and its housing was hot. Root cause: a worn bearing.",
    "cable": "The lobby display flickered twice, and then the breaker tripped. Root cause: a loose cable.",
}
every_door = pytest.mark.parametrize("door", [LEARN, ADD, AUGMENT], ids=["learn", "add", "augment"])


def write(name, story, head=""):
    path = Path("cases", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{head}{STORIES[story]}\n")
    return path


def causes():
    return {case.id: case.causes[0] for case in api.list_cases("ckg.json")}


def corrected():
    """The stories whose cases have the corrected cause."""
    shown = [api.show_case("ckg.json", case) for case, cause in causes().items() if cause == GIVEN]
    return [story for case in shown for story in STORIES if story in str(case.sections)]


@pytest.fixture
def learnt(caseloop):
    for story in STORIES:
        write(f"{story}.md", story)
    caseloop(LEARN)


@every_door
def test_a_correction_stays_when_a_namesake_comes_and_goes(caseloop, door):
    first = write("2024/outage.md", "filter")
    caseloop(LEARN)
    api.correct("ckg.json", "outage", cause=GIVEN)
    write("2025/outage.md", "bearing")
    caseloop(door)
    assert causes() == {"outage": GIVEN, "2025/outage": "worn bearing"}
    first.unlink()
    said = caseloop(door).output
    assert causes()["2025/outage"] == "worn bearing"
    assert corrected() == ([] if door == LEARN else ["filter"])
    assert ("is gone" in said) == (door == LEARN)
    write("archive/pump.md", "filter")
    caseloop(door)
    assert corrected() == ["filter"]


@every_door
@pytest.mark.parametrize("kind", ["csv", "json", "jsonl"])
def test_a_correction_stays_when_a_row_is_inserted_above(caseloop, door, kind):
    def export(*stories):
        rows = [{"title": "Outage", "body": STORIES[each]} for each in stories]
        texts = {
            "csv": "Summary,Description\n" + "".join(f'Outage,"{row["body"]}"\n' for row in rows),
            "json": json.dumps(rows),
            "jsonl": "\n".join(json.dumps({"id": n, "report": row["body"]}) for n, row in enumerate(rows)),
        }
        Path("cases").mkdir(exist_ok=True)
        Path(f"cases/tickets.{kind}").write_text(texts[kind])

    export("filter", "bearing")
    caseloop(LEARN)
    before = causes()
    api.correct("ckg.json", min(before), cause=GIVEN)
    export("cable", "filter", "bearing")
    caseloop(door)
    assert corrected() == ["filter"]
    assert sorted(causes().values()) == [GIVEN, "loose cable", "worn bearing"]
    if kind != "jsonl":  # a record's id is its author's to change
        assert causes()[min(before)] == GIVEN


@every_door
@pytest.mark.parametrize("edit", ["", " The night shift has been told."])
def test_corrections_follow_a_rename(caseloop, learnt, door, edit):
    api.correct("ckg.json", "filter", cause=GIVEN)
    api.correct("ckg.json", "cable", ignore=True)
    for story, name in (("filter", "pump.md"), ("cable", "old/lobby.md")):
        Path(f"cases/{story}.md").unlink()
        write(name, story).write_text(STORIES[story] + edit)
    caseloop(door)
    assert causes() == {"bearing": "worn bearing", "pump": GIVEN}


@every_door
def test_corrections_follow_two_files_that_swap_names(caseloop, learnt, door):
    api.correct("ckg.json", "filter", cause=GIVEN)
    write("filter.md", "bearing")
    write("bearing.md", "filter")
    caseloop(door)
    assert causes() == {"bearing": GIVEN, "cable": "loose cable", "filter": "worn bearing"}


def test_a_recurrence_that_takes_the_file_is_another_incident(caseloop):
    write("latest.md", "filter", "# Low flow\n\nDate: 2024-03-01\n\n")
    caseloop(LEARN)
    api.correct("ckg.json", "latest", cause=GIVEN)
    write("latest.md", "bearing", "# Low flow\n\nDate: 2025-06-09\n\n")
    caseloop(LEARN)
    assert list(causes().values()) == ["worn bearing"]


def test_the_corrections_file_alone_is_enough_to_follow_a_case(caseloop, learnt):
    api.correct("ckg.json", "filter", cause=GIVEN)
    Path("ckg.json").unlink()
    shutil.rmtree(".caseloop")
    write("pump.md", "filter")
    write("filter.md", "bearing")
    caseloop(LEARN)
    assert corrected() == ["filter"]


def test_a_typed_correction_follows_its_case_too(caseloop, learnt):
    FILE.write_text(f"corrections:\n  - case: filter\n    cause: {GIVEN}\n")
    caseloop(LEARN)
    Path("cases/filter.md").rename("cases/pump.md")
    Path("cases/bearing.md").rename("cases/filter.md")
    caseloop(LEARN)
    assert corrected() == ["filter"]


@every_door
def test_a_retracted_case_stays_out_until_that_is_undone(caseloop, learnt, door):
    caseloop("learn --retract cable --base-ckg ckg.json --out ckg.json")
    assert "not learnt again" in caseloop(door).output
    assert "cable" not in causes()
    FILE.write_text("corrections: []\n")
    caseloop(LEARN)
    assert causes()["cable"] == "loose cable"


@pytest.mark.parametrize("other", ["one.md", "more"])
def test_another_source_needs_a_flag(caseloop, learnt, other):
    Path("more").mkdir()
    for name in ("one.md", "more/one.md"):
        Path(name).write_text("The freezer was warm. Root cause: an open door.")
    before = Path("ckg.json").read_bytes()
    said = caseloop(f"learn {other} --out ckg.json", status=2).output
    assert "--base-ckg" in said and "--replace" in said
    with pytest.raises(api.InputError, match="3 cases"):
        api.learn(other, "ckg.json")
    assert Path("ckg.json").read_bytes() == before
    caseloop(f"learn {other} --out ckg.json --replace")
    assert list(causes()) == ["one"]
    assert before in [path.read_bytes() for path in Path(".caseloop/ckg.json/replaced").iterdir()]


def test_one_file_of_the_folder_does_not_displace_the_rest(caseloop, learnt):
    caseloop("learn cases/filter.md --out ckg.json", status=2)
    assert len(causes()) == 3


def test_the_same_cases_from_another_path_need_no_flag(caseloop, learnt):
    Path("one.md").write_text("The freezer was warm. Root cause: an open door.")
    caseloop("learn one.md --base-ckg ckg.json --out ckg.json")
    Path("cases").rename("moved")
    Path("moved/cable.md").unlink()
    said = caseloop("learn moved --out ckg.json").output
    assert "no longer holds: cable." in said and "from elsewhere: one." in said
    assert list(causes()) == ["bearing", "filter", "one"]


@pytest.mark.parametrize("setting", ["", "corrections: other.yaml"])
def test_a_doit_run_reads_the_projects_corrections(project, setting):
    project.configure(setting)
    project.write("other.yaml", "corrections: []\n")
    graph = api.learn(project.folder / "data", project.folder / "ckg.json", project=project.folder).graph
    api.correct(graph, "pump", cause=GIVEN)
    project.loop("max_iters=1")
    (case,) = api.list_cases(project.artifact("ckg/candidate*"))
    assert (case.causes == (GIVEN,)) == (not setting)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("PR #4312 removed the check", "PR #4312 removed the check"),
        ("#4312 removed the check", "#4312 removed the check"),
        ("a leak in bay # 4", "a leak in bay # 4"),
        ("a leak  # seen on Monday", "a leak"),
        ("'a leak' # seen on Monday", "a leak"),
        ("no", "no"),
        ("deploy: the check was removed", None),
        ("!important was dropped", None),
        ("&nbsp in the key", None),
        ("*.log filled the disk", None),
        ("[prod] was down", None),
    ],
)
def test_a_typed_text_is_whole_or_refused(typed, meant):
    text = f"corrections:\n  - case: a\n    cause: {typed}\n"
    if meant:
        assert corrections.parse_corrections(text, "file")[0].cause == meant
    else:
        with pytest.raises(api.InputError, match="quotes"):
            corrections.parse_corrections(text, "file")


def test_a_file_of_many_pasted_logs_stays_readable(learnt, monkeypatch):
    log = "".join(f"worker {n} lost its lease and will try again\n" for n in range(450))
    logs = [Correction("filter", confirm=f"{log}run {n}") for n in range(232)]
    text = corrections_text.with_added("", logs, "file")
    assert len(text) > 4 * 2**20
    assert corrections.parse_corrections(text, "file") == tuple(logs)

    api.confirm("ckg.json", "filter", "The pump hums.")
    before = FILE.read_bytes()
    monkeypatch.setattr(corrections_text, "MAX_BYTES", len(before) + 100)
    with pytest.raises(api.InputError, match="Nothing was added"):
        api.confirm("ckg.json", "filter", log)
    assert FILE.read_bytes() == before


def test_augments_at_once_lose_no_case(learnt):
    def add(number):
        Path(f"{number}.md").write_text(f"Line {number} stopped. Root cause: a jam in feeder {number}.")
        group.main(
            f"augment --report {number}.md --ckg ckg.json --output ckg.json".split(), standalone_mode=False
        )

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(4)))
    assert len(causes()) == 7


class Archive:
    """Write-ups from one template, with few titles and file names, which change at random."""

    def __init__(self, seed):
        self.random, self.texts, self.files = random.Random(seed), [], {}

    def sentence(self):
        words = ("".join(self.random.choices("bdgklmnprstaeiou", k=6)) for _ in range(7))
        return f"The {' '.join(words)}."

    def free_name(self):
        names = {
            f"{folder}{name}.md" for folder in ("", "2024/", "2025/") for name in ("outage", "a", "b", "c")
        }
        return self.random.choice(sorted(names - self.files.keys()))

    def add(self):
        number = len(self.texts)
        date = self.random.choice(["", f"Date: 2024-01-{number + 1:02d}\n\n"])
        head = f"# {self.random.choice(['Outage', 'Slow site'])}\n\n{date}This review is blameless."
        self.texts.append(
            [head, f"Ticket t{number}x.", *(self.sentence() for _ in range(5)), "Root cause: rust."]
        )
        self.files[self.free_name()] = number

    def change(self):
        name, other = self.random.sample(sorted(self.files), 2)
        step = self.random.choice(["add", "edit", "rename", "edit and rename", "swap", "delete", "overwrite"])
        if "edit" in step:
            self.texts[self.files[name]][self.random.randrange(2, 7)] = self.sentence()
        if "rename" in step:
            self.files[self.free_name()] = self.files[name]
        if step == "swap":
            self.files[name], self.files[other] = self.files[other], self.files[name]
        if step in ("add", "overwrite") and len(self.files) < 9:
            self.add()
            if step == "overwrite":
                self.files[name] = self.files.popitem()[1]
        if "rename" in step or (step == "delete" and len(self.files) > 3):
            del self.files[name]

    def save(self):
        shutil.rmtree("cases", ignore_errors=True)
        for name, number in self.files.items():
            Path("cases", name).parent.mkdir(parents=True, exist_ok=True)
            Path("cases", name).write_text("\n\n".join(self.texts[number]))


@every_door
@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 4))])
def test_no_history_of_changes_puts_a_correction_on_another_incident(caseloop, door, seed):
    archive, said = Archive(f"{seed} {door}"), {}
    for _ in range(5):
        archive.add()
    for turn in range(10):
        archive.save()
        caseloop(door if turn else LEARN)
        graph, held = api.load_graph("ckg.json"), {}
        for case in api.list_cases(graph):
            text = str(api.show_case(graph, case.id).sections)
            (number,) = (n for n in range(len(archive.texts)) if f"t{n}x" in text)
            assert number not in held, "a case has doubled"
            assert case.causes == (said.get(number, "rust"),)
            held[number] = case.id
        assert held.keys() >= set(archive.files.values())
        number = archive.random.choice(sorted(held))
        said[number] = f"fault {number} of turn {turn}"
        api.correct("ckg.json", held[number], cause=said[number])
        archive.change()
