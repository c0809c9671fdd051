from functools import cache

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from caseloop.formats.case import Case
from caseloop.formats.corrections import Correction
from caseloop.formats.graph import dump_graph, parse_graph
from caseloop.stages.augment.correcting.corrections import corrected, learnt_part, uncorrected
from learning import FAULTS, OVEN, learn, records

CASES = [OVEN, *(Case(**record) for record in records())]
IDS = st.sampled_from(["gone", *(case.id for case in CASES)])
TEXTS = st.sampled_from(["a shut valve", *FAULTS])
CORRECTIONS = st.one_of(
    *(st.builds(Correction, IDS, **{kind: TEXTS}) for kind in ("cause", "fix", "confirm", "reject")),
    st.builds(Correction, IDS, same_as=IDS),
    st.builds(Correction, IDS, ignore=st.just(True)),
)


def saved(graph):
    return parse_graph(msgspec.json.decode(dump_graph(graph)), "graph")


@cache
def learnt():
    return saved(learn(*CASES))


@settings(max_examples=150, derandomize=True)
@given(st.lists(CORRECTIONS, max_size=6))
def test_any_corrections_leave_a_valid_graph_and_can_be_undone(corrections):
    graph = saved(corrected(learnt(), corrections))
    assert corrected(graph, corrections) == graph
    ignored = {each.case for each in corrections if each.ignore}
    assert learnt_part(uncorrected(graph)) == learnt_part(learnt(), ignored)
