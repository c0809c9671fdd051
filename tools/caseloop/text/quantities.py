"""One number with its unit, in the ways that people and programs write them."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from caseloop.text import lexicon
from caseloop.text.units import UNITS, convert, unit_named

_TABLE = lexicon.table("numbers")
NUMBER_WORDS = {role: lexicon.words(text) for role, text in _TABLE["words"].items()}
_MAGNITUDES = {word: int(power) for word, power in _TABLE["magnitudes"].items()}
SUFFIXES = {"K": 3, "M": 6, "G": 9, "B": 9}  # as powers of ten
_HALF = " and a half"
_LEADS = lexicon.VALUE_LINKS | lexicon.ABOVE | lexicon.BELOW | {"than", "from", "by"}
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_CONTEXT = 200  # characters on each side, in which a decimal comma casts doubt on "1,500"

_END = r"(?![.,]?\d)"
_SIMPLE = re.compile(r"(?>\d{1,18}(?:\.\d{1,20})?|\.\d{1,20})(?![.,:/'_ -]\d)")
_PLAIN = re.compile(r"(?>\d{1,18}(?:\.\d{1,20})?|\.\d{1,20})")
_CODE = re.compile(r"\d++(?:[.:/-]\d++){2,}|\d++[/:]\d++")
_DECIMAL_RANGE = re.compile(r"\d+(\.\d+)?-\d+(\.\d+)?(?![.:/-]?\d)")
_DOTTED = re.compile(r"[1-9]\d{0,2}(?:(?:\.\d{3}){1,5},\d{1,20}|(?:\.\d{3}){2}(?:\.000)?)(?![.,:/-]?\d)")
_COMMAS = re.compile(r"[1-9](?:\d?(?:,\d\d){1,3},\d{3}(?!,?\d)|\d{0,2}(?:,\d{3}(?!\d)){1,5})(?:\.\d{1,20})?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([ '_])\d{3}(?:\1\d{3}){0,4}(?:[.,]\d{1,20})?(?![.:/]?\d)")
_DECIMAL_COMMA = re.compile(rf"(?<!\d[,.])\d{{1,18}},\d{{1,20}}{_END}")
_SURE_DECIMAL_COMMA = re.compile(r"(?<![\d,.])\d+,\d\d?(?![.,]?\d)")
_MIXED = re.compile(r"(\d{1,3}) ([1-9])/(2|3|4|8|16)(?!\d)")
_THREE_PLACES = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_POWER = re.compile(
    r"e([+-]?\d\d?)(?!\d)| ?[x×*·] ?10(?:\^([+-]?\d\d?)|(⁻?[⁰¹²³⁴-⁹]{1,2}))"
    r"|(?<=\b10)(?:\^([+-]?\d\d?)|(⁻?[⁰¹²³⁴-⁹]{1,2}))| ?([¼-¾⅓⅔⅛-⅞])"
)
_MAGNITUDE = re.compile(rf" ?({'|'.join(sorted(_MAGNITUDES, key=len, reverse=True))})(?![a-z0-9])")
_SUFFIX = re.compile(r" ?[^\s\d,.;:()\[\]\"'=|]")
_SECOND_PART = re.compile(r" ?[^\W\d]{1,12}+(?:,? and |,? )?\d")
_NEXT_PART = re.compile(r"(?:,? and |,? |零)?(\d{1,3}(?:\.\d{1,9})?)")
_WORD_BEFORE = re.compile(r"([a-z]+|\S) *\Z")
_UNIT_PART = r"(?:[a-z]{1,12}+(?:[0-9²³]o?|[-·][a-z]{1,3})?+|[^\x00-\x7f]{1,4}+[a-z]{0,4}+|%)"
# As much as could be a unit. It takes in little else, so that the same few strings are looked up.
_UNIT_WORDS = re.compile(
    rf"(?:(?:deg(?:rees)?|per|°) )?/?{_UNIT_PART}(?:(?:/| per | / ){_UNIT_PART})?"
    r"(?:[a-z0-9](?<=[a-z0-9]{2}))?"
)


class Quantity(NamedTuple):
    """A number and its unit. `digits` is as `float` reads it, or empty for a code or an ambiguous number."""

    digits: str
    unit: str
    end: int


def read_quantity(text: str, folded: str, start: int) -> Quantity | None:
    """Return the quantity whose first digit is at `start`. None if the digits only begin a word."""
    if simple := _SIMPLE.match(folded, start):
        digits, end = simple[0], simple.end()
    else:
        digits, _, end = _numeral(text, folded, start)
        if not digits:
            return Quantity("", "", end)
    if end - start > 4 and _THREE_PLACES.fullmatch(folded, start, end) and _uses_commas(text, folded, start):
        return Quantity("", "", end)
    if digits[0] == ".":
        digits = "0" + digits
    if not _SUFFIX.match(folded, end):
        return None if folded[end : end + 1].isdigit() else Quantity(digits, "", end)
    return _with_suffix(text, folded, start, digits, end)


def _numeral(text: str, folded: str, start: int) -> Quantity:
    """Read digits that a separator joins to more digits, as in "1,500" or "1.500,25"."""
    if match := _DOTTED.match(folded, start):
        return Quantity(match[0].replace(".", "").replace(",", "."), "", match.end())
    if (match := _MIXED.match(folded, start)) and _unit_at(text, folded, match.end())[0]:
        return Quantity(f"{int(match[1]) + int(match[2]) / int(match[3]):g}", "", match.end())
    if code := _CODE.match(folded, start):
        span = _DECIMAL_RANGE.match(folded, start)
        if not span or not ((span[1] and span[2]) or _unit_at(text, folded, span.end())[0]):
            return Quantity("", "", code.end())
    # A full-width comma is a pause, whatever stands around it.
    if (match := _COMMAS.match(folded, start)) and "，" not in text[start : match.end()]:
        return Quantity(match[0].replace(",", ""), "", match.end())
    if (match := _GROUPED.match(folded, start)) and (quantity := _grouped(text, folded, match)):
        return quantity
    if (match := _DECIMAL_COMMA.match(folded, start)) and "，" not in text[start : match.end()]:
        before = _word_before(folded, start)
        is_list = before == "," or (before.endswith("s") and before not in _LEADS and folded[start] != "0")
        if not is_list or _unit_at(text, folded, match.end())[0]:
            return Quantity(match[0].replace(",", "."), "", match.end())
    plain = _PLAIN.match(folded, start)
    return Quantity(plain[0], "", plain.end()) if plain else Quantity("", "", start + 1)


def _grouped(text: str, folded: str, match: re.Match[str]) -> Quantity | None:
    """Read digits in groups of three. A plain space may also part two numbers, as in "pump 2 300 rpm"."""
    start, end = match.span()
    if match[1] == "_" and folded[start - 1 : start] in ("_", "-"):
        return None
    if text[match.start(1)] == " " and " 0" not in match[0] and _word_before(folded, start) not in _LEADS:
        return Quantity("", "", end) if _unit_at(text, folded, end)[0] else None
    return Quantity(match[0].replace(match[1], "").replace(",", "."), "", end)


def _word_before(folded: str, start: int) -> str:
    match = _WORD_BEFORE.search(folded, max(0, start - 20), start)
    return match[1] if match else ""


def _uses_commas(text: str, folded: str, start: int) -> bool:
    near = _SURE_DECIMAL_COMMA.finditer(text, max(0, start - _CONTEXT), start + _CONTEXT)
    return any(_unit_at(text, folded, match.end())[0] for match in near)


def _with_suffix(text: str, folded: str, start: int, digits: str, end: int) -> Quantity | None:
    is_free = not (start > 1 and folded[start - 1] in "-_" and folded[start - 2].isalnum())  # not "id-3e6"
    if is_free and (power := _POWER.match(folded, end)):
        exponent = (power[power.lastindex or 0]).translate(_SUPERSCRIPTS)
        if power[6]:
            digits = f"{float(digits) + unicodedata.numeric(power[6]):g}"
        else:
            digits = _scaled("1" if power[4] or power[5] else digits, int(exponent))
        end = power.end()
    elif folded.startswith(_HALF, end) and digits.isdigit():
        digits, end = digits + ".5", end + len(_HALF)
    if is_free and _SECOND_PART.match(folded, end) and (parts := _duration(text, folded, digits, end)):
        return parts
    unit, after = _unit_at(text, folded, end)
    written = text[end:after]
    is_suffix = written in ("K", "M", " M", "G", " G") or (written == "B" and "." in digits)
    if is_free and (is_suffix or (not unit and _is_thousands(folded, end))):
        digits = _scaled(digits, SUFFIXES[written.strip() or "K"])
        unit, after = _unit_at(text, folded, after if unit else folded.index("k", end) + 1)
    elif not unit and (magnitude := _MAGNITUDE.match(folded, end)):
        digits = _scaled(digits, _MAGNITUDES[magnitude[1]])
        unit, after = _unit_at(text, folded, magnitude.end())
    elif written in ("B", "D") or (written in ("d", "A", "F", "N") and not is_free):  # "seat 5B", "3D"
        return None
    return None if not unit and _is_alphanumeric(folded[after : after + 1]) else Quantity(digits, unit, after)


def _is_thousands(folded: str, end: int) -> bool:
    end += folded.startswith(" ", end)
    return folded[end : end + 1] == "k" and not _is_alphanumeric(folded[end + 1 : end + 2])


def _is_alphanumeric(character: str) -> bool:
    return character.isascii() and character.isalnum()


def _scaled(digits: str, power: int) -> str:
    return f"{Decimal(digits).scaleb(power).normalize():f}"


def _duration(text: str, folded: str, digits: str, end: int) -> Quantity | None:
    """Read a time in parts, each in a smaller unit than the last, as in "1h30m" or "2 days and 3 hours"."""
    unit, end = _time_at(text, folded, end)
    total, parts = float(digits), 1
    while unit and (part := _NEXT_PART.match(folded, end)):
        smaller, after = _time_at(text, folded, part.end())
        if not smaller and unit == "h" and part.start(1) == end and len(part[1]) == 2:  # "1h30"
            smaller = "min"
        ratio = convert(1, unit, smaller) if smaller else None
        if not ratio or ratio <= max(1, float(part[1])):
            break
        total, unit, end, parts = total * ratio + float(part[1]), smaller, after, parts + 1
    if parts == 1 or _is_alphanumeric(folded[end : end + 1]):
        return None
    return Quantity(f"{total:.12g}", unit, end)


def _time_at(text: str, folded: str, start: int) -> tuple[str, int]:
    unit, end = _unit_at(text, folded, start, before_digits=True)
    if unit == "m" or (not unit and folded.startswith("分", start)):
        return "min", max(end, start + 1)
    known = unit_named(unit)
    return (unit, end) if known and known.dimension == "time" else ("", start)


def _unit_at(text: str, folded: str, start: int, *, before_digits: bool = False) -> tuple[str, int]:
    """Return the longest unit that starts here or after one space, and where it ends."""
    begin = start + folded.startswith(" ", start)
    if not (match := _UNIT_WORDS.match(folded, begin)):
        return "", start
    unit, length = _compound_unit(text[begin : match.end()], match[0], before_digits)
    return (unit, begin + length) if unit else ("", start)


@lru_cache(maxsize=4096)
def _compound_unit(written: str, folded: str, before_digits: bool) -> tuple[str, int]:
    unit, length = _simple_unit(written, folded, before_digits)
    for joiner in ("/", " per ", " / ", "每"):
        if folded.startswith(joiner, length) and (unit or joiner == "/"):
            rest = length + len(joiner)
            below, more = _simple_unit(written[rest:], folded[rest:], False)
            known = unit_named(below)
            if known and (unit or known.dimension == "time"):
                return f"{unit}/{below}", rest + more
    return unit, length


def _simple_unit(written: str, folded: str, before_digits: bool) -> tuple[str, int]:
    for length in range(len(folded), 0, -1):
        name = written[:length] if written[:length] in UNITS else folded[:length]
        if name in UNITS and not (before_digits and name[-1].isdigit()):
            following = folded[length : length + 1]
            is_cut = _is_alphanumeric(name[-1]) and _is_alphanumeric(following)
            if not is_cut or (before_digits and following.isdigit()):
                return name, length
    return "", 0
