"""What to check next: the signs that tell close candidates apart."""

from collections.abc import Mapping, Set

from caseloop.formats.diagnosis import Check
from caseloop.matching.observations import DENIED, Observations
from caseloop.matching.scoring import Scorer
from caseloop.text.terms import has_digit

_CONTENDERS = 3
_CLOSE = 0.15  # of the first candidate's chance
_LEAST_CHANCE = 0.08
_WORDS = 3, 22  # terms of a sign that can be checked at a glance
_MOST_ASKED = 0.6  # of a sign's terms; with more in the query, the asker has told of it already
_LEAST_OWN = 0.4  # of its terms must be in no rival's write-up
_EARLY = 0.02  # what a sign loses for each place, since a write-up tells the chief ones first


def next_checks(chances: Mapping[str, float], seen: Observations, scorer: Scorer) -> tuple[Check, ...]:
    """Return a sign for each close candidate. `chances` are those of cases, best first."""
    least = max(_LEAST_CHANCE, _CLOSE * max(chances.values(), default=0))
    contenders = [case for case, chance in chances.items() if chance >= least][:_CONTENDERS]
    if len(contenders) < 2:
        return ()
    records, terms = scorer.topology.records, scorer.observer.vocabulary.terms
    told = {
        case: {term for each in records[case][0].sentences for term in terms(each.text)}
        for case in contenders
    }
    asked = {term.removeprefix(DENIED) for term in seen.terms}
    checks = []
    for case in contenders:
        rivals = set[str]().union(*(told[other] for other in contenders if other != case))
        signs = [each.text for each in records[case][0].sentences if each.role == "symptom"]
        worth = {
            sign: own - _EARLY * place
            for place, sign in enumerate(signs)
            if (own := _own_share(set(terms(sign)), asked, rivals)) >= _LEAST_OWN
        }
        checks += [Check(max(worth, key=worth.__getitem__), (case,))] if worth else []
    return tuple(checks)


def _own_share(sign: Set[str], asked: Set[str], rivals: Set[str]) -> float:
    """Return the share of the sign that is news and tells its case apart. A time or a count does not."""
    if not _WORDS[0] <= len(sign) <= _WORDS[1] or len(sign & asked) > _MOST_ASKED * len(sign):
        return 0
    return sum(not has_digit(term) for term in sign - asked - rivals) / len(sign)
