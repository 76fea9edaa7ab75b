"""Checks settings against a table of types, written in a small part of JSON Schema."""

import json
from collections.abc import Iterator
from typing import Any

Schema = dict[str, Any]
_TYPES = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}


def mistakes(value: Any, schema: Schema, place: str = "$") -> Iterator[str]:
    """`ifCommand` is this table's own keyword: a further schema, for an object whose `type` is "command"."""
    kind = "integer" if isinstance(value, float) and value.is_integer() else _TYPES.get(type(value), "number")
    if kind not in schema.get("type", (kind,)):
        yield f"`{place}` must be of type {' or '.join(schema['type'])}, not {kind}"
    elif kind == "string" and value not in schema.get("enum", (value,)):
        yield f"`{place}` must be one of {', '.join(map(json.dumps, schema['enum']))}"
    elif kind in ("integer", "number"):
        if value < schema.get("minimum", value):
            yield f"`{place}` must be at least {schema['minimum']}"
        if "exclusiveMinimum" in schema and value <= schema["exclusiveMinimum"]:
            yield f"`{place}` must be more than {schema['exclusiveMinimum']}"
    elif kind == "array" and "items" in schema:
        for index, item in enumerate(value):
            yield from mistakes(item, schema["items"], f"{place}[{index}]")
    elif kind == "object":
        yield from (f"`{place}` needs `{name}`" for name in schema.get("required", ()) if name not in value)
        for name, inner in value.items():
            if known := schema.get("properties", {}).get(name, schema.get("additionalProperties")):
                yield from mistakes(inner, known, f"{place}.{name}")
        if "ifCommand" in schema and value.get("type") == "command":
            yield from mistakes(value, schema["ifCommand"], place)
