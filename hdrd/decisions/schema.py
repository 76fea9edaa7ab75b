"""The JSON Schema of a decision file, derived from the structs that load it."""

from typing import Any

import msgspec

from hdrd.checks import KINDS
from hdrd.decisions.model import ID_PATTERN, Retirement, Ruling


def decision_schema() -> dict[str, Any]:
    (ruling, retirement), parts = msgspec.json.schema_components([Ruling, Retirement])
    for kind in KINDS.values():
        parts[kind.__name__] |= kind.schema_extras()
    decision_id = {"type": "string", "pattern": ID_PATTERN}
    history = {
        "type": "array",
        "minItems": 1,
        "prefixItems": [ruling],
        "items": {"anyOf": [ruling, retirement]},
    }
    flat = {name: parts["Ruling"]["properties"][name] for name in ("title", "rationale", "check")}
    supersedes = {"supersedes": {"type": "array", "minItems": 1, "items": decision_id}}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "hdr decision",
        "oneOf": [
            _object({"schema_version": {"const": 2}, "id": decision_id, "history": history}, {}),
            _object({"schema_version": {"const": 1}, "id": decision_id, **flat}, supersedes),
        ],
        "$defs": parts,
    }


def _object(required: dict[str, Any], optional: dict[str, Any]) -> dict[str, Any]:
    properties = required | optional
    return {
        "type": "object",
        "properties": properties,
        "required": list(required),
        "additionalProperties": False,
    }
