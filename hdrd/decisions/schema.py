"""The JSON Schema of a decision file, derived from the structs that load it."""

from typing import Any

import msgspec

from hdrd.decisions.model import ID_PATTERN, Retirement, Ruling

_WORDS = {"type": "string", "pattern": r"\S"}
_OUTSIDE = r"^/|(^|/)\.\.(/|$)|\x00"
_GLOB = _WORDS | {"not": {"pattern": _OUTSIDE + r"|^!|\\"}}
_REFINEMENTS: dict[str, dict[str, Any]] = {
    "title": _WORDS,
    "rationale": _WORDS,
    "path": _WORDS | {"not": {"pattern": _OUTSIDE}},
    "paths": {"items": _GLOB},
    "tools": {"items": _WORDS},
    "commands": {"items": _WORDS},
    "written_by": {"items": _WORDS},
    "pointer": {"pattern": "^(/([^~]|~[01])*)?$"},
    "date": {"pattern": "^[0-9]{4}-[0-9]{2}-[0-9]{2}$"},
    "events": {"uniqueItems": True},
    "harnesses": {"uniqueItems": True},
}


def decision_schema() -> dict[str, Any]:
    (ruling, retirement), parts = msgspec.json.schema_components([Ruling, Retirement])
    for part in parts.values():
        for name, field in part["properties"].items():
            field.update(_REFINEMENTS.get(name, {}))
    parts["PathAbsent"]["properties"]["path"] = _GLOB
    parts["ClaudeHook"]["oneOf"] = [{"required": ["events"]}, {"required": ["event"]}]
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
