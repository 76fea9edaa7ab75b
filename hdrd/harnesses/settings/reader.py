"""Reads settings files from a view, and remembers the ones it could not read."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from hdrd.errors import reason
from hdrd.files import strict_json
from hdrd.files.view import View, resolve

Document = dict[str, Any]
Parsed = TypeVar("Parsed")
COMMENT = r"//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)"
_STRING_OR_COMMENT = re.compile(rf'"(?:[^"\\]|\\.)*+"?|({COMMENT})')


class Reader:
    """A missing or unreadable file reads as an empty one, which is how the harnesses treat it."""

    def __init__(self, view: View) -> None:
        self._view = view
        self.problems: list[str] = []

    def text(self, path: str) -> str:
        return self.parsed(path, strict_json.decode_text)

    def toml(self, path: str) -> Document:
        return self.parsed(path, _parse_toml)

    def parsed(self, path: str, parse: Callable[[bytes], Parsed]) -> Parsed:
        try:
            return parse(self._view.read(resolve(self._view, path)))
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            self.problems.append(f"{path}: {reason(error)}")
        except (ValueError, RecursionError) as error:
            self.problems.append(f"{path}: {error}")
        return parse(b"")


def without_comments(text: str) -> str:
    """Each is replaced by spaces, so that everything else keeps its place."""
    return _STRING_OR_COMMENT.sub(lambda found: re.sub(r"\S", " ", found[1]) if found[1] else found[0], text)


def parse_json(content: bytes, *, comments: bool = False) -> Document:
    text = strict_json.decode_text(content)
    text = without_comments(text) if comments else text
    document = strict_json.loads(text) if text.strip() else {}
    if not isinstance(document, dict):
        raise ValueError("settings must be one JSON object")
    return document


def _parse_toml(content: bytes) -> Document:
    if not content:
        return {}
    import tomllib  # Slow to import, and most of these files do not exist.

    return tomllib.loads(strict_json.decode_text(content))


def table(document: Document, name: str) -> Document:
    value = document.get(name)
    return value if isinstance(value, dict) else {}
