from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from caseloop.formats.diagnosis import Cause, Diagnosis
from caseloop.formats.graph import Entity, Graph, Relation
from caseloop.html.diagrams import diagram_of
from caseloop.html.wrapping import width_of, wrap
from learning import OVEN, ask, learn

PAIRS = st.lists(st.tuples(st.integers(0, 29), st.integers(0, 29)), max_size=60)


def graph_of(pairs):
    entities = tuple(
        Entity(f"n{n}", "Symptom" if n else "RootCause", "節點 node " * (n % 7 + 1)) for n in range(30)
    )
    return Graph(entities, tuple(Relation(f"n{a}", f"n{b}", "CAUSES") for a, b in pairs))


@settings(max_examples=200)
@given(PAIRS)
def test_any_graph_is_drawn_inside_its_frame_with_nothing_on_top_of_anything(pairs):
    diagram = diagram_of(graph_of(pairs), None, {})
    for drawing in (*diagram.rows, *diagram.columns):
        frames = [(box.x, box.y, box.x + box.width, box.y + box.height) for box in drawing.boxes]
        frames += [(arrow.x - 9, arrow.y - 9, arrow.x + 9, arrow.y + 9) for arrow in drawing.arrows]
        assert all(a >= 0 and c <= drawing.width and b >= 0 and d <= drawing.height for a, b, c, d in frames)
        for one, other in combinations(frames, 2):
            assert one[2] <= other[0] or other[2] <= one[0] or one[3] <= other[1] or other[3] <= one[1]
    for drawings in (diagram.rows, diagram.columns):
        marks = sorted(int(arrow.link.mark) for drawing in drawings for arrow in drawing.arrows)
        assert marks == list(range(1, len(diagram.drawn) + 1))
    assert len(diagram.drawn) + len(diagram.others) >= len(set(pairs))
    assert diagram_of(graph_of(pairs), None, {}) == diagram


def test_the_diagnosed_chain_is_marked_and_points_down_despite_a_cycle():
    graph = learn(OVEN)
    diagnosis = ask(graph, OVEN.query)
    diagram = diagram_of(graph, diagnosis, {})
    chain = [edge for edge in diagram.drawn if edge.in_chain]
    assert (chain[0].source, *(edge.target for edge in chain)) == diagnosis.causes[0].chain
    assert all(edge.sentence in " ".join(OVEN.report.split()) for edge in chain)
    for drawing in (diagram.rows[0], diagram.columns[0]):
        heights = {box.node.label: box.y for box in drawing.boxes}
        assert all(heights[edge.source] < heights[edge.target] for edge in chain)


def test_a_cases_record_is_no_step():
    record = Entity("r", "Observation", "Oven trouble", attributes={"write_up": {"id": "oven"}})
    graph = Graph((record, Entity("c", "RootCause", "stuck relay")), (Relation("r", "c", "INDICATES"),))
    diagram = diagram_of(graph, None, {})
    assert [box.node.id for box in diagram.rows[0].boxes] == ["c"]
    assert diagram.drawn + diagram.others == []


def test_a_cause_in_another_agents_words_is_still_marked():
    diagnosis = Diagnosis("oven", False, (Cause("Most likely a Stuck Relay", 1, claimed=True),))
    boxes = diagram_of(learn(OVEN), diagnosis, {}).rows[0].boxes
    assert [box.node.label for box in boxes if "chain" in box.node.style] == ["stuck relay"]


@given(st.text(st.sampled_from("ab W_-/電壓，。😀\n") | st.characters(), max_size=80))
def test_a_label_is_wrapped_whole_or_ends_in_an_ellipsis(label):
    lines = wrap(label, 10, 3)
    assert len(lines) <= 3
    assert all(width_of(line) <= 10 for line in lines)
    kept, given_ = ("".join(text.split()) for text in ("".join(lines), label))
    assert kept == given_ or (kept.endswith("…") and given_.startswith(kept[:-1]))


def test_chinese_takes_a_whole_em_and_a_long_name_breaks_at_its_capitals():
    assert wrap("電源管理晶片過熱", 4, 3) == ["電源管理", "晶片過熱"]
    assert wrap("SessionTokenExpired", 8, 3) == ["SessionToken", "Expired"]
