"""Reads settings files from a view, and remembers the ones it could not read."""

from collections.abc import Callable
from typing import Any, TypeVar

from hdrd.errors import reason
from hdrd.files import strict_json
from hdrd.files.view import View, resolve

Document = dict[str, Any]
Parsed = TypeVar("Parsed")


class Reader:
    """A missing or unreadable file reads as an empty one, which is how the harnesses treat it."""

    def __init__(self, view: View) -> None:
        self._view = view
        self.problems: list[str] = []

    def text(self, path: str) -> str:
        return self.parsed(path, strict_json.decode_text)

    def toml(self, path: str) -> Document:
        import tomllib  # Slow to import, and most commands read no settings.

        return self.parsed(path, lambda content: tomllib.loads(strict_json.decode_text(content)))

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


def parse_json(content: bytes) -> Document:
    text = strict_json.decode_text(content)
    document = strict_json.loads(text) if text.strip() else {}
    if not isinstance(document, dict):
        raise ValueError("settings must be one JSON object")
    return document


def table(document: Document, name: str) -> Document:
    value = document.get(name)
    return value if isinstance(value, dict) else {}
