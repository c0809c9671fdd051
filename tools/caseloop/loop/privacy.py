"""The files whose text a run's folder holds, and which therefore limit who may read it."""

from collections.abc import Iterator
from pathlib import Path

from caseloop.documents.folder import files_in
from caseloop.loop.inputs import Inputs
from caseloop.loop.layout import RUNS
from caseloop.loop.plan import Plan


def sources_of(plan: Plan, inputs: Inputs) -> Iterator[Path]:
    yield from filter(None, (plan.data, plan.base_ckg, plan.base_fix_db, plan.corrections, plan.questions))
    if plan.base:
        yield plan.base.layout.root
    if (root := plan.layout.root).parent.name == RUNS:
        yield root.parent.parent / root.name  # the graph that `learn` delivers
    if plan.data and plan.data.is_dir():
        read = set(files_in(plan.data)[0]) - {each.path for each in inputs.corpus.skipped}
        yield from read | {file.parent for file in read}
