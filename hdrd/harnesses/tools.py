"""Tool inputs to actions: the readers from which each harness builds its table of tools."""

import re
import shlex
from collections.abc import Callable, Mapping
from typing import Any

from hdrd.effects.model import Action, Edit, NotebookEdit, Opaque, Patch, Read, Replacement, Shell, Write

Input = Mapping[str, Any]
Tools = Mapping[str, Callable[[Input], Action]]
"""By the harness's own names. A tool that is not listed may change anything."""
_PATH_FIELDS = (
    *("path", "paths", "file", "files", "file_path", "filePath", "filepath", "file_paths", "filePaths"),
    *("filename", "target_file", "relative_path", "absolute_path", "pathInProject", "dir_path"),
)
_BACKGROUND_FIELDS = frozenset({"run_in_background", "is_background", "isBackground"})
_REMOTE_FIELDS = frozenset({"owner", "repo", "repository", "project_id", "bucket"})
_WORD_BREAK = re.compile(r"[-./:]|(?<=[a-z])(?=[A-Z])")
_READING = frozenset(
    ["read", "view", "open", "cat", "head", "tail", "grep", "content", "contents", "text", "edit"]
)
_LISTING = frozenset(["list", "dir", "directory", "info", "metadata", "write", "create"])


def text(given: Input, *names: str) -> str:
    """The first of these fields that holds text."""
    for name in names:
        if isinstance(value := given.get(name), str):
            return value
    return ""


def _path(given: Input) -> str:
    path = text(given, "file_path", "filePath", "notebook_path", "path")
    return "" if "\0" in path else path  # No file has such a name.


def harmless(given: Input) -> Action:
    """Also for tools that launch a subagent, whose calls fire hooks of their own."""
    return Read()


def read(given: Input) -> Action:
    return Read((path,)) if (path := _path(given)) else Read()


def search(given: Input) -> Action:
    return Read(_paths(given), texts(given, "glob", "include", "includePattern", "include_pattern") or ("*",))


def resource(given: Input) -> Action:
    return Read(_paths(given))


def unlisted(name: str, given: Input) -> Action:
    """A tool that hdr does not know, such as an MCP server's. Its name tells whether it reads."""
    words = set(_WORD_BREAK.sub("_", name.rpartition("__")[2]).lower().split("_"))
    is_local = _REMOTE_FIELDS.isdisjoint(given)
    return Opaque(_paths(given) if is_local and words & _READING and not words & _LISTING else ())


def texts(given: Input, *names: str) -> tuple[str, ...]:
    values = [given[name] for name in names if name in given]
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    return tuple(item for item in items if isinstance(item, str) and item and "\0" not in item)


def _paths(given: Input) -> tuple[str, ...]:
    urls = [url for url in texts(given, "uri", "url") if url.startswith("file://")]
    return (*texts(given, *_PATH_FIELDS), *map(_path_in, urls))


def _path_in(url: str) -> str:
    from urllib.parse import unquote  # Slow to import, and every command loads this module.

    return unquote("/" + url[7:].partition("/")[2])


def write(given: Input) -> Action:
    return (
        Write(path, text(given, "content", "contents", "file_text")) if (path := _path(given)) else Opaque()
    )


def edit(given: Input) -> Action:
    """One replacement, or a list of them under `edits`."""
    steps = given.get("edits", [given])
    path = _path(given)
    if not (path and isinstance(steps, list) and all(isinstance(step, dict) for step in steps)):
        return Opaque()
    return Edit(path, tuple(map(_replacement, steps)))


def unknown_edit(given: Input) -> Action:
    """A change to one file that the input does not spell out: a replacement that fits no text."""
    return Edit(path, (Replacement("\0", ""),)) if (path := _path(given)) else Opaque()


def delete(given: Input) -> Action:
    path = _path(given)
    return Patch(f"*** Begin Patch\n*** Delete File: {path}\n*** End Patch\n") if path else Opaque()


def typing(given: Input) -> Action:
    """Input for a running command. With nothing to type, the tool only waits for output."""
    return Opaque() if given.get("chars") else Read()


def _replacement(step: Input) -> Replacement:
    return Replacement(
        text(step, "old_string", "oldString", "oldText", "old_str"),
        text(step, "new_string", "newString", "newText", "new_str"),
        _is_set(step, "replace_all", "replaceAll", "allow_multiple"),
    )


def notebook_edit(given: Input) -> Action:
    if not (path := _path(given)):
        return Opaque()
    return NotebookEdit(
        path,
        text(given, "new_source"),
        text(given, "cell_id") or None,
        text(given, "cell_type") or None,
        text(given, "edit_mode") or "replace",
    )


def patch(given: Input) -> Action:
    body = text(given, "command", "patchText", "patch", "input")
    return Patch(body) if body else shell(given)


def shell(given: Input) -> Action:
    command = given.get("command", given.get("cmd"))
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        command = shlex.join(command)
    in_background = not _BACKGROUND_FIELDS.isdisjoint(given) and _is_set(given, *_BACKGROUND_FIELDS)
    return Shell(command, in_background) if isinstance(command, str) else Opaque()


def background_shell(given: Input) -> Action:
    return shell({**given, "run_in_background": True})


def _is_set(given: Input, *names: str) -> bool:
    values = list(map(given.get, names))
    return True in values or "true" in values
