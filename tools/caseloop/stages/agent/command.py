"""Diagnose by the user's own command."""

from collections.abc import Callable, Sequence
from pathlib import Path

from caseloop.errors import InputError
from caseloop.formats.case import MAX_CASE_BYTES, Query
from caseloop.formats.fixes import Fix, dump_fixes
from caseloop.formats.graph import Graph, dump_graph
from caseloop.reader.agent_report import parse_report
from caseloop.services.call import Call
from caseloop.services.command import Command, text_file
from caseloop.stages.agent.result import Answer
from caseloop.text.decoding import read_text


def agent(command: Command, graph: Graph, fixes: Sequence[Fix], call: Call) -> Callable[[Query], Answer]:
    knowledge = {"ckg": dump_graph(graph), "fix_db": call.fix_db or dump_fixes(fixes, "")}

    def diagnose(query: Query) -> Answer:
        inputs = knowledge | {"prompt": text_file(query.query)}
        with command.run(call, query.id, inputs, ("agent_report",)) as outputs:
            report = outputs.required("agent_report", _read_report)
        return Answer(parse_report(report, query.id), report)

    return diagnose


def _read_report(path: Path) -> str:
    report = read_text(path, MAX_CASE_BYTES)
    if not report.strip():
        raise InputError(f"{path}: it is blank.")
    return report
