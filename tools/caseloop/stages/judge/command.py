"""Judge by the user's own command."""

from pathlib import Path

from caseloop.formats.case import Case
from caseloop.formats.document import dump_json, read_json
from caseloop.formats.verdict import parse_verdict
from caseloop.services.call import Call
from caseloop.services.command import Command, text_file
from caseloop.stages.judge.result import Judged


def judge(command: Command, case: Case, agent_report: str, call: Call) -> Judged:
    inputs = {
        "human_report": text_file(case.report),
        "prompt": text_file(case.query) if case.query else None,
        "agent_report": agent_report.encode(),
    }
    with command.run(call, case.id, inputs, ("judge_result",)) as outputs:
        return outputs.required("judge_result", _read)


def _read(path: Path) -> Judged:
    document = read_json(path)
    return Judged(parse_verdict(document, str(path)), dump_json(document))
