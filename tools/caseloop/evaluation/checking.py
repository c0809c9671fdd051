"""Checking that a graph still gives the answers that a team has asked of it."""

import os
from pathlib import Path

import msgspec
from msgspec.structs import replace

from caseloop.config.settings import LOCAL, Settings
from caseloop.formats.case import Query
from caseloop.formats.corrections import corrections_beside
from caseloop.formats.graph import Entity, Graph, read_graph
from caseloop.formats.questions import Question
from caseloop.formats.record import records_in
from caseloop.loop.dispatch.jobs import diagnose_all
from caseloop.loop.questions import placed
from caseloop.reader.corrections import read_corrections
from caseloop.reader.questions import read_questions
from caseloop.reader.records import refuse
from caseloop.services.call import Call
from caseloop.stages.augment.correcting.corrections import ignored_cases, recorrected, roster_of
from caseloop.stages.augment.correcting.notes import absent_notes
from caseloop.stages.augment.practice import causes_asked_for, moves_in, questions_in
from caseloop.stages.feedback import attempt_at


class Miss(msgspec.Struct, frozen=True):
    """A question with a wrong answer. `expected` and `answer` are labels, and None stands for abstaining."""

    case: str | None
    query: str
    expected: str | None
    answer: str | None
    confirmed: bool


class Checked(msgspec.Struct, frozen=True):
    """The result of a check. `orphaned` has a sentence on each correction whose case is gone."""

    asked: int
    wrong: tuple[Miss, ...]
    orphaned: tuple[str, ...]
    format_version: int = 1


def check_graph(path: Path, questions: Path, settings: Settings) -> Checked:
    """Ask the graph its own questions, its confirmations, and those in the file, if that exists.

    The offline agent answers, so that the check needs no key and always gives the same result.
    """
    graph = read_graph(path)
    if os.path.lexists(file := corrections_beside(path)):
        graph = recorrected(graph, read_corrections(file))
    records, causes = records_in(graph.entities).values(), causes_asked_for(graph)
    confirmed = {x.key: x for x in (Question(each.id, query) for each in records for query in each.confirmed)}
    given = _from_file(questions, graph) if os.path.lexists(questions) else []
    unique = {each.key: each for each in (*questions_in(graph), *given)} | confirmed
    asked = {key: each for key, each in unique.items() if each.case in causes}
    # Two incidents may have looked just the same, and then either is a right answer.
    accepted: dict[str, list[Entity]] = {}
    for case, text in asked:
        accepted.setdefault(text, []).extend(causes[case])
    offline = replace(settings, stages={}, executor=LOCAL)
    answers = diagnose_all(
        offline, graph, [Query("check", each.query) for each in asked.values()], (), Call()
    )
    wrong = []
    for (key, each), answer in zip(asked.items(), answers if asked else (), strict=True):
        if not (attempt := attempt_at(each, answer.diagnosis, accepted[key[1]])).right:
            expected = next((cause.label for cause in causes[each.case]), None)
            wrong.append(Miss(each.case, each.query, expected, attempt.answer or None, key in confirmed))
    return Checked(len(asked), tuple(wrong), absent_notes(graph))


def _from_file(path: Path, graph: Graph) -> list[Question]:
    cases = roster_of(graph).cases
    same = {name: name for name in cases}
    found = placed(read_questions(path), cases, cases, same, moves_in(graph.metadata), ignored_cases(graph))
    refuse(found.problems)
    return found.questions
