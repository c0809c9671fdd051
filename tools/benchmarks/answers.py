"""Whole answers on teams' postmortems. Each team is read and matched by weights that were fitted without it.

Exit status: 0 it was measured, 2 nothing could be.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

from benchmarks import fit_matching, fit_reader
from benchmarks.fit_reader_qa import remembering_answerer
from benchmarks.postmortems import Label, read_labels
from benchmarks.search import bm25
from benchmarks.timing import markdown
from benchmarks.trials import Team, team_names
from caseloop.errors import CaseloopError
from caseloop.formats.case import Case, Query
from caseloop.formats.diagnosis import Diagnosis
from caseloop.formats.graph import Graph
from caseloop.formats.questions import Question
from caseloop.formats.reading import Reading
from caseloop.matching.encoder import Encoder
from caseloop.reader.features import Answerer
from caseloop.reader.quotes import LONGEST_QUOTE
from caseloop.reader.ranking import Models
from caseloop.reader.report import read_report
from caseloop.stages.agent.offline import Agent
from caseloop.stages.augment.offline import augment
from caseloop.stages.augment.practice import taught
from caseloop.text.terms import Vocabulary

_WAYS = "Default", "Words alone", "With questions", "BM25"
_FIGURES = (
    "sure_right", "sure", "new_abstained", "answered_right", "told", "ranked_first", "far_first", "far_cited",
    "far_told", "fix_first", "foreign_abstained",
)  # fmt: skip

Mark = tuple[str, bool]


def _answered(team: Team, graph: Graph, encoder: Encoder | None, labels: Sequence[Label]) -> Iterator[Mark]:
    agent = Agent(graph, encoder=encoder)
    for kind, label, query in _asked(labels):
        yield from _marks(kind, label, labels, agent.diagnose(Query(kind, query)))
    yield from (("foreign_abstained", agent.diagnose(Query("", query)).abstained) for query in team.foreign)


def _searched(team: Team, labels: Sequence[Label]) -> Iterator[Mark]:
    """A search always gives a first hit. It counts as sure, and as told if it is the right write-up."""
    asked = list(_asked(labels))
    hits = bm25([case.report for case in team.cases], [query for _, _, query in asked])
    for (kind, label, _), hit in zip(asked, hits, strict=True):
        is_found = any(each.is_of(team.cases[hit].id) for each in _wanted(kind, label, labels))
        yield "sure_right", is_found
        if kind == "query_new":
            yield "new_abstained", False
        elif label.cause_keys:
            yield "ranked_first" if kind == "query" else "far_first", is_found


def _asked(labels: Sequence[Label]) -> Iterator[tuple[str, Label, str]]:
    for label in labels:
        queries = {"query": label.query, "query_far": label.query_far, "query_new": label.query_new}
        yield from ((kind, label, query) for kind, query in queries.items() if query)


def _wanted(kind: str, label: Label, labels: Sequence[Label]) -> list[Label]:
    return [] if kind == "query_new" else [e for e in labels if e.file in (label.file, *(label.also or ()))]


def _marks(kind: str, label: Label, labels: Sequence[Label], answer: Diagnosis) -> Iterator[Mark]:
    """The first cause is found if at least half of its cases are right."""
    top, wanted = next(iter(answer.causes), None), _wanted(kind, label, labels)
    hits = [each for each in wanted for case in top.cases if each.is_of(case)] if top else []
    is_found = bool(top and hits and 2 * len(hits) >= len(top.cases))
    is_answered = is_found and not answer.abstained
    is_told = bool(
        top and is_answered and any(h.accepts(top.label) or h.accepts(top.quote, LONGEST_QUOTE) for h in hits)
    )
    if is_sure := bool(top and top.is_sure):
        yield "sure_right", is_told
    if kind == "query_new":
        yield "new_abstained", answer.abstained
    elif label.cause_keys and kind == "query_far":
        is_cited = any(each.is_of(case.id) for case in answer.similar for each in wanted)
        yield from {"far_first": is_found, "far_cited": is_cited, "far_told": is_told}.items()
    elif label.cause_keys:
        yield from {"ranked_first": is_found, "answered_right": is_answered}.items()
        yield from {"told": is_told, "sure": is_sure}.items()
        if top and is_found and label.fix_keys:
            yield "fix_first", any(each.is_fix(fix) for each in hits for fix in top.fixes[:1])


def _read(models: Models, answerer: Answerer | None, case: Case, vocabulary: Vocabulary) -> Reading:
    return read_report(case.report, vocabulary, models, answerer)


def measure(data: Path, answerer: Answerer | None = None) -> dict[tuple[str, str], list[bool]]:
    """Return the hits and misses of each way of answering and each figure."""
    encoder, examples = fit_matching.default_encoder(), fit_reader.read_examples(data, answerer)
    teams = [Team(data, name, encoder) for name in team_names(data)]
    trials = fit_matching.all_trials(data, teams, encoder)
    marks: dict[tuple[str, str], list[bool]] = defaultdict(list)
    for team in teams:
        print(team.name, file=sys.stderr)
        labels = [each for each in read_labels(data / "postmortems") if each.collection == team.name]
        reader = fit_reader.fit([each for each in examples if each.label.collection != team.name])
        matching = fit_matching.fit([each for each in trials if each.source != team.name])
        graph = augment(team.cases, Graph(), read=partial(_read, reader, answerer)).graph
        questions = (Question(case, query) for case, own in team.practice.items() for query in own)
        with patch("caseloop.matching.likeness.shipped", return_value=matching):
            results = (
                _answered(team, graph, encoder, labels),
                _answered(team, graph, None, labels),
                _answered(team, taught(graph, questions), encoder, labels),
                _searched(team, labels),
            )
            for way, own in zip(_WAYS, results, strict=True):
                for figure, holds in own:
                    marks[way, figure].append(holds)
    return marks


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.answers", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds postmortems/, incidents/ and guides/")
    parser.add_argument("--qa", action="store_true", help="read as `reader: qa` does")
    options = parser.parse_args()
    try:
        marks = measure(options.data.resolve(), remembering_answerer() if options.qa else None)
    except (CaseloopError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    cells = {key: f"{fmean(own):.1%} of {len(own)}" for key, own in marks.items()}
    print(
        markdown(
            [("", *_WAYS), *((name, *(cells.get((way, name), "") for way in _WAYS)) for name in _FIGURES)]
        )
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
