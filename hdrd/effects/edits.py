"""What the Edit and NotebookEdit tools leave in a file. Each raises Misfit where the tool may not apply."""

import codecs
import json
import re
from typing import Any

from hdrd.effects.files import MAX_TRACKED_BYTES, decode, encode
from hdrd.effects.model import NotebookEdit, Replacement

_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_OPENS_A_QUOTE = r"(?:^|(?<=[\s(\[{\u2013\u2014]))"


class Misfit(Exception):
    """The change does not fit the file, as far as hdr can tell."""


def edited(content: bytes, replacements: list[Replacement]) -> bytes:
    """Matching is on LF text; the file's own line ends are written."""
    wide = content.startswith(codecs.BOM_UTF16_LE)
    text = content.decode("utf-16-le", "replace") if wide else decode(content)
    uses_crlf = text.count("\r\n") * 2 > text.count("\n")
    text = text.replace("\r\n", "\n")
    work = 0
    for replacement in replacements:
        work += len(text)
        if work > MAX_TRACKED_BYTES:
            raise Misfit
        text = _replaced(text, replacement)
    if uses_crlf:
        text = text.replace("\n", "\r\n")
    return text.encode("utf-16-le") if wide else encode(text)


def _replaced(text: str, replacement: Replacement) -> str:
    old, new = replacement.old.replace("\r\n", "\n"), replacement.new.replace("\r\n", "\n")
    if not old:
        if text.strip():
            raise Misfit
        return new
    if old not in text:
        start = text.translate(_STRAIGHT_QUOTES).find(old.translate(_STRAIGHT_QUOTES))
        if start < 0:
            raise Misfit
        old = text[start : start + len(old)]
        new = _curled_like(old, new)
    if not new and not old.endswith("\n") and old + "\n" in text:
        # Deleting the end of a line takes its newline too.
        old += "\n"
    if not replacement.everywhere:
        return text.replace(old, new, 1)
    if text.count(old) * len(new) > MAX_TRACKED_BYTES:
        raise Misfit
    return text.replace(old, new)


def _curled_like(found: str, new: str) -> str:
    for straight, opening, closing in ('"“”', "'‘’"):
        if opening in found or closing in found:
            new = re.sub(_OPENS_A_QUOTE + straight, opening, new).replace(straight, closing)
    return new


def edited_notebook(content: bytes, edit: NotebookEdit) -> bytes:
    try:
        notebook = json.loads(content)
        _edit_cells(notebook["cells"], edit)
        return encode(json.dumps(notebook, indent=1, ensure_ascii=False))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Misfit from None


def _edit_cells(cells: list[dict[str, Any]], edit: NotebookEdit) -> None:
    at = _cell_index(cells, edit.cell_id) if edit.cell_id else 0
    if edit.mode == "delete":
        del cells[at]
        return
    if edit.mode == "insert" or at == len(cells):
        at += edit.mode == "insert" and bool(edit.cell_id)
        cells.insert(at, {"cell_type": "code", "source": "", "metadata": {}})
    cell = cells[min(at, len(cells) - 1)]
    cell["source"] = edit.source
    cell["cell_type"] = edit.cell_type or cell["cell_type"]
    if cell["cell_type"] == "code":
        cell.update(execution_count=None, outputs=[])


def _cell_index(cells: list[dict[str, Any]], cell_id: str) -> int:
    named = (at for at, cell in enumerate(cells) if cell.get("id") == cell_id)
    at = next(named, None)
    return int(cell_id.removeprefix("cell-")) if at is None else at
