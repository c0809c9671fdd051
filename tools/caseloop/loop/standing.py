"""How an iteration did, from its verdicts and feedback. The stop check and the audit both count this way."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

import msgspec

from caseloop.config.settings import LoopSettings, Scores
from caseloop.formats.feedback import Feedback, Thresholds
from caseloop.formats.verdict import Verdict
from caseloop.stages.feedback import passes
from caseloop.text.messages import first_few

_WEAK = Fraction(3, 5)  # validation below this is a caveat,
_FEWEST_VALIDATED = 10  # if it rests on so many cases


class Tally(msgspec.Struct, frozen=True):
    """How many of a corpus's judged cases meet the thresholds. At least one was judged."""

    passed: int
    judged: int

    @property
    def share(self) -> Fraction:
        return Fraction(self.passed, self.judged)

    @property
    def percent(self) -> str:
        return percent(self.passed, self.judged)

    def __str__(self) -> str:
        return f"{self.passed:,} of {self.judged:,} ({self.percent})"


class Standing(msgspec.Struct, frozen=True):
    """How one iteration did. `regressions` are the ids of earlier cases that its graph gets wrong.

    A corpus has a `tally`, and its `scores` are means. Both are None if no case was judged. They are
    `derived` if no case has a query of its own. `validation` counts cases that the graph was kept from.
    `unrelated` are the ids of cases whose query is not about their report. `untaught` says that feedback has
    queries to teach, and `is_free` that another iteration costs only this machine's time.
    `practice` counts the practice questions that were new to its graph.
    """

    iter: int
    scores: Scores | None
    regressions: tuple[str, ...] = ()
    tally: Tally | None = None
    validation: Tally | None = None
    unrelated: tuple[str, ...] = ()
    derived: bool = False
    untaught: bool = False
    is_free: bool = False
    practice: Tally | None = None
    has_more_questions: bool = False


def shortfalls(standing: Standing, loop: LoopSettings) -> list[str]:
    """Return each condition of acceptance that is not met."""
    scores, tally = standing.scores, standing.tally
    if scores is None:
        unmet = [] if standing.practice else ["no case was judged"]
    elif tally:
        is_enough = meets_pass_rate(tally, loop)
        done = "write-ups are found and have a cause that is not doubtful" if standing.derived else "pass"
        unmet = [] if is_enough else [f"{tally} {done}, which is below {loop.stop_pass_rate * 100:g}%"]
    else:
        wanted = (
            ("accuracy", scores.accuracy, loop.stop_accuracy),
            ("composite", scores.overall, loop.stop_overall),
            ("chain", scores.chain or 0, loop.stop_chain),
        )
        unmet = [f"{name} {score:g} is below {goal:g}" for name, score, goal in wanted if score < goal]
    if standing.unrelated and (unmet or not tally):
        cases = first_few(standing.unrelated)
        unmet.append(f"the query has next to nothing in common with the report, so it is not taught: {cases}")
    if len(standing.regressions) > 1:
        return [*unmet, f"{len(standing.regressions):,} earlier cases are now diagnosed wrongly"]
    return unmet + [f"the earlier case {case} is now diagnosed wrongly" for case in standing.regressions]


def caveats(standing: Standing, loop: LoopSettings, practised: Standing | None = None) -> list[str]:
    """Return the shortfalls, weak validation, and a low score at the last `practised` iteration."""
    held_out = standing.validation
    is_weak = held_out and held_out.judged >= _FEWEST_VALIDATED and held_out.share < _WEAK
    found = shortfalls(standing, loop) + [f"only {held_out} are right when held out"] * bool(is_weak)
    marks = (practised or standing).practice
    # People confirm what was missed, so a few confirmations do not count against a graph with other tests.
    if (
        marks
        and not meets_pass_rate(marks, loop)
        and (marks.judged >= _FEWEST_VALIDATED or not standing.scores)
    ):
        found.append(f"{marks} unseen questions are right, which is below {loop.stop_pass_rate * 100:g}%")
    return found


def trend_measure(first: Standing, latest: Standing) -> tuple[str, Tally, Tally] | None:
    """Return the most independent measure that both iterations of a corpus have, and its two values."""
    measures = (
        ("of unseen questions", first.practice, latest.practice),
        ("held out", first.validation, latest.validation),
        ("pass", first.tally, latest.tally),
    )
    return next(((name, before, after) for name, before, after in measures if before and after), None)


def mean_scores(verdicts: Sequence[Verdict]) -> Scores | None:
    """Return the mean scores, rounded down to two decimals so that none is lifted to a threshold."""

    def mean(scores: Sequence[float]) -> float:
        return scores[0] if len(scores) == 1 else sum(map(exact, scores)) * 100 // len(scores) / 100

    if not verdicts:
        return None
    chains = [chain for verdict in verdicts if (chain := verdict.chain) is not None]
    return Scores(
        mean([verdict.accuracy for verdict in verdicts]),
        mean([verdict.composite_score for verdict in verdicts]),
        mean(chains) if chains else None,
    )


def percent(part: int, whole: int) -> str:
    """Return a share as a percentage, rounded down so that 100% means all."""
    return f"{part * 1000 // whole / 10:.1f}%"


def thresholds(loop: LoopSettings) -> Thresholds:
    return Thresholds(loop.stop_accuracy, loop.stop_overall, loop.stop_chain)


def meets_pass_rate(tally: Tally, loop: LoopSettings) -> bool:
    return tally.share >= exact(loop.stop_pass_rate)


def exact(score: float) -> Fraction:
    return Fraction(str(score))


def standing_of(
    iteration: int, verdicts: Mapping[str, Verdict], feedback: Feedback, goal: Thresholds, *, is_corpus: bool
) -> Standing:
    """Return how an iteration did. Derived queries count only where no case has a query of its own."""
    derived = {case for case, lesson in feedback.per_case.items() if lesson.derived}
    counted = {case: each for case, each in verdicts.items() if case not in derived} or verdicts
    passed = {case for case, each in counted.items() if passes(each, goal)}.difference(feedback.unrelated)
    is_corpus, held_out = is_corpus and bool(counted), feedback.validation
    marks = [each.right for each in feedback.practice if not each.question.extra]
    return Standing(
        iteration,
        mean_scores(list(counted.values())),
        tuple(each.id for each in feedback.regressions),
        Tally(len(passed), len(counted)) if is_corpus else None,
        Tally(held_out.cases - len(held_out.misses), held_out.cases) if is_corpus and held_out else None,
        unrelated=feedback.unrelated,
        derived=bool(derived) and len(derived) == len(verdicts),
        untaught=feedback.untaught > 0,
        practice=Tally(sum(marks), len(marks)) if marks else None,
        has_more_questions=feedback.has_more_questions,
    )
