"""A query, read into terms that know whether they are denied, and into measurements."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from caseloop.text import lexicon
from caseloop.text.measurements import Limit, Measure, read_measures
from caseloop.text.names import Key, opposed, opposite_words
from caseloop.text.sentences import split_sentences, without_bullet
from caseloop.text.terms import MARK, NEGATOR, NUMBER, WORD, Token, Vocabulary
from caseloop.text.units import convert

DENIED = "!"  # starts a term that is negated, or called normal
LONGEST_PHRASE = 3

_NEGATION_REACH = 4  # terms


class Statement:
    """One sentence of observations. `line` is the line of the query that holds it."""

    def __init__(self, text: str, line: str, vocabulary: Vocabulary) -> None:
        self.text, self.line = text, line
        tokens = vocabulary.tokens(text)
        self.measures, limits = read_measures(text, tokens)
        self.words = list(_words(tokens, clear=_within(self.measures, limits)))
        readings = {measure.end for measure in self.measures}
        self.terms = frozenset(word.term for word in self.words if word.end not in readings)
        self.subject = frozenset(term.removeprefix(DENIED) for term in self.terms)

    @cached_property
    def phrases(self) -> dict[str, tuple[int, int]]:
        """Each run of up to three terms, with the index of its first word and its length."""
        found: dict[str, tuple[int, int]] = {}
        terms = [word.term for word in self.words]
        for start, phrase in enumerate(terms):
            found.setdefault(phrase, (start, 1))
            for length, term in enumerate(terms[start + 1 : start + LONGEST_PHRASE], 2):
                if term.startswith(DENIED) != phrase.startswith(DENIED):
                    break
                phrase = f"{phrase} {term}"
                found.setdefault(phrase, (start, length))
        return found

    def wording(self, phrase: str) -> str:
        """The words that gave one of `phrases`."""
        start, length = self.phrases[phrase]
        spans = dict.fromkeys((word.start, word.end) for word in self.words[start : start + length])
        return " ".join(self.text[begin:end] for begin, end in spans)


class Reading(NamedTuple):
    measure: Measure
    statement: Statement


class Observations:
    def __init__(self, statements: Sequence[Statement]) -> None:
        self.statements = statements
        self.phrases = {phrase: each for each in reversed(statements) for phrase in each.phrases}
        self.readings: dict[Key, list[Reading]] = {}
        for statement in statements:
            for measure in statement.measures:
                self.readings.setdefault(measure.name, []).append(Reading(measure, statement))


class Observer:
    """Reads queries. The lines of a corpus repeat, so each is read once."""

    _REMEMBERED = 20_000

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._lines: dict[str, list[Statement]] = {}

    def observe(self, query: str) -> Observations:
        lines = dict.fromkeys(line.strip() for line in query.split("\n"))
        return Observations([statement for line in lines for statement in self.statements(line)])

    def statements(self, line: str) -> list[Statement]:
        if line not in self._lines:
            if len(self._lines) >= self._REMEMBERED:
                self._lines.clear()
            read = (Statement(text, line, self.vocabulary) for text in split_sentences(without_bullet(line)))
            self._lines[line] = [statement for statement in read if statement.words]
        return self._lines[line]


def compare(known: Statement, seen: Statement, *, tolerance: float) -> bool | None:
    """True if the two say the same, False if they contradict, None if they are about different things.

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


def _near(one: float, other: float, tolerance: float) -> bool:
    small, large = sorted((abs(one), abs(other)))
    return one * other >= 0 and large <= small * tolerance


def _within(measures: Sequence[Measure], limits: Sequence[Limit]) -> bool:
    """Whether the sentence gives a reading together with a limit that it keeps."""
    pairs = [(limit, measure) for limit in limits if limit.faulty for measure in measures]
    return bool(pairs) and not any(limit.crossed or limit.side_of(measure) for limit, measure in pairs)


def _words(tokens: Sequence[Token], *, clear: bool) -> Iterator[Token]:
    clause: list[Token] = []
    for token in tokens:
        if (token.kind == MARK and token.raw not in ":=、") or token.raw in lexicon.SCOPE_ENDS:
            yield from _scoped(clause, clear)
            clause = []
        else:
            clause.append(token)
    yield from _scoped(clause, clear)


def _scoped(clause: Sequence[Token], clear: bool) -> Iterator[Token]:
    raw = [token.raw for token in clause]
    negator = next((index for index, token in enumerate(clause) if token.kind == NEGATOR), None)
    if negator is None:
        is_normal = not lexicon.ALL_CLEAR.isdisjoint(raw[-3:]) or raw[-1:] == ["none"]
        clear = clear or (
            is_normal and not any(t.term in ("high", "low") or t.raw in lexicon.ABOVE for t in clause)
        )
    elif not lexicon.SIGHTINGS.isdisjoint(raw[negator + 1 :][-1:]) or raw[negator:] == ["no"]:
        clear = True
    reach = 0
    for index, token in enumerate(clause):
        if token.kind == NEGATOR or (token.raw == "or" and negator is not None and negator < index):
            reach = _NEGATION_REACH
        elif token.kind == MARK and token.raw in ":=":
            reach = 0
        elif token.kind in (WORD, NUMBER):
            yield token._replace(term=DENIED + token.term) if clear or reach > 0 else token
            reach -= 1
