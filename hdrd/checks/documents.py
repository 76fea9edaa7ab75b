"""TOML, YAML and JSON with comments, read into the values that JSON has. Parsers raise ValueError."""

import contextlib
import datetime
import re
from collections.abc import Callable
from typing import Any

from hdrd.files import strict_json

_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_COMMENT = re.compile(_STRING + r"|//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)")
_LAST_COMMA = re.compile(_STRING + r"|,(?=\s*+[\]}])")
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = rf"(?m)^[ \t]*+\[{{0,2}}(?:{_KEY_PART}\.){{{strict_json.MAX_DEPTH},}}+{_KEY_PART}[=\]]"


def parser_for(path: str) -> Callable[[bytes], Any]:
    return _BY_SUFFIX.get(path.rpartition(".")[2].lower(), _parse_any)


def _parse_jsonc(content: bytes) -> Any:
    def blank(found: re.Match[str]) -> str:
        if found[0].startswith("/*") and not found[0][2:].endswith("*/"):
            line = found.string.count("\n", 0, found.start()) + 1
            raise ValueError(f"the comment at line {line} is never closed")
        # Spaces keep the line and column of a later error true.
        return found[1] or re.sub(r"[^\n]", " ", found[0])

    return strict_json.loads(_LAST_COMMA.sub(blank, _COMMENT.sub(blank, strict_json.decode_text(content))))


def _parse_toml(content: bytes) -> Any:
    # The standard library's reader lacks TOML 1.1, which Cargo and uv accept.
    import tomli

    text = strict_json.decode_text(content)
    # The reader's time and memory grow with the square of a dotted key's length.
    if re.search(_DEEP_KEY, text):
        raise ValueError(f"nested deeper than {strict_json.MAX_DEPTH} levels")
    try:
        return _dates_as_text(tomli.loads(text))
    except tomli.TOMLDecodeError as error:
        raise ValueError(f"invalid TOML: {error}") from None
    except RecursionError:
        raise ValueError("nested too deeply") from None
    except ValueError:
        raise ValueError(strict_json.LONG_NUMBER) from None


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
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat().replace("+00:00", "Z")
    return value


_BY_SUFFIX = {
    "json": _parse_jsonc,
    "jsonc": _parse_jsonc,
    "toml": _parse_toml,
    "yaml": _parse_yaml,
    "yml": _parse_yaml,
}
