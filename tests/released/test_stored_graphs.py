"""Graphs that released versions wrote. Add a file for each new format, and never edit an old one."""

import json
from pathlib import Path

import pytest

from caseloop.formats.graph import dump_graph, read_graph
from learning import FAULTS, OVEN, claimed, learn


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("graph-v*.json")), ids=lambda path: path.name
)
def test_a_stored_graph_opens_whole_diagnoses_and_learns_on(path):
    graph = read_graph(path)
    assert json.loads(dump_graph(graph)) == json.loads(path.read_bytes())
    for each in (graph, learn(OVEN, base=graph)):
        assert claimed(each, FAULTS["worn bearing"] + " Bay 1.") == ["worn bearing"]
