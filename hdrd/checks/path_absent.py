from hdrd.checks.base import AtBase, FileCheck, Files, Outcome, Traits
from hdrd.checks.fields import Glob
from hdrd.files.scope import Reach, Scope
from hdrd.text import some


class PathAbsent(FileCheck, frozen=True, tag="path_absent"):
    """Nothing matches the glob."""

    path: Glob

    example = "--path '**/package-lock.json'"
    traits = Traits(keeps_content=False, at_base=AtBase.STATE)

    def summary(self) -> str:
        return f"nothing matches {self.path}"

    def remedy(self) -> str:
        return f"Do the work without creating {self.path}, and remove what matches it."

    def scopes(self, files: Files) -> list[Scope]:
        return [Scope(Reach.TOPMOST, self.path)]

    def evaluate(self, files: Files) -> Outcome:
        if found := sorted(map(files.name, files.listing(Scope(Reach.TOPMOST, self.path)))):
            return Outcome("FAIL", f"{some(found)} must not exist", tuple(found))
        return Outcome("PASS", self.summary())

    def breach(self, path: str, before: Files, after: Files) -> str | None:
        if after.view.kind(path) is not None and before.view.kind(path) is None:
            return f"{after.name(path)} is created"
        return None
