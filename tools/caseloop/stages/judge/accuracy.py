"""Root cause accuracy: does the agent claim the expert's causes, and nothing else?"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from caseloop.reader.agent_report import Claim, Report
from caseloop.reader.blame import named_causes
from caseloop.stages.judge.claims import read_stance
from caseloop.stages.judge.denials import is_denied
from caseloop.stages.judge.expert import Expected, Expert, covered
from caseloop.stages.judge.naming import NEAR, fit, is_cause
from caseloop.text.names import is_unknown
from caseloop.text.sentences import split_sentences
from caseloop.text.terms import fold

_SECOND_THOUGHT = re.compile(r"\b(?:real|actual|true) (?:root )?cause|真正的?(?:根因|原因)")
_WRONG_CLAIM = 3.0
_STRAY = 1.0
_INCOMPLETE = 8.0  # the best score with a cause missed
_UNNAMED = 6.0


class Accuracy(NamedTuple):
    """`found` and `missed` are the expert's causes, and `wrong` the agent's claims."""

    score: float
    comment: str
    found: Sequence[Expected] = ()
    missed: Sequence[Expected] = ()
    wrong: Sequence[str] = ()


def score_accuracy(expert: Expert, report: Report) -> Accuracy:
    claims = [claim for claim in report.claims if not is_unknown(claim.text)]
    if not claims:
        what = "abstained" if report.abstained else 'names no cause under a "Root Cause" heading'
        return Accuracy(1, f"The agent {what}. The expert found {_quoted(expert.causes)}.", (), expert.causes)
    echoes = [claim for claim in claims if _is_echo(expert, claim)]
    named, wrong, strays = [], [], []
    for claim in (claim for claim in claims if claim not in echoes):
        stance = read_stance(expert, claim)
        named += stance.named
        strays += stance.strays
        is_right = any(is_cause(expert, name) for name in stance.named)
        wrong += stance.rivals if is_right or not stance.rivals else [claim.text]
    wrong += [
        rival for claim in _second_thoughts(expert, report) for rival in read_stance(expert, claim).rivals
    ]
    wrong, strays = (list(dict.fromkeys(names)) for names in (wrong, strays))
    denied = [cause for cause in expert.causes if is_denied(expert, cause, report)]
    credit = {cause: 0 if cause in denied else _credit(expert, cause, named) for cause in expert.causes}
    found = [cause for cause in expert.causes if credit[cause] == 1]
    missed = [cause for cause in expert.causes if cause not in found]
    score = 1 + 9 * sum(credit.values()) / len(credit)
    score -= _STRAY * len(strays) + _WRONG_CLAIM * (len(wrong) + len(echoes)) * bool(found)
    comments = [
        text
        for applies, text in (
            (found, f"Names {_quoted(found)}, as the expert does."),
            (missed, f"Does not claim {_quoted(missed)}."),
            (denied, f"Denies {_quoted(denied)}, which the expert confirms."),
            (
                wrong,
                f"The expert does not back: {'; '.join(each.rstrip('.。') for each in wrong)}."
                " Claim only what the evidence shows.",
            ),
            (strays, f"Also mentions {', '.join(strays)}, which the expert does not."),
            (echoes, "Repeats observations where a cause belongs."),
        )
        if applies
    ]
    if missed:
        score = min(score, _INCOMPLETE)
    if not expert.names_cause:
        score = min(score, _UNNAMED)
        comments.append(
            'The expert\'s report names no cause, so this cannot pass. Add a "Root cause:" line to it.'
        )
    return Accuracy(max(1, round(score, 1)), " ".join(comments), found, missed, wrong)


def _credit(expert: Expert, cause: Expected, named: Sequence[str]) -> float:
    """A step that follows from the cause is on the right track, but stops short."""
    best = max((fit(expert, cause, name) for name in named), default=0)
    steps = map(expert.key, cause.effects)
    if best < NEAR and any(covered(step, expert.key(name)) == 1 for step in steps for name in named):
        return NEAR
    return best


def _second_thoughts(expert: Expert, report: Report) -> list[Claim]:
    """Causes that the report settles on outside its Root Cause section."""
    lines = report.lines("conclusion")
    lines += [line for line in report.lines("body") if _SECOND_THOUGHT.search(fold(line))]
    sentences = [each for line in lines if line not in expert.lines for each in split_sentences(line)]
    return [Claim(label) for each in sentences for label in named_causes(each, expert.vocabulary)]


def _is_echo(expert: Expert, claim: Claim) -> bool:
    key = expert.key(claim.text)
    if any(key in cause.keys for cause in expert.causes):
        return False
    lines = list(map(expert.key, expert.observed))
    return any(key <= line and len(key) >= 0.8 * len(line) for line in lines) or (
        len(lines) > 1 and sum(line <= key for line in lines) * 2 > len(lines)
    )


def _quoted(causes: Sequence[Expected]) -> str:
    return " and ".join(f'"{cause.label}"' for cause in causes) or "no cause"
