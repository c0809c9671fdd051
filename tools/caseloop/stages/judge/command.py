"""Judge by the user's own command."""

from decimal import Decimal
from functools import partial
from pathlib import Path

from caseloop.errors import InputError
from caseloop.formats.case import Case
from caseloop.formats.document import dump_json, read_json
from caseloop.formats.verdict import parse_verdict
from caseloop.services.call import Call
from caseloop.services.command import Command, text_file
from caseloop.stages.judge.result import Judged


def judge(command: Command, case: Case, agent_report: str, call: Call, scale: float | None = None) -> Judged:
    """Return a command's verdict. `scale` is its highest score, if that is not 10."""
    inputs = {
        "human_report": text_file(case.report),
        "prompt": text_file(case.query) if case.query else None,
        "agent_report": agent_report.encode(),
    }
    with command.run(call, case.id, inputs, ("judge_result",)) as outputs:
        return outputs.required("judge_result", partial(_read, scale))


def _read(scale: float | None, path: Path) -> Judged:
    document = read_json(path)
    if scale and isinstance(document, dict):
        dimensions = document.get("dimensions")
        for part in (document, *(dimensions if isinstance(dimensions, list) else ())):
            _rescale(part, scale, path)
        document["scale"] = scale
    return Judged(parse_verdict(document, str(path)), dump_json(document))


def _rescale(part: object, scale: float, path: Path) -> None:
    """Put a verdict's scores on a scale of 10, in decimals, so that 0.57 becomes exactly 5.7."""
    if not isinstance(part, dict):
        return
    for key in ("composite_score", "score", "weighted_score"):
        if type(score := part.get(key)) in (int, float):
            if not 0 <= part[key] <= scale:
                raise InputError(f"{path}: {key} is {score}, but the judge's scale is from 0 to {scale:g}.")
            part[key] = float(round(Decimal(str(score)) * 10 / Decimal(str(scale)), 12))
