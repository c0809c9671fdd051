"""Augment by the user's own command."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from caseloop.formats.case import Case
from caseloop.formats.document import convert, dump_json, read_json
from caseloop.formats.feedback import Feedback
from caseloop.formats.fixes import Fix, dump_fixes, read_fixes
from caseloop.formats.graph import Graph, dump_graph, read_graph
from caseloop.services.call import Call
from caseloop.services.command import Command, text_file
from caseloop.stages.augment.result import Augmented


class _Conflicts(msgspec.Struct):
    """All that is taken from a command's diff. The rest is worked out from the two graphs."""

    conflicts: tuple[str, ...] = ()


def augment(
    command: Command,
    cases: Sequence[Case],
    base: Graph,
    fixes: Sequence[Fix],
    feedback: Feedback | None,
    call: Call,
) -> Augmented:
    """One call for each case, each on the graph that the last one wrote."""
    result = Augmented(base, tuple(fixes), fix_db=call.fix_db)
    for case in cases:
        result = _learn(command, case, result, feedback, call)
    return result


def _learn(command: Command, case: Case, base: Augmented, feedback: Feedback | None, call: Call) -> Augmented:
    inputs = {
        "human_report": text_file(case.report),
        "prompt": text_file(case.query) if case.query else None,
        "base_ckg": dump_graph(base.graph),
        "base_fix_db": base.fix_db or (dump_fixes(base.fixes, "") if base.fixes else None),
        "feedback": dump_json(feedback) if feedback else None,
    }
    with command.run(call, case.id, inputs, ("ckg", "diff", "fix_db")) as outputs:
        graph = outputs.required("ckg", read_graph)
        conflicts = outputs.optional("diff", _read_conflicts) or ()
        written = outputs.optional("fix_db", lambda path: (read_fixes(path), path.read_bytes()))
    fixes, fix_db = written or (base.fixes, base.fix_db)
    return Augmented(graph, fixes, base.conflicts + conflicts, fix_db=fix_db)


def _read_conflicts(path: Path) -> tuple[str, ...]:
    return convert(read_json(path), _Conflicts, str(path)).conflicts
