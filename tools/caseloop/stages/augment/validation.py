"""Validation: each case is put to the graph as it would be without that case, or without that passage."""

from collections import Counter

from msgspec.structs import replace

from caseloop.formats.diagnosis import SURE
from caseloop.formats.graph import BankedCase, is_pinned
from caseloop.matching.likeness import Likeness
from caseloop.matching.scoring import Scorer, shares
from caseloop.reader.observed import held_out_query, observed_in
from caseloop.stages.augment.draft import Draft, with_attributes
from caseloop.stages.augment.examples import Example, winner
from caseloop.stages.augment.indicators import Fitter

_TRUST = 2  # right answers that a cause is credited with before any is tested


def validate(draft: Draft, scorer: Scorer, fitter: Fitter) -> None:
    """Mark each banked case with how it fares, and each common cause with how often a sure answer was right.

    `scorer` must know no fitted indicator.
    """
    cases, records = draft.learnt_cases(), scorer.topology.records
    sizes = Counter(cause for case in cases for cause in case.causes)
    lone: dict[str, str] = {}
    sure: dict[str, list[bool]] = {}
    for case in cases:
        draft.bank[case.id] = replace(case, held_out="untested", taken_for="")
        if case.unrelated or case.id not in records:
            continue
        sentences = records[case.id][0].sentences
        if sizes[case.causes[0]] > 1:
            if not (query := case.query or "\n".join(observed_in(sentences))):
                continue
            scores = _left_out(case, query, scorer, fitter)
            _mark(draft, case, top := winner(scores))
            if top in fitter.common and shares(scores)[top] >= SURE:
                sure.setdefault(top, []).append(top in case.causes)
        elif query := case.query or held_out_query(sentences):
            lone[case.id] = query
    if len(sizes) > 1 and lone:  # with one cause there is nothing to mistake it for
        likeness = Likeness(scorer.topology, scorer.observer, hidden=lone)
        for name, query in lone.items():
            near = likeness.of(scorer.observer.observe(query).statements)
            _mark(draft, draft.bank[name], next(iter(near.causes), ""))
    for cause, marks in sure.items():
        if not all(marks):
            precision = round((sum(marks) + _TRUST) / (len(marks) + _TRUST), 2)
            draft.entities[cause] = with_attributes(draft.entities[cause], held_out_precision=precision)


def forget_precision(draft: Draft) -> None:
    for name, entity in draft.entities.items():
        if "held_out_precision" in entity.attributes and not is_pinned(entity):
            kept = {key: value for key, value in entity.attributes.items() if key != "held_out_precision"}
            draft.entities[name] = replace(entity, attributes=kept)


def _left_out(case: BankedCase, query: str, scorer: Scorer, fitter: Fitter) -> dict[str, float]:
    example = fitter.examples.get(case.id)
    if not example or case.withheld or not fitter.common.issuperset(case.causes):
        example = Example.of(case, query, scorer, fitter.common, alone=False)
    fitted = fitter.unseen.get(case.id)
    return fitted.scores(example) if fitted else example.totals({})


def _mark(draft: Draft, case: BankedCase, diagnosed: str) -> None:
    if diagnosed in case.causes:
        draft.bank[case.id] = replace(case, held_out="right", taken_for="")
    else:
        draft.bank[case.id] = replace(case, held_out="wrong", taken_for=diagnosed)
