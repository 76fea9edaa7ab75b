"""YAML by the 1.2 core schema: `on` and `no` are text, keys are text, and a duplicate key is an error.

Built on the parser's events, so tags construct nothing, aliases are shared rather than expanded, and
depth is checked before the stack can run out. A merge (`<<`) has to copy keys, so those are counted.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from hdrd.files.strict_json import LONG_NUMBER, MAX_DEPTH

MAX_MERGED_KEYS = 500_000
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
    try:
        documents = list(_Reader(text).documents())
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ValueError(f"invalid YAML{line}: {error.problem}") from None
    except yaml.YAMLError:
        raise ValueError("invalid YAML: it holds a control character") from None
    documents = [document for document in documents if document is not None]
    return documents if len(documents) > 1 else next(iter(documents), None)


class _Reader:
    def __init__(self, text: str) -> None:
        self._events: Iterator[Any] = iter(yaml.parse(text, Loader=_LOADER))
        self._anchors: dict[str, Any] = {}
        self._merged_keys = 0

    def documents(self) -> Iterator[Any]:
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                self._anchors.clear()
                yield self._value(next(self._events), 0)

    def _value(self, event: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise ValueError(f"nested deeper than {MAX_DEPTH} levels")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise ValueError(f"invalid YAML: unknown alias *{event.anchor}")
            return self._anchors[event.anchor]
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event.value) if event.implicit[0] or event.tag in _TYPED else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, depth + 1) for item in self._until_end()]
        else:
            value = self._merge(self._mapping(depth + 1), event.start_mark.line + 1)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for event in self._until_end():
            self._value(event, depth)
            key = event.value if isinstance(event, yaml.ScalarEvent) else f"?{len(own)}"
            if key in own:
                raise ValueError(f"duplicate key {key[:80]!r} at line {event.start_mark.line + 1}")
            own[key] = self._value(next(self._events), depth)
        return own

    def _merge(self, own: dict[str, Any], line: int) -> dict[str, Any]:
        """The mapping's own keys win, then those of the earlier source."""
        if (sources := own.pop("<<", None)) is None:
            return own
        merged: dict[str, Any] = {}
        for source in reversed(sources) if isinstance(sources, list) else [sources]:
            keys = source if isinstance(source, dict) else {}
            # An empty source counts too: an alias can stand for a long list of them.
            self._merged_keys += max(len(keys), 1)
            if self._merged_keys > MAX_MERGED_KEYS:
                raise ValueError(
                    f"its YAML merges (<<) copy more than {MAX_MERGED_KEYS:,} keys by line {line}"
                )
            merged |= keys
        return merged | own

    def _until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event


def _scalar(text: str) -> Any:
    if _INTEGER.fullmatch(text):
        try:
            return int(text)
        except ValueError:
            raise ValueError(LONG_NUMBER) from None
    if _PREFIXED_INTEGER.fullmatch(text):
        return int(text, 0)
    return float(text) if _FLOAT.fullmatch(text) else _WORDS.get(text, text)
