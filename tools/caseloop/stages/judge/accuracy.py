"""Root cause accuracy: does the agent claim the expert's causes, and nothing else?"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from caseloop.formats.report_reading import Claim, Report
from caseloop.stages.judge.expert import Expected, Expert, comparable, covered
from caseloop.text import cues
from caseloop.text.causal import read_links
from caseloop.text.chains import mentions
from caseloop.text.names import Key, opposed, reverses, same, spellings
from caseloop.text.sentences import split_sentences
from caseloop.text.statements import is_unknown, read_exclusions
from caseloop.text.terms import fold

_EXPLANATION = cues.any_of(
    cues.FORWARD, cues.BACKWARD, ("affecting", "impacting", "contributing", "with", "which")
)
_ALTERNATIVES = re.compile(r" ?(?:[,;/|、，；]|\bor\b|\band\b|或者?|以及|和) ?")
_HEDGE = re.compile(r"\b(?:or|either|one of|any of)\b|或")
_GUESS = re.compile(
    r"\b(?:(?:may|might|could) (?:also )?be|perhaps|maybe|possibly|alternatively)\b|也可能|或许"
)
_DENIAL = re.compile(r"\W*(?:it is |it's |the (?:root )?cause is )?(?:not|never|definitely not|不是|并非)\b")
_MAY_DENY = re.compile(r"not|n't|rul|unrelated|nothing|exclu|不|非|无关|排除")
_LONG_NAME = 6  # terms; a longer name is a sentence, which a paraphrase will not repeat in full
_PARAPHRASE = 0.75
_RELATED = 0.5

_WRONG_CLAIM = 3.0
_STRAY_ALTERNATIVE = 1.0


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
    claims = [claim for claim in claims if claim not in echoes]
    denied = _denied(expert, report)
    fits = {
        cause: max((_fit(expert, cause, claim) for claim in claims), default=0) for cause in expert.causes
    }
    found = [cause for cause in expert.causes if fits[cause] == 1 and cause not in denied]
    missed = [cause for cause in expert.causes if cause not in found]
    wrong, strays = _unsupported(expert, claims)
    credit = len(found) + sum(fits[cause] for cause in missed if cause not in denied)
    score = 1 + 9 * credit / len(expert.causes)
    score -= _STRAY_ALTERNATIVE * len(strays) + _WRONG_CLAIM * (len(wrong) + len(echoes)) * bool(found)
    comments = [
        text
        for applies, text in (
            (found, f"Names {_quoted(found)}, as the expert does."),
            (missed, f"Does not claim {_quoted(missed)}."),
            (denied, f"Denies {_quoted(denied)}, which the expert confirms."),
            (
                wrong,
                f"The expert does not back: {'; '.join(wrong)}. Claim only what the evidence shows.",
            ),
            (strays, f"Also mentions {', '.join(strays)}, which the expert does not."),
            (echoes, "Repeats observations where a cause belongs."),
        )
        if applies
    ]
    if not expert.names_cause:
        score = min(score, 6)
        comments.append(
            'The expert\'s report names no cause, so this cannot pass. Add a "Root cause:" line to it.'
        )
    return Accuracy(max(1, round(score, 1)), " ".join(comments), found, missed, wrong)


def _fit(expert: Expert, cause: Expected, claim: Claim) -> float:
    """1 for the same cause, and under a half for one that is only related."""
    if _DENIAL.match(fold(claim.text)) and not any("not" in key for key in cause.keys):
        return 0
    texts = [
        claim.text,
        *_parts(claim.text),
        *spellings(claim.text),
        *([claim.detail] if claim.detail else []),
    ]
    best = 0.0
    for name in map(expert.key, texts):
        for key in cause.keys:
            share = covered(key, name)
            if share >= _RELATED and not opposed(key, name):
                if _names(expert, cause, comparable(key, name), name, expert.key(claim.text)):
                    return 1
                best = max(best, 0.45 * share)
    return best


def _names(expert: Expert, cause: Expected, key: Key, name: Key, whole: Key) -> bool:
    if reverses(key - {"not"}, name - {"not"}) or (name != whole and ("not" in key) != ("not" in name)):
        return False
    if key <= name:
        return True
    effects = frozenset().union(*map(expert.key, cause.effects))
    return (name <= key and (same(key, name) or key - name <= effects)) or (
        len(key) > _LONG_NAME and len(key & name) >= _PARAPHRASE * len(key)
    )


def _parts(text: str) -> list[str]:
    """A claim's statements of cause and effect, apart."""
    folded, parts, start = fold(text), [], 0
    for cue in _EXPLANATION.finditer(folded):
        parts.append(text[start : cue.start()])
        start = cue.end()
    return [part for part in (*parts, text[start:]) if part.strip()] or [text]


def _unsupported(expert: Expert, claims: Sequence[Claim]) -> tuple[list[str], list[str]]:
    """Claims that the expert does not back, and single strays in a compound name such as "A/B/C"."""
    wrong: list[str] = []
    strays: list[str] = []
    for claim in claims:
        if any(expert.key(claim.text) in cause.keys for cause in expert.causes):
            continue
        is_right = any(_fit(expert, cause, claim) == 1 for cause in expert.causes)
        first, *rest = [*(split_sentences(claim.text) or [claim.text]), *split_sentences(claim.detail)]
        heads = [first, *(sentence for sentence in rest if _GUESS.search(fold(sentence)))]
        head = re.sub(r"\([^()]*\)", "", ", ".join(_parts(sentence)[0] for sentence in heads))
        names = [name for name in _ALTERNATIVES.split(head) if expert.vocabulary.terms(name)] or [head]
        unbacked = [name for name in names if not _is_backed(expert, name, loosely=is_right)]
        if is_right and len(names) == 1:
            continue
        is_compound = (
            len(names) > 2 and len(unbacked) == 1 and not _HEDGE.search(fold(head)) and "," not in head
        )
        if is_right and is_compound and not _is_excluded(expert, unbacked[0]):
            strays += unbacked
        elif unbacked:
            wrong += unbacked if is_right else [claim.text]
    return wrong, strays


def _is_backed(expert: Expert, name: str, *, loosely: bool) -> bool:
    """Whether the expert's chain has it. Sharing words with the cause is not enough: rivals do too."""
    key = expert.key(name)
    if _is_excluded(expert, name):
        return False
    if any(
        _fit(expert, cause, Claim(name)) == 1 or (loosely and key <= cause.keys[-1] | cause.keys[0])
        for cause in expert.causes
    ):
        return True
    roots = {root.label for root in expert.writeup.roots}
    factors = (expert.key(factor) for factor in expert.factors if factor not in roots)
    return any(mentions(comparable(factor, key), key) for factor in factors)


def _is_excluded(expert: Expert, name: str) -> bool:
    key = expert.key(name)
    is_cause = any(own <= key for cause in expert.causes for own in cause.keys)
    return not is_cause and any(
        covered(expert.key(each.hypothesis), key) == 1 for each in expert.writeup.exclusions
    )


def _is_echo(expert: Expert, claim: Claim) -> bool:
    key = expert.key(claim.text)
    if any(key in cause.keys for cause in expert.causes):
        return False
    lines = [expert.key(line) for line in expert.case.query.split("\n") if line.strip()]
    return any(key <= line and len(key) >= 0.8 * len(line) for line in lines) or (
        len(lines) > 1 and sum(line <= key for line in lines) * 2 > len(lines)
    )


def _denied(expert: Expert, report: Report) -> list[Expected]:
    quoted = {line.strip() for line in expert.case.query.split("\n")}
    names = [
        re.split("[:：]| is ruled out", line)[0] for line in report.lines("excluded") if line not in quoted
    ]
    for line in report.lines("cause", "conclusion", "chain", "body"):
        for sentence in split_sentences(line) if line not in quoted and _MAY_DENY.search(fold(line)) else ():
            links = read_links(sentence, "", expert.vocabulary)
            names += [each.hypothesis for each in read_exclusions(sentence, "", links, expert.vocabulary)]
    keys = [expert.key(name) for name in names]
    return [
        c for c in expert.causes if any(same(comparable(own, key), key) for own in c.keys for key in keys)
    ]


def _quoted(causes: Sequence[Expected]) -> str:
    return " and ".join(f'"{cause.label}"' for cause in causes) or "no cause"
