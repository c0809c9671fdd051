"""Whether a query uses the words of a cause only to say that all is well."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set

from caseloop.matching.observations import DENIED, Observations, Observer, Statement
from caseloop.text import lexicon
from caseloop.text.terms import NEGATOR, WORD, fault_terms, fold
from caseloop.text.units import convert

_CLAUSE_END = re.compile(r"[;；，。]|(?<!\d),|,(?!\d)| but | and (?=\S+ \S+ )")
_FAR_FACTOR = 2.0  # a reading this many times less than the incident's is not the incident's
_LONGEST_QUERY = 600  # characters; a story or a dump of readings is no one's report that all is well


def says_all_is_well(
    seen: Observations, record: Iterable[Statement], familiar: Set[str], observer: Observer
) -> bool:
    """Return whether each clause on the subject is called normal, denies a sign, or reads far too low.

    A clause is on the subject if it has a word of the `record`, or several of the graph's `familiar` ones.
    """
    if sum(len(each.text) for each in seen.statements) > _LONGEST_QUERY:
        return False
    told = list(_clauses(seen.statements, observer))
    # Most queries have no reading, denial or reassurance, and the record is slow to read.
    if not any(x.measures or x.terms != x.subject or _is_called_normal(x, observer) for x in told):
        return False
    if not (known := list(_clauses(record, observer))):
        return False
    subject = frozenset().union(*(each.subject for each in known))
    amiss = [each for each in known if not _is_called_normal(each, observer)]
    recovered = any(
        _is_called_normal(clause, observer)
        and any(len(c.subject & clause.subject) * 2 >= len(c.subject) for c in amiss)
        for clause in told
    )
    reassures = False
    for clause in told:
        is_far = _reads_far_off(clause, known, either_way=recovered)
        if is_far or _is_called_normal(clause, observer) or _denies_a_sign(clause, known, observer):
            reassures = True
        elif (
            clause.subject & subject
            or len(clause.subject & familiar) > 2
            or not fault_terms().isdisjoint(clause.terms)
        ):
            was_well = any(
                clause.subject & each.subject and _is_called_normal(each, observer) for each in known
            )
            if not (clause.measures and was_well):
                return False
    return reassures


def _clauses(statements: Iterable[Statement], observer: Observer) -> Iterator[Statement]:
    for statement in statements:
        for part in _CLAUSE_END.split(statement.text):
            yield from observer.statements(part.strip())


def _is_called_normal(clause: Statement, observer: Observer) -> bool:
    tokens = observer.vocabulary.tokens(clause.text)
    raw = [token.raw for token in tokens if token.kind == WORD]
    if any(token.kind == NEGATOR for token in tokens):
        return not lexicon.TROUBLES.isdisjoint(raw)
    says_so = not (lexicon.ALL_CLEAR | lexicon.NOT_EXTREME).isdisjoint(
        raw
    ) or not lexicon.GOING_WELL.isdisjoint(raw[-3:])
    is_compared = re.search(r"\b(?:than|above|below|from|until|before|then|only)\b|[比于]", fold(clause.text))
    return says_so and not is_compared and fault_terms().isdisjoint(clause.subject)


def _denies_a_sign(clause: Statement, known: Sequence[Statement], observer: Observer) -> bool:
    """Return whether the clause denies a sign.

    An inability is a fault, as is a lack that the incident had.
    """
    raw = {token.raw for token in observer.vocabulary.tokens(clause.text)}
    denied = {term.removeprefix(DENIED) for term in clause.terms if term.startswith(DENIED)}
    if not denied or raw & (lexicon.INABILITIES | lexicon.GOING_WELL | lexicon.ALL_CLEAR):
        return False
    lacking = denied.difference(*(each.terms for each in known))
    if any(DENIED + term in each.terms for each in known for term in lacking):
        return False
    if any(term in ("high", "low") or term.startswith("变") for term in denied):
        return True
    asserting = (each for each in known if not re.search(r"fail\w* to|unable|失败", fold(each.text)))
    return not fault_terms().isdisjoint(denied) or any(denied & each.terms for each in asserting)


def _reads_far_off(clause: Statement, known: Sequence[Statement], *, either_way: bool) -> bool:
    """Return whether the readings are far below the incident's, or with `either_way` also far above."""
    pairs = [
        sorted((abs(value), abs(old.value)))
        for new in clause.measures
        for each in known
        for old in each.measures
        if new.name
        and old.name
        and (new.name <= old.name or old.name <= new.name)
        and (value := convert(new.value, new.unit, old.unit)) is not None
        and (either_way or abs(value) < abs(old.value))
    ]
    is_far = bool(pairs) and all(large > _FAR_FACTOR * small for small, large in pairs)
    return is_far and fault_terms().isdisjoint(clause.terms)
