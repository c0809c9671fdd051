"""Augment by the user's own command."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from caseloop.formats.case import Case
from caseloop.formats.document import convert, dump_json, read_json
from caseloop.formats.feedback import Feedback
from caseloop.formats.fixes import dump_fixes, read_fixes
from caseloop.formats.graph import causal_first, dump_graph, read_graph
from caseloop.services.call import Call
from caseloop.services.command import Command, text_file
from caseloop.stages.augment.result import Augmented


class _Conflicts(msgspec.Struct):
    """All that is taken from a command's diff. The rest is worked out from the two graphs."""

    conflicts: tuple[str, ...] = ()


def twins(cases: Sequence[Case]) -> tuple[str, ...]:
    """Return a conflict for each case that has an earlier case's query, but other labelled causes."""
    first: dict[str, Case] = {}
    return tuple(
        f"{case.id} and {twin.id} have the same query but different causes."
        for case in cases
        if case.query and case.root_causes
        if set((twin := first.setdefault(case.query, case)).root_causes) != set(case.root_causes)
    )


def feedback_on(case: Case, feedback: Feedback) -> Feedback:
    """Return the part of a corpus's feedback that is about this case."""
    if len(feedback.per_case) <= 1:
        return feedback
    lesson = feedback.per_case.get(case.id)
    return replace(feedback, per_case={case.id: lesson} if lesson else {})


def learn(command: Command, base: Augmented, case: Case, feedback: Feedback | None, call: Call) -> Augmented:
    inputs = {
        "human_report": text_file(case.report),
        "prompt": text_file(case.query) if case.query else None,
        "base_ckg": dump_graph(replace(base.graph, relations=causal_first(base.graph.relations))),
        "base_fix_db": base.fix_db or (dump_fixes(base.fixes, "") if base.fixes else None),
        "feedback": dump_json(feedback_on(case, feedback)) if feedback else None,
    }
    with command.run(call, case.id, inputs, ("ckg", "diff", "fix_db")) as outputs:
        graph = outputs.required("ckg", read_graph)
        conflicts = outputs.optional("diff", _read_conflicts) or ()
        written = outputs.optional("fix_db", lambda path: (read_fixes(path), path.read_bytes()))
    fixes, fix_db = written or (base.fixes, base.fix_db)
    return Augmented(graph, fixes, base.conflicts + conflicts, base.notes, fix_db)


def _read_conflicts(path: Path) -> tuple[str, ...]:
    return convert(read_json(path), _Conflicts, str(path)).conflicts
