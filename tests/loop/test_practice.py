"""Practice questions are tested before they are taught, and the delivered graph has them all."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from caseloop.cli.group import caseloop
from caseloop.formats.graph import read_graph
from caseloop.formats.questions import ROUNDS, Question
from caseloop.loop.questions import Rounds
from caseloop.stages.augment.practice import questions_in
from scripted_model import Says

EXAMPLE = Path(__file__).parents[2] / "examples/greenhouse"
BOILER, VENTS = "2024-01-15-boiler-lockout", "2024-06-19-roof-vents"
LEARN = "learn write-ups --out ckg.json"
PRACTISE = f"{LEARN} --questions questions.jsonl"
# It makes up words, so the graph misses every question that it writes.
EXAMINER = """\
import hashlib, json, sys
report, wanted = open(sys.argv[1]).read(), json.load(open(sys.argv[2]))
open("calls", "a").write(f"{len(wanted['missed'])}\\n")
seeds = (f"{report}{len(wanted['already_asked']) + n}" for n in range(wanted["count"]))
letters = str.maketrans("0123456789", "ghijklmnop")
words = (hashlib.md5(seed.encode()).hexdigest().translate(letters) for seed in seeds)
open(sys.argv[3], "w").write("\\n".join(f"it is all {word[:9]}" for word in words))
"""
COMMAND = [sys.executable, "examiner.py", "{human_report}", "{feedback}", "{questions}"]


@pytest.fixture(autouse=True)
def greenhouse(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLE, tmp_path / "project"))
    configure("")


def configure(text):
    Path("loopconf.yaml").write_text(f"encoder: none\n{text}\n")


def run(line, status=0, stdin=None):
    result = CliRunner().invoke(caseloop, line.split(), input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def summary():
    return json.loads(Path(".caseloop/ckg.json/summary.json").read_bytes())


def taught(path="ckg.json"):
    return {(each.case, each.query) for each in questions_in(read_graph(Path(path)))}


def on_file(path="questions.jsonl"):
    return {(x["case"], x["query"]) for x in map(json.loads, Path(path).read_text().splitlines())}


def ask_only(*questions):
    Path("questions.jsonl").write_text(
        "".join(json.dumps({"case": c, "query": q}) + "\n" for c, q in questions)
    )


def test_the_score_rises_on_questions_that_each_graph_has_not_seen():
    shown = run(PRACTISE)
    rows = summary()["practice"]
    assert len(rows) > 2 and rows[-1]["share"] > rows[0]["share"] + 0.3
    assert f"of {rows[-1]['asked']} unseen questions were answered rightly" in shown
    assert "Trend: declining" not in shown and "accuracy" not in shown
    asked = set()
    for folder in sorted(Path(".caseloop/ckg.json/corpus/iterations").iterdir()):
        assert taught(*folder.glob("ckg/candidate*")) == asked
        feedback = json.loads(next(folder.glob("feedback/*")).read_bytes())
        now = {(each["question"]["case"], each["question"]["query"]) for each in feedback["practice"]}
        assert now and now.isdisjoint(asked)
        asked |= now
    assert taught() == on_file()
    assert "Questions that were missed" in Path(".caseloop/ckg.json/report.html").read_text()
    assert "Nothing to do" in run(PRACTISE)
    assert "OK: 85 questions" in run("check --ckg ckg.json")


def test_one_iteration_still_delivers_every_question_and_learning_again_keeps_them():
    run(f"{PRACTISE} --max-iters 1")
    graph = Path("ckg.json").read_bytes()
    assert taught() == on_file()
    assert "keeps its 85 practice questions" in run(f"{LEARN} --max-iters 2")
    assert Path("ckg.json").read_bytes() == graph
    run(f"{LEARN} --replace")
    assert not taught()


def test_without_questions_it_says_that_nothing_independent_was_tested():
    shown = run(LEARN)
    for text in (shown, Path(".caseloop/ckg.json/report.html").read_text()):
        assert "Nothing independent was tested" in text and "--questions FILE" in text
    assert "accuracy" not in shown and "Trend" not in shown
    assert "No answer was checked" in run("check --ckg ckg.json")


def test_a_file_as_people_write_it_is_read_and_masked():
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    lines = [
        "# asked in chat",
        json.dumps({"Case": f"write-ups\\{BOILER.upper()}.md", "Query": f"no heat, token {token}"}),
        "",
        json.dumps({"file": f"{VENTS}.md", "queries": ["baking hot", "Baking  hot"]}) + ",",
    ]
    Path("write-ups/asked.jsonl").write_text("\r\n".join(lines), encoding="utf-8-sig")
    run(f"{LEARN} --questions write-ups/asked.jsonl")
    assert sorted(case for case, _ in taught()) == [BOILER, VENTS]
    written = [Path("ckg.json"), *filter(Path.is_file, Path(".caseloop").rglob("*"))]
    assert not any(token.encode() in path.read_bytes() for path in written)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            '{"case": "boiler-lockout", "query": "cold"}',
            f'no case "boiler-lockout". Did you mean "{BOILER}"?',
        ),
        ('{"query": "cold"}', 'line 1: no "case"'),
        (f'\n{{"case": "{BOILER}", "query": " "}}', 'line 2: "query" is empty'),
        ("case,query", "Write one object a line"),
        ('[\n{"case": null, "query": "cold"}\n]', "not JSON Lines"),
    ],
)
def test_a_bad_file_is_refused_before_any_work(text, message):
    Path("questions.jsonl").write_text(text)
    assert message in run(PRACTISE, 2)
    assert not Path(".caseloop").exists()


def test_questions_follow_a_renamed_case_and_go_with_an_ignored_or_deleted_one():
    bees = "2024-09-09-bumblebees"
    ask_only((BOILER, "freezing inside"), (VENTS, "like an oven"), (bees, "no buzzing"))
    run(PRACTISE)
    Path(f"write-ups/{BOILER}.md").rename("write-ups/cold.md")
    Path(f"write-ups/{bees}.md").unlink()
    run(f"correct --ckg ckg.json --ignore {VENTS}")
    assert "like an oven" not in Path("ckg.json").read_text()
    for _ in range(2):
        shown = run(PRACTISE)
        assert f"gone are passed over: {bees}" in shown
        assert taught() == {("cold", "freezing inside")}
    assert "Nothing to do" in shown
    assert "OK: 1 question " in run("check --ckg ckg.json --questions questions.jsonl")


def test_a_deleted_cases_questions_do_not_pass_to_a_file_of_the_same_name():
    ask_only((f"{BOILER}.md", "freezing inside"))
    run(PRACTISE)
    Path("write-ups/later").mkdir()
    Path(f"write-ups/{VENTS}.md").rename(f"write-ups/later/{BOILER}.md")
    run(PRACTISE)
    Path(f"write-ups/{BOILER}.md").unlink()
    run(PRACTISE)
    assert not taught()


def test_a_base_graph_keeps_its_questions_and_is_not_tested_on_them():
    ask_only((BOILER, "freezing inside"))
    run(PRACTISE)
    ask_only((BOILER, "freezing inside"), (VENTS, "like an oven"))
    with Path(f"write-ups/{BOILER}.md").open("a") as file:
        file.write("\nWe now clean it monthly.\n")
    run(f"learn write-ups/{BOILER}.md --base-ckg ckg.json --out ckg.json --questions questions.jsonl")
    assert [row["asked"] for row in summary()["practice"]] == [1]
    assert taught() == on_file()


def test_a_confirmation_is_asked_of_a_graph_that_lacks_it():
    run(LEARN)
    run(f"confirm --ckg ckg.json --case {BOILER} -", stdin="Brr, my teeth are chattering")
    run(LEARN)
    assert summary()["practice"] == [{"iter": 1, "right": 0, "asked": 1, "share": 0}]
    assert not taught()
    assert "OK: 1 question " in run("check --ckg ckg.json")


def test_check_fails_on_a_wrong_answer_and_on_an_orphaned_correction():
    run(LEARN)
    ask_only((VENTS, "The burner panel shows a flame failure lockout"))
    failed = json.loads(run("check --ckg ckg.json --questions questions.jsonl --json", 4))
    assert [(each["case"], "flame sensor" in each["answer"]) for each in failed["wrong"]] == [(VENTS, True)]
    run(f"correct --ckg ckg.json --cause rust {VENTS}")
    Path(f"write-ups/{VENTS}.md").unlink()
    run(LEARN)
    assert f"Orphaned correction: {VENTS}" in run("check --ckg ckg.json", 4)
    assert "no such file" in run("check --ckg ckg.json --questions absent.jsonl", 2)


def test_a_command_examines_the_cases_that_miss_and_is_paid_once():
    for path in sorted(Path("write-ups").iterdir())[2:]:
        path.unlink()
    Path("examiner.py").write_text(EXAMINER)
    configure(f"stages: {{examiner: {{command: {json.dumps(COMMAND)}}}}}")
    run(LEARN)
    assert summary()["reason"] == "plateau"
    assert [row["asked"] for row in summary()["practice"]] == [2, 2, 2]  # the extra ones are not scored
    calls = Path("calls").read_text().split()
    assert calls == ["0", "0", "1", "1", "4", "4"]
    assert taught() == on_file("ckg.questions.jsonl")
    assert "Nothing to do" in run(LEARN)
    shutil.rmtree(".caseloop")
    run(LEARN)
    assert Path("calls").read_text().split() == calls


def test_a_model_examines_and_a_later_run_needs_no_key(model, provider, monkeypatch):
    def write(request):
        material = request.material
        title = material.get("write_up", "the gate is locked").partition("\n")[0].strip("# ")
        return Says(json.dumps({"questions": [title, *(f"{title}, report {n}" for n in range(5))]}))

    model.rule = write
    configure(f"questions: asked.jsonl\nstages: {{examiner: {{engine: {provider}}}}}")
    assert "tokens" in run(f"{LEARN} --max-iters 1")
    assert len(model.requests) == 9 and summary()["spend"]["examiner"]["tokens"]
    assert {case for case, _ in taught()} > {None, BOILER} and taught() == on_file("asked.jsonl")
    assert (VENTS, "Bay 3 reached 43 °C") not in taught()  # it is copied from the write-up
    for name in ("API_KEY", "BASE_URL"):
        monkeypatch.delenv(f"{provider.upper()}_{name}")
    Path("write-ups/new.md").write_text("The gate stuck. Root cause: a bent rail.")
    assert "Only the questions that there are will be asked" in run(f"{LEARN} --max-iters 1")
    Path("asked.jsonl").unlink()
    assert "needs a key" in run("learn write-ups --out other.json", 2)


def test_doit_runs_the_same_loop_and_lists_the_examiner(project):
    Path("examiner.py").write_text(EXAMINER)
    project.write(
        "loopconf.yaml", "encoder: none\ncases: {all: {data: write-ups}}\nquestions: questions.jsonl\n"
    )
    run(f"{PRACTISE} --max-iters 2")
    assert "unseen questions" in project.doit("case_loop max_iters=2")
    best = json.loads((project.run_folder("all") / "corpus/best/best.json").read_bytes())
    assert taught(best["paths"]["ckg"]) == on_file()
    assert project.summary("all")["practice"] == summary()["practice"]
    with Path("loopconf.yaml").open("a") as file:
        file.write(f"stages: {{examiner: {{command: {json.dumps(COMMAND)}}}}}\n")
    assert "all.iter_0002.examiner" in project.doit("list")


@given(
    st.lists(st.builds(Question, st.sampled_from(["a", "b", None]), st.text("xyz", min_size=1))), st.randoms()
)
def test_each_question_is_dealt_once_and_evenly_whatever_the_order(questions, random):
    rounds, shuffled = Rounds(questions), Rounds(random.sample(questions, len(questions)))
    dealt = [rounds.of(number) for number in range(1, ROUNDS + 1)]
    assert dealt == [shuffled.of(number) for number in range(1, ROUNDS + 1)]
    assert sorted(str(x.key) for own in dealt for x in own) == sorted({str(x.key) for x in questions})
    sizes = [sum(each.case == "a" for each in own) for own in dealt]
    assert max(sizes) - min(sizes) <= 1
