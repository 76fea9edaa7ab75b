"""The old and the new text of an edit, which often settle a rule on text without the rest of the file."""

import re
from typing import NamedTuple

from hdrd.effects.model import Action, Edit, NotebookEdit, Patch

_SECTION = re.compile(r"^\*\*\* (Add|Update|Delete) File:(.*)$", re.MULTILINE)
_MOVE = re.compile(r"^\*\*\* Move to:(.*)$", re.MULTILINE)


class Fragment(NamedTuple):
    old: str
    new: str


class Edited(NamedTuple):
    path: str
    """As the call spells it."""
    was_there: bool
    readings: tuple[Fragment, ...] = ()
    """The change in each of the surroundings that it may have had."""
    moved_to: str = ""


def edited_by(action: Action) -> list[Edited]:
    match action:
        case Edit(path, replacements):
            readings = tuple(
                Fragment(
                    "\n".join(left + each.old + right for each in replacements),
                    "\n".join(left + each.new + right for each in replacements),
                )
                # A replacement may be of whole lines, or stand in the middle of one.
                for left, right in (("", ""), ("x ", " x"))
            )
            return [Edited(path, any(each.old for each in replacements), readings)]
        case NotebookEdit(path):
            return [Edited(path, True)]
        case Patch(text):
            _, *parts = _SECTION.split(text.replace("\r\n", "\n"))
            return [_section(*parts[at : at + 3]) for at in range(0, len(parts), 3)]
    return []


def _section(verb: str, path: str, body: str) -> Edited:
    lines = [line for line in body.strip("\n").split("\n") if line[:1] in " +-"]
    old, new = ("\n".join(line[1:] for line in lines if not line.startswith(other)) for other in "+-")
    moved = _MOVE.search(body)
    readings = (Fragment(old, new),) if verb == "Update" else ()
    return Edited(path.strip(), verb != "Add", readings, moved[1].strip() if moved else "")
