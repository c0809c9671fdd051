"""Root cause accuracy: does the agent claim the expert's causes, and nothing else?"""

from collections.abc import Sequence
from typing import NamedTuple

from caseloop.reader.agent_report import Claim, Report
from caseloop.reader.blame import named_causes
from caseloop.stages.judge import wording
from caseloop.stages.judge.claims import read_stance
from caseloop.stages.judge.denials import denied_elsewhere
from caseloop.stages.judge.expert import Expected, Expert, covered
from caseloop.text.names import is_unknown, opposed
from caseloop.text.sentences import split_sentences
from caseloop.text.terms import fold

_NEAR = 0.45  # the most credit for a cause that is related to the expert's, or a step on the way from it
_RELATED = 0.5  # the share of a cause's terms that a related one has
_WRONG_CLAIM = 3.0
_STRAY = 1.0
_INCOMPLETE = 8.0  # the best score with a cause missed
_GUESSED = 8.0  # the best score against a guess: under the default pass mark, and over the caveat floor
_MEND = (
    "The expert's report only guesses at a cause, or names none, so this cannot pass."
    ' Add a "Root cause:" line to it, or give the case "root_causes".'
)


class Accuracy(NamedTuple):
    """`found` and `missed` are the expert's causes, and `wrong` the agent's claims."""

    score: float
    comment: str
    found: Sequence[Expected] = ()
    missed: Sequence[Expected] = ()
    wrong: Sequence[str] = ()


def score_accuracy(expert: Expert, report: Report) -> Accuracy:
    accuracy = _compare(expert, report)
    if expert.names_cause:
        return accuracy
    return accuracy._replace(score=min(accuracy.score, _GUESSED), comment=f"{accuracy.comment} {_MEND}")


def _compare(expert: Expert, report: Report) -> Accuracy:
    claims = [claim for claim in report.claims if expert.cause_called(claim) or not is_unknown(claim.text)]
    if not claims:
        what = "abstained" if report.abstained else 'names no cause under a "Root Cause" heading'
        return Accuracy(1, f"The agent {what}. The expert found {_quoted(expert.causes)}.", (), expert.causes)
    echoes = [claim for claim in claims if _is_echo(expert, claim)]
    claims = [claim for claim in claims if claim not in echoes]
    stance = read_stance(expert, claims)
    wrong = list(dict.fromkeys(stance.rivals + read_stance(expert, _second_thoughts(expert, report)).rivals))
    strays = list(dict.fromkeys(stance.strays))
    denied = list(dict.fromkeys([*stance.denied, *denied_elsewhere(expert, report)]))
    unclear = [cause for cause in dict.fromkeys(stance.unclear) if cause not in denied]
    found = [cause for cause in expert.causes if cause in stance.asserted and cause not in denied + unclear]
    missed = [cause for cause in expert.causes if cause not in found]
    credit = len(found) + sum(_nearness(expert, cause, claims) for cause in missed if cause not in denied)
    score = 1 + 9 * credit / len(expert.causes)
    score -= _STRAY * len(strays) + _WRONG_CLAIM * (len(wrong) + len(echoes)) * bool(found)
    comments = [
        text
        for applies, text in (
            (found, f"Names {_quoted(found)}, as the expert does."),
            (missed, f"Does not claim {_quoted(missed)}."),
            (denied, f"Denies or doubts {_quoted(denied)}, or makes it an effect."),
            (unclear, f"Mentions {_quoted(unclear)} without asserting it. State the cause plainly."),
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
    score = min(score, _INCOMPLETE) if missed else score
    return Accuracy(max(1, round(score, 1)), " ".join(comments), found, missed, wrong)


def _nearness(expert: Expert, cause: Expected, claims: Sequence[Claim]) -> float:
    """A step that follows from the cause is on the right track, and so is a name much like it."""
    said = [expert.key(claim.text) for claim in claims]
    if any(covered(expert.key(step), key) == 1 for step in cause.effects for key in said):
        return _NEAR
    shares = [covered(own, key) for own in cause.keys for key in said if not opposed(own, key)]
    return _NEAR * max((share for share in shares if share >= _RELATED), default=0)


def _second_thoughts(expert: Expert, report: Report) -> list[Claim]:
    """Causes that the report settles on, or sets beside its claim, outside its Root Cause section."""
    lines = [line for line in report.lines("body") if not expert.has_said(line)]
    sentences = [each for line in lines for each in split_sentences(line)]
    rivals = [
        max(each[: cue.start()], each[cue.end() :], key=lambda side: len(expert.vocabulary.terms(side)))
        for each in sentences
        if (cue := wording.pattern("rivalries").search(fold(each)))
    ]
    sentences = [each for each in sentences if wording.pattern("corrections").search(fold(each))]
    sentences += [each for line in report.lines("conclusion") for each in split_sentences(line)]
    named = [label for each in sentences for label in named_causes(each, expert.vocabulary)]
    return [Claim(text.strip(" ,.")) for text in named + rivals]


def _is_echo(expert: Expert, claim: Claim) -> bool:
    key = expert.key(claim.text)
    if expert.cause_called(claim) or any(key in cause.keys for cause in expert.causes):
        return False
    lines = list(map(expert.key, expert.observed))
    return any(key <= line and len(key) >= 0.8 * len(line) for line in lines) or (
        len(lines) > 1 and sum(line <= key for line in lines) * 2 > len(lines)
    )


def _quoted(causes: Sequence[Expected]) -> str:
    return " and ".join(f'"{cause.label}"' for cause in causes) or "no cause"
