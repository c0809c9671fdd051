"""The practice questions that a run starts from: a file's, people's confirmations, and an earlier graph's."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from caseloop.errors import InputError
from caseloop.formats.corrections import Correction
from caseloop.formats.questions import Question
from caseloop.formats.roster import Roster
from caseloop.loop.corrections import graph_from
from caseloop.loop.plan import Plan
from caseloop.loop.questions import Placed, Rounds, placed
from caseloop.loop.rosters import metadata_from
from caseloop.reader.questions import read_questions
from caseloop.reader.records import refuse
from caseloop.stages.augment.correcting.intake import Intake
from caseloop.stages.augment.correcting.subjects import resolved
from caseloop.text.messages import first_few


class Practice:
    """A run's practice questions. The base graph has learnt the `seen` ones, and `rounds` has the others.

    `known` are the cases of the base graph and of the `last` graph that this run gave, if there is one.
    Without a file, a graph that `learn` replaces keeps its questions: they may have no other copy.
    """

    def __init__(
        self,
        plan: Plan,
        intake: Intake,
        known: Roster,
        corrections: Sequence[Correction],
        base: bytes,
        last: bytes | None,
    ) -> None:
        self.notes: list[str] = []
        self.seen = _taught_to(base) if plan.layout.is_corpus else []
        found = Placed([], {}, [], [])
        confirmed: list[Question] = []
        if plan.layout.is_corpus and not plan.settings.dry_run:
            ignored = intake.ignored | {x.case for x in corrections if x.ignore} - intake.roster.cases.keys()
            cases = intake.roster.cases, known.cases, intake.now
            if plan.questions and os.path.lexists(plan.questions):
                found = placed(read_questions(plan.questions), *cases, _moves(base) | _moves(last), ignored)
                self._tell_of(found, plan, plan.questions)
            elif not plan.run_id and not plan.replaces and not plan.base_ckg:
                kept = placed((("", each) for each in _taught_to(last)), *cases, {}, ignored).questions
                found.questions.extend(kept)
                if kept:
                    self.notes.append(
                        f"The graph keeps its {len(kept):,} practice questions. To drop them, give --replace."
                    )
            confirmed = _confirmations(resolved(corrections, intake.roster), intake)
        self.moves = found.moves
        self.rounds = Rounds([*found.questions, *confirmed], self.seen)
        self._confirmed = {each.key for each in confirmed}
        self._only_confirmed = self._confirmed.difference(each.key for each in found.questions)
        self.is_given = plan.examines or any(not each.extra for each in self.teachable(self.rounds.of(1)))

    def teachable(self, questions: Iterable[Question]) -> list[Question]:
        """Return those that a record keeps as practice. A confirmation is kept as a correction."""
        return [each for each in questions if each.key not in self._only_confirmed]

    def unasked(self, iteration: int) -> list[Question]:
        """Return the confirmed questions that no earlier iteration has been tested on."""
        due = (each for each in self.rounds.all if each.round >= iteration) if self._confirmed else ()
        return [each for each in due if each.key in self._confirmed]

    def _tell_of(self, found: Placed, plan: Plan, file: Path) -> None:
        is_shared = plan.run_id and len(plan.settings.cases) > 1 and "questions" not in plan.variables
        if found.problems and is_shared:
            self.notes.append(f"{file}: questions about cases that this run lacks are passed over.")
        else:
            refuse(found.problems)
        if found.gone:
            names = first_few(found.gone)
            self.notes.append(f"{file}: questions about write-ups that are gone are passed over: {names}.")
        if not (found.questions or found.problems or found.gone or plan.examines):
            self.notes.append(f"{file} has no question to ask.")


def _confirmations(corrections: Sequence[Correction], intake: Intake) -> list[Question]:
    """Return the observations that people confirmed, and have not taken back."""
    standing: dict[str, Question] = {}
    for each in corrections:
        _, text = (question := Question(each.case, each.confirm or each.reject)).key
        if each.confirm:
            standing[text] = question
        elif each.reject and text in standing and standing[text].case == each.case:
            del standing[text]
    learnt = intake.roster.cases.keys() - intake.ignored
    return [each for each in standing.values() if each.case in learnt]


def _taught_to(graph: bytes | None) -> list[Question]:
    """Return the questions in a graph's file. It is parsed only if it has a key that holds some."""
    if graph and (b'"practice"' in graph or b'"unexplained"' in graph):
        from caseloop.stages.augment.practice import questions_in

        with suppress(InputError, UnicodeError):  # a file that is about to be replaced need not be a graph
            return questions_in(graph_from(graph, ""))
    return []


def _moves(graph: bytes | None) -> dict[str, str]:
    from caseloop.stages.augment.practice import moves_in

    try:
        return moves_in(metadata_from(graph, "")) if graph else {}
    except (InputError, UnicodeError):
        return {}
