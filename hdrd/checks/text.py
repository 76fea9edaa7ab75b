"""Files as text, for the kinds that search them."""

import contextlib

from hdrd.checks.base import Files
from hdrd.files.view import Kind, UnknownContent

MAX_TEXT_BYTES = 8 << 20


def searchable(content: bytes) -> bytes:
    """The content as patterns see it: UTF-8 with plain newlines; empty if binary or too large."""
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        content = content.decode("utf-16", "replace").encode()
    if len(content) > MAX_TEXT_BYTES or b"\0" in content[:8000]:
        return b""
    return content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")


def text_at(path: str, files: Files) -> bytes:
    with contextlib.suppress(OSError, UnknownContent):
        if files.view.kind(path) is Kind.FILE:
            return searchable(files.view.read(path))
    return b""
