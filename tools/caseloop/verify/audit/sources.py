"""Tracing a diagnosis's quotes and numbers to what its agent had: the query, the graph and the fixes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from caseloop.formats.diagnosis import Diagnosis
from caseloop.formats.fixes import Fix
from caseloop.formats.graph import Graph
from caseloop.formats.record import records_in
from caseloop.text.terms import NUMBER, Token, Vocabulary, fold
from caseloop.text.units import convert

_QUOTE = re.compile(r'"([^"\n]+)"|“([^”\n]+)”|「([^」\n]+)」|^ *> *(.+)', re.MULTILINE)
_ELLIPSIS = re.compile(r"\.{3}|…+")
_NOT_QUOTED = re.compile(r"[\s\\`*\"“”]+")
# The agent's own numbers: those of a list's items, how sure it is, and how well a past case matches.
_OWN = re.compile(
    r"^[\s#*]*\d+[.)、](?!\d)|(?:confidence|置信度|信心)[\s*:：=]*(?:of |is )?[\d.]+%?|[\d.]+%? confiden"
    r"|\bmatch [01]\.\d\d(?=\)$)",
    re.MULTILINE | re.IGNORECASE,
)
# An excerpt may be cut inside a quantity. What is left of it is traced as part of the quote.
_CUT = re.compile(r"^ *> *…[\d.,]+|\d[\d.,]* ?[A-Za-z/°]*…$", re.MULTILINE)
_SMALL_COUNT = 10  # a bare whole number up to this counts things in the prose
_MOST_ROUNDED = 0.02

Number = tuple[float, str]


class Tracer:
    """Traces quotes and numbers to their sources. `quotes` and `numbers` count those that it has checked."""

    def __init__(self, graph: Graph, fixes: Sequence[Fix]) -> None:
        self.quotes = self.numbers = 0
        self._vocabulary = Vocabulary()
        texts = [text for each in graph.entities for text in (each.label, each.description, each.source_text)]
        texts += [each.evidence for each in graph.relations]
        texts += [
            text for each in fixes for text in (each.root_cause, each.fix_description, each.resolution_notes)
        ]
        for case in records_in(graph.entities).values():
            texts += [case.id, case.title, case.date, case.source, *(each.text for each in case.sentences)]
        self._knowledge = list(dict.fromkeys(filter(None, texts)))

    def untraced(self, report: str, diagnosis: Diagnosis | None, query: str) -> Iterator[str]:
        """Yield what has no source. Evidence must be from the query, and the rest may be from the graph."""
        asked = _bare(query)
        for line in dict.fromkeys(_evidence(diagnosis) if diagnosis else ()):
            self.quotes += 1
            if _bare(line) not in asked:
                yield f'the evidence "{line:.80}" is not in the query'
        for quote in dict.fromkeys("".join(groups) for groups in _QUOTE.findall(report)):
            self.quotes += 1
            parts = (_bare(part).strip(".,;:。") for part in _ELLIPSIS.split(quote))
            if not all(part in asked or part in self._known_text for part in parts):
                yield f'the quote "{quote:.80}" has no source'
        observed = self._values([query])
        stated = _OWN.sub(" ", _CUT.sub(" ", report))
        for token in {(each.raw, each.unit): each for each in self._tokens([stated])}.values():
            if token.unit or "." in token.raw or abs(float(token.raw)) > _SMALL_COUNT:
                self.numbers += 1
                if not _is_from(token, observed) and not _is_from(token, self._known_values):
                    yield f"the number {f'{token.raw} {token.unit}'.strip()} has no source"

    @cached_property
    def _known_text(self) -> str:
        return "\n".join(map(_bare, self._knowledge))

    @cached_property
    def _known_values(self) -> set[Number]:
        return self._values(self._knowledge)

    def _values(self, texts: Iterable[str]) -> set[Number]:
        return {(float(token.raw), token.unit) for token in self._tokens(texts)}

    def _tokens(self, texts: Iterable[str]) -> Iterator[Token]:
        lines = (line for text in texts for line in text.splitlines() if any(map(str.isdigit, line)))
        return (token for line in lines for token in self._vocabulary.tokens(line) if token.kind == NUMBER)


def _evidence(diagnosis: Diagnosis) -> Iterator[str]:
    for findings in (diagnosis.causes, diagnosis.ruled_out, diagnosis.involved, diagnosis.exceeded):
        for finding in findings:
            yield from finding.evidence
    yield from diagnosis.unexplained


def _is_from(token: Token, sources: set[Number]) -> bool:
    """Return whether a source has the same quantity, in any unit and perhaps rounded a little."""
    value = float(token.raw)
    if (value, token.unit) in sources:
        return True
    last_digit = 10.0 ** -len(token.raw.partition(".")[2])
    slack = min(last_digit / 2, _MOST_ROUNDED * abs(value))
    converted = (convert(number, unit, token.unit) for number, unit in sources)
    return any(each is not None and abs(each - value) <= slack for each in converted)


def _bare(text: str) -> str:
    return _NOT_QUOTED.sub("", fold(text))
