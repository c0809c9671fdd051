"""A query, read into terms that know whether they are denied, and into measurements."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from caseloop.text import lexicon
from caseloop.text.measurements import Limit, Measure, read_measures
from caseloop.text.names import Key, opposed, opposite_words
from caseloop.text.negation import denied_tokens
from caseloop.text.repeats import distinct_lines
from caseloop.text.sentences import split_sentences, without_bullet
from caseloop.text.terms import NUMBER, WORD, Token, Vocabulary
from caseloop.text.units import convert

DENIED = "!"  # starts a term that is negated, or called normal
LONGEST_PHRASE = 3
_LONGEST_LINE = 300  # characters; a longer one is quoted sentence by sentence


class Statement:
    """One sentence of observations. `line` is the line of the query that holds it."""

    def __init__(self, text: str, line: str, vocabulary: Vocabulary) -> None:
        self.text, self.line = text, line
        tokens = vocabulary.tokens(text)
        measures, self.limits = read_measures(text, tokens)
        self.measures = [measure for measure in measures if not measure.change]
        self.words = _words(tokens, clear=_within(self.measures, self.limits))
        readings = {measure.end for measure in measures}
        self.terms = frozenset([word.term for word in self.words if word.end not in readings])

    @cached_property
    def subject(self) -> frozenset[str]:
        return frozenset([term.removeprefix(DENIED) for term in self.terms])

    @cached_property
    def phrases(self) -> dict[str, tuple[int, int]]:
        """Each run of up to three terms, with the index of its first word and its length."""
        found = _runs([(index, word.term) for index, word in enumerate(self.words)])
        if not lexicon.PREFIXES.isdisjoint(self.subject):  # "pump under load" has "pump load" too
            kept = [
                (index, word.term)
                for index, word in enumerate(self.words)
                if word.raw not in lexicon.PREFIXES
            ]
            found = _runs(kept) | found
        return found

    def wording(self, phrase: str) -> str:
        """Return the words that gave one of `phrases`."""
        start, length = self.phrases[phrase]
        spans = dict.fromkeys((word.start, word.end) for word in self.words[start : start + length])
        return " ".join(self.text[begin:end] for begin, end in spans)


class StatedMeasure(NamedTuple):
    measure: Measure
    statement: Statement


class Observations:
    """The statements of one query, with their terms, phrases and measurements."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        self.statements = statements
        self.readings: dict[Key, list[StatedMeasure]] = {}
        for statement in statements:
            for measure in statement.measures:
                self.readings.setdefault(measure.name, []).append(StatedMeasure(measure, statement))

    @cached_property
    def terms(self) -> set[str]:
        return {word.term for each in self.statements for word in each.words}

    @cached_property
    def phrases(self) -> dict[str, Statement]:
        """Each phrase, with the first statement that has it."""
        return {phrase: each for each in reversed(self.statements) for phrase in each.phrases}


class Observer:
    """Reads queries. The lines of a corpus repeat, so each is read once."""

    _REMEMBERED = 20_000

    def __init__(self, vocabulary: Vocabulary, most_characters: float = float("inf")) -> None:
        """`most_characters` bounds the text that is remembered, which takes far more room once it is read."""
        self.vocabulary, self._most_characters = vocabulary, most_characters
        self._lines: dict[str, list[Statement]] = {}
        self._characters = 0

    def observe(self, query: str) -> Observations:
        lines = distinct_lines(query)
        return Observations([statement for line in lines for statement in self.statements(line)])

    def statements(self, line: str) -> list[Statement]:
        if line not in self._lines:
            if len(self._lines) >= self._REMEMBERED or self._characters >= self._most_characters:
                self._lines.clear()
                self._characters = 0
            self._characters += len(line)
            texts = split_sentences(without_bullet(line))
            is_paragraph = len(line) > _LONGEST_LINE
            read = (Statement(text, text if is_paragraph else line, self.vocabulary) for text in texts)
            self._lines[line] = [statement for statement in read if statement.words]
        return self._lines[line]


def compare(known: Statement, seen: Statement, *, tolerance: float) -> bool | None:
    """Return True if the two say the same, False if they contradict, None if they are about different things.

    Two readings agree when neither is more than `tolerance` times the other.
    """
    shared = known.subject & seen.subject
    if not shared:
        return None
    short, long = sorted((len(known.subject), len(seen.subject)))
    if len(shared) < 0.5 * short or len(shared) < 0.3 * long:
        return None
    flipped = {term for term in shared if (term in known.terms) != (term in seen.terms)}
    is_denial = len(flipped) * 2 >= len(shared) or not flipped.isdisjoint(("high", "low"))
    if len(shared) >= short - 1 and (is_denial or opposite_words(known.terms, seen.terms)):
        return False
    if len(shared) < 0.6 * short or is_denial or opposed(known.subject, seen.subject):
        return None
    near = [
        _near(a.value, value, tolerance)
        for a in known.measures
        for b in seen.measures
        if (a.name <= b.name or b.name <= a.name) and (value := convert(b.value, b.unit, a.unit)) is not None
    ]
    return not near or any(near)


def _runs(terms: Sequence[tuple[int, str]]) -> dict[str, tuple[int, int]]:
    found: dict[str, tuple[int, int]] = {}
    for position, (start, phrase) in enumerate(terms, 1):
        if phrase not in found:
            found[phrase] = start, 1
        is_denied = phrase[0] == DENIED
        for last, term in terms[position : position + LONGEST_PHRASE - 1]:
            if (term[0] == DENIED) != is_denied:
                break
            phrase = f"{phrase} {term}"
            if phrase not in found:
                found[phrase] = start, last - start + 1
    return found


def _near(one: float, other: float, tolerance: float) -> bool:
    small, large = sorted((abs(one), abs(other)))
    return one * other >= 0 and large <= small * tolerance


def _within(measures: Sequence[Measure], limits: Sequence[Limit]) -> bool:
    """Return whether the sentence gives a reading together with a limit that it keeps."""
    pairs = [(limit, measure) for limit in limits if limit.faulty for measure in measures]
    return bool(pairs) and not any(limit.crossed or limit.side_of(measure) for limit, measure in pairs)


def _words(tokens: Sequence[Token], *, clear: bool) -> list[Token]:
    denied = range(len(tokens)) if clear else denied_tokens(tokens)
    if not denied:
        return [token for token in tokens if token.kind in (WORD, NUMBER)]
    return [
        replace(token, term=DENIED + token.term) if index in denied else token
        for index, token in enumerate(tokens)
        if token.kind in (WORD, NUMBER)
    ]
