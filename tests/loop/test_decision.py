import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.build.receipts import Spend
from caseloop.config.settings import LoopSettings, Scores
from caseloop.loop.decision import cut_short, stop_check
from caseloop.loop.standing import Standing, Tally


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


def decide_corpus(passed, judged=1000, mean=8, regressed=(), **settings):
    decision = None
    for number, count in enumerate(passed, 1):
        lost = ("old",) if number in regressed else ()
        latest = Standing(number, Scores(mean, mean, None), lost, Tally(count, judged))
        decision = stop_check(decision, latest, Spend(), LoopSettings(**settings))
        if decision.stops:
            break
    return decision


@pytest.mark.parametrize(
    ("passed", "settings", "expected"),
    [
        ([900], {}, ("ACCEPT", "accepted", 1)),
        ([899], {"mean": 10}, ("REVISE", None, 1)),
        ([7], {"judged": 100, "stop_pass_rate": 0.07}, ("ACCEPT", "accepted", 1)),  # 0.07 * 100 > 7 in floats
        ([560, 565], {"patience": 1}, ("REVISE", None, 2)),  # 0.565 - 0.56 < 0.005 in floats
        ([560, 564], {"patience": 1}, ("ACCEPT_WITH_CAVEATS", "plateau", 2)),
        ([600, 500, 600], {"max_iters": 3, "mean": 6}, ("ESCALATE", "max_iters", 1)),
        ([1000], {"regressed": [1]}, ("REVISE", None, 1)),
        ([800, 800], {"regressed": [1], "max_iters": 2}, ("ACCEPT_WITH_CAVEATS", "max_iters", 2)),
    ],
)
def test_a_corpus_goes_by_its_share(passed, settings, expected):
    last = decide_corpus(passed, **settings)
    assert (last.decision, last.reason, last.best.iter) == expected


@given(st.lists(st.integers(0, 400), min_size=6, max_size=6), st.integers(0, 3))
def test_a_corpus_stops_at_the_first_rule_that_applies(passed, patience):
    def stops(n):
        flat = 0 < patience < n and all(passed[i] - passed[i - 1] < 2 for i in range(n - patience, n))
        return passed[n - 1] >= 360 or flat or n == 6

    last = decide_corpus(passed, judged=400, max_iters=6, patience=patience)
    seen = passed[: next(filter(stops, range(1, 7)))]
    assert (last.latest.iter, last.best.iter) == (len(seen), seen.index(max(seen)) + 1)


def test_an_iteration_that_is_cut_short_leaves_the_best_as_it_was():
    last = cut_short(decide_corpus([800, 700]), True, Spend(cost=2), LoopSettings(max_cost=1))
    assert (last.decision, last.reason, last.best.iter) == ("ACCEPT_WITH_CAVEATS", "budget", 1)
