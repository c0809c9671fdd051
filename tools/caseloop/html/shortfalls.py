"""The cases of a corpus that fall short at the best iteration: how, why, and what to do about each."""

from collections.abc import Iterable, Sequence

import msgspec

from caseloop.formats.diagnosis import Diagnosis
from caseloop.formats.feedback import CaseFeedback, Feedback, read_feedback
from caseloop.formats.graph import Graph, is_doubtful
from caseloop.formats.record import records_in
from caseloop.html.remedies import Advice, correction
from caseloop.html.stored import decoded, decoded_lines
from caseloop.html.wording import marked
from caseloop.loop.outputs.page import Finished
from caseloop.loop.plan import Plan
from caseloop.loop.summary import Failure

_RIGHT_FROM = 7  # the accuracy below which a judge that names no error is taken to mean a wrong cause
_ADVISED = 100  # cases of each kind


class Shortfall(msgspec.Struct, frozen=True):
    """A case that falls short. Of the causes that the agent gave, some are `found` and some `wrong`."""

    id: str
    title: str
    expected: list[str]
    found: list[str]
    wrong: list[str]
    why: list[str]
    advice: list[Advice]


def shortfalls_of(run: Finished, graph: Graph, conflicts: Sequence[str]) -> dict[str, list[Shortfall]]:
    """Return the cases by how they fall short: wrong, short, unrelated, held_out or regressed."""
    summary, cases = run.result.summary, _Cases(run.plan, graph, conflicts)
    files = run.plan.layout.iteration(summary.best_iter)
    feedback = decoded(files.feedback, Feedback, read_feedback)
    diagnoses = {each.id: each for each in decoded_lines(files.diagnosis, Diagnosis)}
    for failure in summary.failures:
        cases.add_failure(failure, feedback.per_case[failure.id], diagnoses[failure.id])
    for case in feedback.unrelated:
        why = "Its query has next to nothing in common with its report, so it is never taught."
        cases.add("unrelated", case, [], [why])
    failed = {each.id for each in cases.found.get("wrong", [])}
    for case, label in (feedback.validation.misses if feedback.validation else {}).items():
        if case not in failed:
            cases.add("held_out", case, [label] if label else [], [])
    for each in summary.regressions:
        cases.add("regressed", each.id, each.claimed, ["The base graph diagnosed it rightly."], each.expected)
    return cases.found


class _Cases:
    def __init__(self, plan: Plan, graph: Graph, conflicts: Sequence[str]) -> None:
        self.found: dict[str, list[Shortfall]] = {}
        self._plan, self._records, self._conflicts = plan, records_in(graph.entities), conflicts
        causes = {entity.id: entity for entity in graph.entities if entity.type == "RootCause"}
        self._guesses = {cause.label for cause in causes.values() if is_doubtful(cause)}
        self._own = {
            case.id: [causes[name].label for name in case.causes if name in causes]
            for case in graph.cases or ()
        }
        self._example = {own[0]: case for case, own in reversed(self._own.items()) if own}

    def add_failure(self, failure: Failure, lesson: CaseFeedback, diagnosis: Diagnosis) -> None:
        got, own = [cause.label for cause in diagnosis.claimed], self._own.get(failure.id, [])
        # A judge may deny credit for a cause that the agent did name, because of what else it said.
        is_named = bool(lesson.missed) and set(lesson.missed) == set(got)
        is_own = set(got) <= set(own) and not lesson.missed
        is_unopposed = not lesson.wrongly_claimed and (is_own or failure.accuracy >= _RIGHT_FROM)
        is_right = bool(got) and (is_named or is_unopposed)
        weak = [each for each in lesson.dimensions if each.score < 10]
        weak.sort(key=lambda each: (each.score - 10) * each.weight)
        why = [f"The agent abstained. {' '.join(diagnosis.missing)}"] if diagnosis.abstained else []
        why += [f"{each.name} {each.score:g}: {each.explanation}" for each in weak[: 2 if is_right else 1]]
        if is_right and self._guesses.intersection(got):
            why.insert(0, "The write-up does not establish its cause, or was hard to read.")
        if set(own).intersection(lesson.wrongly_claimed) and not is_right:
            why.insert(0, "The agent gave the cause that was learnt for it, and the judge expects another.")
        # A cause that the judge accepts stays one of the case's own, though another of them was missed.
        accepted = [label for label in got if label not in lesson.wrongly_claimed]
        expected = dict.fromkeys([*accepted, *lesson.missed]) if lesson.missed and not is_right else ()
        self.add("short" if is_right else "wrong", failure.id, got, why, expected)

    def add(
        self, kind: str, case: str, got: Iterable[str], why: list[str], expected: Iterable[str] = ()
    ) -> None:
        group, got, own = self.found.setdefault(kind, []), list(got), self._own.get(case, [])
        advice = []
        if len(group) < _ADVISED:
            about = [text for text in self._conflicts if _is_about(text, case)]
            why = [f"Conflict: {text}" for text in about[:3]] + why
            advice = self._advice(kind, case, [label for label in got if label not in own])
        title = self._records[case].title if case in self._records else ""
        causes = list(expected) or own
        found, wrong = [x for x in got if x in causes], [x for x in got if x not in causes]
        labels = self._listed(causes), self._listed(found), self._listed(wrong)
        group.append(Shortfall(case, title * (title != case), *labels, why, advice))

    def _advice(self, kind: str, case: str, rivals: list[str]) -> list[Advice]:
        plan = self._plan
        confirm = correction(
            plan, case, "If its cause is right, say what points to it", "confirm", "WHAT WAS SEEN"
        )
        if kind == "unrelated":
            return [
                Advice("Replace the query, or pair its words with the report's in the glossary."),
                confirm,
            ]
        if kind == "short":
            if self._guesses.intersection(self._own.get(case, ())):
                return [correction(plan, case, "If you know the cause, name it", "cause", "THE REAL CAUSE")]
            return [
                Advice("Add the missing steps or readings to the write-up."),
                correction(plan, case, "If the fix is missing or misread", "fix", "THE REAL FIX"),
            ]
        advice = [correction(plan, case, "If its cause was misread", "cause", "THE REAL CAUSE")]
        if rivals and (other := self._example.get(rivals[0])):
            advice.append(correction(plan, case, f"If it had the same cause as {other}", "same_as", other))
            advice.append(
                correction(
                    plan, other, f"If what was seen rules out the cause of {other}", "reject", "WHAT WAS SEEN"
                )
            )
        return [*advice, confirm]

    def _listed(self, labels: Iterable[str]) -> list[str]:
        return [marked(label, label in self._guesses) for label in labels]


def _is_about(conflict: str, case: str) -> bool:
    """Return whether a conflict, which is a sentence that starts with one or two ids, names this case."""
    return conflict.startswith((f"{case}: ", f"{case} and ")) or f" and {case} have " in conflict
