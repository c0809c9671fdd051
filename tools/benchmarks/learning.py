"""How well the offline engines learn from the public data sets, beside their baselines.

Exit status: 0 every target is met, 1 one is missed, 2 nothing could be measured.
"""

import argparse
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from benchmarks import causal_sentences, diagnosing, judging
from benchmarks.rows import Row, at_least, table
from benchmarks.timing import BenchmarkError
from caseloop.config.settings import Settings
from caseloop.errors import CaseloopError
from caseloop.reader.cases import read_cases

_CUE_WORDS_F1 = 0.64  # a baseline that comes with the data, and is not measured again here
_NEAR = 0.05
_INCIDENTS = {"cloudops": 0.82, "telelogs": 0.91}  # with their targets


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.learning", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds incidents/ and the rest")
    options = parser.parse_args()
    if not find_spec("sklearn"):
        parser.error("scikit-learn is missing. Install the extra: pip install -e '.[bench]'")
    data = options.data.resolve()
    try:
        rows = [*_incidents(data), *_judge(data), *_sentences(data)]
        print(table(rows), flush=True)
        met = all(row.met is not False for row in rows)
    except (BenchmarkError, CaseloopError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    return 0 if met else 1


def _incidents(data: Path) -> Iterator[Row]:
    sets = {name: read_cases(data / f"incidents/{name}.jsonl") for name in _INCIDENTS}
    for (name, cases), foreign in zip(sets.items(), reversed(sets.values()), strict=True):
        print(f"Cross-validating {name}", file=sys.stderr)
        found = diagnosing.held_out(cases, Settings())
        yield at_least(
            f"{name}, top-1", found.top1, _INCIDENTS[name], f"{diagnosing.baseline_top1(cases):.1%}"
        )
        if name == "cloudops":
            blind = diagnosing.held_out(cases, Settings(), labelled=False)
            yield Row(f"{name}, top-1 with labels withheld", f"{blind.top1:.1%}")
        yield at_least(f"{name}, confident diagnoses", found.confident, 0.6)
        yield at_least(f"{name}, right when confident", found.confident_right, 0.92)
        yield at_least(f"{name}, other set's queries abstained", diagnosing.abstentions(cases, foreign), 0.95)
        yield from _loop(name, found)
    accidents = read_cases(data / "incidents/ntsb.jsonl")
    yield from _loop("accident reports", diagnosing.held_out(accidents, Settings()), gain=0.02)
    bare = diagnosing.held_out(accidents, Settings(), labelled=False)
    yield next(_loop("accident reports without labels", bare, gain=0.001))
    accepted, paired = diagnosing.mismatches_accepted([*sets.values(), accidents])
    yield Row(
        "reports with another field's query that are accepted",
        f"{accepted} of {paired}",
        "",
        "none",
        not accepted,
    )


def _loop(name: str, found: diagnosing.HeldOut, gain: float = -0.005) -> Iterator[Row]:
    after, before = f"{found.top1:.1%} (iterations: {found.iterations:g})", f"{found.first:.1%} (iteration 1)"
    yield Row(
        f"{name}, top-1 after the loop",
        after,
        before,
        f"{gain * 100:+g} or more",
        found.top1 >= found.first + gain,
    )
    is_near = abs(found.validation - found.top1) <= _NEAR
    yield Row(
        f"{name}, the loop's validation", f"{found.validation:.1%}", "", f"within {_NEAR * 100:g}", is_near
    )


def _judge(data: Path) -> Iterator[Row]:
    print("Judging", file=sys.stderr)
    for kind, (passed, judged) in judging.spoilt_passes(data).items():
        row = Row(f"judge, {kind} reports that pass", f"{passed:,} of {judged:,}")
        yield row if kind == "right" else row._replace(target="none", met=not passed)


def _sentences(data: Path) -> Iterator[Row]:
    for how, one_report in (("in one report", True), ("a case each", False)):
        f1 = causal_sentences.measure(data, one_report=one_report).f1
        baseline = str(_CUE_WORDS_F1)
        yield Row(f"causal sentences, F1, {how}", f"{f1:.2f}", baseline, f"≥ {baseline}", f1 >= _CUE_WORDS_F1)


if __name__ == "__main__":
    sys.exit(main())
