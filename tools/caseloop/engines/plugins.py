"""Calling another package's engine. What it returns is checked as a command's output is."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import msgspec
from msgspec.structs import replace

from caseloop.errors import CaseloopError, InputError, StageError
from caseloop.formats.case import Case, Query
from caseloop.formats.document import dump_json
from caseloop.formats.feedback import Feedback
from caseloop.formats.graph import Graph, dump_graph, parse_graph
from caseloop.formats.verdict import parse_verdict
from caseloop.reader.agent_report import parse_report
from caseloop.services.call import Call
from caseloop.stages.agent.result import Answer
from caseloop.stages.augment.command import feedback_on
from caseloop.stages.augment.result import Augmented
from caseloop.stages.judge.result import Judged


def learn(
    name: str,
    method: Callable[..., Graph],
    base: Augmented,
    case: Case,
    feedback: Feedback | None,
    call: Call,
) -> Augmented:
    with _failures(name):
        graph = method(case, base.graph, feedback and msgspec.to_builtins(feedback_on(case, feedback)), call)
        document = msgspec.json.decode(dump_graph(graph)) if isinstance(graph, Graph) else graph
        return replace(base, graph=parse_graph(document, "its graph"))


def diagnose(name: str, method: Callable[..., str], query: Query, graph: Graph, call: Call) -> Answer:
    with _failures(name):
        report = method(query.query, graph, call)
        if not isinstance(report, str) or not report.strip():
            raise InputError(f"its report must be Markdown text, not {report!r:.60}.")
        return Answer(parse_report(report, query.id), report)


def score(
    name: str, method: Callable[..., Mapping[str, object]], case: Case, report: str, call: Call
) -> Judged:
    with _failures(name):
        document = dump_json(method(case, report, call))
        return Judged(parse_verdict(msgspec.json.decode(document), "its verdict"), document)


@contextmanager
def _failures(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = str(error) if isinstance(error, CaseloopError) else repr(error)
        raise StageError(f"the {name} engine failed: {cause}") from error
