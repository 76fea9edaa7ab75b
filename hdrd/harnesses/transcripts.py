"""What a harness's record of a session tells about its tool calls, and the reading of such files."""

import codecs
import datetime
import io
import json
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, field

from hdrd.effects.model import Action
from hdrd.files.view import open_regular
from hdrd.harnesses.base import Harness
from hdrd.places import Places

MAX_LINE_BYTES = 64 << 20
_T = TypeVar("_T")


class PastCall(Struct):
    tool: str
    """As a hook would have been told it."""
    action: Action
    cwd: str
    time: float | None
    line: int
    key: object
    """Equal for the copies of one call that a forked session holds. None if the call has no id."""
    branch: str = ""
    """Empty if the transcript does not say."""
    before: dict[str, str | bool] = field(default_factory=dict)
    """By path as the call spells it: the file's text before the call, or else whether it was there."""
    failed: bool = False
    gap: str = ""
    """Why the transcript does not show what the call was, if it does not."""


class Lines:
    """A file of JSON lines, read one at a time. It counts the lines that are damaged."""

    def __init__(self, path: str, on_progress: Callable[[int], None] = lambda _: None) -> None:
        self.path = path
        self.number = 0
        self.damaged = 0
        self.first_damaged = 0
        self._on_progress = on_progress

    def having(self, *marks: bytes) -> Iterator[bytes]:
        """The lines with one of the marks, and those that are visibly cut. Raises OSError."""
        with io.BufferedReader(open_regular(self.path), 1 << 16) as file:
            self.number = 0
            while line := file.readline(MAX_LINE_BYTES):
                self.number += 1
                if self.number % 256 == 0:
                    self._on_progress(file.tell())
                if len(line) == MAX_LINE_BYTES:
                    while line and not line.endswith(b"\n"):
                        line = file.readline(1 << 20)
                    self.note_damage()
                    continue
                line = line.removeprefix(codecs.BOM_UTF8).strip()
                if line[:1] + line[-1:] not in (b"{}", b""):
                    self.note_damage()
                elif any(mark in line for mark in marks):
                    yield line

    def decoded(self, text: bytes | str | msgspec.Raw, decoder: "msgspec.json.Decoder[_T]") -> _T | None:
        """None, and the current line counts as damaged, if the text does not have the decoder's shape."""
        try:
            try:
                return decoder.decode(text)
            except (msgspec.DecodeError, UnicodeError):
                # Half of a cut emoji, which msgspec rejects, must not hide a call.
                value = json.loads(text if isinstance(text, str) else bytes(text).decode(errors="replace"))
                return decoder.decode(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
        except (msgspec.DecodeError, ValueError, RecursionError):
            self.note_damage()
            return None

    def note_damage(self) -> None:
        self.damaged += 1
        self.first_damaged = self.first_damaged or self.number


class Transcripts(ABC):
    """Where one harness keeps its transcripts, and how to read them."""

    def __init__(self, harness: Harness) -> None:
        self.harness = harness

    @abstractmethod
    def candidates(self, roots: Sequence[str], places: Places) -> Iterator[str]:
        """The files that may be of sessions that started in one of these folders, or below."""

    @abstractmethod
    def start_folder(self, lines: Lines) -> str | None:
        """Where the session started. None if the file is no transcript of this harness. Raises OSError."""

    @abstractmethod
    def calls(self, lines: Lines) -> Iterator[PastCall]:
        """Raises OSError."""


def files_below(folder: str) -> Iterator[str]:
    """Those that look like transcripts, compressed ones too."""
    for parent, folders, names in os.walk(folder):
        folders.sort()
        yield from (f"{parent}/{name}" for name in sorted(names) if name.endswith((".jsonl", ".jsonl.zst")))


def seconds(timestamp: Any) -> float | None:
    try:
        moment = datetime.datetime.fromisoformat(timestamp)
        return moment.timestamp() if 1970 < moment.year < 9999 else None
    except (TypeError, ValueError):
        return None


def is_folder_name(text: str) -> bool:
    return text.startswith("/") and "\0" not in text and len(text) < 4096
