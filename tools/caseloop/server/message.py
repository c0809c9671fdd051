"""What the chat is told about one alert, in words that can mention nobody and link to nothing."""

import html
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence

from caseloop.api import CaseSummary, Diagnosis
from caseloop.documents.secrets import masked
from caseloop.formats.agent_report import UNKNOWN
from caseloop.formats.diagnosis import FAINT, Similar
from caseloop.text.quotes import adds_to

MONITORING_FAILED = (
    "The monitoring failed: its query gave no data, or an error. There is nothing to diagnose."
)

_MOST_CASES = 2
_LONGEST = 200  # characters of any one text
# Other chats take Slack's form but not its switches, and find mentions and links in plain text.
# A space of no width breaks each: "@here", "#room", "https://", "example.com" and "[text](target)".
_BREAK = "\u200b"
_JOINT = re.compile(r"(?<=@)|(?<=[#~])(?=[^\W\d])|(?<=:)(?=//)|(?<=\w\.)(?=[^\W\d]{2})|(?<=\])(?=\()")


def diagnosed(diagnosis: Diagnosis, cases: Mapping[str, CaseSummary]) -> str:
    return "\n".join(_lines(diagnosis, cases))


def undiagnosed(name: str, *, is_late: bool) -> str:
    state = "is slow, and will follow if it succeeds" if is_late else "failed, and the server's log says why"
    return f"Alert: {_inert(name)}\nIts diagnosis {state}."


def monitoring_failed(name: str, rules: Sequence[str]) -> str:
    affected = f"\nRules affected ({len(rules)}): {_inert(', '.join(rules))}" if rules else ""
    return f"Alert: {_inert(name)}\n{MONITORING_FAILED}{affected}"


def _lines(diagnosis: Diagnosis, cases: Mapping[str, CaseSummary]) -> Iterator[str]:
    yield f"Alert: {_inert(diagnosis.id)}"
    if diagnosis.abstained:
        yield "No known cause fits it."
    claimed = diagnosis.claimed[:_MOST_CASES]
    guesses = [c.doubtful or any(cases[x].doubtful for x in c.cases[:1] if x in cases) for c in claimed]
    for cause, is_guess in zip(claimed, guesses, strict=True):
        if cause.is_unknown:
            yield f"Cause: {UNKNOWN}{_inert(cause.label)}"
            continue
        lead = "Likely cause" if cause.is_sure and not is_guess else "Possibly"
        doubt = "; doubtful, as the write-up does not establish it or was hard to read" * is_guess
        vouched = "; a person confirmed it for a like alert" * bool(cause.confirmed)
        yield f"{lead}: {_inert(cause.label)} (confidence {cause.confidence:.0%}{doubt}{vouched})"
        if adds_to(cause.quote, cause.label):
            yield f"In the write-up's words: {_inert(cause.quote, 2 * _LONGEST)}"
    fixes = dict.fromkeys(cause.fixes[0] for cause in claimed if cause.fixes)
    yield from (f"Past fix: {_pastable(fix)}" for fix in fixes)
    if claimed and not claimed[0].is_sure:
        rivals = [each for each in diagnosis.causes if not each.claimed and each.confidence >= FAINT]
        for rival in rivals[:_MOST_CASES]:
            yield f"Or: {_inert(rival.label)} (confidence {rival.confidence:.0%})"
        yield from (f"Check next: {_inert(check.text)}" for check in diagnosis.next_checks[:1])
    lead = "Closest past case, a weak match" if diagnosis.abstained else "Similar past case"
    for case in diagnosis.worth_showing[: 1 if diagnosis.abstained else _MOST_CASES]:
        yield f"{lead}: {_cited(case)}"
    yield from _remembered(diagnosis)


def _remembered(diagnosis: Diagnosis) -> Iterator[str]:
    """Yield the lines on recurrence, actions and runbooks. Steps are left out, as cut commands are unsafe."""
    if diagnosis.recurrence:
        yield diagnosis.recurrence.text
    shown, others = diagnosis.open_actions[:_MOST_CASES], len(diagnosis.open_actions[_MOST_CASES:])
    for action in shown:
        more = f" (and {others} more)" * (action is shown[-1] and others > 0)
        yield f"Not marked done last time: {_inert(action.text)}{more}"
    yield from (f"Runbook: {_inert(x.title)} ({_inert(x.source)})" for x in diagnosis.runbooks[:_MOST_CASES])


def _cited(case: Similar) -> str:
    facts = [fact for fact in (case.id, case.date) if fact not in (case.title or case.id)]
    facts = facts[:1] if case.date in case.id else facts
    return _inert(case.title or case.id) + f" ({', '.join(map(_inert, facts))})" * bool(facts)


def _pastable(text: str) -> str:
    """A fix may be pasted into a shell, so it gets no hidden spaces. Chats leave a code span alone."""
    line = _inert(text)
    return f"`{line.replace(_BREAK, '')}`" if _BREAK in line and "`" not in line else line


def _inert(text: str, longest: int = _LONGEST) -> str:
    # A graph that an earlier release wrote may hold credentials.
    line = "".join(c for c in " ".join(masked(text).split()) if unicodedata.category(c) not in ("Cc", "Cf"))
    line = line if len(line) <= longest else line[:longest] + "…"
    return html.escape(_JOINT.sub(_BREAK, line), quote=False)
