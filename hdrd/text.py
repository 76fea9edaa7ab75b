"""Users' text made fit for messages and terminals."""

import re

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LINE_BREAKS = re.compile("[\n\u2028\u2029]")


def printable(text: str) -> str:
    """Spell out control characters, direction overrides and lone surrogates; keep tabs and newlines."""
    return _UNPRINTABLE.sub(_spelled_out, text)


def escaped_line(text: str) -> str:
    """As `printable`, with every kind of line break spelled out too."""
    return _LINE_BREAKS.sub(_spelled_out, printable(text))


def with_margin(message: str) -> str:
    """Put a mark before each line but the first.

    In a finished message, hdr's line breaks look like those of the names that it quotes. Spaces would not do
    as the mark, since CI runners skip them when they look for commands such as `::error::`.
    """
    return "\n  | ".join(map(escaped_line, message.split("\n")))


def _spelled_out(found: re.Match[str]) -> str:
    return ascii(found[0])[1:-1]


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit and len(text) <= limit * 4 else line[: limit - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def some(items: list[str], limit: int = 5) -> str:
    rest = len(items) - limit
    return ", ".join(items[:limit]) + (f" and {rest} more" if rest > 0 else "")
