import hashlib
import re
from typing import Annotated, Any

from msgspec import Meta

from hdrd.checks.base import AtBase, FileCheck, Files, Outcome, Traits, unreadable
from hdrd.checks.fields import Path, Valid, path_fault
from hdrd.errors import HdrError, reason
from hdrd.files.scope import Reach, Scope
from hdrd.files.view import UnknownContent

_DIGEST = "[0-9a-f]{64}"


class FileSha256(FileCheck, frozen=True, tag="file_sha256"):
    """The file's SHA-256 is the pinned one."""

    path: Path
    sha256: Annotated[
        str,
        Valid(lambda text: None if re.fullmatch(_DIGEST, text) else "must be 64 lowercase hex digits"),
        Meta(extra_json_schema={"pattern": f"^{_DIGEST}$", "maxLength": 64}),
        Meta(description="The file's digest. Without the flag, the file is pinned as it is now."),
    ]

    example = "--path LICENSE"
    traits = Traits(at_base=AtBase.STATE, freezes_files=True)

    def summary(self) -> str:
        return f"{self.path} is pinned"

    def remedy(self) -> str:
        return f"Leave {self.path} exactly as it was pinned, and put the change in another file."

    def scopes(self, files: Files) -> list[Scope]:
        return [Scope(Reach.PATH, self.path)]

    def evaluate(self, files: Files) -> Outcome:
        try:
            real = files.real(self.path)
            if files.view.digest(real) == self.sha256 or self.sha256 in _converted_digests(real, files):
                return Outcome("PASS", f"{self.path} has its pinned content", (self.path,))
        except OSError as error:
            return unreadable(self.path, error)
        except UnknownContent:
            pass  # Bytes that are sure to be new are not the pinned ones.
        return Outcome("FAIL", f"{self.path} differs from its pinned content", (self.path,))

    def breach(self, path: str, before: Files, after: Files) -> str | None:
        if found := super().breach(path, before, after):
            return found
        # Other line ends pass in a checkout, but an agent may not be the one who converts them.
        try:
            old, new = (files.view.digest(files.real(self.path)) for files in (before, after))
            is_converted = new not in (old, self.sha256) and self.evaluate(before).status == "PASS"
        except (OSError, UnknownContent):
            return None
        return f"{self.path} differs from its pinned content in its line ends" if is_converted else None

    @classmethod
    def from_flags(cls, given: dict[str, Any], earlier: dict[str, Any], files: Files) -> dict[str, Any]:
        fields = earlier | given
        if "path" in fields:
            fields["sha256"] = given.get("sha256", "").lower() or _digest_now(fields["path"], files)
        return fields


def _converted_digests(path: str, files: Files) -> list[str]:
    """The digests that a text file has in checkouts with other line ends, as under `core.autocrlf`."""
    try:
        content = files.view.read(path)
    except OSError:
        return []
    if b"\0" in content:
        return []
    unix = content.replace(b"\r\n", b"\n")
    return [hashlib.sha256(text).hexdigest() for text in (unix, unix.replace(b"\n", b"\r\n"))]


def _digest_now(path: str, files: Files) -> str:
    if fault := path_fault(path):
        raise HdrError(f"path: {fault}")
    try:
        return files.view.digest(files.real(path))
    except OSError as error:
        raise HdrError(
            f"{path}: {reason(error)}.\nPin a file that exists, by its path from the root."
        ) from None
