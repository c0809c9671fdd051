"""The stages' jobs, and running them outside a run, where there is no journal and no budget."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from caseloop.config.settings import LOCAL, Settings
from caseloop.engines.chosen import Engines
from caseloop.engines.jobs import Job
from caseloop.formats.case import Query
from caseloop.formats.fixes import Fix
from caseloop.formats.graph import Graph
from caseloop.loop.dispatch.calls import Calls
from caseloop.loop.dispatch.workers import Workers
from caseloop.services.call import Call
from caseloop.stages.agent.result import Answer
from caseloop.stages.judge.result import Judged
from caseloop.stages.judge.submission import Submission


def plain_calls(engines: Engines, stage: str, call: Call) -> Calls:
    engines.check([stage])
    return Calls(call, Workers(engines, (stage,)))


def agent_job(engines: Engines, graph: Graph, fixes: Sequence[Fix] = ()) -> Job[Query, Answer]:
    """Return the job that diagnoses queries. Its graph lacks the case bank, which holds the answers."""
    engine = engines["agent"]
    return Job(engine, type(engine).agent, Answer, (replace(graph, cases=None), tuple(fixes)))


def judge_job(engines: Engines) -> Job[Submission, Judged]:
    engine = engines["judge"]
    return Job(engine, type(engine).judge, Judged)


def diagnose_all(
    settings: Settings, graph: Graph, queries: Sequence[Query], fixes: Sequence[Fix], call: Call
) -> Iterator[Answer]:
    """Return the answers in the order of the queries, whose ids may repeat."""
    engines = Engines(settings)
    if len(queries) < 2 and engines.is_free("agent"):
        engines = Engines(replace(settings, executor=LOCAL))  # it is answered sooner than Dask is loaded
    named = {f"{query.id} (query {number})": query for number, query in enumerate(queries, 1)}
    answers = plain_calls(engines, "agent", call).stream(agent_job(engines, graph, fixes), named)
    return (answer for _, answer in answers)
