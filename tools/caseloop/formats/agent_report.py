"""The agent report: a diagnosis as Markdown."""

from collections.abc import Iterable, Sequence

from caseloop.formats.diagnosis import Cause, Diagnosis, Finding, Similar
from caseloop.text.inert import markdown_line

_SHOWN_RUNNERS_UP = 2
_RUNNER_UP_FLOOR = 0.1
_SHOWN_LINES = 8
_LONGEST_LINE = 400  # characters
_LONGEST_NAME = 60
GUESS = "The write-up does not establish this."


def render_report(diagnosis: Diagnosis) -> str:
    sections = _abstention(diagnosis) if diagnosis.abstained else _answer(diagnosis)
    return "\n\n".join(f"## {title}\n" + "\n".join(lines) for title, lines in sections if lines) + "\n"


def _abstention(diagnosis: Diagnosis) -> list[tuple[str, list[str]]]:
    return [
        ("Mode", ["ABSTAIN"]),
        ("What Is Missing", _bullets(diagnosis.missing)),
        ("Ruled Out", _findings(diagnosis.ruled_out, "{} is ruled out by")),
        ("Similar Past Cases", _similar(diagnosis.similar)),
        ("Unexplained Observations", _unexplained(diagnosis.unexplained)),
    ]


def _answer(diagnosis: Diagnosis) -> list[tuple[str, list[str]]]:
    claimed = diagnosis.claimed
    causes, chains, reasons = [], [], []
    for number, cause in enumerate(claimed, 1):
        causes.append(f"{number}. {markdown_line(_rated(cause))}")
        causes += [f"   {GUESS}"] if cause.doubtful else []
        causes += [f"   {markdown_line(cause.description)}"] if cause.description else []
        chains += _bullets([" → ".join(cause.chain)]) if len(cause.chain) > 1 else []
        if all(cause.evidence != earlier.evidence for earlier in claimed[: number - 1]):
            name = markdown_line(cause.label) if len(cause.label) <= _LONGEST_NAME else f"cause {number}"
            reasons += [f"- Evidence for {name}:", *_quotes(cause.evidence)]
    reasons += _findings(diagnosis.exceeded, "Beyond its limit ({})")
    reasons += _findings(diagnosis.involved, "{} is also involved, as shown by")
    reasons += _findings(diagnosis.ruled_out, "{} is ruled out by")
    unclaimed = (cause for cause in diagnosis.causes if not cause.claimed)
    others = sorted(unclaimed, key=lambda cause: -cause.confidence)[:_SHOWN_RUNNERS_UP]
    fixes = dict.fromkeys(fix for cause in claimed for fix in cause.fixes)
    return [
        ("Root Cause", causes),
        ("Causal Chain", chains or ["- The graph records no steps between the cause and the observations."]),
        ("Diagnosis", reasons),
        ("Historical Fixes (for reference)", _bullets(fixes) or ["- None recorded."]),
        (
            "Less Likely",
            _bullets(_rated(cause) for cause in others if cause.confidence >= _RUNNER_UP_FLOOR),
        ),
        ("Similar Past Cases", _similar(diagnosis.similar)),
        ("Unexplained Observations", _unexplained(diagnosis.unexplained)),
    ]


def _rated(cause: Cause) -> str:
    return f"{cause.label} (confidence {cause.confidence:.2f}{', doubtful' * cause.doubtful})"


def _similar(cases: Iterable[Similar]) -> list[str]:
    lines = []
    for case in cases:
        facts = (case.date, case.source or case.id * bool(case.title), f"match {case.score:.2f}")
        lines += _bullets([f"{case.title or case.id} ({', '.join(filter(None, facts))})"])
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
