"""Runs the installed programs in a new project, checks one requirement of spec.yaml, and says what it saw."""

import json
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

RUNS = Path("output/closed_loop_runs")
LOOP = "orchastrator.case_loop --data data/second --case-id case2"
DRY = f"{LOOP} --start-from-scratch --dry-run"
FOLDERS = {"ckg", "agent", "judge", "feedback"}


def run(line):
    done = subprocess.run([sys.executable, "-m", *line.split()], capture_output=True, text=True)
    print(f"$ {line}\n{done.stdout}{done.stderr}")
    return done.returncode


def finished(line, run_id):
    assert run(f"{line} {'run_id=' if line.startswith('doit') else '--run-id '}{run_id}") == 0
    return json.loads((RUNS / f"run_{run_id}/summary.json").read_bytes())


def file(run_id, iteration, pattern):
    (path,) = RUNS.glob(f"run_{run_id}/case_02/iterations/iter_{iteration:04d}/{pattern}")
    return path


def contents(run_id):
    root = RUNS / f"run_{run_id}"
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("[!.]*") if path.is_file()}


def use_augment(script):
    command = ["sh", "-c", script, "sh", "{base_ckg}", "{ckg}", "{iter}", ["{feedback}"]]
    Path("loopconf.yaml").write_text(json.dumps({"stages": {"augment": {"command": command}}}))


def inputs():
    finished(f"{LOOP} --start-from-scratch --max-iters 1", "a")
    report, query = Path("data/second").read_text("utf-8").split("E2E Test Query")
    kept = {path.name: data.decode() for path, data in contents("a").items() if path.parts[0] == "inputs"}
    first, last = report.strip().splitlines()[0], query.strip().splitlines()[-1]
    assert first in kept["human_report_case_02.txt"] and first not in kept["prompt_case_02.txt"]
    assert last in kept["prompt_case_02.txt"]
    base = file("a", 1, "ckg/candidate*")
    finished(f"{LOOP} --base-ckg {base} --dry-run", "b")
    old, new = (json.loads(path.read_bytes())["entities"] for path in (base, file("b", 1, "ckg/candidate*")))
    assert old and all(entity in new for entity in old)
    assert run(f"{DRY} --base-ckg {base}") == run(LOOP) == 2
    return f"the case was split; a run kept its base's {len(old)} entities; two starts and none were refused"


def stopping():
    met = finished(f"{DRY} --dry-run-stop-iter 2", "a")
    assert [(row["accuracy"], row["overall"]) for row in met["scores"]] == [(8, 7), (9, 8)]
    assert finished(f"{DRY} --dry-run-stop-iter 9", "b")["iterations"] == 5
    return "a run went on at 8 and 7, and stopped at 9 and 8; one that never got there stopped after 5"


def artifacts():
    finished(f"{DRY} --dry-run-stop-iter 2", "a")
    before = contents("a")
    for name in ("iter_0001", "iter_0002"):
        assert {path.parts[3] for path in before if name in path.parts} >= FOLDERS
    assert run(f"{DRY} --run-id a") != 0 and contents("a") == before
    return f"a second run with the same id was refused, and all {len(before)} files were unchanged"


def feedback():
    # Each graph is marked with its iteration, so that it cannot be taken for another.
    graph = '{"entities": [{"id": "n%s", "type": "Symptom", "label": "x"}], "relations": []}'
    use_augment(f"""cp "$1" base$3; [ -z "$4" ] || cp "$4" feedback$3; printf '{graph}' $3 > "$2" """)
    assert run(f"{LOOP} --start-from-scratch --max-iters 2 --run-id a") == 4
    assert [entity["id"] for entity in json.loads(Path("base2").read_bytes())["entities"]] == ["n1"]
    given, written = (json.loads(p.read_bytes()) for p in (Path("feedback2"), file("a", 1, "feedback/*")))
    assert given["per_case"] == written["per_case"] != {} and not Path("feedback1").exists()
    return "the second augment was given the first iteration's graph and feedback"


def dry_run():
    use_augment("touch called; exit 1")
    one, other = (finished(f"{DRY} --dry-run-stop-iter 3 --judge-provider openai", name) for name in "ab")
    assert one["scores"] == other["scores"] and one["iterations"] == 3 and not Path("called").exists()
    assert contents("a").keys() == contents("b").keys()
    assert {path.parts[3] for path in contents("a") if "iter_0003" in path.parts} >= FOLDERS
    return f"two dry runs called no engine, and gave the same scores and {len(contents('a'))} file names"


def breaker(scores, cap, reason):
    summary = finished(f"doit case_loop case=case2 max_iters={cap} dry_run_scores={scores}", "a")
    assert (summary["decision"], summary["reason"], summary["iterations"]) == (
        "ACCEPT_WITH_CAVEATS",
        reason,
        3,
    )
    assert not list(RUNS.rglob("iter_0004"))
    return f"scores {scores} ended after 3 of {cap} iterations, in ACCEPT_WITH_CAVEATS ({reason})"


def max_iters():
    return breaker("5.5,6.5,7.2", 3, "max_iters")


def plateau():
    return breaker("7.0,7.1,7.0", 5, "plateau")


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        assert run("caseloop init") == 0
        print(globals()[sys.argv[1]]())
