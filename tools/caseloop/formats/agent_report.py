"""The agent report: a diagnosis as Markdown."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from caseloop.formats.actions import CaseAction
from caseloop.formats.diagnosis import RULED_OUT, Cause, Diagnosis, Finding, Similar
from caseloop.text.inert import fenced, markdown_line
from caseloop.text.quotes import adds_to

_SHOWN_RUNNERS_UP = 2
_RUNNER_UP_FLOOR = 0.1
_SHOWN_LINES = 8
_SHOWN_ACTIONS = 5
_LONGEST_LINE = 400  # characters
_LONGEST_NAME = 60
GUESS = "The write-up does not establish this"  # stored reports may end the sentence here
POSSIBLY = "Possibly: "
UNKNOWN = "Not known. This is like an incident whose write-up names no cause: "


def render_report(diagnosis: Diagnosis) -> str:
    sections = _abstention(diagnosis) if diagnosis.abstained else _answer(diagnosis)
    sections += _remembered(diagnosis)
    return "\n\n".join(f"## {title}\n" + "\n".join(lines) for title, lines in sections if lines) + "\n"


def action_line(action: CaseAction) -> str:
    """Return the action as Markdown. Its code loses its backticks, or the whole line would be code."""
    return markdown_line(action.line.replace("`", ""))


def _remembered(diagnosis: Diagnosis) -> list[tuple[str, list[str]]]:
    """Return the sections on recurrence, actions and runbooks. They claim nothing, so they come last."""
    again, actions = diagnosis.recurrence, []
    when = (f"{date} {case}" for date, case in zip(again.dates, again.cases, strict=True)) if again else ()
    for case, own in groupby(diagnosis.open_actions, lambda action: action.case):
        lines = [f"  - {action_line(action)}" for action in own]
        more = [f"  - And {len(lines) - _SHOWN_ACTIONS} more."] * (len(lines) > _SHOWN_ACTIONS)
        actions += [f"- Not marked done in {markdown_line(case)}:", *lines[:_SHOWN_ACTIONS], *more]
    return [
        ("Recurrence", [f"- {again.text}", *_quotes(when)] if again else []),
        ("Open Actions", actions),
        *(
            (f"Runbook: {markdown_line(f'{book.title} ({book.source})')}", [fenced(book.steps, "markdown")])
            for book in diagnosis.runbooks
        ),
    ]


def _abstention(diagnosis: Diagnosis) -> list[tuple[str, list[str]]]:
    return [
        ("Mode", ["ABSTAIN"]),
        ("What Is Missing", _bullets(diagnosis.missing)),
        ("Ruled Out", _findings(diagnosis.ruled_out, "{} is ruled out by")),
        ("Similar Past Cases", _similar(diagnosis.worth_showing)),
        ("Unexplained Observations", _unexplained(diagnosis.unexplained)),
    ]


def _answer(diagnosis: Diagnosis) -> list[tuple[str, list[str]]]:
    claimed = diagnosis.claimed
    causes, chains, reasons = [], [], []
    for number, cause in enumerate(claimed, 1):
        if cause.is_unknown:
            causes.append(f"{number}. {UNKNOWN}{markdown_line(cause.label)}")
            continue
        causes.append(f"{number}. {POSSIBLY * (not cause.is_sure)}{markdown_line(_rated(cause))}")
        causes += [f"   > {markdown_line(cause.quote)}"] if adds_to(cause.quote, cause.label) else []
        causes += [f"   {GUESS}, or was hard to read."] if cause.doubtful else []
        causes += [f"   {markdown_line(cause.description)}"] if cause.description else []
        chains += _bullets([" → ".join(cause.chain)]) if len(cause.chain) > 1 else []
        if cause.evidence and all(cause.evidence != other.evidence for other in claimed[: number - 1]):
            name = markdown_line(cause.label) if len(cause.label) <= _LONGEST_NAME else f"cause {number}"
            reasons += [f"- Evidence for {name}:", *_quotes(cause.evidence)]
        if cause.confirmed:
            reasons += ["- A person confirmed this cause for:", *_quotes(cause.confirmed)]
    reasons += _findings(diagnosis.exceeded, "Beyond its limit ({})")
    reasons += _findings(diagnosis.involved, "{} is also involved, as shown by")
    reasons += _findings(diagnosis.ruled_out, "{} is ruled out by")
    unclaimed = (cause for cause in diagnosis.causes if not cause.claimed)
    others = sorted(unclaimed, key=lambda cause: -cause.confidence)[:_SHOWN_RUNNERS_UP]
    fixes = dict.fromkeys(fix for cause in claimed for fix in cause.fixes)
    return [
        ("Root Cause", causes),
        ("Causal Chain", chains or ["- None stated."]),
        ("Diagnosis", reasons),
        ("Historical Fixes (for reference)", _bullets(fixes) or ["- None recorded."]),
        (
            "Less Likely",
            _bullets(_rival(cause) for cause in others if cause.confidence >= _RUNNER_UP_FLOOR),
        ),
        ("Check Next", _checks(diagnosis)),
        ("Similar Past Cases", _similar(diagnosis.worth_showing)),
        ("Unexplained Observations", _unexplained(diagnosis.unexplained)),
    ]


def _checks(diagnosis: Diagnosis) -> list[str]:
    lines = _bullets(f"{check.text} (seen in {', '.join(check.cases)})" for check in diagnosis.next_checks)
    how = f'If you see one, add it to the query. If you do not, add it after "{RULED_OUT}".'
    return [*lines, "", how] if lines else []


def _rival(cause: Cause) -> str:
    """Return a runner-up's label and confidence, with its case if it has only one."""
    return f"{_rated(cause)}, as in {cause.cases[0]}" if len(cause.cases) == 1 else _rated(cause)


def _rated(cause: Cause) -> str:
    return f"{cause.label} (confidence {cause.confidence:.2f}{', doubtful' * cause.doubtful})"


def _similar(cases: Iterable[Similar]) -> list[str]:
    lines = []
    for case in cases:
        facts = (case.date, case.source or case.id * bool(case.title))
        known = ", ".join(filter(None, facts))
        lines += _bullets([f"{case.title or case.id} ({known})" if known else case.title or case.id])
        lines += [f"  > {markdown_line(case.excerpt)}"] if case.excerpt else []
    return lines


def _unexplained(lines: Sequence[str]) -> list[str]:
    return _bullets(map(_cut, lines[:_SHOWN_LINES])) + ["- …"] * (len(lines) > _SHOWN_LINES)


def _cut(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "…"


def _findings(findings: Iterable[Finding], lead: str) -> list[str]:
    return [
        line
        for finding in findings
        for line in (f"- {lead.format(markdown_line(finding.label))}:", *_quotes(finding.evidence))
    ]


def _quotes(lines: Iterable[str]) -> list[str]:
    return [f"  {bullet}" for bullet in _bullets(map(_cut, lines))]


def _bullets(lines: Iterable[str]) -> list[str]:
    return [f"- {markdown_line(line)}" for line in lines]
