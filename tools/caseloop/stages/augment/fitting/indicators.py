"""Indicators: what tells causes apart where likeness does not, worked out afresh from the case bank."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from caseloop.build.receipts import digest
from caseloop.formats.graph import BankedCase, RelationType
from caseloop.matching.conditions import Checklist, Condition
from caseloop.matching.observations import Observer
from caseloop.matching.scoring import Scorer, shares
from caseloop.matching.topology import EXAMPLES, MANY
from caseloop.reader.observed import observed_in
from caseloop.services.call import Progress, no_progress
from caseloop.stages.augment.draft import Citation, Draft, with_attributes
from caseloop.stages.augment.fitting.blocks import blocks
from caseloop.stages.augment.fitting.examples import Example, Feature, Weighted, pattern_of, winner

MOST_INDICATORS = 25

_SETTLED = 0.95  # a case diagnosed this surely without indicators needs none
_MOSTLY = 0.8  # reports stand in for queries only if this share of the cases have a common cause
_MOST_CLASSES = 200  # and only if the causes are so few; more are wordings, which likeness tells apart
_MOST_EXAMPLES = 3000  # of common causes; each is compared with every case, which is quadratic
_FOLDS = 4
_HANDICAP = 0.01  # of the cases: a fold's fit lacks a quarter of them, and likeness only one
_DECISIVE = 150  # so many held-out cases are enough to give indicators up


class Fitted:
    """Indicators, and for each cause the `scales` of its likeness beside them."""

    def __init__(
        self, indicators: Sequence[Weighted], scales: Mapping[str, float], observer: Observer
    ) -> None:
        self.indicators, self.scales = indicators, scales
        self._checks = Checklist((Condition(pattern_of(each.feature), observer), each) for each in indicators)
        self._metrics = {condition.metric for condition, _ in self._checks.items}

    def scores(self, example: Example) -> dict[str, float]:
        scores = example.totals(self.scales)
        for condition, each in self._checks.touched_by(example.seen):
            if condition.check(example.seen, self._metrics).holds:
                scores[each.cause] = scores.get(each.cause, 0) + each.weight
        return scores


class Fitter:
    """Fits indicators. `common` causes have cases to spare, and `unseen` has a fit without each case."""

    def __init__(self, draft: Draft, scorer: Scorer, progress: Progress = no_progress) -> None:
        self._draft, self._scorer, self._progress = draft, scorer, progress
        cases, records = draft.learnt_cases(), scorer.topology.records
        texts = {case.id: case.query for case in cases if case.is_taught}
        sizes = Counter(cause for case in cases for cause in case.causes)
        usual = [case for case in cases if min(map(sizes.__getitem__, case.causes)) > EXAMPLES]
        is_classed = len(usual) >= _MOSTLY * len(cases) and len({x.causes for x in usual}) <= _MOST_CLASSES
        for case in usual if is_classed else ():
            if case.id not in texts and case.id in records:
                texts[case.id] = "\n".join(observed_in(records[case.id][0].sentences))
        cases = _sample([case for case in cases if texts.get(case.id)])
        sizes = Counter(cause for case in cases for cause in case.causes)
        self.common = {cause for cause, size in sizes.items() if size > EXAMPLES}
        self.examples: dict[str, Example] = {}
        for done, case in enumerate(cases):
            progress(done, len(cases))
            alone = not self.common.issuperset(case.causes)
            self.examples[case.id] = Example.of(case, texts[case.id], scorer, self.common, alone=alone)
        self.unseen: dict[str, Fitted] = {}

    def fit(self) -> Fitted:
        """Return the indicators. Common causes get some only if that helps on held-out cases."""
        examples = list(self.examples.values())
        unsettled = [each for each in examples if each.case.corrections or not _is_settled(each)]
        usual = sum(self.common.issuperset(each.case.causes) for each in examples)
        if len(examples) >= MANY and usual < _MOSTLY * len(examples):
            # Most causes are too rare to test a fit by, so only a rule that misleads is fitted against.
            taught = {cause for each in examples for cause in each.case.causes}
            unsettled = [each for each in unsettled if not taught.issuperset(each.case.rivals)]
        # A cause that no banked case teaches is left alone, until feedback shows that it misleads.
        causes = {cause for each in unsettled for cause in (*each.case.causes, *each.case.rivals)}
        if causes & self.common and self._helps(examples, causes | self.common):
            return self._fit(examples, causes | self.common)
        self.unseen = {}
        return self._fit(examples, causes - self.common)

    def _helps(self, examples: Sequence[Example], causes: Collection[str]) -> bool:
        tested = [each for each in examples if self.common.issuperset(each.case.causes)]
        tested.sort(key=lambda each: each.case.causes)  # so that each cause is dealt evenly
        gain = 0
        for fold in range(_FOLDS):
            self._progress(fold, _FOLDS + 1)
            held = {each.case.id: each for each in tested[fold::_FOLDS]}
            fitted = self._fit([each for each in examples if each.case.id not in held], causes)
            self.unseen |= dict.fromkeys(held, fitted)
            for each in held.values():
                own = each.case.causes
                gain += (winner(fitted.scores(each)) in own) - (winner(each.totals({})) in own)
            if len(self.unseen) >= _DECISIVE and gain < -2 * _HANDICAP * len(self.unseen):
                return False
        return gain >= -_HANDICAP * len(tested)

    def _fit(self, examples: Sequence[Example], causes: Collection[str]) -> Fitted:
        topology, observer = self._scorer.topology, self._scorer.observer
        indicators: list[Weighted] = []
        scales: dict[str, float] = {}
        if causes and examples:
            from caseloop.stages.augment.fitting.regression import fit

            taken = Counter(e.target for e in topology.relations if e.attributes.get("weight") is not None)
            for block, shown in blocks(examples, sorted(topology.entities.keys() & causes)):
                found, scale = fit(
                    shown, {c: MOST_INDICATORS - taken[c] for c in block}, observer, self._is_free
                )
                indicators += found
                scales |= dict.fromkeys(sorted(self.common.intersection(block)), scale)
        return Fitted(indicators, scales, observer)

    def _is_free(self, feature: Feature, cause: str) -> bool:
        name = pattern_of(feature).id
        return not any((name, cause, kind) in self._draft.relations for kind in ("INDICATES", "RULES_OUT"))


def write_fit(draft: Draft, fitted: Fitted) -> None:
    for cause, scale in fitted.scales.items():
        weigh_likeness(draft, [cause], scale)
    for each in fitted.indicators:
        pattern, citation = pattern_of(each.feature), Citation(each.case, each.line)
        if pattern.id not in draft.entities:
            draft.node(pattern.id, pattern.type, pattern.label, citation, **pattern.attributes, learnt=True)
        kind: RelationType = "INDICATES" if each.weight > 0 else "RULES_OUT"
        draft.edge(pattern.id, each.cause, kind, citation, weight=abs(each.weight), learnt=True)


def weigh_likeness(draft: Draft, causes: Iterable[str], scale: float) -> None:
    for name in draft.entities.keys() & causes:
        if draft.entities[name].attributes.get("resemblance", 1) != scale:
            draft.entities[name] = with_attributes(draft.entities[name], resemblance=scale)


def _sample(cases: list[BankedCase]) -> list[BankedCase]:
    """Return the cases to fit by. Of very many, each cause keeps an even share, and those that it missed."""
    if len(cases) <= _MOST_EXAMPLES:
        return cases
    seen, places = Counter[tuple[str, ...]](), {}
    for case in sorted(cases, key=lambda case: (not case.corrections, digest(case.id.encode()))):
        places[case.id] = seen[case.causes]
        seen[case.causes] += 1
    each = max(sorted(places.values())[_MOST_EXAMPLES], EXAMPLES + 1)  # so that a common cause stays common
    return [case for case in cases if places[case.id] < each]


def _is_settled(example: Example) -> bool:
    own, scores = example.case.causes, example.totals({})
    return all(
        shares({c: s for c, s in scores.items() if c == cause or c not in own}).get(cause, 0) >= _SETTLED
        for cause in own
    )
