"""One decision file's bytes to a Decision, and back."""

import datetime
import difflib
import json
import re
import weakref
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import msgspec
from msgspec import UNSET, Struct

from hdrd.checks import KINDS
from hdrd.checks.base import Check
from hdrd.checks.fields import Texts, fields_of
from hdrd.decisions.model import (
    Decision,
    Entry,
    Examples,
    InvalidDecision,
    Problem,
    Retirement,
    Ruling,
    ruling_shape,
)
from hdrd.files import strict_json

MAX_FILE_BYTES = 1 << 20
NEWEST_SCHEMA = 3
UPGRADE_HINT = " If a newer hdr wrote this file, upgrade hdr"
_ID = re.compile("HDR-[0-9]{3,100}")
_DATE = re.compile("[0-9]{4}-[0-9]{2}-[0-9]{2}")
_LOCATED = re.compile(r"(?s)(.*) - at `\$([.\w\[\]]*)`")
_T = TypeVar("_T", bound=Struct)
_IN_USE = weakref.WeakValueDictionary[tuple[bytes, str, str], Decision]()
"""While anything holds a decision, such as a work tree in the daemon, its file is not parsed again."""


class _Schema2(Struct, forbid_unknown_fields=True):
    schema_version: int
    id: str
    history: list[Any]


class _Schema1(Struct, forbid_unknown_fields=True):
    schema_version: int
    id: str
    title: Any
    rationale: Any
    check: Any
    supersedes: Texts | msgspec.UnsetType = UNSET


# One of these in the wrong place is a mistake, and no sign of a newer hdr.
_OUTER_FIELDS = {
    name for shape in (_Schema1, _Schema2, Ruling, Retirement) for name in shape.__struct_fields__
}


def parse_decision(content: bytes, source: str, source_name: str = "") -> Decision:
    """Raises InvalidDecision. Whether paths escape through symlinks is `escapes`' question.

    The ids in a pack's or a person's file get `source_name` before them.
    """
    key = (content, source, source_name)
    if (decision := _IN_USE.get(key)) is None:
        decision = _IN_USE[key] = _parse(*key)
    return decision


def _parse(content: bytes, source: str, source_name: str) -> Decision:
    if len(content) > MAX_FILE_BYTES:
        raise InvalidDecision(Problem(source, "", f"larger than the limit of {MAX_FILE_BYTES >> 20} MB"))
    try:
        raw = strict_json.loads(strict_json.decode_text(content))
    except ValueError as error:
        raise InvalidDecision(Problem(source, "", str(error))) from None
    if not isinstance(raw, dict):
        raise InvalidDecision(Problem(source, "", "a decision file holds one JSON object"))
    version = raw.get("schema_version")
    if type(version) is int and version > NEWEST_SCHEMA:
        cause = f"is {str(version)[:40]}, and this hdr reads up to {NEWEST_SCHEMA}; upgrade hdr"
        raise InvalidDecision(Problem(source, "schema_version", cause, needs_upgrade=True))
    if type(version) is not int or version not in (1, 2, 3):
        found = json.dumps(version)[:40] if "schema_version" in raw else "missing"
        raise InvalidDecision(Problem(source, "schema_version", f"is {found}; it must be the integer 2 or 3"))
    decision = _read_flat(raw, source) if version == 1 else _read_history(raw, source)
    if not _ID.fullmatch(decision.id):
        cause = f"{decision.id[:40]!r} is not HDR- and three or more digits, such as HDR-004"
        raise InvalidDecision(Problem(source, "id", cause))
    if too_new := list(_too_new(decision)):
        raise InvalidDecision(*too_new)
    if not source_name:
        return decision
    own_id, *supersedes = (f"{source_name}/{each}" for each in (decision.id, *decision.supersedes))
    return msgspec.structs.replace(decision, id=own_id, supersedes=tuple(supersedes))


def render_decision(decision_id: str, history: tuple[Entry | dict[str, Any], ...], version: int = 2) -> bytes:
    document = {"schema_version": version, "id": decision_id, "history": msgspec.to_builtins(history)}
    return (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def _too_new(decision: Decision) -> Iterator[Problem]:
    for number, entry in enumerate(decision.history if decision.schema_version < 3 else ()):
        place = f"history[{number}]." if decision.schema_version > 1 else ""
        for field, what in entry.schema_3_parts():
            yield Problem(decision.source, place + field, f"{what} needs schema_version 3")


def _read_history(raw: dict[str, Any], source: str) -> Decision:
    document = _convert(raw, _Schema2, source, "")
    history, problems = [], list[Problem]()
    for number, entry in enumerate(document.history):
        try:
            history.append(_read_entry(entry, source, f"history[{number}]"))
        except InvalidDecision as error:
            problems += error.problems
    if problems:
        raise InvalidDecision(*problems)
    if not history or isinstance(history[0], Retirement):
        raise InvalidDecision(
            Problem(source, "history", "must begin with a decision: title, rationale, check")
        )
    return Decision(document.id, tuple(history), source, document.schema_version)


def _read_flat(raw: dict[str, Any], source: str) -> Decision:
    flat = _convert(raw, _Schema1, source, "")
    entry = _read_entry({"title": flat.title, "rationale": flat.rationale, "check": flat.check}, source, "")
    return Decision(flat.id, (entry,), source, 1, () if flat.supersedes is UNSET else flat.supersedes)


def _read_entry(raw: Any, source: str, place: str) -> Entry:
    entry: Entry
    if isinstance(raw, dict) and "status" in raw:
        entry = _convert(raw, Retirement, source, place)
    else:
        entry = Ruling(**msgspec.structs.asdict(_convert(raw, _shape_for(raw), source, place)))
    problems = [Problem(source, f"{place}.{field}".lstrip("."), cause) for field, cause in _faults(entry)]
    if problems:
        raise InvalidDecision(*problems)
    return entry


def _shape_for(raw: Any) -> type[Ruling]:
    """With the one kind that the entry names. Otherwise with all, so that msgspec says what is wrong."""
    match raw:
        case {"check": {"kind": str(kind)}} if kind in KINDS:
            return ruling_shape(kind)
    return ruling_shape(*KINDS)


def _convert(raw: Any, shape: type[_T], source: str, place: str) -> _T:
    try:
        if isinstance(raw, dict) and raw.keys() - set(shape.__struct_fields__):
            raise InvalidDecision(Problem(source, place, *_explain_unknown_field(raw, shape)))
        return msgspec.convert(raw, shape)
    except UnicodeError:
        raise InvalidDecision(Problem(source, place, "a name holds half of a surrogate pair")) from None
    except msgspec.ValidationError as error:
        found = _LOCATED.fullmatch(str(error))
        cause, inner = found.groups() if found else (str(error), "")
        explained = _explain(cause, inner, raw, shape)
        raise InvalidDecision(Problem(source, (place + inner).lstrip("."), *explained)) from None


def _explain(cause: str, inner: str, raw: Any, shape: type[Struct]) -> tuple[str, bool]:
    """msgspec's error at `inner` in plain words, and whether a newer hdr might accept the file."""
    if inner == ".check.kind" and cause.startswith("Invalid value"):
        kind = raw["check"]["kind"]
        return (
            f"unknown check kind {kind[:44]!r}; the kinds are {', '.join(KINDS)}{_advice(kind, KINDS)}",
            True,
        )
    if cause.startswith("Object contains unknown field") and inner == ".examples":
        return _explain_unknown_field(raw["examples"], Examples)
    if cause.startswith("Object contains unknown field"):
        return _explain_unknown_field(raw["check"], KINDS[raw["check"]["kind"]])
    if cause.startswith("Invalid enum value"):
        fields = fields_of(KINDS[raw["check"]["kind"]] if inner.startswith(".check.") else shape)
        name = inner.rpartition(".")[2].partition("[")[0]
        choices = next(field.choices for field in fields if field.name == name)
        value = cause.removeprefix("Invalid enum value ")[:44]
        return f"{value} is not one of: {', '.join(choices)}{_advice(value[1:-1], choices)}", True
    if cause.endswith("of length >= 1"):
        return "must not be empty", False
    cause = cause.removeprefix("Object ")
    return cause[0].lower() + cause[1:200], False


def _explain_unknown_field(raw: dict[str, Any], shape: type[Struct]) -> tuple[str, bool]:
    known = (*shape.__struct_fields__, shape.__struct_config__.tag_field)
    key = next(key for key in raw if key not in known)
    if key in _OUTER_FIELDS and not issubclass(shape, Check):
        return f"unknown field `{key}`", False
    return f"unknown field `{key[:80]}`{_advice(key, shape.__struct_fields__)}", True


def _advice(name: str, known: Iterable[str]) -> str:
    """An unknown name is a typo or comes from a newer hdr. Nothing in the file tells which."""
    spellings = {each.lower(): each for each in known}
    near = difflib.get_close_matches(name[:80].lower(), spellings, n=1, cutoff=0.7)
    return (f". Did you mean `{spellings[near[0]]}`?" if near else ".") + UPGRADE_HINT


def _faults(entry: Entry) -> Iterator[tuple[str, str]]:
    if entry.date is not None and not _is_date(entry.date):
        yield "date", f"{entry.date[:40]!r} is not a date written YYYY-MM-DD"
    if not entry.rationale.strip():
        yield "rationale", "must not be empty"
    for name in ("note", "instead"):
        if isinstance(text := getattr(entry, name, UNSET), str) and not text.strip():
            yield name, "must not be empty"
    if isinstance(entry, Ruling):
        if not entry.title.strip():
            yield "title", "must not be empty"
        for field, cause in entry.check.faults():
            yield f"check.{field}".rstrip("."), cause


def _is_date(text: str) -> bool:
    try:
        return bool(_DATE.fullmatch(text) and datetime.date.fromisoformat(text))
    except ValueError:
        return False
