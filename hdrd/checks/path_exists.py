from hdrd.checks.base import AtBase, FileCheck, Files, Outcome, Traits, unreadable
from hdrd.checks.fields import Path
from hdrd.files.scope import Reach, Scope


class PathExists(FileCheck, frozen=True, tag="path_exists"):
    """The path exists."""

    path: Path

    example = "--path uv.lock"
    traits = Traits(keeps_content=False, at_base=AtBase.STATE)

    def summary(self) -> str:
        return f"{self.path} exists"

    def remedy(self) -> str:
        return f"Keep {self.path} in place; its content may change."

    def scopes(self, files: Files) -> list[Scope]:
        return [Scope(Reach.PATH, self.path)]

    def evaluate(self, files: Files) -> Outcome:
        try:
            exists = files.view.kind(files.real(self.path)) is not None
        except OSError as error:
            return unreadable(self.path, error)
        if exists:
            return Outcome("PASS", self.summary(), (self.path,))
        return Outcome("FAIL", f"{self.path} is missing", (self.path,))
