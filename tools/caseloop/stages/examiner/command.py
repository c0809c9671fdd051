"""Writing practice questions with the user's own command."""

from pathlib import Path

from caseloop.errors import InputError
from caseloop.formats.document import dump_json, parse_json
from caseloop.services.call import Call
from caseloop.services.command import Command, text_file
from caseloop.stages.examiner.briefs import Brief, Written
from caseloop.text.decoding import MEGABYTE, read_text


def examine(command: Command, brief: Brief, call: Call) -> Written:
    """Return a command's questions. It sees one write-up, so it writes none that no case explains."""
    if brief.case is None:
        return Written(())
    wanted = {"count": brief.count, "already_asked": brief.known, "missed": brief.missed}
    inputs = {"human_report": text_file(brief.report), "feedback": dump_json(wanted)}
    with command.run(call, brief.case, inputs, ("questions",)) as outputs:
        return Written(outputs.required("questions", _read))


def _read(path: Path) -> tuple[str, ...]:
    """Return the questions of a JSON list, or of lines that are each text or an object with a "query"."""
    text = read_text(path, MEGABYTE).strip()
    if text.startswith("[") and text.endswith("]"):
        items = parse_json(text, str(path))
    else:
        lines = filter(None, map(str.strip, text.split("\n")))
        items = [parse_json(line, str(path)) if line.startswith("{") else line for line in lines]
    queries = tuple(item.get("query") if isinstance(item, dict) else item for item in items)
    if not queries or not all(isinstance(query, str) for query in queries):
        raise InputError(f'{path}: it needs a question on each line, as text or as {{"query": "…"}}.')
    return tuple(map(str, queries))
