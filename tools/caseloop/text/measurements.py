"""Measurements in a sentence, and the limits that it sets beside them."""

import re
from collections.abc import Container, Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from caseloop.text import lexicon
from caseloop.text.quantities import NUMBER_WORDS
from caseloop.text.terms import MARK, NEGATOR, NUMBER, STOP, WORD, Token, Vocabulary, fold
from caseloop.text.units import CORES, convert, implied_unit, unit_named

Side = Literal["gt", "lt"]

_NORMS = lexicon.CEILINGS | lexicon.FLOORS | lexicon.EXPECTATIONS | lexicon.HABITS
_COMPARATORS = lexicon.ABOVE | lexicon.BELOW
_NOT_A_NAME = (
    _NORMS
    | _COMPARATORS
    | lexicon.VALUE_LINKS
    | {*lexicon.COMPARATIVES, *lexicon.TRAILING_COMPARATORS, "compared"}
)
_LIMIT_WORDS = _NORMS | _COMPARATORS | {*lexicon.COMPARATIVES, *lexicon.TRAILING_COMPARATORS}
_DIRECTIONS = ("high", "low")
_CLAUSE_ENDS = frozenset(",;()。、.!?") | {"and", "but", "while", "against", "versus", "vs", "跟", "而", "但"}
_JOINER = re.compile(r"\b(?:of|the|and|to|in|on|for|across|per)\b|[-_/\s的]")
_COUNTED = re.compile(r" [a-z]+s\b")  # goes with its number: "grew to 900 jobs"
_FORMERLY = re.compile(r"(?:\bfrom|[从從]) ?\d[\d.,]* ?[A-Za-z%°]* ?(?=[^ -~]{0,2}$)|\bby(?: up)? ?$")
_FORMER_LENGTH = 40
_PER_TIME = re.compile(r"(?: ?[A-Za-z]{1,20}(?:/| per )| per )([A-Za-z]{1,7})\b")  # "40 jobs per hour"
_BELOW_ZERO = re.compile(r" below zero\b")
_NAME_WORDS = 12
_TRAILING_WORDS = 2
_REACH = 5  # how many tokens before a number can make it a limit


class Measure(NamedTuple):
    """A number with its unit, and the name of what it measures.

    `name` holds the terms of `label`. `start:end` is the value with the words that lead to it.
    A range gives two measures with one span. A `change` is how far a value moved, and not the value.
    """

    name: frozenset[str]
    label: str
    value: float
    unit: str
    start: int
    end: int
    change: bool = False


class Limit(NamedTuple):
    """A reading on the `faulty` side of `bound` is a fault. None: only a reading can tell the side.

    `typical` marks a usual value, which healthy readings stray from. `crossed` says that the sentence
    itself reports a reading beyond the bound.
    """

    bound: Measure
    faulty: Side | None
    typical: bool
    crossed: bool

    def side_of(self, reading: Measure) -> Side | None:
        """Return the side on which the reading breaks this limit, if it does."""
        unit = self.bound.unit or implied_unit(self.bound.value, reading.unit)
        value = convert(reading.value, reading.unit, unit)
        if value is None or value == self.bound.value:
            return None
        side: Side = "gt" if value > self.bound.value else "lt"
        return side if self.faulty in (None, side) else None


def read_measures(text: str, tokens: Sequence[Token]) -> tuple[list[Measure], list[Limit]]:
    measures: list[Measure] = []
    limits: list[Limit] = []
    if not any(token.kind == NUMBER for token in tokens):
        return measures, limits
    subject: list[Token] = []  # names a number that has no name in its own clause
    tokens, ranges = _join_ranges(text, tokens)
    for clause in _clauses(tokens):
        numbers = [index for index, token in enumerate(clause) if token.kind == NUMBER]
        name: list[Token] = []
        position = 0
        for index in numbers:
            lead, tail = clause[position:index], clause[index + 1 :] if index == numbers[-1] else []
            limit_words = _limit_words(lead, tail)
            ends = ranges.get(clause[index].end)
            if ends and not limit_words:
                limit_words = [token.raw for token in lead[-_REACH:] if token.raw in lexicon.RANGE_NORMS]
            name = [*name, *filter(_names, lead)][-_NAME_WORDS:]
            position = index + 1
            if not limit_words and (_is_former(clause, index) or _is_remainder(lead, clause[index])):
                continue
            if not limit_words and _qualifies(clause, index, numbers[-1]):
                name.append(clause[index])
                continue
            words = [*name, *_trailing(tail, bool(name) and bool(clause[index].unit))]
            if len(words) < (2 if limit_words else 1):
                words = subject or words
            found = [_measure(text, words, lead, number) for number in ends or [clause[index]]]
            if limit_words:
                limits += _range_limits(found, limit_words) if ends else [_limit(found[0], limit_words)]
            else:
                measures += found
                name = []
            subject = words
        if not numbers:
            subject = list(filter(_names, clause))[-_NAME_WORDS:] or subject
    return measures, limits


def without_readings(text: str, vocabulary: Vocabulary, keep: Container[float] = ()) -> str:
    """Return the text without one incident's readings. Limits, and numbers that are part of a name, stay."""
    if not any(map(str.isdigit, text)):
        return text
    tokens = vocabulary.tokens(text)
    starts = {token.start for token in tokens if token.kind == NUMBER}
    result = text
    for measure in reversed({each.end: each for each in read_measures(text, tokens)[0]}.values()):
        is_reading = measure.start not in starts or measure.unit == "%"
        before, after = result[: measure.start], result[measure.end :]
        is_code = not measure.unit and text.startswith(("with", ":", "："), measure.start)
        if is_reading and not is_code and measure.value not in keep:
            counted = (
                _COUNTED.match(after)
                if not measure.unit
                else re.match(rf" {re.escape(measure.unit)}\b", after)
            )
            before = before[:-_FORMER_LENGTH] + _FORMERLY.sub("", before[-_FORMER_LENGTH:])
            after = after[counted.end() if counted else 0 :]
            result = f"{before.rstrip()} {after.lstrip()}"
    return re.sub(r"\(\s*\)|\s+(?=[,.;])", "", result).strip(" ,:") or text


def threshold_label(metric: str, sign: str, threshold: float, unit: str) -> str:
    return f"{metric} {sign} {threshold:.12g}{'' if unit == '%' else ' '}{unit}".strip()


def _join_ranges(text: str, tokens: Sequence[Token]) -> tuple[list[Token], dict[int, list[Token]]]:
    """Return the tokens with each range as one number, and the two ends of each range, by where it ends."""
    joined: list[Token] = []
    ranges: dict[int, list[Token]] = {}
    last = -3
    for token in tokens:
        if token.kind == NUMBER:
            if len(joined) - last <= 2 and (ends := _range(text, joined[max(0, last - 2) : last + 1], token)):
                del joined[last:]
                token, ranges[token.end] = ends[1], ends
            last = len(joined)
        elif len(joined) - last == 1 and token.raw == joined[last].unit.partition("/")[0]:
            continue  # a unit that is a term of its own
        joined.append(token)
    return joined, ranges


def _range(text: str, lead: Sequence[Token], second: Token) -> list[Token]:
    """Return the ends of a range such as "10-20 ms" or "15 ± 5 ms", if any. `lead` ends with the first."""
    first = lead[-1]
    link = fold(text[first.end : second.start]).strip()
    before = lead[-2].raw if len(lead) > 1 else ""
    unit = second.unit or first.unit
    low, high = convert(float(first.raw), first.unit, unit), float(second.raw)
    if link in NUMBER_WORDS["tolerances"]:
        low, unit = float(first.raw), first.unit or second.unit
        is_share = second.unit == "%" and not first.unit.startswith("%") and bool(first.unit)
        spread = abs(low) * high / 100 if is_share else convert(high, second.unit, unit) or 0
        low, high = low - spread, low + spread
    elif link in NUMBER_WORDS["ranges"] or (link, before) == ("and", "between"):
        is_change = before in NUMBER_WORDS["formers"] and not lead[0].raw.startswith(("rang", "vari"))
        is_value = unit or before in _NOT_A_NAME or before in ("between", "range", "(")
        if low is None or low >= high or is_change or not is_value:
            return []
    else:
        return []
    whole = replace(second, start=first.start, unit=unit)
    return [replace(whole, raw=f"{value:.12g}") for value in (low, high)]


def _is_former(clause: Sequence[Token], index: int) -> bool:
    """Return whether the number is an earlier value, as the first in "from 10 to 20" is."""
    return (
        0 < index < len(clause) - 2
        and clause[index - 1].raw in NUMBER_WORDS["formers"]
        and clause[index + 2].kind == NUMBER
    )


def _is_remainder(lead: Sequence[Token], number: Token) -> bool:
    """Return whether the number is only a part of a value, as in "an hour and 30 minutes"."""
    if len(lead) < 3 or lead[-1].raw != "and" or lead[-3].raw not in ("a", "an", "one") or not number.unit:
        return False
    return convert(1, lead[-2].raw, number.unit) is not None


def _clauses(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    clause: list[Token] = []
    has_number = False
    for token in tokens:
        if token.raw in _CLAUSE_ENDS and (has_number or token.raw not in ("and", "跟")):
            yield clause
            clause, has_number = [], False
        else:
            clause.append(token)
            has_number = has_number or token.kind == NUMBER
    yield clause


def _names(token: Token) -> bool:
    return token.kind == WORD and token.raw not in _NOT_A_NAME and token.term not in _DIRECTIONS


def _qualifies(clause: Sequence[Token], index: int, last: int) -> bool:
    """Return whether a number is part of a name, as in "zone 2 pressure is 3 bar"."""
    if index == last:
        rest = clause[index + 1 : index + 2]
        return index > 0 and _names(clause[index - 1]) and any(t.raw in ("is", "was", ":") for t in rest)
    return clause[index].unit != "%" and (index == 0 or clause[index - 1].raw not in lexicon.VALUE_LINKS)


def _trailing(tail: Sequence[Token], complete: bool) -> list[Token]:
    """Return words after the number that belong to its name: "3 retries", "80% usage"."""
    words: list[Token] = []
    for token in tail[:_TRAILING_WORDS]:
        if not _names(token) or (complete and words):
            break
        words.append(token)
    return words


def _measure(text: str, words: Sequence[Token], lead: Sequence[Token], number: Token) -> Measure:
    start = number.start
    for token in reversed(lead):
        if token.raw not in lexicon.VALUE_LINKS or token.term in _DIRECTIONS:
            break
        start = token.start
    value, unit = _value(text, words, lead, number)
    spans = dict.fromkeys((word.start, word.end) for word in words)
    label = " ".join(text[begin:end] for begin, end in spans)
    if words:
        whole = text[words[0].start : words[-1].end]
        label = whole if _JOINER.sub("", whole) == label.replace(" ", "") else label
    is_change = bool(lead) and lead[-1].raw in NUMBER_WORDS["changes"] and unit != "%"
    return Measure(frozenset([w.term for w in words]), label, value, unit, start, number.end, is_change)


def _value(text: str, words: Sequence[Token], lead: Sequence[Token], number: Token) -> tuple[float, str]:
    """Return the value and its unit, as the words around the number settle them."""
    value, unit = float(number.raw), number.unit
    if not unit:
        rate = _PER_TIME.match(text, number.end)
        period = unit_named(rate[1]) if rate else None
        return value, f"/{rate[1]}" if rate and period and period.dimension == "time" else ""
    if unit == "m" and any(token.raw in NUMBER_WORDS["durations"] for token in lead[-1:]):
        return value, "min"
    is_processor = unit == "m" and any(token.raw in NUMBER_WORDS["processors"] for token in words)
    if is_processor or unit.startswith(("millicore", "mcpu")):
        return value / 1000, CORES
    written = text[number.end - len(unit) : number.end]
    is_alike = written == unit or (written.lower() == unit and unit_named(written) == unit_named(unit))
    return -value if _BELOW_ZERO.match(text, number.end) else value, written if is_alike else unit


def _limit_words(lead: Sequence[Token], tail: Sequence[Token]) -> list[str]:
    """Return the comparators, negators and words of expectation around a number, in the order of English."""
    near = lead[-_REACH:]
    if _LIMIT_WORDS.isdisjoint([token.raw for token in (*near, *tail[:2])]):
        return []
    found, adjacent = [], False
    for token, following in zip(near, [*(each.raw for each in near[1:]), ""], strict=False):
        word = lexicon.COMPARATIVES.get(token.raw, "") if following == "than" else token.raw
        if word in _COMPARATORS or word in _NORMS:
            found.append(word)
            adjacent = True
        elif token.kind == NEGATOR and (following in _COMPARATORS or following in lexicon.COMPARATIVES):
            found.append("not")
        elif token.kind not in (STOP, MARK):
            adjacent = False
    if not adjacent and not _NORMS.intersection(found):
        found = []  # "over the weekend 5 disks failed"
    after = [token.raw for token in tail[:2]]
    found += [
        lexicon.TRAILING_COMPARATORS[word] for word in after[:1] if word in lexicon.TRAILING_COMPARATORS
    ]
    norms = [token.raw for token in tail[:2] if token.raw in _NORMS and token.kind == WORD][:1]
    return norms + found if after[:1] == ["is"] else found + norms  # "under 5 is normal"


def _range_limits(ends: Sequence[Measure], words: Sequence[str]) -> list[Limit]:
    """Return the limits of a range: both ends of an allowed one, or the far end for "above 10-20"."""
    low, high = ends
    above, below = (not side.isdisjoint(words) for side in (lexicon.ABOVE, lexicon.BELOW - {"within"}))
    if above or below:
        stated = _limit(high if above else low, words)
        return [stated] if stated.crossed else [_limit(low if above else high, words)]
    return [Limit(low, "lt", False, crossed=False), Limit(high, "gt", False, crossed=False)]


def _limit(bound: Measure, words: Sequence[str]) -> Limit:
    at = next((index for index, word in enumerate(words) if word in _COMPARATORS), None)
    typical = bool(lexicon.HABITS.intersection(words)) and lexicon.EXPECTATIONS.isdisjoint(words)
    kind: Side | None = (
        "gt" if lexicon.CEILINGS.intersection(words) else "lt" if lexicon.FLOORS.intersection(words) else None
    )
    if at is None:
        return Limit(bound, kind, typical, crossed=False)
    stated: Side = "gt" if words[at] in lexicon.ABOVE else "lt"
    opposite: Side = "lt" if stated == "gt" else "gt"
    if "not" in words[:at]:  # "must not exceed 5"
        return Limit(bound, stated, False, crossed=False)
    if at or kind == opposite or words[at] == "within":  # "should stay below 5", "below the limit of 5"
        return Limit(bound, opposite, False, crossed=False)
    return Limit(bound, stated, typical, crossed=True)
