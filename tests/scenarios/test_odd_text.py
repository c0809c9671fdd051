"""Whatever the readers let through, the offline engines answer or refuse clearly."""

import json
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from caseloop.errors import InputError
from caseloop.formats.agent_report import render_report
from caseloop.formats.case import Case
from caseloop.formats.graph import dump_graph, graph_to_json, parse_graph
from caseloop.reader.agent_report import parse_report
from caseloop.stages.judge.offline import judge
from learning import OVEN, ask, learn

WORDS = [
    *OVEN.report.split(" "),
    *OVEN.query.split(" "),
    "\n",
    "\n## Root Cause\n",
    "根因是",
    "導致",
    "0",
    "1e999",
]
texts = st.lists(st.sampled_from(WORDS) | st.text(max_size=3), min_size=1, max_size=40).map(" ".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["report_id", "trigger_text"]), inner)
    ),
    max_leaves=3,
)
KEYS = [
    "weight",
    "threshold",
    "threshold_type",
    "metric",
    "unit",
    "phrase",
    "provenance",
    "aliases",
    "pinned",
]
KEYS += ["resemblance", "required", "requires_signal", "exclude_when", "learnt", "absent"]


@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=3), texts)
def test_any_cases_give_a_valid_graph_and_a_diagnosis(pairs, answer):
    cases = [Case(str(number), report, query) for number, (report, query) in enumerate(pairs)]
    graph = parse_graph(json.loads(dump_graph(learn(*cases))), "graph")
    diagnosis = ask(graph, cases[0].query)
    assert all(line in cases[0].query for cause in diagnosis.causes for line in cause.evidence)
    assert parse_report(render_report(diagnosis), "a").abstained == diagnosis.abstained
    for report in (answer, render_report(diagnosis)):
        with suppress(InputError):
            assert 1 <= judge(cases[0], report).composite_score <= 10


@given(st.lists(st.tuples(st.integers(0, 99), st.sampled_from(KEYS), values), min_size=1, max_size=8))
def test_a_graph_edited_by_hand_works_or_is_refused(edits):
    document = graph_to_json(learn(OVEN))
    items = document["entities"] + document["relations"]
    for index, key, value in edits:
        items[index % len(items)]["attributes"][key] = value
    with suppress(InputError):
        graph = learn(
            Case("other", OVEN.report, "It smokes."), base=parse_graph(document, "graph"), retract=["oven"]
        )
        assert parse_graph(graph_to_json(graph), "graph").cases[0].id == "other"
        assert ask(graph, OVEN.query).id == "asked"
