from hdrd.checks.base import AtBase, FileCheck, Files, Outcome, Traits
from hdrd.checks.fields import Globs, Pattern
from hdrd.checks.text import example_text, known_text
from hdrd.files.globs import GlobSet
from hdrd.files.patterns import compile_pattern
from hdrd.files.scope import Reach, Scope, is_scratch, scopes_of
from hdrd.files.view import Kind
from hdrd.text import some


class TextPresent(FileCheck, frozen=True, tag="text_present"):
    """Each text file that the globs match holds the RE2 pattern. One that lacked it already may go on so."""

    paths: Globs
    pattern: Pattern

    example = "--path 'src/**/*.py' --pattern '^# SPDX-License-Identifier:'"
    since_schema = 3
    traits = Traits(
        keeps_content=False,
        at_base=AtBase.ONLY_NEW,
        follows_moves=True,
        skips_ignored=True,
        undo_hint="add the text",
    )

    @property
    def required_pattern(self) -> str:
        return self.pattern

    def summary(self) -> str:
        return f"each file in {GlobSet(self.paths)} has /{self.pattern}/"

    def duty(self) -> str:
        return f"some text is required in each file in {GlobSet(self.paths)}"

    def repair(self, files: Files) -> str:
        return "Add the text to each of them."

    def scopes(self, files: Files) -> list[Scope]:
        return scopes_of(Reach.UNIGNORED_FILES, self.paths)

    def evaluate(self, files: Files) -> Outcome:
        names = [files.name(path) for path in files.listed(self.scopes(files)) if self._lacks(path, files)]
        if names:
            return Outcome(
                "FAIL", f"/{self.pattern}/ is missing from {some(names)}", tuple(names), len(names)
            )
        return Outcome("PASS", self.summary())

    def breach(self, path: str, before: Files, after: Files) -> str | None:
        if not self._lacks(path, after) or self._lacks(path, before):
            return None
        how = "loses its" if before.view.kind(path) is Kind.FILE else "has no"
        return f"{after.name(path)} {how} match of /{self.pattern}/"

    def stops(self, example: str, files: Files) -> bool:
        return not compile_pattern(self.pattern).search(example_text(example))

    def _lacks(self, path: str, files: Files) -> bool:
        """hdr keeps a copy of each file that lacks it, so content that is unknown had it."""
        text = known_text(path, files)
        return text is not None and not compile_pattern(self.pattern).search(text) and not is_scratch(path)
