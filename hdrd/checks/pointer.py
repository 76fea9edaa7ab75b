"""What the kinds that compare the value at an RFC 6901 pointer share."""

import contextlib
import json
import re
from collections.abc import Callable
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from hdrd.checks.base import AtBase, FileCheck, Files, Outcome, Traits, unreadable
from hdrd.checks.fields import Path, Valid
from hdrd.files import strict_json
from hdrd.files.scope import Reach, Scope
from hdrd.files.view import Overlay, Written
from hdrd.text import one_line

_INDEX = re.compile("0|[1-9][0-9]{0,17}")


def _pointer_fault(pointer: str) -> str | None:
    if pointer[:1] not in ("", "/") or re.search("~(?![01])", pointer):
        return f"{pointer[:80]!r} is not an RFC 6901 pointer, such as /tool/name"
    return None


class PointerCheck(FileCheck, frozen=True):
    path: Path
    pointer: Annotated[
        str,
        Valid(_pointer_fault),
        Meta(extra_json_schema={"pattern": "^(/([^~]|~[01])*)?$"}),
        Meta(description="An RFC 6901 pointer, such as /project/name."),
    ]
    expected: Annotated[Any, Meta(description="The value. The flag takes JSON, or else plain text.")]

    traits = Traits(at_base=AtBase.STATE)

    def parser(self) -> Callable[[bytes], Any]:
        """Reads the file's bytes into JSON's values, or raises ValueError."""
        raise NotImplementedError

    def summary(self) -> str:
        return f"{self._place()} stays {self._shown()}"

    def remedy(self) -> str:
        return f"Keep {self._place()} at {self._shown()}; the rest of the file may change."

    def scopes(self, files: Files) -> list[Scope]:
        return [Scope(Reach.PATH, self.path)]

    def evaluate(self, files: Files) -> Outcome:
        try:
            value = files.document(self.path, self.parser())
        except OSError as error:
            return unreadable(self.path, error)
        except ValueError as error:
            return Outcome("ERROR", f"{self.path}: {error}", (self.path,))
        for token in self.pointer.split("/")[1:]:
            key = token.replace("~1", "/").replace("~0", "~")
            if isinstance(value, dict) and key in value:
                value = value[key]
            elif isinstance(value, list) and _INDEX.fullmatch(key) and int(key) < len(value):
                value = value[int(key)]
            else:
                return Outcome("ERROR", f"{self.path} has no {self.pointer}", (self.path,))
        if strict_json.same_value(value, self.expected):
            return Outcome("PASS", f"{self._place()} has the decided value", (self.path,))
        # The value found is the file's content, which saved runs and the log must not hold.
        return Outcome("FAIL", f"{self._place()} is not {self._shown()}", (self.path,), found=value)

    def stops(self, example: str, files: Files) -> bool:
        """The example is the file's whole text."""
        written = Written(example.encode(errors="replace"))
        try:
            view = Overlay(files.view, {files.real(self.path): written})
        except OSError:
            return True
        return self.evaluate(Files(files.root, view, files.places)).status != "PASS"

    @classmethod
    def from_flags(cls, given: dict[str, Any], earlier: dict[str, Any], files: Files) -> dict[str, Any]:
        """`--expected 3.11` is the number, unless the file holds the text."""
        fields = earlier | given
        with contextlib.suppress(ValueError):
            if "expected" in given and msgspec.convert(fields, cls).evaluate(files).status != "PASS":
                fields["expected"] = strict_json.loads(given["expected"])
        return fields

    def _place(self) -> str:
        return f"{self.pointer} in {self.path}" if self.pointer else self.path

    def _shown(self) -> str:
        return one_line(json.dumps(self.expected, ensure_ascii=False))
