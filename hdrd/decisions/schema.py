"""The JSON Schema of a decision file, derived from the structs that load it."""

from typing import Any

import msgspec

from hdrd.checks import KINDS
from hdrd.checks.base import Check
from hdrd.checks.fields import fields_of
from hdrd.decisions.model import ID_PATTERN, SCHEMA_3_FIELDS, Retirement, ruling_shape

_ID = {"type": "string", "pattern": ID_PATTERN}


def decision_schema() -> dict[str, Any]:
    _, parts = msgspec.json.schema_components([ruling_shape(*KINDS), Retirement])
    for kind in KINDS.values():
        parts[kind.__name__] |= kind.schema_extras()
    parts["Schema2Check"] = {
        "anyOf": [_as_in_schema_2(kind) for kind in KINDS.values() if kind.since_schema <= 2]
    }
    for name in ("Ruling", "Retirement"):
        fields = {key: each for key, each in parts[name]["properties"].items() if key not in SCHEMA_3_FIELDS}
        parts[f"Schema2{name}"] = parts[name] | {"properties": fields}
    old_ruling = parts["Schema2Ruling"]["properties"]
    old_ruling["check"] = _reference("Schema2Check")
    flat = {name: old_ruling[name] for name in ("title", "rationale", "check")}
    supersedes = {"supersedes": {"type": "array", "minItems": 1, "items": _ID}}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "hdr decision",
        "oneOf": [
            _with_history(3, "Ruling", "Retirement"),
            _with_history(2, "Schema2Ruling", "Schema2Retirement"),
            _object({"schema_version": {"const": 1}, "id": _ID, **flat}, supersedes),
        ],
        "$defs": parts,
    }


def _as_in_schema_2(kind: type[Check]) -> dict[str, Any]:
    """The kind without its newer fields, and without exclusions in its lists of globs."""
    limits: dict[str, Any] = {}
    for field in fields_of(kind):
        if field.is_schema_3:
            limits[field.name] = False
        elif field.is_glob and field.is_list:
            limits[field.name] = {"items": {"not": {"pattern": "^!"}}}
    return _reference(kind.__name__) | ({"properties": limits} if limits else {})


def _with_history(version: int, ruling: str, retirement: str) -> dict[str, Any]:
    history = {
        "type": "array",
        "minItems": 1,
        "prefixItems": [_reference(ruling)],
        "items": {"anyOf": [_reference(ruling), _reference(retirement)]},
    }
    return _object({"schema_version": {"const": version}, "id": _ID, "history": history}, {})


def _reference(name: str) -> dict[str, Any]:
    return {"$ref": f"#/$defs/{name}"}


def _object(required: dict[str, Any], optional: dict[str, Any]) -> dict[str, Any]:
    properties = required | optional
    return {
        "type": "object",
        "properties": properties,
        "required": list(required),
        "additionalProperties": False,
    }
