"""Terms: the words of a text, folded so that inflection, script and synonyms make no difference."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import msgspec
import Stemmer

from caseloop.text import lexicon
from caseloop.text.quantities import NUMBER_WORDS, read_quantity

WORD, STOP, NEGATOR, NUMBER, MARK = range(5)

_HAN = "\u3400-\u9fff"
HAN = re.compile(f"[{_HAN}]")
KANA = re.compile("[\u3041-\u30fa]")
_PAIR = re.compile("..?")  # most Japanese compounds are made of words of two characters
_INVISIBLE = "\u00ad\u200b-\u200d\u2060\ufeff"
_LETTER = "a-z0-9\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0300-\u1fff\uac00-\ud7af\ufb00-\ufb06"
_WORD = rf"[{_LETTER}]++(?:[{_INVISIBLE}]++[{_LETTER}]++)*+(?:'[a-z]{{1,2}}\b|(?<=[a-z])(?:\+\+|#)(?!\w))?"
# Japanese has no spaces, so a word ends where the script changes.
_EAST_ASIAN = f"|([{_HAN}]+)|([\u3041-\u309f]+|[\u3099\u309a\u30a1-\u30fa\u30fc-\u30ff]+)"
_TOKEN = (
    rf" ?+(?:((?!\d){_WORD})"
    r"|((?:(?<![a-z0-9_)%°℃℉-])-)?(?:(?<![\w.)\]])\.)?(?=\d))"  # before a number's first digit
    r"|([,;:()!?=<>≥≤@~。、→]|\.(?![a-z0-9]))"
    rf"{_EAST_ASIAN})"
)
_A_WORD, _BEFORE_NUMBER, _A_MARK, _KANA = 1, 2, 3, 5
_DIGIT = re.compile("[0-9]")
_ACCENT = re.compile(f"(?<=[a-z])[\u0300-\u036f]+|[{_INVISIBLE}]")
_MINUS_WORDS, _UNIT_NOUNS = NUMBER_WORDS["minus"], NUMBER_WORDS["nouns"]
_REMEMBERED = 100_000
_Finder = Callable[[str, int], Iterator[re.Match[str]]]
_Matcher = Callable[[str, int], re.Match[str] | None]
_stem: Callable[[str], str] = Stemmer.Stemmer("english", 0).stemWord


class Token(msgspec.Struct, frozen=True, gc=False):
    """A word, number or mark. `raw` is its folded text, or a number's digits without the `unit`."""

    term: str
    kind: int
    start: int
    end: int
    raw: str
    unit: str = ""


class _PlainForms(dict[int, str]):
    """Each character's ordinary form in lower case, where that is one character too."""

    def __missing__(self, code: int) -> str:
        character = "\ufffd" if 0xD800 <= code <= 0xDFFF else chr(code)  # an argument's undecodable byte
        plain = unicodedata.normalize("NFKC", character)
        if len(plain) != 1 or unicodedata.category(character) == "No" or character == "⁻":  # "10⁶", "①"
            plain = character
        self[code] = plain.lower()[0]
        return self[code]


_PLAIN_FORMS = _PlainForms(str.maketrans(dict(zip("’ʼ−‐‑‒–º˚〜", "''-----°°~", strict=True))))


def fold(text: str) -> str:
    """Return the text in lower case, Simplified and narrow, with each character where it was."""
    if text.isascii():
        return text.lower()
    text = text.translate(_PLAIN_FORMS)
    return _in_place(_to_simplified(), text) if HAN.search(text) else text


def alternation(phrases: Iterable[str]) -> str:
    """Return a pattern for any of the phrases, the longest first. Latin words match only whole."""
    ordered = sorted(set(phrases), key=lambda phrase: (-len(phrase), phrase))
    escaped = "|".join(re.escape(phrase).replace(r"\ ", r"\s+") for phrase in ordered)
    return f"(?:{_EDGE}(?:{escaped}){_EDGE})"


_EDGE = "(?:(?<![a-z0-9])|(?![a-z0-9]))"


class _Phrases(NamedTuple):
    """Phrases to fold. `hint` is quick to search for, and is in any text that has a match of `pattern`."""

    hint: re.Pattern[str]
    pattern: re.Pattern[str]
    folds: dict[str, str]


class Vocabulary:
    """Reads terms. In each group of `glossary`, the later phrases fold to the first."""

    def __init__(self, glossary: Sequence[Sequence[str]] = ()) -> None:
        self.glossary = glossary
        self._tables: dict[bool, _Phrases] = {}
        self._terms: dict[str, tuple[str, ...]] = {}

    def tokens(self, text: str) -> list[Token]:
        folded = fold(text)
        is_ascii = folded.isascii()
        hint, pattern, folds = self._tables.get(is_ascii) or self._table(is_ascii)
        tokens: list[Token] = []
        position = 0
        for match in pattern.finditer(folded) if hint.search(folded) else ():
            _scan(text[position : match.start()], folded[position : match.start()], position, tokens)
            phrase = " ".join(match[0].split())
            tokens += (Token(term, WORD, *match.span(), phrase) for term in _whole_terms(folds[phrase]))
            position = match.end()
        _scan(text[position:], folded[position:], position, tokens)
        return tokens

    def _table(self, only_ascii: bool) -> _Phrases:
        """Build the table of phrases. English has its own, so that reading it loads no Chinese dictionary."""
        folds = {phrase: row[0] for row in lexicon.SYNONYMS for phrase in row if " " in phrase}
        for group in self.glossary:
            for phrase in (phrase for phrase in group if phrase.isascii() or not only_ascii):
                for form in (unicodedata.normalize("NFC", phrase), unicodedata.normalize("NFD", phrase)):
                    spelling = " ".join(fold(form).split())
                    folds |= {spelling: group[0], spelling + "s": group[0]}
        parts = {
            r"\s" + re.escape(phrase.split()[1]) if " " in phrase else re.escape(phrase) for phrase in folds
        }
        hint = re.compile("|".join(sorted(parts)))
        self._tables[only_ascii] = _Phrases(hint, re.compile(alternation(folds)), folds)
        return self._tables[only_ascii]

    def terms(self, text: str) -> tuple[str, ...]:
        """Return the words and numbers that carry meaning, in order."""
        if text not in self._terms:
            if len(self._terms) >= _REMEMBERED:
                self._terms.clear()
            self._terms[text] = content(self.tokens(text))
        return self._terms[text]


def content(tokens: Iterable[Token]) -> tuple[str, ...]:
    return tuple([token.term for token in tokens if token.kind in (WORD, NUMBER)])


@lru_cache(maxsize=_REMEMBERED)
def term_of(word: str) -> str:
    return _classify(word)[0]


@cache
def fault_terms() -> frozenset[str]:
    """Return the terms that say what is wrong with a thing."""
    return frozenset(map(term_of, lexicon.FAULTS))


def has_digit(term: str) -> bool:
    if term.isalpha():
        return False
    return bool(_DIGIT.search(term)) if term.isascii() else any(map(str.isdigit, term))


def _scan(text: str, folded: str, offset: int, tokens: list[Token]) -> None:
    """Add the tokens of a stretch of text. Every word of a corpus passes through this loop."""
    find_all, match_word = _patterns(folded.isascii())
    add = tokens.append
    prefix = -1
    is_japanese = not folded.isascii() and bool(KANA.search(folded))
    matches = find_all(folded, 0)
    while match := next(matches, None):
        start, end = match.span(group := match.lastindex or 0)
        if group == _BEFORE_NUMBER:
            if number := _number(text, folded, start, end, offset, tokens):
                add(number)
                matches = find_all(folded, number.end - offset)
                continue
            start, word = end, match_word(folded, end)
            end, group = word.end() if word else end + 1, _A_WORD
            matches = find_all(folded, end)
        raw = folded[start:end]
        if group == _A_WORD:
            term, kind = _classify(raw)
            if kind == WORD and start == prefix:
                tokens[-1] = msgspec.structs.replace(tokens[-1], kind=WORD)
            elif kind == STOP and raw in lexicon.PREFIXES:
                prefix = end + 1 if folded[end : end + 1] in " -" else -1
            add(Token(term, kind, start + offset, end + offset, raw))
        elif group == _A_MARK:
            add(Token(raw, MARK, start + offset, end + offset, raw))
        elif group == _KANA:  # hiragana spell endings and particles, and a final long mark is optional
            kind = STOP if raw < "\u30a1" else WORD
            term = unicodedata.normalize("NFC", raw).rstrip("ー") or raw
            add(Token(term, kind, start + offset, end + offset, raw))
        else:
            for part in _PAIR.findall(raw) if is_japanese else _cut()(raw):
                add(Token(*_classify(part), start + offset, start + offset + len(part), part))
                start += len(part)


def _number(text: str, folded: str, start: int, digit: int, offset: int, tokens: list[Token]) -> Token | None:
    """Return the number that starts here, if any. `start:digit` holds its sign and decimal point."""
    is_negative = folded[start] == "-"
    quantity = read_quantity(text, folded, start + is_negative)
    if quantity is None:
        return None
    digits, unit, end = quantity
    if not digits:
        return Token(folded[digit:end], WORD, digit + offset, end + offset, folded[digit:end])
    before = folded[max(0, start - 2) : start]
    # The end of "v1.2" is no number, and " —5" may be a negative one or an aside.
    if before == " —" or (before.endswith(".") and before[0].isdigit()):
        return Token(digits + unit, WORD, start + offset, end + offset, folded[start:end])
    if start > 1 and text[start - 2 : start] == "− " and not (tokens and tokens[-1].kind == NUMBER):
        is_negative, start = True, start - 2
    elif tokens and tokens[-1].raw in _MINUS_WORDS and start + offset - tokens[-1].end <= 1:
        is_negative, start = True, tokens.pop().start - offset
    digits = "-" + digits if is_negative else digits
    if (
        unit
        and (noun := unit.partition("/")[0]) in _UNIT_NOUNS
        and (space := folded.rfind(" " + noun, digit, end)) > 0
    ):
        return Token(digits, NUMBER, start + offset, space + offset, digits, unit)
    return Token(digits + unit, NUMBER, start + offset, end + offset, digits, unit)


@cache
def _patterns(only_ascii: bool) -> tuple[_Finder, _Matcher]:
    """Return the finders of tokens and words.

    English goes without other scripts, which are slow to compile.
    """
    token, word = (
        each.replace(_LETTER, "a-z0-9").replace(_EAST_ASIAN, "") if only_ascii else each
        for each in (_TOKEN, _WORD)
    )
    return re.compile(token).finditer, re.compile(word).match


@cache
def _whole_terms(phrase: str) -> tuple[str, ...]:
    """Return a glossary phrase's terms.

    A Chinese one is one word, whatever the segmenter would make of it.
    """
    folded = fold(phrase)
    if all(map(HAN.match, folded)):
        return (term_of(folded),)
    tokens: list[Token] = []
    _scan(phrase, folded, 0, tokens)
    return content(tokens) or (folded,)


@lru_cache(maxsize=_REMEMBERED)
def _classify(word: str) -> tuple[str, int]:
    if not word.isascii():
        word = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", word.casefold())))
    if word in lexicon.NEGATORS:
        return "not", NEGATOR
    word = word.removesuffix("'s")
    if word in lexicon.STOP_WORDS or lexicon.STOP_CHARACTERS.issuperset(word):
        return word, STOP
    stem = _stem(word) if word.isalpha() else word
    return _synonyms().get(stem, stem), WORD


@cache
def _synonyms() -> dict[str, str]:
    rows = lexicon.SYNONYMS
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
