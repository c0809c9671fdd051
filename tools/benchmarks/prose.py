"""Accuracy on real prose, beside plain search and a linear classifier: accident reports and guides.

Exit status: 0 every target is met, 1 one is missed, 2 nothing could be measured.
"""

import argparse
import hashlib
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean

import caseloop
from benchmarks.rows import Row, at_least, table
from caseloop.formats.case import Case
from caseloop.formats.diagnosis import SURE
from caseloop.formats.document import dump_json_lines
from caseloop.reader.cases import read_cases
from caseloop.reader.records import read_queries

_SETS = ("accidents", "guides")
_FOLDS = 5


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.prose", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds incidents/ and guides/")
    parser.add_argument("--only", nargs="+", choices=_SETS, default=_SETS, help="the sets to measure")
    parser.add_argument(
        "--folds", type=int, choices=range(1, _FOLDS + 1), default=_FOLDS, help="how many of the folds to run"
    )
    options = parser.parse_args()
    if not (find_spec("sklearn") and find_spec("bm25s")):
        parser.error("the baselines' libraries are missing. Install the extra: pip install -e '.[bench]'")
    data, rows = options.data.resolve(), list[Row]()
    try:
        with tempfile.TemporaryDirectory(prefix="caseloop-benchmark-") as folder:
            if "accidents" in options.only:
                rows += _accidents(read_cases(data / "incidents/ntsb.jsonl"), Path(folder), options.folds)
            if "guides" in options.only:
                rows += _guides(data / "guides", Path(folder))
    except (caseloop.CaseloopError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    print(table(rows))
    return 0 if all(row.met is not False for row in rows) else 1


def _accidents(cases: Sequence[Case], scratch: Path, folds: int) -> Iterator[Row]:
    """No query is learnt. The first cause is right if most of its cases have the asked case's label."""
    from benchmarks.search import bm25, nearest, svm

    labels = {case.id: "; ".join(case.root_causes) for case in cases}
    dealt = sorted(cases, key=lambda case: (labels[case.id], hashlib.sha256(case.id.encode()).digest()))
    marks: dict[str, list[bool]] = defaultdict(list)
    for fold in range(folds):
        print(f"Accident reports, fold {fold + 1} of {folds}", file=sys.stderr)
        tested, known = dealt[fold::_FOLDS], [case for n, case in enumerate(dealt) if n % _FOLDS != fold]
        reports, classes = [case.report for case in known], [labels[case.id] for case in known]
        queries, wanted = [case.query for case in tested], [labels[case.id] for case in tested]
        guesses = {
            "BM25": [classes[best] for best in bm25(reports, queries)],
            "TF-IDF": [classes[best] for best in nearest(reports, queries)],
            "SVM": svm(reports, classes, queries),
        }
        for name, guessed in guesses.items():
            marks[name] += [guess == label for guess, label in zip(guessed, wanted, strict=True)]
        for how in ("bare", "labelled"):
            taught = [Case(c.id, c.report, "", c.root_causes if how == "labelled" else ()) for c in known]
            corpus = scratch / f"{how}-{fold}.jsonl"
            corpus.write_bytes(dump_json_lines(taught))
            for answer, label in zip(_answers(corpus, queries, scratch), wanted, strict=True):
                behind = answer.causes[0].cases if answer.causes else ()
                is_right = 2 * sum(labels[case] == label for case in behind) > len(behind)
                is_sure = not answer.abstained and answer.causes[0].confidence >= SURE
                marks[how].append(is_right)
                marks[f"{how} answered"].append(is_right and not answer.abstained)
                marks[f"{how} sure"].append(is_sure)
                marks[f"{how} sure and right"] += [is_right] * is_sure
    shares = defaultdict(float, {name: _share(hits) for name, hits in marks.items()})
    for how, peers in (("bare", ("TF-IDF", "BM25")), ("labelled", ("SVM",))):
        baseline = ", ".join(f"{peer} {shares[peer]:.1%}" for peer in peers)
        best = max(shares[peer] for peer in peers)
        yield at_least(
            f"accident reports, {how}, top-1 (of {len(marks[how]):,})", shares[how], best, baseline
        )
        yield Row(f"accident reports, {how}, top-1 and not abstained", f"{shares[f'{how} answered']:.1%}")
    yield at_least(f"accident reports, labelled, confidence ≥ {SURE}", shares["labelled sure"], 0.25)
    yield at_least(
        "accident reports, labelled, right when so confident", shares["labelled sure and right"], 0.85
    )


def _guides(data: Path, scratch: Path) -> Iterator[Row]:
    """The first cause is right if its cases are the query's guide and at most one other."""
    from benchmarks.search import bm25

    print("Guides", file=sys.stderr)
    if not (corpora := sorted(data.glob("*.writeups.jsonl"))):
        raise caseloop.InputError(f"{data}: no *.writeups.jsonl here. Check the data's folder.")
    for corpus in corpora:
        name = corpus.name.split(".")[0]
        guides, asked = read_cases(corpus), read_queries(data / f"{name}.queries.jsonl")
        queries = [each.query for each in asked]
        searched = bm25([guide.report for guide in guides], queries)
        baseline = _share([guides[best].id == each.id for each, best in zip(asked, searched, strict=True)])
        hits = [
            any(each.id in top.cases and len(top.cases) <= 2 for top in answer.causes[:1])
            for each, answer in zip(asked, _answers(corpus, queries, scratch), strict=True)
        ]
        yield at_least(
            f"guides, {name}, top-1 (of {len(hits)})", _share(hits), baseline, f"BM25 {baseline:.1%}"
        )


def _answers(corpus: Path, queries: Sequence[str], scratch: Path) -> list[caseloop.Diagnosis]:
    """The scratch folder is the project, so no `loopconf.yaml` changes the defaults."""
    graph = scratch / f"{corpus.stem}.json"
    caseloop.learn(corpus, graph, project=scratch)
    return caseloop.diagnose(graph, queries, project=scratch)


def _share(marks: Sequence[bool]) -> float:
    return fmean(marks) if marks else 0


if __name__ == "__main__":
    sys.exit(main())
