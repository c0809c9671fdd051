"""Terms: the words of a text, folded so that inflection, script and synonyms make no difference."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import Stemmer

from caseloop.text import lexicon
from caseloop.text.units import UNITS
from caseloop.text.width import narrow

WORD, STOP, NEGATOR, NUMBER, MARK = range(5)

_HAN = "\u3400-\u9fff"
HAN = re.compile(f"[{_HAN}]")
_MARKS = str.maketrans("，；：（）！？＝＞＜’．", ",;:()!?=><'.")
_UNIT = "|".join(map(re.escape, sorted(UNITS, key=len, reverse=True)))
_TOKEN = re.compile(
    r"(?P<code>\d+(?:[.:/-]\d+){2,}|\d+[/:]\d+)"
    r"|(?P<number>(?:(?<![a-z0-9_)%-])-)?(?>\d{1,18}(?:,\d{3}(?!\d)){0,5}(?:\.\d{1,20})?))"
    rf"(?: ?(?P<unit>{_UNIT})(?:(?<![a-z])|(?![a-z0-9]))|(?![a-z0-9]))"
    r"|(?P<word>[a-z0-9\u00c0-\u024f\u0370-\u1fff\u3040-\u30ff\uac00-\ud7af]+(?:'[a-z]{1,2}\b)?)"
    rf"|(?P<han>[{_HAN}]+)"
    r"|(?P<mark>[,;:()!?=<>≥≤@~。、→]|\.(?![a-z0-9]))"
)
_stem: Callable[[str], str] = Stemmer.Stemmer("english", 0).stemWord


class Token(NamedTuple):
    """`raw` is the folded text at `start:end`. A number's is its digits, and its unit stands apart."""

    term: str
    kind: int
    start: int
    end: int
    raw: str
    unit: str = ""


def fold(text: str) -> str:
    """Lower case, Simplified and narrow, with each character where it was."""
    if text.isascii():
        return text.lower()
    text = narrow(text).translate(_MARKS)
    return (
        _in_place(_to_simplified(), _in_place(str.lower, text))
        if HAN.search(text)
        else _in_place(str.lower, text)
    )


def alternation(phrases: Iterable[str]) -> str:
    """A pattern for any of the phrases, the longest first. Latin words match only whole."""
    ordered = sorted(set(phrases), key=lambda phrase: (-len(phrase), phrase))
    escaped = "|".join(re.escape(phrase).replace(r"\ ", r"\s+") for phrase in ordered)
    return f"(?:{_EDGE}(?:{escaped}){_EDGE})"


_EDGE = "(?:(?<![a-z0-9])|(?![a-z0-9]))"


class Vocabulary:
    """Reads terms. In each group of `glossary`, the later phrases fold to the first."""

    def __init__(self, glossary: Sequence[Sequence[str]] = ()) -> None:
        self._glossary = glossary
        self._tables: dict[bool, tuple[re.Pattern[str], dict[str, str]]] = {}
        self._terms: dict[str, tuple[str, ...]] = {}

    def tokens(self, text: str) -> list[Token]:
        folded = fold(text)
        pattern, folds = self._tables.get(folded.isascii()) or self._table(folded.isascii())
        tokens: list[Token] = []
        position = 0
        for match in pattern.finditer(folded):
            tokens += _scan(folded[position : match.start()], position)
            phrase = " ".join(match[0].split())
            tokens += (Token(term, WORD, *match.span(), phrase) for term in _whole_terms(folds[phrase]))
            position = match.end()
        tokens += _scan(folded[position:], position)
        return tokens

    def _table(self, only_ascii: bool) -> tuple[re.Pattern[str], dict[str, str]]:
        """English text has a table of its own, so that reading it loads no Chinese dictionary."""
        folds = {
            phrase: row[0]
            for row in map(lexicon.phrases, lexicon.SYNONYMS)
            for phrase in row
            if " " in phrase
        }
        for group in self._glossary:
            for phrase in (phrase for phrase in group if phrase.isascii() or not only_ascii):
                spelling = " ".join(fold(phrase).split())
                folds |= {spelling: group[0], spelling + "s": group[0]}
        self._tables[only_ascii] = re.compile(alternation(folds)), folds
        return self._tables[only_ascii]

    def terms(self, text: str) -> tuple[str, ...]:
        """The words and numbers that carry meaning, in order."""
        if text not in self._terms:
            self._terms[text] = content(self.tokens(text))
        return self._terms[text]


def content(tokens: Iterable[Token]) -> tuple[str, ...]:
    return tuple(token.term for token in tokens if token.kind in (WORD, NUMBER))


def term_of(word: str) -> str:
    return _classify(word)[0]


def has_digit(term: str) -> bool:
    return not term.isalpha() and any(map(str.isdigit, term))


def _scan(folded: str, offset: int) -> Iterator[Token]:
    for match in _TOKEN.finditer(folded):
        raw, group = match[0], match.lastgroup
        start, end = match.start() + offset, match.end() + offset
        if group == "word":
            yield Token(*_classify(raw), start, end, raw)
        elif group == "han":
            for word in _cut()(raw):
                yield Token(*_classify(word), start, start + len(word), word)
                start += len(word)
        elif group in ("number", "unit"):
            digits, unit = match["number"].replace(",", ""), match["unit"] or ""
            yield Token(digits + unit, NUMBER, start, end, digits, unit)
        else:
            yield Token(raw, WORD if group == "code" else MARK, start, end, raw)


@cache
def _whole_terms(phrase: str) -> tuple[str, ...]:
    """A glossary's Chinese term is one word, whatever the segmenter would make of it."""
    folded = fold(phrase)
    if all(map(HAN.match, folded)):
        return (term_of(folded),)
    return content(_scan(folded, 0)) or (folded,)


@cache
def _classify(word: str) -> tuple[str, int]:
    if word in lexicon.NEGATORS:
        return "not", NEGATOR
    word = word.removesuffix("'s")
    if word in lexicon.STOP_WORDS or lexicon.STOP_CHARACTERS.issuperset(word):
        return word, STOP
    stem = _stem(word) if word.isalpha() else word
    return _synonyms().get(stem, stem), WORD


@cache
def _synonyms() -> dict[str, str]:
    rows = map(lexicon.phrases, lexicon.SYNONYMS)
    return {_stem(word): _stem(row[0]) for row in rows for word in row if " " not in word}


def _in_place(change: Callable[[str], str], text: str) -> str:
    changed = change(text)
    return changed if len(changed) == len(text) else "".join(change(each)[:1] or each for each in text)


@cache
def _to_simplified() -> Callable[[str], str]:
    import opencc

    convert: Callable[[str], str] = opencc.OpenCC("t2s").convert
    return lambda text: convert(text).replace("接著", "接着").replace("味著", "味着")


@cache
def _cut() -> Callable[[str], list[str]]:
    import rjieba

    cut: Callable[[str], list[str]] = rjieba.cut
    return cut
