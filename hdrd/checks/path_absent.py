import os
from typing import Annotated

from msgspec import UNSET, UnsetType

from hdrd.checks.base import AtBase, Files, Outcome, Traits
from hdrd.checks.fields import Flag, Glob
from hdrd.checks.path_or_paths import PathOrPaths
from hdrd.files.globs import GlobSet
from hdrd.files.scope import Reach, Scope, is_scratch, scopes_of
from hdrd.text import some

_WITH_PATH = Traits(keeps_content=False, at_base=AtBase.STATE)
_WITH_PATHS = Traits(keeps_content=False, at_base=AtBase.ONLY_NEW)


class PathAbsent(PathOrPaths, frozen=True, tag="path_absent"):
    """Nothing matches the glob. With several globs, or a ! among them, only new matches count."""

    path: Annotated[Glob, Flag("")] | UnsetType = UNSET

    example = "--path '**/package-lock.json'"

    @property
    def traits(self) -> Traits:
        return _WITH_PATH if self.path else _WITH_PATHS

    def summary(self) -> str:
        return f"nothing matches {self.covered}"

    def duty(self) -> str:
        return f"create nothing that matches {self.covered}"

    def repair(self, files: Files) -> str:
        return "Remove or rename what matches."

    def scopes(self, files: Files) -> list[Scope]:
        return [Scope(Reach.TOPMOST, self.path)] if self.path else scopes_of(Reach.ENTRIES, self.paths or ())

    def evaluate(self, files: Files) -> Outcome:
        names = [name for name in map(files.name, files.listed(self.scopes(files))) if self._counts(name)]
        holding = set(map(os.path.dirname, names))
        if found := [name for name in names if name not in holding]:
            return Outcome("FAIL", f"{some(found)} must not exist", tuple(found), len(found))
        return Outcome("PASS", self.summary())

    def breach(self, path: str, before: Files, after: Files) -> str | None:
        is_new = after.view.kind(path) is not None and before.view.kind(path) is None
        return f"{after.name(path)} is created" if is_new and self._counts(after.name(path)) else None

    def _counts(self, name: str) -> bool:
        """A scratch file does not, where the globs would match it under any name."""
        if not (self.paths and is_scratch(f"/{name}")):
            return True
        return not GlobSet(self.paths).matches(os.path.join(os.path.dirname(name), "\1"))
