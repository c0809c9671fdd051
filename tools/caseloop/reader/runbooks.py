"""Telling a runbook from an incident's write-up, and reading its steps.

A write-up tells what happened and why. A runbook is about an alert, and gives instructions.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePosixPath

from caseloop.documents.vocabulary import folded
from caseloop.formats.case import Case
from caseloop.formats.runbook import Procedure, Runbook
from caseloop.reader.headings import Heading, headings_of
from caseloop.reader.phrasing import is_instruction, is_only, mentions, pattern
from caseloop.text.comments import without_comments
from caseloop.text.sentences import split_sentences

_CAUSE_LINE = re.compile(
    r"^[\W_\d]{0,10}(?:root[ -]cause|根本原因|根因)[*_ ]*[:：][*_ ]*[^\s*_]", re.I | re.M
)
_LABEL = re.compile(r"^[\s>*_#\d.、-]{0,10}([^\n:：*.]{1,40}?)[*_ ]*(?:[:：]|$)", re.MULTILINE)
_CODE = re.compile(r"^[ \t]*(`{3,}|~{3,})(?s:.*?)(?:^[ \t]*\1|\Z)|`[^`\n]+`", re.MULTILINE)
# Alerts are named as programs name things: DiskAlmostFull, disk_almost_full.
_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9]*(?:[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|_[A-Za-z])[A-Za-z0-9_]*")
_ALERT_LABEL = re.compile(r"^\W*alert(?: ?name)?s?\W*[:：]\W*(\w+)\W*$", re.IGNORECASE | re.MULTILINE)
_PAST = re.compile(
    r"\b(?:we|i|they|it|he|she|team) (?:then |also )?[a-z]+ed\b|^[a-z]+ed (?:the|a|an|it|all)\b"
)
_TITLE = re.compile(r"^# (.*)", re.MULTILINE)
_LONGEST_LABEL = 4  # words
_LONGEST = 200_000  # characters that are weighed
_FEWEST_INSTRUCTIONS = 3  # in a text with no other sign of a runbook
_REMEMBERED = 50_000  # cases, since learning asks about each several times


@lru_cache(_REMEMBERED)
def is_runbook(case: Case) -> bool:
    """Return whether the case is a runbook. A query, a label or a "Root cause:" line makes it an incident.

    The less it says that it is one, the more its sentences have to show it.
    """
    if case.query or case.root_causes or _CAUSE_LINE.search(case.report):
        return False
    text = _CODE.sub("", without_comments(case.report[:_LONGEST]))
    labels = [each for each in map(folded, _LABEL.findall(text)) if 0 < len(each.split()) <= _LONGEST_LABEL]
    path, titles = PurePosixPath(case.source), [case.title, *_TITLE.findall(text)[:1]]
    is_declared = any(map(_declares, (case.title, path.stem, *path.parent.parts)))
    is_named = any(map(_alert_in, (*titles, case.id))) or bool(_ALERT_LABEL.search(text))
    if any(mentions(each, "headings", "story") for each in (*labels, *titles * (not is_declared))):
        return False
    states_cause = any(map(_states_cause, labels))
    if states_cause and not (is_declared or is_named):
        return False

    sentences = _sentences(text)
    statements, told = [], 0
    for sentence in (each for each in sentences if not is_instruction(each)):
        statements.append(sentence)
        told += _narrates(sentence)
        if told > max(len(sentences) / 2, 1):  # most write-ups end here, half way through
            return False
    orders = len(sentences) - len(statements)
    fires = any(mentions(each, "sentences", "fires") and not _narrates(each) for each in sentences)
    means, checks, steps = (any(_heads(x, kind) for x in labels) for kind in ("meaning", "checks", "steps"))
    if told > max(orders, len(sentences) / 4, is_named and checks) or (
        case.date and told >= orders / 2 and not (fires or checks)
    ):
        return False
    if is_declared or (fires and (is_named or orders or checks or steps)):
        return True
    if states_cause or any(_heads(each, "follow_ups") for each in labels):
        return False
    is_plain = orders > 2 * told and not any(map(_blames, statements))
    if is_named:
        return is_plain or (checks and (means or orders > told)) or (means and steps and not told)
    is_procedure = orders >= max(_FEWEST_INSTRUCTIONS, len(sentences) / 2) or (means and checks and steps)
    return is_plain and is_procedure and not case.date


def read_runbook(case: Case) -> Runbook:
    """Return the runbook, with a procedure for the whole of it and one for each alert that has a section."""
    text = without_comments(case.report)
    lines, headings = text.split("\n"), headings_of(text)
    stem = PurePosixPath(case.source).name.partition(".")[0]
    is_front_page = stem.lower().strip("_") in ("readme", "index")
    own = PurePosixPath(case.source).parent.name if is_front_page else stem
    alerts = [each for each in headings if _alert_in(each.text)]
    titles = [case.title, *(each.text for each in headings[:2] if each.rank == 1)]
    is_collection = len({_alert_in(each.text) for each in alerts}) > 1
    names = [*titles, *map(_alert_in, titles), *map(_without_kind, titles), own, _without_kind(own)]
    names += [] if is_collection else [*_ALERT_LABEL.findall(text), *(_alert_in(x.text) for x in alerts)]
    names += [PurePosixPath(case.id).name] * (not is_front_page)
    procedures = [Procedure(tuple(dict.fromkeys(filter(None, names))), _steps(lines, headings))]
    for alert in alerts if is_collection else ():
        if steps := "\n".join(lines[alert.body : alert.end]).strip():
            procedures.append(Procedure(tuple(dict.fromkeys((_alert_in(alert.text), alert.text))), steps))
    return Runbook(case.id, case.title or case.id, case.source, tuple(procedures))


def _heads(label: str, kind: str) -> bool:
    """Return whether a heading names this kind of section. Without spaces, a word is found inside another."""
    return (is_only if label.isascii() else mentions)(label, "headings", kind)


def _declares(name: str) -> bool:
    """Return whether a name says that it is a runbook's.

    "Disk runbook" does, and "A runbook misled us" not.
    """
    words = folded(name)
    return any(
        x.start() == 0 or x.end() == len(words) for x in pattern("sentences", "runbook").finditer(words)
    )


def _without_kind(name: str) -> str:
    return re.sub(
        r"(?i)^\W*(?:runbook|playbook|alert)\b(?: for)?\W*|[\W_]*(?:runbook|playbook|alert)\W*$", "", name
    )


def _alert_in(title: str) -> str:
    """Return the alert's name, if the title is no more than that."""
    name = re.sub(r"(?i)^\W*alert name\W*", "", title)
    name = _without_kind(name).strip("\"'`*: ")
    return name if _IDENTIFIER.fullmatch(name) and not re.search(r"\d{4}|_\d+$", name) else ""


def _states_cause(label: str) -> bool:
    """Return whether a heading gives a cause as a fact. "Cause" does, and "Possible causes" does not."""
    return _heads(label, "cause") and not mentions(label, "headings", "hedge")


def _sentences(text: str) -> list[str]:
    """Return the prose's sentences. A line that opens with a capital starts one, as typed steps do."""
    prose = re.sub(r"\n[ \t]*(?=[a-z(])", " ", re.sub(r"(?m)^#.*", "", text))
    lines = (
        re.sub(r"^[\s>-]*\*\*[^*]{1,40}(?::\*\*|\*\*:)|^[\W\d_]+", "", line) for line in prose.split("\n")
    )
    return [sentence for line in lines for sentence in split_sentences(line)]


def _narrates(sentence: str) -> bool:
    if re.match(r"(?i)(?:if|when|unless)\b", sentence):
        return False
    return mentions(sentence, "sentences", "narrates") or bool(_PAST.search(sentence.lower()))


def _blames(sentence: str) -> bool:
    """Return whether the sentence gives a cause as a fact, and not as one thing that may be."""
    is_hedged = re.search(r"(?i)\b(?:can|could|may|might|if|usually|often)\b|如果|若|場合", sentence)
    return mentions(sentence, "sentences", "blames") and not (
        is_hedged or is_instruction(sentence) or mentions(sentence, "headings", "hedge")
    )


def _steps(lines: Sequence[str], headings: Sequence[Heading]) -> str:
    """Return the text without its titles, and without the opening sections that only describe the alert.

    A section that holds an instruction or a command is kept, whatever its heading is.
    """
    start = 0
    for heading in headings:
        if heading.rank > 1 or any(map(str.strip, lines[start : heading.start])) or _is_step(heading):
            break
        start = heading.body
    first = next((each.start for each in headings if each.start >= start and _is_step(each)), start)
    passed = [each for each in headings if start <= each.start < first]
    opening = "\n".join(lines[start:first])
    is_description = all(mentions(each.text, "headings", "meaning") for each in passed)
    is_description &= "```" not in opening and not any(map(is_instruction, _sentences(opening)))
    return "\n".join(lines[first if is_description else start :]).strip()


def _is_step(heading: Heading) -> bool:
    return (
        len(heading.text.split()) < 4
        and mentions(heading.text, "headings", "checks", "steps")
        and (heading.rank > 1 or is_only(heading.text, "headings", "checks", "steps"))
    )
