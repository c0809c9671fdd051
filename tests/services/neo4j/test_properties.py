import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.services.neo4j.properties import CASE, ENTITY, RELATION, REST, from_properties, to_properties

KEYS = st.text(max_size=4) | st.sampled_from(
    ["id", "label", "type", "graph", "_json", "_position", "weight", "effect_", "effect_weight", "confidence"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)
OBJECTS = st.dictionaries(KEYS, VALUES, max_size=5)


@pytest.mark.parametrize("shape", [ENTITY, RELATION, CASE])
@given(OBJECTS, st.none() | OBJECTS, st.none() | OBJECTS)
def test_any_item_comes_back_as_it_was(shape, fields, attributes, effect):
    structure = dict.fromkeys(shape.structure, "x")
    item = fields | {"attributes": attributes, "causal_effect": effect} | structure
    before = json.dumps(item)
    properties = to_properties(item, shape)
    assert not {"graph", "_position"} & properties.keys()
    assert json.dumps(from_properties(json.loads(properties[REST]), properties, structure, shape)) == before
    assert json.dumps(item) == before


def test_only_what_a_property_keeps_exactly_is_lifted():
    attributes = {"names": ["a"], "mixed": [1, 1.5], "huge": 2**63, "null": None, "id": "other", "n": 1}
    properties = to_properties({"id": "a", "type": "Symptom", "attributes": attributes}, ENTITY)
    del properties[REST]
    assert properties == {"id": "a", "names": ["a"], "n": 1}
