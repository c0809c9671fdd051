"""Which words of a sentence are denied, in English and Chinese."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from caseloop.text import lexicon
from caseloop.text.terms import MARK, NEGATOR, NUMBER, STOP, WORD, Token, Vocabulary

_REACH = 4  # terms after a plain negator
_LONGEST_ITEM = 4  # terms in one item of a list
_LONGEST_LIST = 8  # items
_LONGEST_CLAUSE = 60  # tokens that one denial can cover, on either side

_TABLE = lexicon.table("negation")
_WORDS = {role: lexicon.words(text) for role, text in _TABLE["words"].items()}
_JOINERS = _WORDS["alternatives"] | _WORDS["additions"] | {","}
_BREAKS = _WORDS["ends"] | {"and"}
_CUES = {
    phrase.replace(" ", ""): role for role, text in _TABLE["cues"].items() for phrase in lexicon.phrases(text)
}
_OPENINGS = frozenset(
    "".join(parts[:length])
    for text in _TABLE["cues"].values()
    for parts in (phrase.split() if phrase.isascii() else phrase for phrase in lexicon.phrases(text))
    for length in range(1, len(parts) + 1)
)
_CLEARING = lexicon.ALL_CLEAR | {"none"}
_NOTABLE = _OPENINGS | _CLEARING | lexicon.NEGATORS
_DEPARTURES = _WORDS["departures"] | lexicon.ABOVE


class Denial(NamedTuple):
    """The words at `cue_start:cue_end` deny those at `start:end`.

    A `dismissal` says that the thing is not there or not to blame: "no sign of X", "X was ruled out",
    "X is fine". A plain negation may itself tell of a fault: "the pump did not start".
    """

    start: int
    end: int
    cue_start: int
    cue_end: int
    dismissal: bool


class _Scope(NamedTuple):
    covered: range
    cue: range
    dismissal: bool


def denials(text: str) -> list[Denial]:
    """Return the denials in a sentence, by character."""
    tokens = _vocabulary().tokens(text)
    return [
        Denial(tokens[span[0]].start, tokens[span[-1]].end, tokens[cue[0]].start, tokens[cue[-1]].end, firm)
        for span, cue, firm in _scopes(tokens)
        if span
    ]


def is_denied(text: str, start: int, end: int) -> bool:
    """Return whether words outside `text[start:end]` deny it. A "not" inside it is part of what it names."""
    tokens = _vocabulary().tokens(text)
    inside = [index for index, token in enumerate(tokens) if token.start < end and start < token.end]
    head = next((index for index in inside if tokens[index].kind in (WORD, NUMBER)), None)
    return head is not None and any(
        head in scope.covered and not inside[0] <= scope.cue[0] <= inside[-1] for scope in _scopes(tokens)
    )


def denied_tokens(tokens: Sequence[Token]) -> set[int]:
    """Return the indices of the tokens that are denied, and of the words that deny them."""
    return {index for scope in _scopes(tokens) for span in (scope.covered, scope.cue) for index in span}


@cache
def _vocabulary() -> Vocabulary:
    return Vocabulary()


def _scopes(tokens: Sequence[Token]) -> Iterator[_Scope]:
    done = 0
    for index in [index for index, token in enumerate(tokens) if token.raw in _NOTABLE]:
        if index < done:
            continue
        role, done = _cue_at(tokens, index)
        if scope := _scope(tokens, role, range(index, done)):
            done = scope.cue.stop
            yield scope


def _cue_at(tokens: Sequence[Token], start: int) -> tuple[str, int]:
    """Return the role of the longest cue that starts here, and where it ends."""
    found, phrase = ("", start + 1), ""
    for index in range(start, len(tokens)):
        raw = tokens[index].raw
        phrase += "not" if raw.endswith("n't") or raw == "cannot" else raw
        if phrase not in _OPENINGS:
            break
        if phrase in _CUES:
            found = _CUES[phrase], index + 1
    return found


def _scope(tokens: Sequence[Token], role: str, cue: range) -> _Scope | None:
    first = tokens[cue.start]
    is_numbering = [token.kind for token in tokens[cue.stop : cue.stop + 2]] == [MARK, NUMBER]
    if role == "void" or (first.raw == "no" and is_numbering and tokens[cue.stop].raw == "."):  # "No. 3"
        return _Scope(range(0), range(cue.stop, cue.stop), False)
    if first.kind == NEGATOR and role not in ("after", "either"):
        following, end = _after_fillers(tokens, cue.stop if role else cue.start + 1)
        if following == "either" or (following == "after" and not role):  # "cannot be ruled out"
            return _Scope(range(0), range(end, end), False)
        if following == "verdicts" and _gives_verdict(tokens, cue, end):
            return _dismissal(tokens, range(cue.start, end))
    if role == "final":
        is_doubted = any(token.kind == NEGATOR for token in tokens[max(0, cue.start - 2) : cue.start])
        is_whole = _closes(tokens, cue.stop) or tokens[cue.stop].raw == "as"
        return _dismissal(tokens, cue) if is_whole and not is_doubted else None
    if not role and first.raw == "free" and cue.start > 1 and _closes(tokens, cue.stop):  # "is leak-free"
        link, word = tokens[cue.start - 2 : cue.start]
        if word.kind == WORD and (link.raw in _WORDS["auxiliaries"] or link.raw == "and"):
            return _Scope(range(cue.start - 1, cue.start), cue, True)
    if role == "either":
        is_passive = any(t.raw in _WORDS["auxiliaries"] for t in tokens[max(0, cue.start - 3) : cue.start])
        is_done = _closes(tokens, cue.stop) or (is_passive and tokens[cue.stop].raw in _WORDS["sequels"])
        role = "after" if is_done or tokens[cue.stop].raw in ("as", "by", "after") else "before"
    if role == "after" and (_closes(tokens, cue.stop) or tokens[cue.stop].raw in _WORDS["sequels"]):
        return _dismissal(tokens, cue)
    if role == "after" and tokens[cue.stop - 1].raw in ("as", "a"):
        return _dismissal(tokens, cue)
    if role == "before":
        covered = _following(tokens, cue.stop, whole=True)
        return _Scope(covered, cue, True) if covered else _dismissal(tokens, cue)
    if first.kind == NEGATOR:
        cue = range(cue.start, cue.start + 1)
        if first.raw in ("no", "无", "没有") and _closes(tokens, cue.stop):  # "bearing damage: no"
            return _dismissal(tokens, cue)
        is_nor = first.raw == "nor"
        return _Scope(_following(tokens, cue.stop, whole=is_nor), cue, is_nor)
    return _all_clear(tokens, cue.start) if first.raw in _CLEARING else None


def _after_fillers(tokens: Sequence[Token], start: int) -> tuple[str, int]:
    for index in range(start, min(len(tokens), start + _LONGEST_LIST)):
        role, end = _cue_at(tokens, index)
        if role:
            return role, end
        if _breaks(tokens[index]) and tokens[index].raw != "yet":
            break
        if tokens[index].kind != STOP and tokens[index].raw not in _WORDS["fillers"]:
            break
    return "", start


def _gives_verdict(tokens: Sequence[Token], cue: range, end: int) -> bool:
    """Return whether a negation clears its subject, as "X did not cause Y" does and "no cause" does not."""
    negator, last = tokens[cue.start].raw, tokens[end - 1].raw
    if negator in ("no", "without", "neither", "nor") or _is_pronoun(tokens, cue.start):
        return negator == "no" and last in ("problem", "issue") and _closes(tokens, end)
    if last.startswith(("caus", "explain", "contribut", "for")) or last in ("导致", "造成", "引起"):
        return True
    return _closes(tokens, end) or tokens[end].raw in (*_WORDS["sequels"], "of", "behind")


def _is_pronoun(tokens: Sequence[Token], before: int) -> bool:
    """Return whether the speaker is the subject: "we did not cause it"."""
    return any(token.raw in ("we", "i", "我们") for token in tokens[max(0, before - 2) : before])


def _breaks(token: Token) -> bool:
    return token.raw not in ":=、" if token.kind == MARK else token.raw in _BREAKS


def _closes(tokens: Sequence[Token], index: int) -> bool:
    return index >= len(tokens) or _breaks(tokens[index]) or tokens[index].raw == "了"


def _clause_start(tokens: Sequence[Token], end: int) -> int:
    start = end
    while start > max(0, end - _LONGEST_CLAUSE) and not _breaks(tokens[start - 1]):
        start -= 1
    return start


def _terms(tokens: Sequence[Token]) -> list[Token]:
    return [token for token in tokens if token.kind in (WORD, NUMBER)]


def _is_item(tokens: Sequence[Token]) -> bool:
    """Return whether the words name a thing, and say nothing of it."""
    terms = _terms(tokens)
    return (
        0 < len(terms) <= _LONGEST_ITEM
        and not any(t.raw in _WORDS["auxiliaries"] or t.kind in (NEGATOR, NUMBER) for t in tokens)
        and not any(t.raw.endswith("ed") or t.term in ("high", "low") for t in terms[1:])
    )


def _dismissal(tokens: Sequence[Token], cue: range) -> _Scope | None:
    """Return the subject before the cue: a list, or what "it" or "which" stands for."""
    start = _clause_start(tokens, cue.start)
    own = tokens[start : cue.start]
    if any(token.raw in _WORDS["conditions"] for token in own):
        return None
    if not _terms(own):
        while start > max(0, cue.start - _LONGEST_CLAUSE) and not _terms(tokens[start : cue.start]):
            start = _clause_start(tokens, start - 1)
    elif any(token.raw in _WORDS["plurals"] for token in (*own, tokens[cue.start])):
        start = _list_start(tokens, start, is_clearing=tokens[cue.start].raw in _CLEARING - {"absent"})
    return _Scope(range(start, cue.start), cue, True)


def _list_start(tokens: Sequence[Token], start: int, *, is_clearing: bool) -> int:
    for count in range(_LONGEST_LIST):
        if not start or tokens[start - 1].raw not in (("and", ",") if count else ("and",)):
            break
        end = start - 1 - (start > 1 and tokens[start - 2].raw == ",")
        begin = _clause_start(tokens, end)
        terms = _terms(tokens[begin:end])
        # "The pump vibrates and the bearings are fine" is no list.
        may_tell = any(t.raw.endswith(("s", "ing")) for t in terms[1:]) or any(
            t.term in ("high", "low") for t in terms
        )
        if not _is_item(tokens[begin:end]) or (is_clearing and may_tell):
            break
        start = begin
    return start


def _all_clear(tokens: Sequence[Token], index: int) -> _Scope | None:
    """Return the scope of a statement such as "X is normal" or "X is within its normal range", if any."""
    end = next((end for end in range(index + 1, index + 4) if _closes(tokens, end)), None)
    if end is None or (tokens[index].raw == "none" and end > index + 1):
        return None
    clause = tokens[_clause_start(tokens, index) : end]
    if any(t.kind == NEGATOR or t.term in ("high", "low") or t.raw in _DEPARTURES for t in clause):
        return None
    if index and tokens[index - 1].raw.endswith("x") and tokens[index - 1].raw[0].isdigit():  # "2x normal"
        return None
    if not _terms(clause[: index - end]) and (end > index + 1 or len(clause) == 1):  # "normal pressure"
        return _Scope(range(index + 1, end), range(index, index + 1), True)
    return _dismissal(tokens, range(index, end))


def _following(tokens: Sequence[Token], start: int, *, whole: bool) -> range:
    """Return what a cue denies after it: the next few terms, or with `whole` all of its object."""
    is_clause = any(token.raw in ("that", "it", "the") for token in tokens[start : start + 1]) and (
        tokens[start].raw == "that" or tokens[start - 1].raw in ("think", "believe", "because")
    )
    end, reach = start, _REACH
    while end < min(len(tokens), start + _LONGEST_CLAUSE):
        token = tokens[end]
        if token.raw in _WORDS["alternatives"]:
            reach = _REACH
        elif token.kind == NEGATOR or (
            token.kind == MARK and token.raw in ":=" and (end > start or not whole)
        ):
            break
        elif _breaks(token):
            if not _goes_on(tokens, end, whole=whole or tokens[start - 1].raw == "without"):
                break
            reach = _REACH
        elif whole and not is_clause and _ends_subject(token) and _terms(tokens[start:end]):
            break
        elif token.kind in (WORD, NUMBER) and not whole:
            if not reach:
                break
            reach -= 1
        end += 1
    return range(start, end)


def _ends_subject(token: Token) -> bool:
    return token.raw in _WORDS["predicates"] or token.raw in _WORDS["auxiliaries"]


def _goes_on(tokens: Sequence[Token], index: int, *, whole: bool) -> bool:
    """Return whether a list goes on at this comma or "and".

    It must close with "or", or with "and" if `whole`.
    """
    is_closed = False
    for _ in range(_LONGEST_LIST):
        if index >= len(tokens) or tokens[index].raw not in _JOINERS:
            break
        joiner = tokens[index].raw
        is_choice = joiner in _WORDS["alternatives"]
        is_closed = is_choice or (whole and joiner != ",")
        end = index + 1
        while not _closes(tokens, end) and tokens[end].raw not in _JOINERS and end < index + _LONGEST_CLAUSE:
            end += 1
        if is_choice:
            return True
        if end > index + 1 and not _is_item(tokens[index + 1 : end]):
            return False
        if is_closed:
            return True
        index = end
    return False
