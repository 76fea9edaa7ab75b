import time

from msgspec import UNSET, UnsetType

from hdrd.checks.base import Files, Unsearchable
from hdrd.checks.fields import Pattern
from hdrd.checks.text import BanCheck, Unless, counting, example_text, text_at
from hdrd.files.globs import GlobSet
from hdrd.files.patterns import compile_pattern

# One search is linear, but each of many can read to the file's end, as with `a(.*z)?`.
_MAX_CPU_SECONDS = 3.0


class TextAbsent(BanCheck, frozen=True, tag="text_absent"):
    """No file that the globs match holds the RE2 pattern."""

    pattern: Pattern
    unless: Unless | UnsetType = UNSET

    example = "--path 'src/**/*.py' --pattern '^import requests'"

    @property
    def searched_pattern(self) -> str:
        return self.pattern

    @property
    def banned(self) -> str:
        return f"/{self.pattern}/"

    @property
    def excuse(self) -> str | None:
        return self.unless or None

    def duty(self) -> str:
        return (
            f"some text is banned in {GlobSet(self.paths)}{', unless marked as needed' * bool(self.unless)}"
        )

    def stops(self, example: str, files: Files) -> bool:
        return bool(self._lines_in(example_text(example)))

    def matching_lines(self, path: str, files: Files) -> list[int]:
        return self._lines_in(text_at(path, files))

    def _lines_in(self, text: bytes) -> list[int]:
        lines: list[int] = []
        line, offset, deadline = 0, 0, time.thread_time() + _MAX_CPU_SECONDS
        for found in compile_pattern(self.pattern).finditer(text) if text else ():
            # A pattern such as `^\s*import` also takes in the blank lines above.
            start = found.end() - len(found[0].lstrip() or found[0])
            line, offset = line + text.count(b"\n", offset, start), start
            lines.append(line)
            if len(lines) % 16 == 0 and time.thread_time() > deadline:
                raise Unsearchable("it has too many matches to count; a person can exclude it with !")
        return counting(lines, text, self.excuse)
