"""The JSON Schema of a reply's type, in the strict form that providers enforce."""

from functools import cache
from typing import Annotated, Any

import msgspec

_BOUNDS = ("minimum", "maximum", "maxItems", "maxLength")
_WHOLE = "x-whole"  # msgspec would overwrite a "type" of ours


def at_most(**bounds: int) -> msgspec.Meta:
    """Return bounds that keep a model from running on, where they are enforced. A longer reply is valid."""
    return msgspec.Meta(extra_json_schema=bounds)


def whole_number(low: int, high: int) -> msgspec.Meta:
    """Return the bounds of an integer, which are all that some servers enforce. A fraction is valid too."""
    return msgspec.Meta(ge=low, le=high, extra_json_schema={_WHOLE: True})


Name = Annotated[str, at_most(maxLength=120)]
Sentence = Annotated[str, at_most(maxLength=400)]
Passage = Annotated[str, at_most(maxLength=700)]
# Some servers ignore the bounds of a fraction, but keep to a list. Any number in the range is valid.
_STEPS = [0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99]
Probability = Annotated[float, msgspec.Meta(ge=0, le=1, extra_json_schema={"enum": _STEPS})]


@cache
def schema_of(kind: type, *, bounded: bool = True) -> dict[str, Any]:
    """Return a schema that requires every key and allows no other. Anthropic refuses a `bounded` one."""
    document = msgspec.json.schema(kind)
    dropped = ("title", "description", "default", *(() if bounded else _BOUNDS))

    def strict(node: dict[str, Any]) -> dict[str, Any]:
        node = document["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node
        node = {key: value for key, value in node.items() if key not in dropped}
        if node.pop(_WHOLE, False):
            node["type"] = "integer"
        if "items" in node:
            node["items"] = strict(node["items"])
        if "enum" in node:
            node.setdefault("type", "string")
        if "properties" in node:
            node["properties"] = {name: strict(each) for name, each in node["properties"].items()}
            node |= {"required": list(node["properties"]), "additionalProperties": False}
        return node

    return strict(document)
