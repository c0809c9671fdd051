import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.errors import InputError
from caseloop.formats.diff import Diff, Edge, diff_graphs, read_diff
from caseloop.formats.document import dump_json
from caseloop.formats.graph import FORMAT_VERSION, Graph, dump_graph, parse_graph, read_graph

CAUSE = {"id": "a", "type": "RootCause", "label": "磁碟已滿"}
SYMPTOM = {"id": "b", "type": "Symptom", "label": "failed writes"}
EDGE = {"source": "a", "target": "b", "type": "CAUSES"}
anything = st.sampled_from([None, True, 0, 1.5, "", "a", "字", [], [1], {}, {"k": None}])
unknown_keys = st.dictionaries(st.sampled_from(["note", "extra", "備註"]), anything)


def document(entities=(CAUSE, SYMPTOM), relations=(EDGE,), **rest):
    return {"entities": list(entities), "relations": list(relations), "metadata": {}, **rest}


def rewritten(raw):
    return json.loads(dump_graph(parse_graph(raw, "f")))


def test_the_empty_graph_is_canonical():
    assert json.loads(dump_graph(Graph())) == {"entities": [], "relations": [], "metadata": {}}


@given(unknown_keys, unknown_keys, unknown_keys, unknown_keys)
def test_unknown_keys_survive_at_every_level(top, entity, relation, case):
    raw = document([CAUSE | entity, SYMPTOM], [EDGE | relation], cases=[{"id": "c"} | case], **top)
    assert rewritten(raw) == raw


@given(st.sampled_from(["id", "type", "label", "description", "attributes", "confidence"]), anything)
def test_any_value_of_an_entity_is_kept_or_refused(key, value):
    raw = document([CAUSE | {key: value}], [])
    try:
        assert rewritten(raw) == raw
    except InputError as error:
        assert str(error).startswith("f: entities[0]: ")


def test_repeated_labels_cycles_and_wrong_counts_load():
    back = {"source": "b", "target": "a", "type": "INDICATES"}
    raw = document([CAUSE, SYMPTOM | {"label": CAUSE["label"]}], [EDGE, back], metadata={"num_entities": 9})
    assert rewritten(raw) == raw


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        ([], "not a graph"),
        ({"entities": []}, "not a graph"),
        (document([CAUSE, CAUSE], []), 'two entities have the id "a"'),
        (document([CAUSE]), 'no entity has the id "b"'),
        (document(relations=[EDGE | {"type": "MAKES"}]), "The types are CAUSES"),
        (document(metadata={"format_version": FORMAT_VERSION + 1}), "Upgrade caseloop"),
    ],
)
def test_a_bad_graph_says_what_is_wrong(raw, cause):
    with pytest.raises(InputError, match=f"^f: .*{cause}"):
        parse_graph(raw, "f")


def test_a_diff_names_what_changed_and_round_trips(tmp_path):
    before = parse_graph(document(), "f")
    after = parse_graph(
        document([CAUSE | {"label": "x"}, SYMPTOM | {"id": "c"}], [EDGE | {"target": "c"}]), "f"
    )
    diff = diff_graphs(before, after)
    assert diff == Diff(("c",), ("a",), ("b",), (Edge("a", "c", "CAUSES"),), (), (Edge("a", "b", "CAUSES"),))
    assert diff_graphs(before, before) == Diff()
    (tmp_path / "diff.json").write_bytes(dump_json(diff))
    assert read_diff(tmp_path / "diff.json") == diff


@pytest.mark.parametrize("pattern", ["full_ckg.json", "candidate_ckg_*"])
def test_reference_graphs_are_rewritten_without_loss(reference_sample, pattern):
    path = reference_sample(pattern)
    assert json.loads(dump_graph(read_graph(path))) == json.loads(path.read_bytes())


def test_a_reference_diff_is_read(reference_sample):
    path = reference_sample("augmentation_diff_*")
    assert list(read_diff(path).added_entities) == json.loads(path.read_bytes())["added_entities"]
