"""The configuration in the docs, run against stand-ins that take the flags of the tools it names."""

import json
import os
import re
import sys
from pathlib import Path

from caseloop.formats.fixes import read_fixes
from caseloop.formats.graph import CAUSAL_TYPES, read_graph

AUGMENT = """\
import argparse, json, os, shutil, sqlite3
parser = argparse.ArgumentParser(allow_abbrev=False)
for flag in "--report --output --diff --debug-query --fix-db-out".split():
    parser.add_argument(flag, required=True)
start = parser.add_mutually_exclusive_group(required=True)
start.add_argument("--ckg")
start.add_argument("--init-empty", action="store_true")
parser.add_argument("--case", choices=["all", "case1", "case2", "case3"])
parser.add_argument("--feedback")
parser.add_argument("--fix-db")
given = parser.parse_args()
assert "inlet filter" in open(given.report).read() and "Flow is 0" in open(given.debug_query).read()
assert not os.path.exists(given.fix_db_out)
assert given.case == "all"
report_id = os.path.splitext(os.path.basename(given.report))[0]
step = 1
if given.feedback:
    feedback = json.load(open(given.feedback))
    step += feedback["iter_num"]
    label = feedback["per_case"][report_id]["dimensions"][0]["missing_elements"][0]
else:
    label = "pump"
graph = json.load(open(given.ckg))
graph["entities"].append({"id": f"e{step}", "type": "RootCause", "label": label, "report": report_id})
json.dump(graph, open(given.output, "w"))
json.dump({"added_entities": [f"e{step}"], "conflicts": ["two labels"]}, open(given.diff, "w"))
if given.fix_db:
    shutil.copy(given.fix_db, given.fix_db_out)
with sqlite3.connect(given.fix_db_out) as db:
    db.execute('''CREATE TABLE IF NOT EXISTS historical_fixes (id INTEGER PRIMARY KEY, case_id UNIQUE,
        root_cause, symptom_summary, metrics_json, fix_description, resolution_notes, created_at)''')
    db.execute("INSERT INTO historical_fixes (case_id, root_cause) VALUES (?, ?)", (f"fix{step}", label))
"""
JUDGE = """\
import argparse, json, os
parser = argparse.ArgumentParser()
run = parser.add_subparsers(required=True).add_parser("run", allow_abbrev=False)
for flag in "--human-report --agent-report --case-name --output".split():
    run.add_argument(flag, required=True)
run.add_argument("--provider", required=True, choices=["openai", "anthropic"])
given = parser.parse_args()
assert "inlet filter" in open(given.human_report).read() and open(given.agent_report).read()
score = 9.5 if os.path.exists("judged") else 4
open("judged", "w").close()
dimension = {"name": "Root Cause Accuracy", "score": score, "missing_elements": ["blocked filter"]}
verdict = {"case_name": given.case_name, "composite_score": score, "dimensions": [dimension]}
json.dump(verdict, open(given.output, "w"))
"""


def test_the_documented_configuration_drives_ckg_augment_and_judge(project, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/reference/configuration.md").read_text(encoding="utf-8")
    (stages,) = (text for text in re.findall(r"```yaml\n(.*?)```", page, re.DOTALL) if "judge.cli" in text)
    project.configure(stages)
    project.write("ckg_augment/cli.py", AUGMENT)
    project.write("judge/cli.py", JUDGE)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")

    output = project.doit("case_loop case=pump data=data/pump")

    assert "ACCEPT: iteration 2 reached accuracy 9.5" in output
    assert "conflict: two labels" in output
    graph = json.loads(project.artifact("ckg/candidate*", "pump", 2).read_text())
    assert [entity["label"] for entity in graph["entities"]] == ["pump", "blocked filter"]
    assert [fix.case_id for fix in read_fixes(project.artifact("fix/*", "pump", 2))] == ["fix1", "fix2"]
    assert {entity["report"] for entity in graph["entities"]} == {"pump"}
    assert "Nothing to do" in project.doit("case_loop case=pump")


def test_each_case_has_a_report_file_of_its_own_name(project):
    ids = ["INC-7", "a/b", "a_b", "../up", "堵塞", "x" * 200 + "é" * 40]
    project.write_cases(
        "cases.jsonl", *({"id": name, "report": f"It broke {n}."} for n, name in enumerate(ids))
    )
    script = 'basename "$1" .txt >> names; cp "$2" "$3"'
    command = ["sh", "-c", script, "sh", "{human_report}", "{base_ckg}", "{ckg}"]
    project.configure(f"stages: {{augment: {{command: {json.dumps(command)}}}}}")
    project.loop("data=cases.jsonl max_iters=1")
    names = set((project.folder / "names").read_text(encoding="utf-8").split())
    assert (len(names), names & set(ids)) == (len(ids), {"INC-7", "a_b", "堵塞"})


def test_causal_relations_are_written_first_and_each_type_keeps_its_order(project):
    edges = [("s", "c", "INDICATES"), ("z", "c", "PREVENTS"), ("c", "s", "CAUSES"), ("a", "c", "PREVENTS")]
    base = {
        "entities": [{"id": name, "type": "Component", "label": f"part {name}"} for name in "scza"],
        "relations": [dict(zip(("source", "target", "type"), edge, strict=True)) for edge in edges],
    }
    project.loop(f"base_ckg={project.write('base.json', json.dumps(base))}")
    relations = read_graph(project.artifact("ckg/candidate*")).relations
    is_causal = [each.type in CAUSAL_TYPES for each in relations]
    assert is_causal == sorted(is_causal, reverse=True)
    assert [each.key for each in relations if each.key in edges] == [*edges[1:], edges[0]]
