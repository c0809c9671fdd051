"""The start of the next write-up, from an alert or a pasted log."""

import re
from collections.abc import Iterator
from datetime import date

from caseloop.documents.dates import date_in
from caseloop.formats.actions import actions_of, record_entities
from caseloop.formats.agent_report import action_line
from caseloop.formats.case import MARKER
from caseloop.formats.diagnosis import Diagnosis
from caseloop.formats.graph import Graph
from caseloop.formats.runbook import without_pointers
from caseloop.reader.drafts import BORROWED, CAUSE, MARK
from caseloop.reader.query import parse_query
from caseloop.text.inert import fenced, markdown_line

_SHOWN_LINES = 20  # under "What was seen"; the query has them all
_LONGEST_TITLE = 80
_MOST_ACTIONS = 10  # of each like incident
_START = re.compile(r'"startsAt"\s*:\s*"(2\d{3}-\d\d-\d\d)|^\W{0,2}(2\d{3}[-/]\d\d[-/]\d\d)', re.MULTILINE)
_STAMP = re.compile(r"^(?:[\W\d]|(?<=\d)[TZ])*(?<![\d.,])(?=[^\W\d])")
_RESOLVED = re.compile(r'("status"\s*:\s*)"resolved"', re.IGNORECASE)
_MARKER = re.compile(r"(?i)(e2e)\s+(test)\s+(query)")


def draft_query(pasted: str, source: str) -> str:
    """Return the observations. A resolved alert counts too, as most are by the time of writing."""
    return parse_query(_RESOLVED.sub(r'\1"firing"', pasted), source)


def write_draft(graph: Graph, pasted: str, query: str, diagnosis: Diagnosis, today: date) -> str:
    """Return Markdown. `query` is the observations of the `pasted` text, and `diagnosis` is their answer."""
    seen = _MARKER.sub(r"\1-\2-\3", without_pointers(query))  # a second marker would end the report early
    lines = seen.split("\n")
    started = _START.search(pasted)
    sections = {
        "Summary": "",
        "What was seen": fenced("\n".join(lines[:_SHOWN_LINES] + ["…"] * (len(lines) > _SHOWN_LINES))),
        "Impact": "",
        "Timeline": "",
        CAUSE: f"<!-- {MARK} -->",
        "Resolution": "",
        "Action items": "",
        BORROWED: _MARKER.sub(r"\1-\2-\3", "\n".join(_borrowed(graph, diagnosis))),
        MARKER: fenced(seen),
    }
    return (
        "\n\n".join(
            [
                f"# {_title(lines)}",
                f"Date: {date_in(started[0]) if started and date_in(started[0]) else today.isoformat()}",
                *(f"## {heading}\n\n{text}".strip() for heading, text in sections.items()),
            ]
        )
        + "\n"
    )


def _title(lines: list[str]) -> str:
    """Return the first line that has words, which for an alert is its name, without a log's timestamp."""
    line = next((line for line in lines if any(map(str.isalpha, line))), "Untitled incident")
    line = _STAMP.sub("", line) if re.match(r"\W{0,2}\d{2,4}[-/:]", line) else line
    cut = line if len(line) <= _LONGEST_TITLE else line[:_LONGEST_TITLE].rsplit(" ", 1)[0] + "…"
    return markdown_line(cut.rstrip(".。 "))


def _borrowed(graph: Graph, diagnosis: Diagnosis) -> Iterator[str]:
    records = record_entities(graph.entities)
    causes = {case: cause for cause in reversed(diagnosis.claimed) for case in cause.cases}
    like = diagnosis.worth_showing
    if like and diagnosis.abstained:
        yield "No known cause fits. These come closest, and may be unrelated.\n"
    for case in like:
        facts = ", ".join(filter(None, (case.date, case.source or case.id)))
        yield f"- {markdown_line(f'{case.title or case.id} ({facts})')}"
        if cause := causes.get(case.id):
            yield f"  - Its cause{' (doubtful)' * cause.doubtful}: {markdown_line(cause.label)}"
        actions = (
            [each for each in actions_of(records[case.id]) if not each.done] if case.id in records else []
        )
        yield from (f"  - Not marked done: {action_line(each)}" for each in actions[:_MOST_ACTIONS])
        if len(actions) > _MOST_ACTIONS:
            yield f"  - And {len(actions) - _MOST_ACTIONS} more, which `caseloop actions` lists."
    if not like:
        yield "- No past incident is like this one."
    if diagnosis.recurrence:
        yield f"- Before now: {diagnosis.recurrence.text}"
    yield from (f"- Runbook: {markdown_line(f'{book.title} ({book.source})')}" for book in diagnosis.runbooks)
