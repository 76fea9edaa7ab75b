"""How a command exited. Codex leaves that out of its after-event, and writes it to its transcript."""

import os
import stat
import time

import msgspec

# The entry holds the command's output, and is nearly always the last.
_TAIL_SIZES = (1 << 16, 1 << 23)
# Seconds. Another thread of Codex's writes the transcript, so the entry may be a moment late.
_PAUSES = (0, 0.02, 0.2)


class _Item(msgspec.Struct):
    type: str
    id: str
    exit_code: int


class _Completion(msgspec.Struct):
    item: _Item


class _Entry(msgspec.Struct):
    payload: _Completion


def exit_code(transcript: str, call_id: str) -> int | None:
    """None if the transcript does not say."""
    try:
        for pause in _PAUSES:
            time.sleep(pause)
            for size in _TAIL_SIZES:
                if (found := _exit_code_in(_tail(transcript, size), call_id)) is not None:
                    return found
    except (OSError, ValueError):
        pass
    return None


def _tail(path: str, size: int) -> bytes:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(f"{path} is not a regular file")
        return os.pread(descriptor, size, max(status.st_size - size, 0))
    finally:
        os.close(descriptor)


def _exit_code_in(lines: bytes, call_id: str) -> int | None:
    quoted_id = msgspec.json.encode(call_id)
    for line in (line for line in reversed(lines.split(b"\n")) if quoted_id in line):
        try:
            item = msgspec.json.decode(line, type=_Entry).payload.item
        except (ValueError, RecursionError):
            continue
        if (item.type, item.id) == ("CommandExecution", call_id):
            return item.exit_code
    return None
