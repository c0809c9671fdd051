"""Whether a report denies a cause. The name is found first, so a "not" that belongs to it denies nothing."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from caseloop.reader.agent_report import Report
from caseloop.stages.judge import wording
from caseloop.stages.judge.expert import Expected, Expert, covered
from caseloop.text.terms import MARK, NEGATOR, STOP, Token, alternation, fold

_MAY_DENY = re.compile(r"\bn[oe]|not\b|n't|~~|[^\x00-\x7f→]")
_LAST_WORD = re.compile(r"[a-z0-9]+[ _-]\Z")
_CONTEXT = 120  # characters on each side of a name
_LONGEST_NAME = 60  # tokens
_GAP = 1  # other words that may stand inside a name
_CLAUSE = r"(?:(?!\b(?:and|but|while|so|since|because|as|that|which)\b)[^,;.。\n()])*?"


class _Patterns(NamedTuple):
    cue: re.Pattern[str]
    before: re.Pattern[str]
    after: re.Pattern[str]
    later: re.Pattern[str]
    void: re.Pattern[str]


def is_denied(expert: Expert, cause: Expected, report: Report) -> bool:
    excluded = (line for line in report.lines("excluded") if line not in expert.lines)
    if any(_heads(expert, cause, line) for line in excluded):
        return True
    if _denies(expert, cause, "\n".join(report.lines("cause")), claiming=True):
        return True
    lines = report.lines("conclusion", "chain", "body")
    return any(_denies(expert, cause, line, claiming=False) for line in lines if line not in expert.lines)


def _heads(expert: Expert, cause: Expected, line: str) -> bool:
    """Whether an entry in a list of what was ruled out is about the cause."""
    return any(not expert.vocabulary.terms(line[: run[0].start]) for run in _mentions(expert, cause, line))


def _denies(expert: Expert, cause: Expected, text: str, *, claiming: bool) -> bool:
    """Outside the claim itself, a longer name that contains the cause's may be a rival's."""
    folded, patterns = fold(text), _patterns()
    if not (_MAY_DENY.search(folded) or patterns.cue.search(folded)):
        return False

    for run in _mentions(expert, cause, text):
        left = folded[max(0, run[0].start - _CONTEXT) : run[0].start]
        if patterns.void.search(left):
            continue
        if "not" not in cause.terms and any(token.kind == NEGATOR for token in run):
            return True
        if left.endswith("~~") and "~~" in folded[run[-1].end : run[-1].end + _CONTEXT]:
            return True
        # A cue's own words may be among the cause's, so the name may begin later or end sooner.
        starts = [run[index].start for index in range(len(run)) if _spells(cause, run[index:])]
        ends = [run[index].end for index in range(len(run)) if _spells(cause, run[: index + 1])]
        if any(
            _is_cue(cause, run, patterns.before.search(folded, max(0, start - _CONTEXT), start))
            for start in starts
        ):
            return True
        word = _LAST_WORD.search(left)
        if claiming or not (word and expert.vocabulary.terms(word[0])):
            pattern = patterns.later if claiming else patterns.after
            if any(_is_cue(cause, run, pattern.match(folded, end, end + _CONTEXT)) for end in ends):
                return True
    return False


def _is_cue(cause: Expected, run: list[Token], match: re.Match[str] | None) -> bool:
    """Whether a denial was found, in words that are not part of the name."""
    if not match:
        return False
    own = re.compile(alternation([match["cue"]]))
    is_inside = run[0].start <= match.start("cue") < run[-1].end
    return not any((own.search if is_inside else own.match)(fold(name)) for name in cause.names)


def _mentions(expert: Expert, cause: Expected, text: str) -> Iterator[list[Token]]:
    """Each stretch of the text that spells one of the cause's names."""
    run: list[Token] = []
    pending: list[Token] = []
    for token in (*expert.vocabulary.tokens(text), None):
        if token and token.term in cause.terms and (run or token.kind != NEGATOR):
            if run and "\n" in text[run[-1].end : token.start]:
                yield from _spelt(cause, run)
                run = []
            run, pending = [*run, *(pending if run else ()), token], []
        elif run:
            pending += [token] if token else []
            others = sum(each.kind not in (STOP, MARK) for each in pending)
            if not token or others > _GAP or (token.kind == MARK and token.raw not in ":()"):
                yield from _spelt(cause, run)
                run, pending = [], []


def _spelt(cause: Expected, run: list[Token]) -> Iterator[list[Token]]:
    if _spells(cause, run):
        yield run[:_LONGEST_NAME]


def _spells(cause: Expected, run: list[Token]) -> bool:
    terms = frozenset(token.term for token in run)
    return any(covered(key, terms) == 1 for key in cause.keys)


@cache
def _patterns() -> _Patterns:
    before, after = alternation(wording.DENIALS_BEFORE), alternation(wording.DENIALS_AFTER)
    links = rf"(?:[\s,.。:?()\"'*`—–-]|{alternation(wording.LINKS)}){{0,16}}"
    blamed = (
        r"(?:(?:\b(?:do|does|did|could|would) ?)?(?:not|n't)|cannot|can't|\w+n't|never"
        r"|不是|并非|不会|没有|未)"
        rf"(?: ?{alternation(wording.FILLERS)}| (?:have|real|main|actual|primary|contributing)\b"
        rf"|根本|主要|真正的?){{0,8}} ?{alternation(wording.BLAMES)}|\bno(?=[.!]|\Z)"
    )
    # "X ruled out Y" and "X is unlikely to clear" deny nothing of X.
    ends = (
        r"(?:(?<![a-z])|(?<=with)|(?! [a-z])|(?= (?:as|by|because|since|after|given|in|here|and|on|at|for|"
        r"due|based|from|(?:root )?cause|to (?:be|have|cause|explain|th))))"
    )
    denial = rf"(?:_[a-z]+)*{links}(?P<cue>{after}{ends}(?<!排除(?=[了\w]))(?!: ?\w)|{blamed})"
    return _Patterns(
        cue=re.compile(f"{before}|{after}"),
        before=re.compile(rf"(?P<cue>{before})(?:[ :\"'*`]|{alternation(wording.FILLERS)}){{0,24}}\Z"),
        after=re.compile(denial),
        later=re.compile(rf"{_CLAUSE}{denial}"),
        void=re.compile(
            rf"(?:{alternation(wording.CONDITIONS)}|\bno doubt|(?:not|n't|不能|无法|不) ?(?:yet |be )?"
            r"(?:rul|exclu|dismiss|排除))[^,;.。\n]*\Z"
        ),
    )
