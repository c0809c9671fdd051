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


def test_every_export_marks_doubt_and_mermaid_draws_no_record(caseloop):
    entities = [
        {"id": "a", "type": "RootCause", "label": "wind direction LR", "attributes": {"doubtful": True}},
        {"id": "r", "type": "Observation", "label": "Gusts", "attributes": {"write_up": {"id": "gusts"}}},
    ]
    relations = [{"source": "r", "target": "a", "type": "ASSOCIATED_WITH"}]
    Path("ckg.json").write_text(json.dumps({"entities": entities, "relations": relations}))
    chart = caseloop("export ckg.json --to mermaid").stdout
    assert chart == 'flowchart LR\n  n1[["wind direction#32;LR #40;doubtful#41;"]]\n'
    graphml = caseloop("export ckg.json --to graphml").stdout
    assert graphml.count('"node_doubtful">true') == graphml.count('"node_record">true') == 1
    assert ">doubtful<" in caseloop("export ckg.json --to html").stdout


@pytest.mark.parametrize("label", ["short", "😀 a long clause " * 20])
def test_mermaid_stays_within_what_its_viewers_draw(caseloop, label):
    entities = [{"id": f"e{n}", "type": "Symptom", "label": label} for n in range(600)]
    entities.append({"id": "cause", "type": "RootCause", "label": "the last"})
    relations = [{"source": f"e{n}", "target": "cause", "type": "INDICATES"} for n in range(1, 600)]
    relations.append({"source": "cause", "target": "e0", "type": "CAUSES"})
    Path("ckg.json").write_text(json.dumps({"entities": entities, "relations": relations}))
    result = caseloop("export ckg.json --to mermaid")
    assert len(result.stdout.encode("utf-16-le")) // 2 <= 50_000
    assert result.stdout.count("->|") <= 500
    assert "n601 -->|CAUSES| n1" in result.stdout
    assert "a part of the graph" in result.stderr
