"""`caseloop eval`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from caseloop.cli.paths import PATH, note_skipped
from caseloop.cli.terminal import emit, note, note_spend, show
from caseloop.config.loopconf import load_settings
from caseloop.engines.chosen import Engines
from caseloop.errors import InputError
from caseloop.formats.diagnosis import SURE
from caseloop.formats.document import dump_json_lines
from caseloop.formats.graph import read_graph
from caseloop.reader.cases import read_corpus
from caseloop.reader.runbooks import is_runbook
from caseloop.services.call import Call
from caseloop.text.messages import counted, first_few

if TYPE_CHECKING:
    from caseloop.evaluation.figures import Figures


@click.command("eval")
@click.argument("cases", type=PATH)
@click.option("--ckg", type=PATH, metavar="CKG", help="Test this graph on the cases.")
@click.option("--folds", type=click.IntRange(2), metavar="K", help="Or learn from all but one fold, K times.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, not text.")
def eval(cases: Path, ckg: Path | None, folds: int | None, as_json: bool) -> None:
    """Measure how well held-out cases are diagnosed.

    CASES is a case file, a folder of them, or a .jsonl file. A case's right answer is its root_causes, or
    else the cause that its report names. An abstention is never right.

    \b
      caseloop eval held-out/ --ckg ckg.json
      caseloop eval incidents.jsonl --folds 5
    """
    from caseloop.evaluation.figures import add_up
    from caseloop.evaluation.trials import Trial, cross_validate, try_graph

    if (ckg is None) == (folds is None):
        raise click.UsageError("give either --ckg, the graph to test, or --folds.")
    settings, call = load_settings(), Call()
    corpus = read_corpus(cases, [ckg] if ckg else [], settings.columns)
    note_skipped(corpus.skipped)
    given = tuple(case for case in corpus.cases if not is_runbook(case))
    trials: Sequence[Trial] = ()
    first: Sequence[Trial] = ()
    if ckg:
        trials = try_graph(given, read_graph(ckg), settings, Engines(settings).glossary, call)
    elif folds:
        results = cross_validate(given, folds, settings, lambda number: note(f"Fold {number} of {folds}"))
        trials = [trial for fold in results for trial in fold.trials]
        first = [trial for fold in results for trial in fold.first]
        call.spend = sum((fold.spend for fold in results), call.spend)
    if not trials:
        raise InputError(
            f"{cases}: no case can be scored. Each needs observations, and a cause in its report."
        )
    scored = {trial.diagnosis.id for trial in trials}
    figures = add_up(trials, [case.id for case in given if case.id not in scored], first)
    if as_json:
        emit(dump_json_lines([figures]))
    else:
        show("\n".join(_lines(figures)))
    for warning in _warnings(figures):
        note(warning)
    note_spend(call.spend)


def _lines(figures: "Figures") -> Iterator[str]:
    before = figures.top1_first_iteration
    yield f"Cases      {figures.cases:6,}"
    yield f"Top-1      {figures.top1:6.1%}" + (
        "" if before is None else f"  (iteration 1 alone: {before:.1%})"
    )
    yield f"Top-3      {figures.top3:6.1%}"
    yield f"Abstained  {figures.abstained:6.1%}"
    if figures.confident_accuracy is not None:
        right = f"{figures.confident_accuracy:.1%} of those right"
        yield f"Confident  {figures.confident:6.1%}  (confidence of {SURE} or more; {right})"
    if figures.calibration:
        yield f"\nCalibration (expected error {figures.calibration_error:.3f})"
        yield "  confidence  answers    mean   right"
        for band in figures.calibration:
            span = f"{band.low:.2f}–{band.high:.2f}"
            yield f"  {span}  {band.count:8,}  {band.confidence:6.1%}  {band.accuracy:6.1%}"
    if figures.confusions:
        yield "\nCommonest confusions (expected → diagnosed)"
        for each in figures.confusions:
            yield f"  {each.count:4,}  {each.expected} → {each.diagnosed}  ({first_few(each.cases, 1)})"


def _warnings(figures: "Figures") -> Iterator[str]:
    for kind, ids, what in (
        ("Warning", figures.learnt_from, "also learnt from, so the figures flatter the graph"),
        ("Warning", figures.same_query, "with the very query of a case that was learnt from"),
        ("Note", figures.unknown_cause, "with a cause that the graph lacks, counted as wrong"),
        ("Note", figures.not_scored, "not scored, for want of observations or a named cause"),
    ):
        if ids:
            yield f"{kind}: {counted(len(ids), 'test case')} {what}: {first_few(ids)}."
