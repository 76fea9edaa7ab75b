"""YAML by the 1.2 core schema: `on` and `no` are text, keys are text, and a duplicate key is an error.

Built on the parser's events, so tags construct nothing, aliases are shared rather than expanded, and
depth is checked before the stack can run out.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from hdrd.files.strict_json import MAX_DEPTH

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS = {
    spelling: value
    for word, value in (("null", None), ("~", None), ("", None), ("true", True), ("false", False))
    for spelling in (word, word.title(), word.upper())
}
_TYPED = {f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float")}
_INTEGER = re.compile(r"[-+]?[0-9]+")
_PREFIXED_INTEGER = re.compile(r"0o[0-7]+|0x[0-9a-fA-F]+")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]++(\.[0-9]*)?)([eE][-+]?[0-9]+)?")


def loads(text: str) -> Any:
    """The document; a file of several reads as a list of them. Raises ValueError."""
    events = iter(yaml.parse(text, Loader=_LOADER))
    try:
        documents = [
            _value(next(events), events, {}, 0)
            for event in events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ValueError(f"invalid YAML{line}: {error.problem}") from None
    except yaml.YAMLError:
        raise ValueError("invalid YAML: it holds a control character") from None
    documents = [document for document in documents if document is not None]
    return documents if len(documents) > 1 else next(iter(documents), None)


def _value(event: Any, events: Iterator[Any], anchors: dict[str, Any], depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError(f"nested deeper than {MAX_DEPTH} levels")
    if isinstance(event, yaml.AliasEvent):
        if event.anchor not in anchors:
            raise ValueError(f"invalid YAML: unknown alias *{event.anchor}")
        return anchors[event.anchor]
    if isinstance(event, yaml.ScalarEvent):
        value = _scalar(event.value) if event.implicit[0] or event.tag in _TYPED else event.value
    elif isinstance(event, yaml.SequenceStartEvent):
        value = [_value(item, events, anchors, depth + 1) for item in _until_end(events)]
    else:
        value = _mapping(events, anchors, depth + 1)
    if event.anchor:
        anchors[event.anchor] = value
    return value


def _mapping(events: Iterator[Any], anchors: dict[str, Any], depth: int) -> dict[str, Any]:
    own: dict[str, Any] = {}
    for event in _until_end(events):
        _value(event, events, anchors, depth)
        key = event.value if isinstance(event, yaml.ScalarEvent) else f"?{len(own)}"
        if key in own:
            raise ValueError(f"duplicate key {key!r} at line {event.start_mark.line + 1}")
        own[key] = _value(next(events), events, anchors, depth)
    merged = own.pop("<<", [])
    for source in merged if isinstance(merged, list) else [merged]:
        if isinstance(source, dict):
            own = source | own
    return own


def _until_end(events: Iterator[Any]) -> Iterator[Any]:
    while not isinstance(event := next(events), yaml.CollectionEndEvent):
        yield event


def _scalar(text: str) -> Any:
    if _INTEGER.fullmatch(text):
        return int(text)
    if _PREFIXED_INTEGER.fullmatch(text):
        return int(text, 0)
    return float(text) if _FLOAT.fullmatch(text) else _WORDS.get(text, text)
