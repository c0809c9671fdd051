import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from caseloop.cli.group import caseloop
from caseloop.errors import InputError
from caseloop.reader.cases import read_cases, read_corpus
from caseloop.text.decoding import MEGABYTE

BOILER = "The boiler locked out at dawn.\nRoot cause: sooted flame sensor.\n"
LIFT = "The lift stopped between floors.\nRoot cause: misaligned door switch.\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def fill(files):
        for name, content in files.items():
            path = Path("cases", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Path("cases")

    return fill


def ids(path):
    return {case.source: case.id for case in read_cases(path)}


def reasons(path):
    return {each.path.name: each.reason for each in read_corpus(path).skipped}


def learn(*paths):
    """The ids and the causes of the graph that the paths are learnt onto in turn."""
    for path in paths:
        base = ["--base-ckg", "ckg.json"] * Path("ckg.json").exists()
        result = CliRunner().invoke(caseloop, ["learn", path, "--out", "ckg.json", *base])
        assert result.exit_code == 0, result.output
    graph = json.loads(Path("ckg.json").read_bytes())
    causes = [entity["label"].lower() for entity in graph["entities"] if entity["type"] == "RootCause"]
    return sorted(case["id"] for case in graph["cases"]), sorted(causes)


@pytest.mark.parametrize("name", ["a", "a.MD", "a.markdown", "a.qmd", "a.mdx", "a.html.md.erb", "a.rst"])
def test_markdown_is_read_under_any_usual_name(folder, name):
    assert ids(folder({f"old/{name}": BOILER, ".hidden.md": LIFT, "~$lock.docx": b"x"})) == {
        f"old/{name}": "a"
    }


def test_only_namesakes_take_their_folder_into_the_id(folder):
    files = {"east/notes.md": BOILER, "west/notes.md": LIFT, "west/v1.2.md": LIFT, "west/v1.2.html": BOILER}
    assert list(ids(folder(files)).values()) == ["east/notes", "west/notes", "west/v1.2", "v1.2"]


def test_namesakes_in_one_folder_keep_their_extensions(folder):
    assert list(ids(folder({"a.md": BOILER, "a.txt": LIFT})).values()) == ["a.md", "a.txt"]


@pytest.mark.parametrize(
    "turns",
    [
        ["cases/east/notes.md", "cases/west/notes.md"],
        ["cases/east", "cases/west"],
        ["cases/east/notes.md", "cases"],
        ["cases/east", "cases/west", "cases", "cases/west/notes.md", "cases/east"],
    ],
)
def test_namesakes_learnt_in_turn_are_two_cases(folder, turns):
    folder({"east/notes.md": BOILER, "west/notes.md": LIFT})
    learnt, causes = learn(*turns)
    assert len(learnt) == 2
    assert causes == ["misaligned door switch", "sooted flame sensor"]


@pytest.mark.parametrize("path", ["cases", "cases/notes.md"])
@pytest.mark.parametrize("report", [BOILER, "Root cause: sooted flame sensor."])
def test_an_edited_file_replaces_what_it_taught(folder, path, report):
    folder({"notes.md": report})
    learn(path)
    folder({"notes.md": report.replace("sooted flame sensor", "blocked flue")})
    assert learn(path) == (["notes"], ["blocked flue"])


def test_a_built_copy_of_the_site_is_not_learnt_again(folder):
    assert list(reasons(folder({"a.md": BOILER, "_site/a.html": BOILER}))) == ["_site"]


def test_links_are_followed_once_and_never_in_a_circle(folder):
    cases = folder({"real/a.md": BOILER, "../away/b.md": LIFT})
    for name, target in {"alias": "real", "far": "../away", "real/up": "..", "gone.md": "nowhere"}.items():
        (cases / name).symlink_to(target)
    (cases / "self").symlink_to("self")
    assert ids(cases) == {"far/b.md": "b", "real/a.md": "a"}
    assert set(reasons(cases)) == {"alias", "up", "gone.md", "self"}


@pytest.mark.parametrize(
    ("name", "text", "what"),
    [
        ("README.md", "# Our write-ups\n\nOne file for each.", "a README"),
        ("sub/../_index.md", "Reviews of past outages.", "an index"),
        ("all.md", "# All\n\n- [One](1.md)\n- [Two](2.md)\n- [Three](3.md)", "an index"),
        ("LICENCE.txt", "You may copy this.", "a licence"),
        ("CONTRIBUTING.md", "Open a pull request.", "a project's own file"),
        ("PostmortemTemplate.md", "## Root cause\n\nSay what broke.", "a template"),
        ("YYYY-MM-DD-title.md", "## Root cause\n\nSay what broke.", "a template"),
        ("_templates/major.md", "## Root cause\n\nSay what broke.", "a template"),
        ("new.md", "# {{ name }}\n\nAt {{ time }}.\n\nRoot cause: {{ cause }}", "a template"),
    ],
)
def test_what_is_no_incident_is_listed_with_the_reason(folder, name, text, what):
    assert reasons(folder({"a.md": BOILER, name: text})) == {Path(name).name: f"{what}, not an incident"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("README.md", LIFT),
        ("lift/index.md", "The lift stopped because its door switch had slipped."),
        ("license-server-down.md", "Nobody could start the editor."),
        ("launch-template-deleted.md", LIFT),
        ("2021-05-03-template.md", "# Mail came out blank\n\n" + LIFT),
    ],
)
def test_a_write_up_is_learnt_whatever_its_name(folder, name, text):
    assert reasons(folder({"a.md": BOILER, name: text})) == {}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("b.md", b"", "empty"),
        ("b.md", b"\x89PNG" + bytes(99), "binary"),
        ("b.pdf", b"%PDF-1.4 cut short", "damaged"),
        ("b.docx", b"PK\3\4 cut short", "damaged"),
        ("b.docx", b"\xd0\xcf\x11\xe0", "encrypted"),
        ("b.doc", b"\xd0\xcf\x11\xe0", "Save it as .docx"),
        ("b.csv", b"time,load\n1,2\n", "not a tracker's export"),
    ],
)
def test_an_unreadable_file_is_named_and_the_rest_are_read(folder, name, content, cause):
    cases = folder({"a.md": BOILER, name: content})
    assert ids(cases) == {"a.md": "a"}
    assert cause in reasons(cases)[name]
    with pytest.raises(InputError, match=cause):
        read_cases(cases / name)


@pytest.mark.parametrize(("name", "limit"), [("a.md", 8), ("a.pdf", 64), ("a.csv", 64)])
def test_a_folder_with_nothing_readable_is_refused_with_the_causes(folder, name, limit):
    cases = folder({name: ""})
    os.truncate(cases / name, limit * MEGABYTE + 1)
    with pytest.raises(InputError, match=f"(?s)no cases found.*{name}: larger than the limit of {limit} MB"):
        read_cases(cases)


def test_learn_names_every_file_that_failed(folder):
    folder({"a.md": BOILER} | {f"{n}.png": b"" for n in range(9)} | {f"z{n}.md": b"" for n in range(7)})
    shown = CliRunner().invoke(caseloop, "learn cases --out ckg.json").output
    assert all(f"z{n}.md: the file is empty" in shown for n in range(7))
    assert "and 4 more" in shown


@pytest.mark.parametrize(
    ("name", "text", "title", "date"),
    [
        ("2020-01-01.md", "---\ntitle: Cold\ndate: 2021-05-03T10:00:00Z\n---\nText.", "Cold", "2021-05-03"),
        ("a.md", "# Cold *rooms*\n\n- **Date:** 3rd May 2021", "Cold *rooms*", "2021-05-03"),
        ("20210503_cold.md", "Cold\n====\nText.", "Cold", "2021-05-03"),
        ("a.md", "## May 3, 2021: [cold](x)\n\nText.", "May 3, 2021: cold", "2021-05-03"),
        ("2021/05/03/a.md", "# Summary\n\nText.", "", "2021-05-03"),
        ("a.md", "Date: 03/05/2021\n\nWe upgraded on 2021-06-01.", "", ""),
    ],
)
def test_a_case_has_a_title_and_a_date(folder, name, text, title, date):
    (case,) = read_cases(folder({name: text}))
    assert (case.title, case.date) == (title, date)


def test_accents_are_composed_in_every_kind_of_file(folder):
    record = json.dumps({"id": "r", "report": "cafe\u0301"})
    cases = read_cases(folder({"a.md": "cafe\u0301", "b.html": "cafe&#x301;", "c.jsonl": record}))
    assert [case.report for case in cases] == ["caf\u00e9"] * 3
