"""The graph that a run delivers when it has practice questions: its best one, with all of them taught."""

from collections.abc import Sequence

from caseloop.build.code import digest_code
from caseloop.build.receipts import Spend, digest_path, digest_value, read_receipt, why_stale
from caseloop.build.workspace import Workspace
from caseloop.formats.graph import dump_graph
from caseloop.formats.questions import Question
from caseloop.loop.artifacts import Artifacts
from caseloop.loop.layout import Layout
from caseloop.stages.augment.practice import taught


def refresh_practised(
    layout: Layout, best: int, questions: Sequence[Question], artifacts: Artifacts, workspace: Workspace
) -> None:
    """Write the graph unless it is current. No iteration's own has learnt the questions that tested it."""
    files = layout.iteration(best)
    made_from = {
        "version": digest_code(taught.__module__),
        "graph": digest_path(files.ckg),
        "questions": digest_value(sorted((each.case or "", each.query) for each in questions)),
    }
    if why_stale(read_receipt(layout.practised_receipt), made_from, [layout.practised]):
        graph = dump_graph(taught(artifacts.graph(files), questions))
        workspace.commit(layout.practised_receipt, made_from, {layout.practised: graph}, Spend())
