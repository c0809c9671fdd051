"""What one claim puts forward: the phrases that name a cause, and the rivals that it lists beside them."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from caseloop.reader.agent_report import Claim
from caseloop.reader.cues import phrases_of
from caseloop.stages.judge import wording
from caseloop.stages.judge.expert import Expert, covered
from caseloop.stages.judge.naming import is_backed, is_cause, is_excluded
from caseloop.text.names import opposed
from caseloop.text.sentences import split_sentences
from caseloop.text.terms import MARK, NUMBER, STOP, alternation, fold

_CAUSING = (*phrases_of("forward"), *phrases_of("making"))
_CAUSED = (*phrases_of("backward"), *phrases_of("made"))
_EXPLANATION = re.compile(alternation((*_CAUSING, *_CAUSED, *wording.ELABORATIONS)))
_BACKWARD, _HEDGE, _GUESS = (
    re.compile(alternation(each)) for each in (_CAUSED, wording.HEDGES, wording.GUESSES)
)
_CONTRAST = re.compile(
    rf"(?:{alternation(wording.CONTRASTS)}"
    r"|(?:^|(?<=[,;(]))(?: ?(?:it is |it's )?not\b(?! enough| only)|不是|并非))[^,;。]*"
)
_LEAD = re.compile(
    r"\W*(?:(?:\w+ ){0,4}(?:causes?|culprit|candidates?|suspects?)(?: of [^,;:]{1,60}?)?"
    r"(?: (?:is|was|are|were|includes?)\b:?|:)(?: that\b)?|\w{0,4}(?:根因|原因)(?:是|为|在于|:)"
    r"|(?:confirmed|suspected|probable)\b:?)"
)
_SEPARATOR = re.compile(
    r",(?!\d{3})|[;|、+&]|\b[a-z\d]\) |(?<!\b[a-z])\. |(?<!\b\d)/(?![a-z]\b)"
    r"|\b(?:or|and|vs|versus|plus|as well as)\b|或者?|还是|以及|和"
)
_ASIDE = re.compile(r"\(([^()]*)\)")
_PLACE = re.compile(r"\b(?:on|in|at) [\w.-]+/[\w./-]+")
_VERB_PHRASE = re.compile(
    r"\W*(?:\w+ing|kept|left|held|made) (?:the|an?|its)\b|\W*\w+ed (?:\w+ )?(?:the|an?|by|in|at|on|to|from)\b"
)
_LONGEST_NAME = 8  # terms
_SUPPORTED = 0.5


class Stance(NamedTuple):
    """`named` are the phrases given as the cause. A stray is one odd member of a compound such as "A/B/C"."""

    named: list[str]
    rivals: list[str]
    strays: list[str]


def read_stance(expert: Expert, claim: Claim) -> Stance:
    stance = _opening_stance(expert, claim)
    if len(expert.causes) == 1:
        return stance
    later = [*split_sentences(claim.text)[1:], *claim.detail.split("\n")]
    more = [name for line in later for name in _stance(expert, line).named if is_cause(expert, name)]
    return stance._replace(named=stance.named + more)


def _opening_stance(expert: Expert, claim: Claim) -> Stance:
    details = [each for line in claim.detail.split("\n") for each in split_sentences(line)]
    if any(expert.key(claim.text) in cause.keys for cause in expert.causes):
        if not (expert.case.root_causes and details):
            return Stance([claim.text], _further(expert, details), [])
        return Stance([claim.text], _described(expert, details[0]) + _further(expert, details[1:]), [])
    first, *rest = [*(split_sentences(claim.text) or [claim.text]), *details]
    stance = _stance(expert, first)
    if not any(is_cause(expert, name) for name in stance.named):
        is_sign = not stance.rivals  # it opens with a symptom, and goes on to explain it
        for sentence in rest:
            is_reason = _continues(expert, sentence) and _BACKWARD.search(_outside_asides(sentence))
            if is_sign or is_reason or _LEAD.match(fold(sentence)):
                later = _stance(expert, sentence)
                if any(is_cause(expert, name) for name in later.named):
                    stance = later
                    break
    return stance._replace(rivals=stance.rivals + _further(expert, rest))


def _described(expert: Expert, line: str) -> list[str]:
    """The rivals in a line that describes the claim. A label's may be in the words of another case."""
    if any(expert.key(line) in cause.keys for cause in expert.causes):
        return []
    stance = _stance(expert, line)
    is_list = len(stance.rivals) > 1 or _HEDGE.search(fold(line))
    return stance.rivals if is_list and any(is_cause(expert, name) for name in stance.named) else []


def _stance(expert: Expert, sentence: str) -> Stance:
    text = _asserted(expert, sentence)
    parts = list(_parts(expert, text))
    if not parts:
        return Stance([], [], [])
    upstream = [part for index, (cue, part) in enumerate(parts) if not index or _BACKWARD.fullmatch(cue)]
    blamed = upstream
    named = [part for part in upstream if is_cause(expert, part)]
    rivals, strays = [], []
    if not named and is_backed(expert, parts[0][1]) and is_cause(expert, text):
        named, upstream = [text], upstream[:1]  # the name itself tells of a cause and its effect
        rivals += _unbacked(expert, parts[-1][1]) if len(_unbacked(expert, parts[-1][1])) > 1 else []
    else:  # "A due to B" blames B, but "A causing B due to C" still blames A
        reasons = [part for _, part in takewhile(lambda each: _BACKWARD.fullmatch(each[0]), parts[1:])]
        upstream = named or reasons[-1:] or upstream[:1]
    for part in upstream:
        items = _items(expert, part)
        unbacked = [item for item in items if not is_backed(expert, item)]
        is_compound = part.count("/") == len(items) - 1 > 1 and " /" not in part
        if is_compound and len(unbacked) == 1 and not is_excluded(expert, unbacked[0]):
            strays += unbacked
        elif len(items) > 1 or not named:
            rivals += unbacked
    rivals += [name for name in named if _is_stuffed(expert, name)]
    rivals += [part for part in blamed if part not in upstream and is_excluded(expert, part)]
    for part in (part for _, part in parts if part not in upstream):
        rivals += _appended(expert, part)
    for aside in _ASIDE.finditer(fold(text)):
        inner = text[slice(*aside.span(1))]
        if _HEDGE.match(aside[1]) or _GUESS.search(aside[1]) or aside[1].startswith("also "):
            rivals += [item for item in _items(expert, inner) if not is_backed(expert, item)]
    return Stance(named or upstream, rivals, strays)


def _is_stuffed(expert: Expert, text: str) -> bool:
    """A heap of words with no grammar, which a cause's name is sure to be among."""
    tokens = expert.vocabulary.tokens(text)
    if len(tokens) <= _LONGEST_NAME or any(token.kind in (STOP, MARK) for token in tokens):
        return False
    return len(expert.key(text).difference(*expert.statements)) > _LONGEST_NAME / 2


def _asserted(expert: Expert, sentence: str) -> str:
    """Without the words that introduce the cause, and without what it is set against."""
    folded = fold(sentence)
    for contrast in reversed(list(_CONTRAST.finditer(folded))):
        if contrast.start() or not any("not" in cause.terms for cause in expert.causes):
            sentence = sentence[: contrast.start()] + sentence[contrast.end() :]
    lead = _LEAD.match(fold(sentence))
    return sentence[lead.end() :] if lead else sentence


def _outside_asides(text: str) -> str:
    folded = fold(text)
    for pattern in (_ASIDE, _PLACE):
        folded = pattern.sub(lambda aside: "_" * len(aside[0]), folded)
    return folded


def _parts(expert: Expert, text: str) -> Iterator[tuple[str, str]]:
    """The statements of cause and effect, each with the cue before it."""
    start, before = 0, ""
    for cue in (*_EXPLANATION.finditer(_outside_asides(text)), None):
        part = text[start : cue.start() if cue else None]
        if expert.vocabulary.terms(part):
            yield before, part
        if cue:
            start, before = cue.end(), cue[0]


def _items(expert: Expert, text: str) -> list[str]:
    """The members of a list, without the phrases that only go on about the member before."""
    items: list[str] = []
    start, is_choice = 0, False
    for separator in (*_SEPARATOR.finditer(_outside_asides(text)), None):
        item = text[start : separator.start() if separator else None].strip(" .。")
        if expert.vocabulary.terms(item) and (not items or is_choice or not _continues(expert, item)):
            items.append(item)
        if separator:
            start, is_choice = separator.end(), bool(_HEDGE.fullmatch(separator[0]))
    return items


def _continues(expert: Expert, text: str) -> bool:
    folded, tokens = fold(text), expert.vocabulary.tokens(text)
    if not tokens or _GUESS.search(folded):
        return not tokens
    return tokens[0].raw in wording.CONTINUATIONS or bool(_VERB_PHRASE.match(folded))


def _unbacked(expert: Expert, part: str) -> list[str]:
    return [item for item in _items(expert, part)[1:] if not is_backed(expert, item)]


def _appended(expert: Expert, part: str) -> list[str]:
    """Candidates added after an explanation. "X, Y and Z" there is a list of effects."""
    folded = _outside_asides(part)
    unbacked = _unbacked(expert, part)
    is_hedged = bool(re.search(r", ?(?:or\b|或)", folded) or _GUESS.search(folded))
    is_choice = is_hedged or any(_has_other_code(expert, item) for item in unbacked)
    return unbacked if is_choice or (len(unbacked) > 1 and not re.search(r"\band\b|和|以及", folded)) else []


def _further(expert: Expert, sentences: list[str]) -> list[str]:
    """Of the sentences after a claim, those that offer another cause and do not explain this one."""
    rivals, unsupported = [], []
    for sentence in sentences:
        key, folded = expert.key(sentence), fold(sentence)
        if _GUESS.search(folded) or _HEDGE.match(folded) or _LEAD.match(folded):
            rivals += _stance(expert, sentence).rivals
        elif _continues(expert, sentence) or sentence in expert.lines:
            continue
        elif is_backed(expert, sentence):
            rivals += _described(expert, sentence)
        elif _is_bare_phrase(expert, _outside_asides(sentence)) or _has_other_code(expert, sentence):
            rivals.append(sentence)
        elif len(key) <= _LONGEST_NAME and all(covered(key, each) < _SUPPORTED for each in expert.statements):
            unsupported.append(sentence)
    return rivals + (unsupported if len(unsupported) > 1 else [])


def _has_other_code(expert: Expert, text: str) -> bool:
    """Whether it opens with a code like the cause's."""
    code = frozenset(expert.vocabulary.terms(text)[:1])
    return any(len(key) == 1 and opposed(key, code) for cause in expert.causes for key in cause.keys)


def _is_bare_phrase(expert: Expert, sentence: str) -> bool:
    tokens = expert.vocabulary.tokens(_ASIDE.sub("", sentence))
    return len(tokens) <= _LONGEST_NAME and not any(token.kind in (STOP, NUMBER) for token in tokens[1:])
