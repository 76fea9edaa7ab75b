"""TOML, YAML and JSON with comments, read into the values that JSON has. Parsers raise ValueError."""

import contextlib
import datetime
import re
import tomllib
from collections.abc import Callable
from typing import Any

from hdrd.decisions import strict_json

_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)")
_LAST_COMMA = re.compile(_STRING + r"|,(?=\s*+[\]}])")


def parser_for(path: str) -> Callable[[bytes], Any]:
    return _BY_SUFFIX.get(path.rpartition(".")[2].lower(), _parse_any)


def _parse_jsonc(content: bytes) -> Any:
    def blank(found: re.Match[str]) -> str:
        # Spaces keep the line and column of a later error true.
        return found[1] or re.sub(r"[^\n]", " ", found[0])

    return strict_json.loads(_LAST_COMMA.sub(blank, _COMMENT.sub(blank, strict_json.decode_text(content))))


def _parse_toml(content: bytes) -> Any:
    try:
        return _dates_as_text(tomllib.loads(strict_json.decode_text(content)))
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"invalid TOML: {error}") from None
    except RecursionError:
        raise ValueError("nested too deeply") from None


def _parse_yaml(content: bytes) -> Any:
    # Most repositories have no rule on a YAML file, and the daemon stays smaller without the library.
    from hdrd.checks import yaml_values

    return yaml_values.loads(strict_json.decode_text(content))


def _parse_any(content: bytes) -> Any:
    """For names such as `.eslintrc` or `Pipfile`, strictest format first."""
    for parse in (_parse_jsonc, _parse_toml, _parse_yaml):
        with contextlib.suppress(ValueError):
            return parse(content)
    raise ValueError("is neither JSON, TOML nor YAML")


def _dates_as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _dates_as_text(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_dates_as_text(inner) for inner in value]
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else value


_BY_SUFFIX = {
    "json": _parse_jsonc,
    "jsonc": _parse_jsonc,
    "toml": _parse_toml,
    "yaml": _parse_yaml,
    "yml": _parse_yaml,
}
