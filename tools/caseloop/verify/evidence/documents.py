"""The files of a run that people read. Whatever a spec or a command says stays text in them."""

import re
from collections.abc import Iterable, Sequence

import yaml

from caseloop.verify.evidence.record import Approval, CheckpointRow, Evidence, Record

_INVISIBLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_MARKUP = re.compile(r"[\\|`*\[]")
_ENTITY = re.compile(r"&(?=#?\w+;)")


def as_markdown(text: str) -> str:
    """Return one line, which cannot end a cell or open a tag, a link or a code span."""
    return _one_line(_ENTITY.sub("&amp;", _MARKUP.sub(r"\\\g<0>", text)).replace("<", "&lt;"))


def as_field(text: str) -> str:
    """Return one field of a TSV file, which a spreadsheet will not take for a formula or an open quote."""
    field = _one_line(text.replace("\\", "\\\\"))
    return f"\\{field}" if field.lstrip().startswith(tuple('=+-@"')) else field


def evidence_line(row: Evidence) -> str:
    fields = (row.criterion, row.checkpoint, row.verdict.partition(":")[0], row.observation, row.artifact)
    return "EVIDENCE " + " | ".join(map(as_markdown, fields))


def ledger(title: str, rows: Iterable[Evidence]) -> bytes:
    """Return a ledger in Markdown. More rows only add to its end."""
    entries = (
        f"\n{row.time}, {row.verdict}{row.checked and f', on sha256:{row.checked}'}\n\n{evidence_line(row)}\n"
        for row in rows
    )
    return (f"# {title}\n" + "".join(entries)).encode()


def checkpoints(rows: Iterable[CheckpointRow]) -> bytes:
    return b"".join(_tsv(row.time, row.checkpoint, row.status, row.note) for row in rows)


def loop_ledger(time: str, record: Record, outcome: str) -> tuple[bytes, bytes]:
    """Return the header, and this run's row."""
    fields = {
        "time": time,
        "run_id": record.run_id,
        "lane": record.lane,
        "outcome": outcome,
        "last_checkpoint": record.last_checkpoint,
        "verified": str(sum(row.status == "verified" for row in record.criteria)),
        "criteria": str(len(record.criteria)),
        "fixes": str(record.fixes),
        "task": record.task,
    }
    return _tsv(*fields), _tsv(*fields.values())


def criteria(record: Record) -> bytes:
    # For each criterion, a failure if it has one, and else its row from the latest checkpoint.
    rows = sorted(record.evidence, key=lambda row: (not row.passed, row.checkpoint))
    proofs = {row.criterion: row.artifact for row in rows if row.current}
    return page(
        f"# {as_markdown(record.task)}",
        f"Lane: {record.lane} ({as_markdown(record.lane_reason)})",
        "## Acceptance criteria",
        table(("ID", "Criterion", "Verify method"), ((c.id, c.text, c.verify) for c in record.criteria)),
        "## Traceability matrix",
        table(
            ("ID", "Tasks", "Status", "Evidence"),
            ((c.id, ", ".join(c.tasks), c.status, proofs.get(c.id, "")) for c in record.criteria),
        ),
    )


def draft(task: str, *, is_bug: bool) -> bytes:
    """Return a spec for a person to fill in."""
    return page(
        f"---\n{yaml.safe_dump({'task': task}, allow_unicode=True)}# tasks: [{{deliverable: out.csv}}]\n---",
        *(["## Root cause"] if is_bug else []),
        "## Acceptance criteria",
        "<!-- A row for each, such as: AC-1 | out.csv starts with a header row | `python check.py` -->",
        table(("ID", "Criterion", "Verify method"), ()),
        "## Traceability matrix",
        table(("ID", "Status", "Evidence"), ()),
    )


def plan(record: Record) -> bytes:
    rows = ((t.id, ", ".join(t.covers), t.run, ", ".join(t.deliverables)) for t in record.tasks)
    return page("# CP-2: plan", table(("Task", "Covers", "Worker", "Deliverable"), rows))


def root_cause(text: str) -> bytes:
    return page("# CP-0: root cause", *(as_markdown(line) for line in text.splitlines() if line.strip()))


def approvals(given: Iterable[Approval]) -> bytes:
    lines = (f"{each.time}, approved by {as_markdown(each.by)}, on sha256:{each.checked}" for each in given)
    return page("# CP-6: approval", *lines)


def page(*blocks: str) -> bytes:
    return ("\n\n".join(blocks) + "\n").encode()


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(
        f"| {' | '.join(map(as_markdown, row))} |" for row in (header, ["---"] * len(header), *rows)
    )


def _tsv(*fields: str) -> bytes:
    return ("\t".join(map(as_field, fields)) + "\n").encode()


def _one_line(text: str) -> str:
    return _INVISIBLE.sub(lambda match: ascii(match[0])[1:-1], text)
