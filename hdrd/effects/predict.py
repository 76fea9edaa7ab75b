"""From a tool call to its effects."""

import contextlib
import re

from hdrd.effects.edits import Misfit, edited, edited_notebook
from hdrd.effects.files import UNKNOWN, Data, OutOfBounds, SimulatedFiles, child_of, encode, parent_of
from hdrd.effects.model import (
    Action,
    Edit,
    Effects,
    NotebookEdit,
    Patch,
    Read,
    Replacement,
    Request,
    Shell,
    Write,
)
from hdrd.effects.patch import apply_patch
from hdrd.effects.shell.process import known
from hdrd.effects.shell.script import run_script
from hdrd.files.view import Link, Removed, Touched, UnknownContent, View

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def predict_roughly(action: Action, cwd: str, view: View, home: str, *, real_cwd: str = "") -> Effects:
    """Like `predict`, but spares a search whose results are only printed or saved: see `is_rough`."""
    effects = predict(action, cwd, view, home, roughly=True, real_cwd=real_cwd)
    if effects.is_rough and _may_hang_on_output(effects):
        return predict(action, cwd, view, home)
    return effects


def _may_hang_on_output(effects: Effects) -> bool:
    return (
        effects.opaque
        or any(isinstance(change, Touched | Removed | Link) for change in effects.changes.values())
        or any(words[0] not in ("echo", "printf") and not known(*words) for words in effects.commands)
    )


def predict(
    action: Action, cwd: str, view: View, home: str, *, roughly: bool = False, real_cwd: str = ""
) -> Effects:
    """Never raises, and reads nothing but the view. What it cannot follow comes back as opaque.

    A caller that has just resolved `cwd` passes that as `real_cwd`.
    """
    files = SimulatedFiles(view, {cwd: real_cwd} if real_cwd else None)
    effects = Effects(request=Request(action, cwd, home))
    try:
        match action:
            case Shell():
                effects.background = action.background
                run_script(_well_formed(action.command), files, effects, cwd, home, roughly=roughly)
            case Read(paths):
                for path in paths:
                    with contextlib.suppress(OSError):
                        effects.reads.append(files.real(_absolute(path, cwd, home)))
            case Write() | Edit() | NotebookEdit():
                with contextlib.suppress(OSError):
                    path = files.real(_absolute(action.path, cwd, home))
                    content = _content_after(action, files, path)
                    files.make_folders(parent_of(path))
                    files.write(path, content)
            case Patch(text):
                effects.opaque = not apply_patch(files, cwd, _well_formed(text))
            case _:
                effects.opaque = True
    except (OutOfBounds, RecursionError, UnknownContent, ValueError):
        effects.opaque = True
    if files.changed_at or files.changes:
        effects.changes, effects.changed_at = files.outcome(), files.changed_at
    effects.real_folders = files.real_folders()
    effects.opaque |= files.incomplete or files.guessed
    return effects


def _absolute(path: str, cwd: str, home: str) -> str:
    if path == "~" or path.startswith("~/"):
        return home + path[1:]
    return path if path.startswith("/") else child_of(cwd, path)


def _well_formed(text: str) -> str:
    """Harnesses write a lone surrogate as U+FFFD."""
    return text if text.isascii() else _LONE_SURROGATE.sub("\ufffd", text)


def _content_after(action: Write | Edit | NotebookEdit, files: SimulatedFiles, path: str) -> Data:
    """Raises OSError if the tool needs a file and there is none."""
    if isinstance(action, Write):
        return encode(_well_formed(action.content))
    creates = isinstance(action, Edit) and action.replacements and not action.replacements[0].old
    content = b"" if creates and files.kind(path) is None else files.content(path)
    if not isinstance(content, bytes):
        return UNKNOWN
    try:
        if isinstance(action, NotebookEdit):
            return edited_notebook(content, action)
        replacements = [
            Replacement(_well_formed(each.old), _well_formed(each.new), each.everywhere)
            for each in action.replacements
        ]
        return edited(content, replacements)
    except Misfit:
        # Some harnesses match more loosely than hdr does, so the edit may still go through.
        return UNKNOWN
