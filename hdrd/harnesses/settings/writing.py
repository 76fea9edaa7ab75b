"""Writes hdr's registration and its skills for a user or a project, and takes them out again."""

import contextlib
import os
from collections.abc import Callable
from importlib.resources import files

from msgspec import Struct

from hdrd.errors import HdrError, reason
from hdrd.files import atomic
from hdrd.files.view import read_regular
from hdrd.harnesses.base import Harness
from hdrd.harnesses.settings.model import InstallPaths
from hdrd.harnesses.settings.notice import Pin, pin_for, with_notice

_SKILLS = ("hdr-decide", "hdr-adopt")
_SKILL_FILE = "SKILL.md"


class FileChange(Struct):
    path: str
    before: bytes
    after: bytes
    """Empty if the file is to go."""
    backup: str = ""
    """Where `before` is kept, if it holds something that hdr did not write."""

    def apply(self) -> None:
        if self.backup:
            atomic.create(self.backup, self.before)
        if self.after:
            atomic.write(self.path, self.after)
        elif os.path.islink(self.path) and self.path.endswith(".json"):
            atomic.write(self.path, b"{}\n")  # The link, and the file it shares, are the person's.
        else:
            os.unlink(self.path)
            if os.path.basename(self.path) == _SKILL_FILE:
                with contextlib.suppress(OSError):
                    os.rmdir(os.path.dirname(self.path))


def plan_install(
    harness: Harness, paths: InstallPaths, optional: bool, pin: Pin | None = None
) -> list[FileChange]:
    """What must change; nothing is written yet, so that a bad file stops the whole installation."""
    pin = pin or pin_for(harness, paths)
    changes = _plan_settings(
        harness,
        paths,
        lambda content: with_notice(harness, content, harness.with_hdr(content, optional), pin),
    )
    for path, text in _skills(paths).items():
        if not _read(path):  # One that is there may have been adapted.
            changes.append(FileChange(path, b"", text))
    return changes


def is_optional(harness: Harness, paths: InstallPaths) -> bool:
    """Whether the settings file holds what `hdr install --optional` writes."""
    try:
        return harness.is_optional(_read(paths.settings))
    except ValueError:
        return False


def plan_uninstall(harness: Harness, paths: InstallPaths, keep_skill: bool) -> list[FileChange]:
    changes = _plan_settings(harness, paths, harness.without_hdr)
    for path, text in _skills(paths).items():
        if not keep_skill and (content := _read(path)).replace(b"\r\n", b"\n") == text:
            changes.append(FileChange(path, content, b""))
    return changes


def _plan_settings(
    harness: Harness, paths: InstallPaths, change: Callable[[bytes], bytes]
) -> list[FileChange]:
    path = paths.settings
    before = _read(path)
    try:
        after = change(before)
    except ValueError as error:
        raise HdrError(f"{path}: {error}.\nNothing was changed. Correct the file and try again.") from None
    if after == before:
        return []
    backup = f"{path}.{os.urandom(3).hex()}.bak" if harness.loses_edits(before) else ""
    return [FileChange(path, before, after, backup)]


def _read(path: str) -> bytes:
    try:
        return read_regular(path)
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise HdrError(
            f"{path}: {reason(error)}.\nNothing was changed. Correct that and try again."
        ) from None


def _skills(paths: InstallPaths) -> dict[str, bytes]:
    """The text of each skill, by the path that it is installed at."""
    shipped = files("hdrd.harnesses.settings") / "skills"
    return {f"{paths.skills}/{name}/{_SKILL_FILE}": (shipped / f"{name}.md").read_bytes() for name in _SKILLS}
