"""What each iteration of practice does for teams' postmortems, on test queries that are never taught.

Exit status: 0 it was measured, 2 nothing could be.
"""

import argparse
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec

import caseloop
from benchmarks.timing import markdown
from caseloop.formats.document import dump_json_lines
from caseloop.formats.questions import ROUNDS
from caseloop.loop.delivery import Delivery
from caseloop.loop.layout import CORPUS, Layout
from caseloop.loop.summary import read_summary
from caseloop.reader.cases import read_cases

_FIGURES = "Unseen practice questions", "Far: first", "Far: answered", "Near: answered", "New: abstained"
_DELIVERED = "Delivered"
_EVERY_ROUND = "loop: {patience: 0, stop_pass_rate: 1}\n"

Marks = defaultdict[tuple[str, str], list[bool]]


class _Row(msgspec.Struct):
    """A line of labels.jsonl or questions.jsonl. The files in `also` have the same cause."""

    collection: str
    file: str
    queries: list[str] = []
    cause_keys: list[list[str]] | None = None
    also: list[str] | None = None
    query: str | None = None
    query_far: str | None = None
    query_new: str | None = None


def _measure(folder: Path, scratch: Path, marks: Marks) -> None:
    """A team that answers a whole round rightly stops early, and its last graph stands for the later ones."""
    labels, questions = (_rows(folder, name) for name in ("labels.jsonl", "questions.jsonl"))
    files = {case.id: Path(case.source).name for case in read_cases(folder)}
    lines = [{"case": row.file, "query": row.queries} for row in questions if row.file in files.values()]
    (scratch / "questions.jsonl").write_bytes(dump_json_lines(lines))
    (scratch / "loopconf.yaml").write_text(_EVERY_ROUND)
    out = scratch / f"{folder.name}.json"
    caseloop.learn(folder, out, questions=scratch / "questions.jsonl", project=scratch)
    layout = Layout(Delivery.folder(out), CORPUS)
    summary = read_summary(layout.summary)
    for row in summary.practice:
        marks[str(row.iter), _FIGURES[0]] += [True] * row.right + [False] * (row.asked - row.right)
    graphs = {str(n): layout.iteration(min(n, summary.iterations)).ckg for n in range(1, ROUNDS + 1)}
    for name, graph in (graphs | {_DELIVERED: out}).items():
        for figure, holds in _marked(graph, labels, files):
            marks[name, figure].append(holds)


def _marked(graph: Path, labels: Sequence[_Row], files: dict[str, str]) -> list[tuple[str, bool]]:
    """The first cause is right if at least half of its cases are."""
    asked = [(kind, row) for row in labels for kind in ("query_far", "query") if row.cause_keys]
    asked = [each for each in (*asked, *(("query_new", row) for row in labels)) if getattr(each[1], each[0])]
    answers = caseloop.diagnose(graph, [getattr(row, kind) for kind, row in asked], project=graph.parent)
    found = []
    for (kind, row), answer in zip(asked, answers, strict=True):
        cases = [files[case] for cause in answer.causes[:1] for case in cause.cases]
        is_first = 2 * sum(file in (row.file, *(row.also or ())) for file in cases) >= max(len(cases), 1)
        if kind == "query_far":
            found += [(_FIGURES[1], is_first), (_FIGURES[2], is_first and not answer.abstained)]
        elif kind == "query":
            found.append((_FIGURES[3], is_first and not answer.abstained))
        else:
            found.append((_FIGURES[4], answer.abstained))
    return found


def _rows(folder: Path, name: str) -> list[_Row]:
    rows = msgspec.json.Decoder(_Row).decode_lines((folder.parent / name).read_bytes())
    return [row for row in rows if row.collection == folder.name]


def _share(marks: Sequence[bool]) -> str:
    return f"{sum(marks) / len(marks):.1%} of {len(marks)}" if marks else ""


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.practice", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds postmortems/")
    marks: Marks = defaultdict(list)
    try:
        teams = sorted(filter(Path.is_dir, (parser.parse_args().data.resolve() / "postmortems").iterdir()))
        with tempfile.TemporaryDirectory(prefix="caseloop-benchmark-") as scratch:
            for team in teams:
                print(team.name, file=sys.stderr)
                _measure(team, Path(scratch), marks)
    except (caseloop.CaseloopError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    names = [*map(str, range(1, ROUNDS + 1)), _DELIVERED]
    rows = [(name, *(_share(marks[name, figure]) for figure in _FIGURES)) for name in names]
    print(markdown([("Iteration", *_FIGURES), *rows]))
    return 0


if __name__ == "__main__":
    sys.exit(main())
