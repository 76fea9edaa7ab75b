"""One decision file's bytes to a Decision, and back."""

import datetime
import json
import re
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec
from msgspec import UNSET, Struct

from hdrd.checks import KINDS
from hdrd.checks.fields import Texts, fields_of
from hdrd.decisions.model import Check, Decision, Entry, InvalidDecision, Problem, Retirement, Ruling
from hdrd.files import strict_json

MAX_FILE_BYTES = 1 << 20
KIND_NAMES = list(KINDS)
_ID = re.compile("HDR-[0-9]{3,100}")
_DATE = re.compile("[0-9]{4}-[0-9]{2}-[0-9]{2}")
_T = TypeVar("_T")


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


def parse_decision(content: bytes, source: str) -> Decision:
    """Raises InvalidDecision. Whether paths escape through symlinks is `escapes`' question."""
    if len(content) > MAX_FILE_BYTES:
        raise InvalidDecision(Problem(source, "", f"larger than the limit of {MAX_FILE_BYTES >> 20} MB"))
    try:
        raw = strict_json.loads(strict_json.decode_text(content))
    except ValueError as error:
        raise InvalidDecision(Problem(source, "", str(error))) from None
    if not isinstance(raw, dict):
        raise InvalidDecision(Problem(source, "", "a decision file holds one JSON object"))
    version = raw.get("schema_version")
    if type(version) is not int or version not in (1, 2):
        found = json.dumps(version)[:40] if "schema_version" in raw else "missing"
        raise InvalidDecision(Problem(source, "schema_version", f"is {found}; it must be the integer 2"))
    decision = _read_flat(raw, source) if version == 1 else _read_history(raw, source)
    if not _ID.fullmatch(decision.id):
        cause = f"{decision.id[:40]!r} is not HDR- and three or more digits, such as HDR-004"
        raise InvalidDecision(Problem(source, "id", cause))
    return decision


def render_decision(decision_id: str, history: tuple[Entry | dict[str, Any], ...]) -> bytes:
    document = {"schema_version": 2, "id": decision_id, "history": msgspec.to_builtins(history)}
    return (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def named_paths(check: Check) -> tuple[str, ...]:
    """The former spelling of `check.named_paths`."""
    return check.named_paths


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
    return Decision(document.id, tuple(history), source)


def _read_flat(raw: dict[str, Any], source: str) -> Decision:
    flat = _convert(raw, _Schema1, source, "")
    entry = _read_entry({"title": flat.title, "rationale": flat.rationale, "check": flat.check}, source, "")
    return Decision(flat.id, (entry,), source, 1, () if flat.supersedes is UNSET else flat.supersedes)


def _read_entry(raw: Any, source: str, place: str) -> Entry:
    entry: Entry
    if isinstance(raw, dict) and "status" in raw:
        entry = _convert(raw, Retirement, source, place)
    else:
        entry = _convert(raw, Ruling, source, place)
    problems = [Problem(source, f"{place}.{field}".lstrip("."), cause) for field, cause in _faults(entry)]
    if problems:
        raise InvalidDecision(*problems)
    return entry


def _convert(raw: Any, shape: type[_T], source: str, place: str) -> _T:
    try:
        return msgspec.convert(raw, shape)
    except UnicodeError:
        raise InvalidDecision(Problem(source, place, "a name holds half of a surrogate pair")) from None
    except msgspec.ValidationError as error:
        cause, _, inner = str(error).partition(" - at `$")
        place = (place + inner.rstrip("`")).lstrip(".")
        raise InvalidDecision(Problem(source, place, _reword(cause, place, raw))) from None


def _reword(cause: str, place: str, raw: Any) -> str:
    if place.endswith(".kind") and cause.startswith("Invalid value"):
        return f"unknown check kind {cause[14:60]}; the kinds are {', '.join(KIND_NAMES)}"
    if cause.endswith("of length >= 1"):
        return "must not be empty"
    if cause.startswith("Invalid enum value"):
        owner = Retirement if "status" in raw else KINDS[raw["check"]["kind"]]
        name = place.rpartition(".")[2].partition("[")[0]
        choices = next(field.choices for field in fields_of(owner) if field.name == name)
        return f"{cause[19:60]} is not one of: {', '.join(choices)}"
    cause = cause.removeprefix("Object contains ").removeprefix("Object ")
    return cause[0].lower() + cause[1:200]


def _faults(entry: Entry) -> Iterator[tuple[str, str]]:
    if entry.date is not None and not _is_date(entry.date):
        yield "date", f"{entry.date[:40]!r} is not a date written YYYY-MM-DD"
    if not entry.rationale.strip():
        yield "rationale", "must not be empty"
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
