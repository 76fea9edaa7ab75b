"""A check spelled as command-line flags. The flags are those of the registered kinds' fields."""

import difflib
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

from hdrd.checks import KINDS
from hdrd.checks.base import Check, Files
from hdrd.checks.fields import Field, fields_of
from hdrd.errors import HdrError


class CheckFlag(NamedTuple):
    """One flag, which several kinds may share."""

    names: tuple[str, ...]
    """Its usual spelling first."""
    is_list: bool
    value_type: type


def check_flags() -> list[CheckFlag]:
    uses: dict[str, list[Field]] = {}
    for kind in KINDS.values():
        for flag, field in _fields_by_flag(kind).items():
            uses.setdefault(flag, []).append(field)
    return [_shared_flag(flag, fields) for flag, fields in uses.items()]


def flag_help(kind: type[Check]) -> dict[str, str]:
    """What each of one kind's flags means."""
    helps = {}
    for flag, field in _fields_by_flag(kind).items():
        is_unlisted = any(choice not in field.help for choice in field.choices)
        choices = f" One of: {', '.join(field.choices)}." * is_unlisted
        helps[flag] = field.help + choices + " Repeatable." * field.is_list
    return helps


def kind_name(typed: str | None) -> str:
    """Raises HdrError if no kind has that name."""
    name = (typed or "").replace("-", "_")
    if name not in KINDS:
        fault = f"{name!r} is not a check kind" if name else "a check kind is needed"
        near = difflib.get_close_matches(name[:80].lower(), KINDS, n=1, cutoff=0.7)
        guess = f" Did you mean {near[0]}?" if near else ""
        raise HdrError(f"{fault}.{guess}\nThe kinds are {', '.join(KINDS)}.")
    return name


def build_check(
    name: str | None, flags: Mapping[str, Any], files: Files, earlier: Check | None = None
) -> dict[str, Any]:
    """The check to write, not yet validated. What the flags leave out comes from `earlier`.

    An empty value removes an optional field.
    """
    name = kind_name(name or (earlier.kind if earlier else None))
    fields = _fields_by_flag(KINDS[name])
    kept = msgspec.to_builtins(earlier) if earlier and earlier.kind == name else {}
    given = {}
    for flag, value in flags.items():
        if flag not in fields:
            raise HdrError(f"{name} takes no {flag}.\nIt takes {', '.join(fields)}.")
        if isinstance(value, list) and not fields[flag].is_list:
            if len(value) > 1:
                raise HdrError(f"{name} takes one {flag}.\nAdd a rule for each.")
            value = value[0]
        if value in ("", [""]) and not fields[flag].is_required:
            kept.pop(fields[flag].name, None)
        else:
            given[fields[flag].name] = value
    check = KINDS[name].from_flags(given, kept, files)
    if missing := [flag for flag, field in fields.items() if field.is_required and field.name not in check]:
        raise HdrError(f"{name} needs {' and '.join(missing)}.")
    return {"kind": name} | check


def _fields_by_flag(kind: type[Check]) -> dict[str, Field]:
    return {field.flag: field for field in fields_of(kind) if field.flag}


def _shared_flag(flag: str, fields: list[Field]) -> CheckFlag:
    return CheckFlag(
        tuple(dict.fromkeys([flag, *("--" + field.name.replace("_", "-") for field in fields)])),
        any(field.is_list for field in fields),
        fields[0].value_type,
    )
