"""Validation: each case is put to the graph as it would be without that case, or without that passage."""

from collections import Counter

from msgspec.structs import replace

from caseloop.formats.graph import BankedCase
from caseloop.matching.likeness import Likeness
from caseloop.matching.scoring import Scorer
from caseloop.reader.observed import held_out_query, observed_in
from caseloop.stages.augment.draft import Draft
from caseloop.stages.augment.examples import Example, winner
from caseloop.stages.augment.indicators import Fitter


def validate(draft: Draft, scorer: Scorer, fitter: Fitter) -> None:
    """Mark each banked case with how it fares. `scorer` must know no fitted indicator."""
    cases, records = draft.learnt_cases(), scorer.topology.records
    sizes = Counter(cause for case in cases for cause in case.causes)
    lone: dict[str, str] = {}
    for case in cases:
        draft.bank[case.id] = replace(case, held_out="untested", taken_for="")
        if case.unrelated or case.id not in records:
            continue
        sentences = records[case.id][0].sentences
        if sizes[case.causes[0]] > 1:
            _leave_out(draft, case, case.query or "\n".join(observed_in(sentences)), scorer, fitter)
        elif query := case.query or held_out_query(sentences):
            lone[case.id] = query
    if len(sizes) > 1 and lone:  # with one cause there is nothing to mistake it for
        likeness = Likeness(scorer.topology, scorer.observer, hidden=lone)
        for name, query in lone.items():
            near = likeness.of(scorer.observer.observe(query).statements)
            _mark(draft, draft.bank[name], next(iter(near.causes), ""))


def _leave_out(draft: Draft, case: BankedCase, query: str, scorer: Scorer, fitter: Fitter) -> None:
    if not query:
        return
    example = fitter.examples.get(case.id)
    if not example or case.withheld or not fitter.common.issuperset(case.causes):
        example = Example.of(case, query, scorer, fitter.common, alone=False)
    fitted = fitter.unseen.get(case.id)
    _mark(draft, case, fitted.diagnose(example) if fitted else winner(example.totals({})))


def _mark(draft: Draft, case: BankedCase, diagnosed: str) -> None:
    if diagnosed in case.causes:
        draft.bank[case.id] = replace(case, held_out="right", taken_for="")
    else:
        draft.bank[case.id] = replace(case, held_out="wrong", taken_for=diagnosed)
