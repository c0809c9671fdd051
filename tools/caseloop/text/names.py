"""Whether two phrases name the same thing. Likeness of spelling is never enough."""

import re
from functools import cache

from caseloop.text import lexicon
from caseloop.text.terms import NEGATOR, NUMBER, WORD, Vocabulary, fold, has_digit, term_of

Key = frozenset[str]

_SHARED = 0.6  # of the longer name's terms, for a shorter name to mean the same
_REMARK = re.compile(r" ?[(（]([^()（）]*)[)）]")
_CODE = re.compile(r"[A-Za-z]{0,4}-?\d{1,6}\s*[:：]\s*(?=\S)")
_UNKNOWN = re.compile(
    r"\W*(?:still |currently |尚|仍)?(?:not (?:yet )?(?:known|found|identified|determined)"
    r"|unknown\W*(?:$|:|at this|as of|yet)|unclear|undetermined|tbd"
    r"|(?:none|open)\W*$|n/a|under investigation|不明|未知|未明|待查)"
)


def is_unknown(name: str) -> bool:
    """Return whether the words say that no cause was found."""
    return bool(_UNKNOWN.match(fold(name)))


def key_of(name: str, vocabulary: Vocabulary) -> Key:
    tokens = vocabulary.tokens(name)
    terms = frozenset(token.term for token in tokens if token.kind in (WORD, NUMBER, NEGATOR))
    return (terms - _vague()) or terms or frozenset({name.casefold()})


def spellings(name: str) -> list[str]:
    """Return the ways in which a name says the same: "E4: pump stalled (no flow)" says it in three."""
    main = _REMARK.sub("", name).strip() or name
    code = _CODE.match(main)
    parts = [main[code.end() :], code[0].strip(" :：")] if code else [main]
    return parts + [remark for remark in remarks(name) if len(remark.split()) > 1]


def remarks(name: str) -> list[str]:
    """Return what the name has in parentheses."""
    return _REMARK.findall(name)


def same(one: Key, other: Key) -> bool:
    """Return whether the names are equal, or one only adds a little detail that keeps the meaning."""
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) >= _SHARED * len(long) and refines(long, short))


def refines(long: Key, short: Key) -> bool:
    return short <= long and not any(has_digit(term) or term in _reversers() for term in long - short)


def opposed(one: Key, other: Key) -> bool:
    """Return whether the names differ by a word and its opposite, or by one identifier for another."""
    left, right = one - other, other - one
    numbered = {_shape(term) for term in left if has_digit(term)}
    if opposite_words(one, other) or (numbered and not numbered.isdisjoint(map(_shape, right))):
        return True
    return not {term.rstrip("+#") for term in left}.isdisjoint(term.rstrip("+#") for term in right)  # C++, C#


def opposite_words(one: Key, other: Key) -> bool:
    left, right = one - other, other - one
    return any(
        not right.isdisjoint(_opposites().get(term, ())) or _with_prefix(term, right) for term in left
    ) or any(_with_prefix(term, left) for term in right)


def has_opposite(term: str) -> bool:
    return term in _opposites()


def reverses(one: Key, other: Key) -> bool:
    return not _reversers().isdisjoint(one ^ other)


def _with_prefix(term: str, others: Key) -> bool:
    """Return whether the others have the term's negative: "unlocked", for "locked"."""
    return len(term) > 3 and any(prefix + term in others for prefix in lexicon.NEGATIVE_PREFIXES)


def _shape(term: str) -> str:
    return re.sub(r"-?[\d.]+", "0", term)


@cache
def _vague() -> Key:
    return frozenset(map(term_of, lexicon.VAGUE))


@cache
def _reversers() -> Key:
    return frozenset(map(term_of, lexicon.REVERSERS | lexicon.PREFIXES)) | {"not"}


@cache
def _opposites() -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for one, other in (map(term_of, pair.split()) for pair in lexicon.OPPOSITES):
        found.setdefault(one, set()).add(other)
        found.setdefault(other, set()).add(one)
    return found
