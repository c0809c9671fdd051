import html
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

LABEL = 'a "b" <i>&amp;</i> `c` [d] | 電壓 #1; %% end --> $$x$$'
GRAPH = {
    "entities": [
        {"id": 'x "1"', "type": "RootCause", "label": LABEL, "attributes": {"pinned": True}},
        {"id": "end", "type": "Symptom", "label": "two\nlines\x1b"},
    ],
    "relations": [
        {"source": 'x "1"', "target": "end", "type": "CAUSES", "evidence": LABEL, "is_causal": True},
        {"source": "end", "target": 'x "1"', "type": "INDICATES", "attributes": {"weight": 1.5}},
    ],
}


@pytest.fixture(autouse=True)
def graph(caseloop):
    Path("ckg.json").write_text(json.dumps(GRAPH))


def test_graphml_keeps_text_and_types(caseloop):
    root = ElementTree.fromstring(caseloop("export ckg.json --to graphml").stdout_bytes)
    nodes, edges = (
        [
            each.attrib | {data.get("key"): data.text for data in each}
            for each in root.iterfind(f".//{{*}}{tag}")
        ]
        for tag in ("node", "edge")
    )
    assert [node["node_label"] for node in nodes] == [LABEL, "two\nlines\\u001b"]
    assert json.loads(nodes[0]["node_attributes"]) == {"pinned": True}
    assert (edges[0]["source"], edges[0]["edge_evidence"], edges[0]["edge_is_causal"]) == (
        'x "1"',
        LABEL,
        "true",
    )
    assert edges[1]["edge_weight"] == "1.5"


def test_mermaid_spells_out_whatever_could_be_syntax(caseloop):
    _, cause, _, *edges = caseloop("export ckg.json --to mermaid").stdout.splitlines()
    (label,) = re.fullmatch(r'  n1\[\["([^"<>`\[\]|%$&]*)"\]\]', cause).groups()
    assert html.unescape(re.sub(r"#(\d+);", r"&#\1;", label)) == LABEL
    assert edges == ["  n1 -->|CAUSES| n2", "  n2 -.->|INDICATES| n1"]


def test_the_page_goes_to_a_file_but_never_over_the_graph(caseloop):
    caseloop("export ckg.json --to html --output page.html")
    page = Path("page.html").read_text("utf-8")
    assert LABEL in html.unescape(page)
    assert "<i>" not in page
    assert "would overwrite" in caseloop("export ckg.json --to html --output ckg.json", status=2).stderr
