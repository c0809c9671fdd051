import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.build.receipts import Spend
from caseloop.loop.decision import Standing, stop_check
from caseloop.loop.settings import LoopSettings, Scores


def decide(scores, spend=None, regressed=(), **settings):
    decision = None
    for number, score in enumerate(scores, 1):
        row = Scores(*score) if isinstance(score, tuple) else Scores(score, score, score)
        latest = Standing(number, row, ("old",) if number in regressed else ())
        decision = stop_check(decision, latest, spend or Spend(), LoopSettings(**settings))
        if decision.stops:
            break
    return decision


@pytest.mark.parametrize(
    ("scores", "settings", "expected"),
    [
        ([(9, 8, 0)], {}, ("ACCEPT", "accepted", 1, 1)),
        ([(9, 7.99, 0)], {}, ("REVISE", None, 1, 1)),
        ([(9, 8, 5)], {"stop_chain": 6}, ("REVISE", None, 1, 1)),
        ([5, 9], {"max_iters": 2}, ("ACCEPT", "accepted", 2, 2)),
        ([5.5, 6.5, 7.2], {"max_iters": 3, "patience": 2}, ("ACCEPT_WITH_CAVEATS", "max_iters", 3, 3)),
        ([7.0, 7.1, 7.0], {"max_iters": 3, "patience": 2}, ("ACCEPT_WITH_CAVEATS", "plateau", 3, 2)),
        ([3, 3, 3], {"patience": 2}, ("ESCALATE", "plateau", 3, 1)),
        ([3, 3, 4, 4, 5], {"patience": 2}, ("ESCALATE", "max_iters", 5, 5)),
        ([7.2, 8.2], {"patience": 1}, ("REVISE", None, 2, 2)),  # 8.2 - 7.2 < 1 in floats
        ([8, 2], {"max_iters": 2}, ("ACCEPT_WITH_CAVEATS", "max_iters", 2, 1)),
        ([(10, 7, 0), (9, 8, 0)], {}, ("ACCEPT", "accepted", 2, 2)),
        ([(7, 9, 9), (8, 6, 0)], {"max_iters": 2}, ("ESCALATE", "max_iters", 2, 2)),
        ([10, 9], {"regressed": [1]}, ("ACCEPT", "accepted", 2, 2)),
        ([7] * 5, {"spend": Spend(seconds=4), "max_seconds": 8}, ("ACCEPT_WITH_CAVEATS", "budget", 2, 1)),
        ([1] * 12, {"spend": Spend(cost=0.1), "max_cost": 1, "max_iters": 12}, ("ESCALATE", "budget", 10, 1)),
        ([9], {"spend": Spend(tokens=99), "max_tokens": 1}, ("ACCEPT", "accepted", 1, 1)),
    ],
)
def test_decisions(scores, settings, expected):
    last = decide(scores, **settings)
    assert (last.decision, last.reason, last.latest.iter, last.best.iter) == expected


@given(st.lists(st.integers(0, 100), min_size=8, max_size=8), st.integers(1, 8), st.integers(0, 3))
def test_the_loop_stops_at_the_first_rule_that_applies(tenths, max_iters, patience):
    def stops(n):
        flat = 0 < patience < n and all(tenths[i] - tenths[i - 1] < 10 for i in range(n - patience, n))
        return tenths[n - 1] >= 90 or flat or n == max_iters

    last = decide([score / 10 for score in tenths], max_iters=max_iters, patience=patience)
    seen = tenths[: next(filter(stops, range(1, 9)))]
    assert last.stops
    assert last.latest.iter == len(seen)
    assert last.best.iter == seen.index(max(seen)) + 1
    assert (last.decision == "ESCALATE") == (max(seen) < 70)
