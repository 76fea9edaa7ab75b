import itertools

from hdrd.checks.base import AtBase, FileCheck, Files, Outcome, Traits
from hdrd.checks.fields import Globs, Pattern
from hdrd.checks.text import text_at
from hdrd.files.patterns import compile_pattern
from hdrd.files.scope import Reach, Scope, scopes_of
from hdrd.text import some

_MAX_OCCURRENCES = 100_000


class TextAbsent(FileCheck, frozen=True, tag="text_absent"):
    """No file that the globs match holds the RE2 pattern."""

    paths: Globs
    pattern: Pattern

    example = "--path 'src/**/*.py' --pattern '^import requests'"
    traits = Traits(
        keeps_content=False,
        at_base=AtBase.ONLY_NEW,
        follows_moves=True,
        skips_ignored=True,
        undo_hint="remove the text",
    )

    @property
    def searched_pattern(self) -> str:
        return self.pattern

    def summary(self) -> str:
        return f"no /{self.pattern}/ in {some(list(self.paths))}"

    def remedy(self) -> str:
        return f"Write it without text that matches /{self.pattern}/."

    def scopes(self, files: Files) -> list[Scope]:
        return scopes_of(Reach.UNIGNORED_FILES, self.paths)

    def evaluate(self, files: Files) -> Outcome:
        places = {}
        for path in sorted({path for scope in self.scopes(files) for path in files.listing(scope)}):
            text = text_at(path, files)
            if found := compile_pattern(self.pattern).search(text):
                line = text.count(b"\n", 0, found.start()) + 1
                places[files.name(path)] = f"{files.name(path)}:{line}"
        if places:
            return Outcome("FAIL", f"/{self.pattern}/ occurs at {some(list(places.values()))}", tuple(places))
        return Outcome("PASS", self.summary())

    def breach(self, path: str, before: Files, after: Files) -> str | None:
        text = text_at(path, after)
        new = self._occurrences(text)
        if not new or len(new) <= len(self._occurrences(old := text_at(path, before))):
            return None
        old_lines, lines = set(old.split(b"\n")), text.split(b"\n")
        numbers = [text.count(b"\n", 0, start) for start in new[:100]]
        number = next((number for number in numbers if lines[number] not in old_lines), numbers[-1])
        return f"{after.name(path)}:{number + 1} gains a match of /{self.pattern}/"

    def _occurrences(self, text: bytes) -> list[int]:
        matches = compile_pattern(self.pattern).finditer(text)
        return [found.start() for found in itertools.islice(matches, _MAX_OCCURRENCES)]
