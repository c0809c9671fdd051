"""The JSON Schema of a reply's type, in the strict form that providers enforce."""

from functools import cache
from typing import Annotated, Any

import msgspec

_BOUNDS = ("minimum", "maximum", "maxItems", "maxLength")


def at_most(**bounds: int) -> msgspec.Meta:
    """Keeps a model from running on for ever, where the server enforces it. A longer reply is still valid."""
    return msgspec.Meta(extra_json_schema=bounds)


def whole_number(low: int, high: int) -> msgspec.Meta:
    """Some servers enforce the bounds of no other kind of number. A fraction in the range is still valid."""
    return msgspec.Meta(ge=low, le=high, extra_json_schema={"type": "integer"})


Name = Annotated[str, at_most(maxLength=120)]
Sentence = Annotated[str, at_most(maxLength=400)]


@cache
def schema_of(kind: type, *, bounded: bool = True) -> dict[str, Any]:
    """Every key is required and no other is allowed. Anthropic refuses a schema that is `bounded`."""
    document = msgspec.json.schema(kind)
    dropped = ("title", "description", "default", *(() if bounded else _BOUNDS))

    def strict(node: dict[str, Any]) -> dict[str, Any]:
        node = document["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node
        node = {key: value for key, value in node.items() if key not in dropped}
        if "items" in node:
            node["items"] = strict(node["items"])
        if "enum" in node:
            node["type"] = "string"
        if "properties" in node:
            node["properties"] = {name: strict(each) for name, each in node["properties"].items()}
            node |= {"required": list(node["properties"]), "additionalProperties": False}
        return node

    return strict(document)
