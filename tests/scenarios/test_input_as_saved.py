"""However an editor or an input method wrote a file, the result is that of the clean one."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from caseloop.cli.group import caseloop

REPORT = "磁碟使用率是 99.5%，超過上限 80%。\n\n---\n\n日誌過多導致磁碟已滿。根本原因是日誌過多。"
QUERY = "磁碟使用率是 99.5%。"
CASE = f"{REPORT}\n\n---\nE2E Test Query:\n{QUERY}\n"
CAUSE = {"id": "fan", "type": "RootCause", "label": "風扇停轉"}
FILES = {
    "case.md": CASE,
    "cases.jsonl": json.dumps({"id": "case", "report": REPORT, "query": QUERY}, ensure_ascii=False) + "\n",
    "base.json": json.dumps({"entities": [CAUSE], "relations": []}, ensure_ascii=False, indent=2),
    "glossary.yaml": "磁碟: [硬碟]\n",
    "loopconf.yaml": "# 機房的事故紀錄\ncases:\n  磁碟: {data: case.md}\nglossary: glossary.yaml\n",
}
FULL_WIDTH = str.maketrans("0123456789.%", "０１２３４５６７８９．％")
WAYS = [("utf-8-sig", "\n"), ("utf-8", "\r\n"), ("utf-16", "\r\n"), ("big5", "\r\n"), ("gbk", "\n")]


def save(folder, files, encoding="utf-8", newline="\n"):
    folder.mkdir(exist_ok=True)
    for name, text in (FILES | files).items():
        (folder / name).write_text(text, encoding, newline=newline)


@pytest.fixture
def outcome(tmp_path, monkeypatch):
    """What is learnt from the case and from the JSON Lines, and how each is then diagnosed."""

    def run(files, *way):
        save(tmp_path, files, *way)
        monkeypatch.chdir(tmp_path)
        results = []
        for source, option in ("case.md", ""), ("cases.jsonl", "--cases"):
            for line in (
                f"augment --report {source} --ckg base.json --output out.json",
                f"diagnose --ckg out.json --json {option} {source}",
            ):
                result = CliRunner().invoke(caseloop, line, catch_exceptions=False)
                assert result.exit_code == 0, result.output
            graph = json.loads(Path("out.json").read_bytes())
            assert CAUSE in graph["entities"]
            assert json.loads(result.stdout)["causes"][0]["label"] == "日誌過多"
            results.append((graph["entities"], graph["relations"], graph["cases"], result.stdout))
        return results

    return run


@pytest.mark.parametrize("way", WAYS)
def test_the_commands_read_any_encoding(outcome, way):
    assert outcome({}, *way) == outcome({})


def test_the_loop_reads_any_encoding(project):
    def artifacts(number, *way):
        save(project.folder, {}, *way)
        project.doit(f"case_loop case=磁碟 base_ckg=base.json dry_run=1 run_id={number}")
        files = sorted(path for path in project.run_folder(number).rglob("inputs/*") if path.is_file())
        return {path.name: path.read_bytes() for path in files}

    clean = artifacts("clean")
    assert {f"{REPORT}\n".encode(), f"{QUERY}\n".encode(), FILES["base.json"].encode()} <= {*clean.values()}
    for number, way in enumerate(WAYS):
        assert artifacts(number, *way) == clean, way


@pytest.mark.parametrize(
    "marker",
    [
        "e2e TEST query:\n",
        "## E2E Test Query\n\n",
        "__E2E Test Query__\n",
        "E2E Test Query：\n",
        "E2E Test Query (judgement-free): ",
    ],
)
def test_the_marker_may_be_typed_in_any_way(outcome, marker):
    assert outcome({"case.md": CASE.replace("E2E Test Query:\n", marker)}) == outcome({})


def test_a_rule_inside_the_report_does_not_end_it(outcome):
    record = json.loads(FILES["cases.jsonl"]) | {"source": "case.md"}
    from_case, from_lines = outcome({"cases.jsonl": json.dumps(record)})
    assert from_case == from_lines


def test_full_width_digits_are_digits(outcome):
    wide = {name: FILES[name].translate(FULL_WIDTH) for name in ("case.md", "cases.jsonl")}
    assert outcome(wide) == outcome({})


def test_settings_and_variables_take_full_width_digits(project):
    project.write("loopconf.yaml", "cases: {case1: {data: data/pump}}\nloop: {max_iters: ２}\n")
    project.doit("case_loop dry_run=１ dry_run_scores=７．５，０８ min_improvement=.5")
    summary = json.loads((project.run_folder("case1_dry") / "summary.json").read_bytes())
    assert [scores["overall"] for scores in summary["scores"]] == [7.5, 8]
    assert summary["reason"] == "max_iters"


def test_joined_json_lines_may_keep_their_byte_order_marks(outcome):
    assert outcome({"cases.jsonl": "\ufeff\n\ufeff" + FILES["cases.jsonl"]}) == outcome({})
