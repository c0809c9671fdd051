"""A JSON object as Neo4j properties, and back.

A property holds only a scalar or a list of one kind of scalar. Such values are lifted into properties, where
Cypher can read and change them. `_json` keeps the rest, and the order of the keys, with a 0 in the place of
each lifted value. So no value is stored twice, and an edit cannot be contradicted by a copy.
"""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

REST = "_json"

_KEY = re.compile(r"[^\W_]\w{0,99}")
_EFFECT = "effect_"
_INTEGERS = range(-(2**63), 2**63)

Json = dict[str, Any]
# The object that holds a value (None for the item itself), and the value's key there.
_Place = tuple[str | None, str]


class Shape(msgspec.Struct, frozen=True):
    """How one kind of item is stored as properties.

    `fields` are properties under their own names. `structure` is told by labels and links instead.
    Any other property belongs in the object `others`, or in the item itself if that is None.
    """

    fields: tuple[str, ...]
    structure: tuple[str, ...] = ()
    others: str | None = "attributes"
    has_effect: bool = False

    def place(self, name: str) -> _Place | None:
        if name == "graph" or name.startswith("_"):
            return None
        if name in self.fields:
            return None, name
        if self.has_effect and name.startswith(_EFFECT):
            return "causal_effect", name.removeprefix(_EFFECT)
        return self.others, name


ENTITY = Shape(("id", "label", "description", "confidence", "source_text"), ("type",))
RELATION = Shape(("is_causal", "confidence", "evidence"), ("source", "target", "type"), has_effect=True)
CASE = Shape((), others=None)


def to_properties(item: Json, shape: Shape) -> Json:
    rest = {key: dict(value) if isinstance(value, dict) else value for key, value in item.items()}
    properties = {}
    for name, (holder, key) in _lifted(item, shape).items():
        values = rest[holder] if holder else rest
        properties[name], values[key] = values[key], 0
    rest |= dict.fromkeys(shape.structure, 0)
    return properties | {REST: msgspec.json.encode(rest).decode()}


def from_properties(rest: Json, properties: Mapping[str, Any], structure: Json, shape: Shape) -> Json:
    """Fill in `rest`, which is the parsed `_json`, or empty for an item that was made in Cypher."""
    item, lifted = rest | structure, _lifted(rest, shape)
    for name, (holder, key) in lifted.items():
        values = item[holder] if holder else item
        if name in properties:
            values[key] = properties[name]
        else:
            del values[key]
    for name in sorted(properties.keys() - lifted.keys()):
        if place := shape.place(name):
            holder, key = place
            if holder and not isinstance(item.get(holder), dict):
                item[holder] = {}
            (item[holder] if holder else item)[key] = properties[name]
    return item


def _lifted(item: Json, shape: Shape) -> dict[str, _Place]:
    """Return the values that fit a property, and whose property's name leads back to them."""
    found = {}
    for holder, prefix in ((None, ""), ("attributes", ""), ("causal_effect", _EFFECT)):
        values = item.get(holder) if holder else item
        for key, value in values.items() if isinstance(values, dict) else ():
            if shape.place(name := prefix + key) == (holder, key) and _KEY.fullmatch(name) and _fits(value):
                found[name] = holder, key
    return found


def _fits(value: object) -> bool:
    if isinstance(value, list):
        return len(set(map(type, value))) <= 1 and all(map(_is_scalar, value))
    return _is_scalar(value)


def _is_scalar(value: object) -> bool:
    return value in _INTEGERS if type(value) is int else isinstance(value, str | bool | float)
