"""Changes a person's JSON file, leaving the text of every unchanged value as they wrote it."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from hdrd.files.strict_json import decode_text
from hdrd.harnesses.settings.reader import COMMENT, Document, parse_json, without_comments

_DECODER = json.JSONDecoder()
_PUNCTUATION = re.compile(r"[\s,:]*")
_INDENT = re.compile(r'\n([ \t]+)"')


def edit_json(content: bytes, change: Callable[[Document], Document], *, comments: bool = False) -> bytes:
    """No content stands for the empty object, in the argument and in the result. Raises ValueError."""
    text = decode_text(content)
    before = parse_json(content, comments=comments)
    after = change(before)
    if after == before:
        return content
    plain = without_comments(text)
    if not after and plain == text:
        return b""
    indent = _INDENT.search(plain)
    layout = _Layout(indent[1] if indent else "  ", "\r\n" if "\r\n" in text else "\n")
    if plain.strip():
        start, end = plain.index("{"), plain.rindex("}") + 1
        head, body, tail = text[:start], text[start:end], text[end:]
    else:
        head, body, tail = text.strip() and text.strip() + layout.newline, "{}", layout.newline
    bom = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    return bom + (head + layout.render(after, body, 0) + tail).encode(errors="backslashreplace")


class _Part(NamedTuple):
    """An item of an array, or a key or value of an object."""

    text: str
    comments: list[str]
    """Those that stand before it."""


class _Layout:
    def __init__(self, indent: str, newline: str) -> None:
        self.indent = indent
        self.newline = newline

    def render(self, value: Any, old: str, depth: int) -> str:
        """`value` as text, reusing what it shares with `old`, the text that stood in its place."""
        if old and _value_of(old) == value:
            return old
        if not isinstance(value, dict | list):
            return json.dumps(value, ensure_ascii=False)
        brackets = "{}" if isinstance(value, dict) else "[]"
        *parts, end = _parts(old if old.startswith(brackets[0]) else brackets)
        members = []
        if isinstance(value, dict):
            known = {
                json.loads(key.text): (key, was) for key, was in zip(parts[::2], parts[1::2], strict=True)
            }
            for name, inner in value.items():
                key, was = known.pop(name, (_Part(json.dumps(name), []), _Part("", [])))
                text = f"{key.text}: {self.render(inner, was.text, depth + 1)}"
                members.append(_Part(text, key.comments + was.comments))
            gone = [part for pair in known.values() for part in pair]
        else:
            items = {repr(_value_of(part.text)): part for part in parts}
            for inner in value:
                was = items.pop(repr(inner), _Part("", []))
                members.append(_Part(self.render(inner, was.text, depth + 1), was.comments))
            gone = list(items.values())
        closing = [comment for part in (*gone, end) for comment in part.comments]
        return self._block(brackets, members, closing, depth)

    def _block(self, brackets: str, members: list[_Part], closing_comments: list[str], depth: int) -> str:
        if not (members or closing_comments):
            return brackets
        margin = self.newline + self.indent * depth

        def lines(*texts: str) -> str:
            return "".join(margin + self.indent + text for text in texts)

        body = ",".join(lines(*member.comments, member.text) for member in members)
        return brackets[0] + body + lines(*closing_comments) + margin + brackets[1]


def _value_of(text: str) -> Any:
    return json.loads(without_comments(text))


def _parts(container: str) -> Iterator[_Part]:
    """The last has no text: it holds the comments before the closing bracket."""
    plain, position = without_comments(container), 1
    while gap := _PUNCTUATION.match(plain, position):
        comments = re.findall(COMMENT, container[position : gap.end()])
        if gap.end() >= len(plain) - 1:
            yield _Part("", comments)
            return
        _, position = _DECODER.raw_decode(plain, gap.end())
        yield _Part(container[gap.end() : position], comments)
