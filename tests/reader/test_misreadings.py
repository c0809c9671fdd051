"""Small write-ups that were once misread, each learnt into a graph. They are kept beside the public data."""

import json

import pytest
from tests.learning import SHARED_DATA, learn

from caseloop.formats.graph import is_doubtful, reach
from caseloop.formats.record import is_record
from caseloop.reader.cases import read_cases

KINDS = {
    "not-a-cause", "struck-and-unticked", "pasted-output", "stated-cause", "hypothetical", "failed-fix",
    "placeholder", "alert-as-cause", "pronoun", "fix-order", "verbatim", "chain-junk", "form-leftovers",
    "denied-causes", "negation", "guard",
}  # fmt: skip
RECORDS = {
    record["id"]: record
    for file in sorted(SHARED_DATA.with_name("faults").glob("*.jsonl"))
    for record in map(json.loads, file.read_text(encoding="utf-8").splitlines())
    if record["kind"] in KINDS
}


def listed(spec, key):
    return [spec[key]] if isinstance(spec.get(key), str) else spec.get(key, [])


def has(wanted, texts):
    return any(part in text.lower() for text in texts for part in wanted.split("|"))


def check(spec, key, texts):
    for wanted in listed(spec, key):
        assert has(wanted, texts) == key.endswith(("_have", "_has")), (key, wanted, texts)


@pytest.mark.parametrize("record", RECORDS.values(), ids=RECORDS)
def test_it_is_read_rightly(record, tmp_path):
    for name, text in record["files"].items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_text(text, encoding="utf-8")
    graph = learn(*read_cases(tmp_path / "in"))
    labels = {each.id: each.label for each in graph.entities if not is_record(each)}
    roots = [each for each in graph.entities if each.type == "RootCause"]
    sure = [each.label for each in roots if not is_doubtful(each)]
    steps = [(labels[e.source], labels[e.target]) for e in graph.relations if e.type == "CAUSES"]
    fixes = [labels[edge.source] for edge in graph.relations if edge.type == "PREVENTS"]

    for key in ("causes_have", "causes_lack"):
        check(record, key, [each.label for each in roots])
    check(record, "sure_lack", sure)
    for label in sure:
        check(record, "sure_each_has", [label])
    assert record.get("cause_count", len(roots)) == len(roots)
    for key in ("edge", "no_edge"):
        for start, end in record.get(key, ()):
            reached = [each for name in labels.values() if has(start, [name]) for each in reach(name, steps)]
            assert has(end, reached) == (key == "edge")
    for ask in record.get("ask", ()):
        check(ask, "top_has", [each.label for each in roots])
        check(ask, "fixes_have", fixes)
        check(ask, "fixes_lack", fixes)
        check(ask, "fix_first_has", fixes[:1])
        check(ask, "chain_lacks", [end for step in steps for end in step])
