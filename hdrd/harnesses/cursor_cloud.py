"""Cursor's cloud agent runs the `install` command of its environment file before it starts."""

import re

from hdrd.harnesses.settings.json_edit import edit_json
from hdrd.harnesses.settings.notice import INSTALL_SCRIPT
from hdrd.harnesses.settings.reader import Document

FILE = ".cursor/environment.json"
_RUN = f"sh {INSTALL_SCRIPT}"
_OURS = re.compile(rf"{re.escape(_RUN)} \|\| (exit|true)(; |\Z)")


def with_install(content: bytes, optional: bool) -> bytes:
    """hdr's command goes first, because the project's own may change folder or end in a comment."""

    def changed(document: Document) -> Document:
        command = document.get("install") or ""
        if not isinstance(command, str):
            raise ValueError('"install" must be a string')
        if ours := _OURS.match(command):
            command = command[ours.end() :]
        elif INSTALL_SCRIPT in command:
            return document
        first = f"{_RUN} || {'true' if optional else 'exit'}"
        return document | {"install": f"{first}; {command}" if command else first}

    return edit_json(content, changed, comments=True)
