from hdrd.checks.base import FileCheck, Files, Outcome, Traits, how_changed
from hdrd.checks.fields import Path
from hdrd.files.scope import Reach, Scope, is_scratch
from hdrd.files.view import is_within


class AppendOnly(FileCheck, frozen=True, tag="append_only"):
    """Files under the path are added, but never edited, replaced or removed."""

    path: Path

    example = "--path migrations"
    is_hook_time = True
    traits = Traits(exempts_drafts=True, is_history=True, freezes_files=True)

    def summary(self) -> str:
        return f"{self.path} is append-only"

    def remedy(self) -> str:
        return f"Leave what is in {self.path} as it is, and add a new file for the change."

    def scopes(self, files: Files) -> list[Scope]:
        return [Scope(Reach.FOLDER, self.path)]

    def evaluate(self, files: Files) -> Outcome:
        return Outcome("PASS", f"{self.summary()}, enforced at hook time", (self.path,))

    def breach(self, path: str, before: Files, after: Files) -> str | None:
        how = how_changed(path, before, after)
        return None if how in (None, "added") or is_scratch(path) else f"{after.name(path)} is {how}"

    def keeps_history_of(self, folder: str) -> bool:
        own = "".join(f"/{name}" for name in self.path.split("/") if name not in ("", "."))
        return is_within(f"/{folder}", own)

    def why_idle(self, files: Files) -> str | None:
        if files.view.kind(f"{files.root}/{self.path}") is None:
            return f"there is no {self.path} in {files.root}"
        return None
