"""Changes a person's JSON file, leaving the text of every unchanged value as they wrote it."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from hdrd.files.strict_json import decode_text
from hdrd.harnesses.settings.reader import Document, parse_json

_DECODER = json.JSONDecoder()
_PUNCTUATION = re.compile(r"[\s,:]*")
_INDENT = re.compile(r'\n([ \t]+)"')


def edit_json(content: bytes, change: Callable[[Document], Document]) -> bytes:
    """No content stands for the empty object, in the argument and in the result. Raises ValueError."""
    text = decode_text(content)
    before = parse_json(content)
    after = change(before)
    if after == before:
        return content
    if not after:
        return b""
    indent = _INDENT.search(text)
    layout = _Layout(indent[1] if indent else "  ", "\r\n" if "\r\n" in text else "\n")
    head, body, tail = text.partition(text.strip()) if text.strip() else ("", "{}", layout.newline)
    bom = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    return bom + (head + layout.render(after, body, 0) + tail).encode(errors="backslashreplace")


class _Layout:
    def __init__(self, indent: str, newline: str) -> None:
        self.indent = indent
        self.newline = newline

    def render(self, value: Any, old: str, depth: int) -> str:
        """`value` as text, reusing what it shares with `old`, the text that stood in its place."""
        if old and json.loads(old) == value:
            return old
        if not value or not isinstance(value, dict | list):
            return json.dumps(value, ensure_ascii=False)
        if isinstance(value, dict):
            parts = list(_parts(old)) if old.startswith("{") else []
            members = {
                json.loads(key): (key, text) for key, text in zip(parts[::2], parts[1::2], strict=True)
            }
            lines = []
            for name, inner in value.items():
                key, text = members.get(name, (json.dumps(name), ""))
                lines.append(f"{key}: {self.render(inner, text, depth + 1)}")
            return self._block("{", lines, "}", depth)
        items = {repr(json.loads(text)): text for text in _parts(old)} if old.startswith("[") else {}
        lines = [self.render(inner, items.get(repr(inner), ""), depth + 1) for inner in value]
        return self._block("[", lines, "]", depth)

    def _block(self, opening: str, lines: list[str], closing: str, depth: int) -> str:
        margin = self.newline + self.indent * depth
        return opening + ",".join(margin + self.indent + line for line in lines) + margin + closing


def _parts(container: str) -> Iterator[str]:
    """The text of each item of an array, or of each key and value of an object."""
    position = 1
    while (gap := _PUNCTUATION.match(container, position)) and gap.end() < len(container) - 1:
        _, position = _DECODER.raw_decode(container, gap.end())
        yield container[gap.end() : position]
