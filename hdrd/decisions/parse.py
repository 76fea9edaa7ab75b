"""One decision file's bytes to a Decision, and back."""

import datetime
import json
import re
from collections.abc import Iterator
from typing import Any, TypeVar, get_args

import msgspec
from msgspec import UNSET, Struct

from hdrd.decisions import model, strict_json
from hdrd.decisions.model import Check, Decision, Entry, InvalidDecision, Problem, Retirement, Ruling
from hdrd.files.globs import compile_glob
from hdrd.files.patterns import compile_pattern

MAX_FILE_BYTES = 1 << 20
KIND_NAMES = sorted(kind.__struct_config__.tag for kind in get_args(Check))
_ID = re.compile("HDR-[0-9]{3,100}")
_DATE = re.compile("[0-9]{4}-[0-9]{2}-[0-9]{2}")
_SURROGATE = re.compile("[\ud800-\udfff]")
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|\\.""")
_SHELL_OPERATOR = re.compile(r"[|;]|&&|\s>")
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
    supersedes: model.Texts | msgspec.UnsetType = UNSET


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
    """The paths and globs that a check names."""
    return (check.path,) if hasattr(check, "path") else getattr(check, "paths", ())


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
        raise InvalidDecision(Problem(source, place, _reword(cause, place))) from None


def _reword(cause: str, place: str) -> str:
    if place.endswith(".kind") and cause.startswith("Invalid value"):
        return f"unknown check kind {cause[14:60]}; the kinds are {', '.join(KIND_NAMES)}"
    if place.endswith(".sha256"):
        return "must be 64 lowercase hex digits"
    if cause.endswith("of length >= 1"):
        return "must not be empty"
    if cause.startswith("Invalid enum value"):
        field = place.rpartition(".")[2]
        choices = model.Harness if field.startswith("harness") else model.HookEvent
        allowed = "retired" if field == "status" else ", ".join(get_args(choices))
        return f"{cause[19:60]} is not one of: {allowed}"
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
        for field, cause in _check_faults(entry.check):
            yield f"check.{field}".rstrip("."), cause


def _check_faults(check: Check) -> Iterator[tuple[str, str]]:
    for path in named_paths(check):
        if cause := _path_fault(path, isinstance(check, model.PathAbsent) or hasattr(check, "paths")):
            yield "path" if hasattr(check, "path") else "paths", f"{path[:200]!r} {cause}"
    for field in ("tools", "commands", "written_by"):
        if any(not text.strip() for text in getattr(check, field, ())):
            yield field, "must hold no blank item"
    for field in ("commands", "written_by"):
        for text in getattr(check, field, ()):
            if _SHELL_OPERATOR.search(_QUOTED.sub("", text)):
                yield field, f"{text[:80]!r} can never match: a pattern is one command, without | ; && or >"
    for field in ("harnesses", "events"):
        if (values := getattr(check, field, ())) and len(set(values)) < len(values):
            yield field, "lists a value twice"
    match check:
        case model.JsonEquals(pointer=pointer) | model.ValueEquals(pointer=pointer):
            if pointer[:1] not in ("", "/") or re.search("~(?![01])", pointer):
                yield "pointer", f"{pointer[:80]!r} is not an RFC 6901 pointer, such as /tool/name"
        case model.ClaudeHook(events, event) if (events is UNSET) == (event is UNSET):
            yield "", "needs either `events` or `event`, not both"
        case model.TextAbsent(pattern=pattern) if _SURROGATE.search(pattern):
            yield "pattern", "holds half of a surrogate pair"
        case model.TextAbsent(pattern=pattern):
            try:
                compile_pattern(pattern)
            except ValueError as error:
                yield "pattern", str(error)


def _path_fault(path: str, is_glob: bool) -> str | None:
    if not path.strip():
        return "is blank"
    if path.startswith("/") or ".." in path.split("/"):
        return "must be relative to the repository root, without .."
    if "\0" in path or _SURROGATE.search(path):
        return "holds a character that no file name can"
    return _glob_fault(path) if is_glob else None


def _glob_fault(glob: str) -> str | None:
    # Either would load, match nothing, and leave its writer believing in a rule that does not hold.
    if glob.startswith("!"):
        return "begins with !, but globs have no exclusions; list what the rule covers"
    if "\\" in glob:
        return "holds a backslash; separate folders with /, and write [*] for a literal *"
    try:
        compile_glob(glob)
    except ValueError as error:
        return str(error)
    return None


def _is_date(text: str) -> bool:
    try:
        return bool(_DATE.fullmatch(text) and datetime.date.fromisoformat(text))
    except ValueError:
        return False
