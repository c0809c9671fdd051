"""Diagnoses as a short chat message, in the form of Slack's incoming webhooks."""

import html
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence

from caseloop.api import CaseSummary, Diagnosis
from caseloop.formats.diagnosis import Similar

_MOST_ALERTS = 3
_MOST_CASES = 2
_LONGEST = 200  # characters of any one text
# Other chats take Slack's form but not its switches, and find mentions and links in plain text.
# A space of no width breaks each: "@here", "#room", "https://", "example.com" and "[text](target)".
_JOINT = re.compile(r"(?<=@)|(?<=[#~])(?=[^\W\d])|(?<=:)(?=//)|(?<=\w\.)(?=[^\W\d]{2})|(?<=\])(?=\()")


def chat_message(diagnoses: Sequence[Diagnosis], cases: Mapping[str, CaseSummary]) -> dict[str, object]:
    parts = ["\n".join(_lines(each, cases)) for each in diagnoses[:_MOST_ALERTS]]
    if more := diagnoses[_MOST_ALERTS:]:
        parts.append(f"Also firing: {_inert(', '.join(each.id for each in more))}")
    switches = dict.fromkeys(("mrkdwn", "link_names", "unfurl_links", "unfurl_media"), False)
    return {"text": "\n\n".join(parts), "parse": "none", **switches}


def _lines(diagnosis: Diagnosis, cases: Mapping[str, CaseSummary]) -> Iterator[str]:
    yield f"Alert: {_inert(diagnosis.id)}"
    if diagnosis.abstained:
        yield "No known cause fits it."
    for cause in diagnosis.claimed[:_MOST_CASES]:
        is_guess = cause.doubtful or any(cases[each].doubtful for each in cause.cases[:1] if each in cases)
        doubt = "; doubtful, as the write-up only guesses at it" * is_guess
        yield f"Likely cause: {_inert(cause.label)} (confidence {cause.confidence:.0%}{doubt})"
    fixes = dict.fromkeys(cause.fixes[0] for cause in diagnosis.claimed[:_MOST_CASES] if cause.fixes)
    yield from (f"Past fix: {_inert(fix)}" for fix in fixes)
    lead = "Closest past case, a weak match" if diagnosis.abstained else "Similar past case"
    for case in diagnosis.similar[: 1 if diagnosis.abstained else _MOST_CASES]:
        yield f"{lead}: {_cited(case)}"


def _cited(case: Similar) -> str:
    facts = [fact for fact in (case.id, case.date) if fact not in (case.title or case.id)]
    facts = facts[:1] if case.date in case.id else facts
    return _inert(case.title or case.id) + f" ({', '.join(map(_inert, facts))})" * bool(facts)


def _inert(text: str) -> str:
    line = "".join(c for c in " ".join(text.split()) if unicodedata.category(c) not in ("Cc", "Cf"))
    line = line if len(line) <= _LONGEST else line[:_LONGEST] + "…"
    return html.escape(_JOINT.sub("\u200b", line), quote=False)
