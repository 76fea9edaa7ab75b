"""`permissions.deny` and `permissions.ask` in Claude Code's settings."""

import json
import re
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Literal

from hdrd.files import strict_json
from hdrd.harnesses.permissions import NotCarried, PermissionFormat, Restriction

_ENTRY = re.compile(r"([\w*.-]+)(?:\((.*)\))?", re.DOTALL)
_PARAMETER = re.compile(r"(?:command|description|timeout|run_in_background|dangerouslyDisableSandbox)\s*:")
_READING = ("Read", "Grep", "NotebookRead")
_EDITING = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_LEVELS: tuple[Literal["deny", "ask"], ...] = ("deny", "ask")


def _read(text: str) -> Iterator[Restriction]:
    document = strict_json.loads(text) if text.strip() else {}
    if not isinstance(document, dict) or not isinstance(lists := document.get("permissions", {}), dict):
        raise ValueError("the settings, and `permissions` in them, must be JSON objects")
    for key in (*document, *lists):
        if key != key.strip().lower() in ("permissions", *_LEVELS):
            raise ValueError(f"Claude Code does not read {key!r}; write {key.strip().lower()!r}")
    for level in _LEVELS:
        if not isinstance(entries := lists.get(level, []), list):
            raise ValueError(f"permissions.{level} must be a list")
        found: list[Restriction] = []
        reopenable: list[Restriction] = []
        for entry in entries:
            each = Restriction(entry if isinstance(entry, str) else json.dumps(entry), level)
            try:
                if _translate(each, reopenable):
                    found.append(each)
            except NotCarried as error:
                found.append(Restriction(each.entry, level, differences=[str(error)]))
        yield from found


def _translate(found: Restriction, reopenable: list[Restriction]) -> bool:
    """False for a negation, which becomes a part of the `reopenable` entries before it."""
    if not (parts := _ENTRY.fullmatch(found.entry.strip())):
        raise NotCarried("it is not of the form Tool or Tool(specifier)")
    tool, specifier = parts[1], (parts[2] or "").strip()
    if specifier in ("", "*") or (tool, specifier) == ("WebFetch", "domain:*"):
        is_server = tool.startswith("mcp__") and "__" not in tool[5:] and "*" not in tool
        found.subject, found.names = "tools", [f"{tool}__*" if is_server else tool]
        if tool == "Edit":
            found.names = list(_EDITING)
        if not (tool[0].isupper() or tool.startswith(("mcp__", "*"))):
            raise NotCarried("Claude Code has no tool of that name; letter case counts")
    elif tool == "Bash":
        _command(found, specifier)
    elif tool in _READING + _EDITING:
        found.subject = "reads" if tool in _READING else "edits"
        if specifier.startswith("!"):
            _reopen(found, specifier[1:], reopenable)
            return False
        found.names = [_glob(specifier, found)]
        reopenable += [found] * (not specifier.startswith("/"))
        if tool not in ("Read", "Edit"):
            found.differences.append(f"Claude Code ignores a path given to {tool}; hdr enforces it")
    else:
        raise NotCarried(f"hdr can deny all of {tool}, but not by what it is given")
    return True


def _command(found: Restriction, specifier: str) -> None:
    if _PARAMETER.match(specifier) and specifier != "timeout:*":
        raise NotCarried("hdr judges a command, and not the tool's other parameters")
    if re.search(r"[^\S\t\n ]", specifier):
        found.differences.append("it has a space that Claude Code does not take for one; hdr does")
        specifier = re.sub(r"\s", " ", specifier)
    text = re.sub(r":\*\Z|\s+\*\Z", "", specifier)
    if text == specifier and not text.endswith("*"):
        found.differences.append("hdr also covers this command with further arguments")
    if re.search(r"[|;&<>]", re.sub(r"""'[^']*'|"[^"]*"|\\.""", "", text)):
        raise NotCarried("a pattern is one command, without pipes, lists or redirections")
    try:
        words = shlex.split(text)
    except ValueError:
        raise NotCarried("it has an unclosed quote") from None
    if not words:
        raise NotCarried("it names no command")
    if any(word == "*" for word in words) or any("*" in word[:-1] for word in words):
        found.differences.append("in hdr a * stays within one word, and other words may come between")
    # A * can span words, as in `git push*--force*`.
    words = [part for word in words for part in re.split(r"(?<=[^=\s])\*(?=-)|^\*(?=-)", word) if part]
    if words[0].startswith("-"):
        words.insert(0, "*")
    found.stops = [shlex.join(word.strip("*").replace("*", "x") or "x" for word in words)]
    # A flag may stand anywhere in a command, so a * before one adds nothing.
    followers = [*words[1:], "-"]
    words = [
        word
        for at, (word, after) in enumerate(zip(words, followers, strict=True))
        if not (at and word == "*" and after.startswith("-"))
    ]
    found.subject = "commands"
    found.names = [
        " ".join(word if re.fullmatch(r"[^\s'\"\\]+", word) else shlex.quote(word) for word in words)
    ]


def _glob(specifier: str, found: Restriction) -> str:
    """From gitignore's syntax, as Claude Code reads it in a project's deny or ask list."""
    if specifier.startswith("//**/"):
        found.differences.append("hdr covers only the files in this repository")
        specifier = specifier[2:]
    if specifier.startswith(("//", "~")) or ".." in specifier.split("/"):
        raise NotCarried("a rule covers only files in the repository")
    path = specifier.removeprefix("./")
    is_at_any_depth = "/" not in path.removesuffix("/**").removesuffix("/") and not path.startswith("**")
    glob = re.sub(r"\\([*?\[])|(\{)|\\(.)", lambda it: it[3] or f"[{it[1] or it[2]}]", path.lstrip("/"))
    return (
        ("**/" if is_at_any_depth and glob else "") + glob + ("**" if glob.endswith("/") or not glob else "")
    )


def _reopen(found: Restriction, specifier: str, reopenable: list[Restriction]) -> None:
    """As in gitignore, nothing inside a folder that is closed as a whole can be reopened."""
    glob = _glob(specifier, found)
    earlier = [
        each for each in reopenable if each.subject == found.subject and not each.names[0].endswith("/**")
    ]
    from_name = glob.rpartition("/")[2]
    earlier = [each for each in earlier if _may_overlap(each.names[0].rpartition("/")[2], from_name)]
    if not earlier:
        raise NotCarried("it reopens nothing that an earlier entry closes")
    for each in earlier:
        each.names.append(f"!{glob}")


def _may_overlap(closed: str, reopened: str) -> bool:
    return "*" in reopened or fnmatchcase(reopened, closed)


FORMAT = PermissionFormat((".claude/settings.json", ".claude/settings.local.json"), ".json", _read)
