from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, UnsetType

from hdrd.checks.base import Files, Outcome, Traits, how_changed
from hdrd.checks.fields import Schema3
from hdrd.checks.path_or_paths import PathOrPaths
from hdrd.files.globs import GlobSet, compile_glob
from hdrd.files.scope import Reach, Scope, is_scratch, scopes_of

_ONCE_COMMITTED = Traits(exempts_drafts=True, is_history=True, freezes_files=True)
_ONCE_MERGED = Traits(exempts_drafts=True, exempts_unmerged=True, is_history=True, freezes_files=True)
_Final = Annotated[
    Literal["committed", "merged"],
    Schema3,
    Meta(
        description="When a file becomes final: once committed (the default), or merged to the main branch."
    ),
]


class AppendOnly(PathOrPaths, frozen=True, tag="append_only"):
    """Files under the path, or that the globs match, are added but never edited, replaced or removed."""

    final: _Final | UnsetType = UNSET

    example = "--path migrations"
    is_hook_time = True

    @property
    def traits(self) -> Traits:
        return _ONCE_MERGED if self.final == "merged" else _ONCE_COMMITTED

    def summary(self) -> str:
        return f"{self.covered} is append-only{' once merged' * self.traits.exempts_unmerged}"

    def duty(self) -> str:
        final = "on the main branch" if self.traits.exempts_unmerged else "committed"
        return f"add files to {self.covered}, but never change or remove one that is {final}"

    def remedy(self) -> str:
        return f"Leave what is in {self.covered} as it is, and add a new file for the change."

    def scopes(self, files: Files) -> list[Scope]:
        return self._scopes()

    def evaluate(self, files: Files) -> Outcome:
        return Outcome("PASS", f"{self.summary()}, enforced at hook time", self.named_paths)

    def breach(self, path: str, before: Files, after: Files) -> str | None:
        how = how_changed(path, before, after)
        return None if how in (None, "added") or is_scratch(path) else f"{after.name(path)} is {how}"

    def keeps_history_of(self, folder: str) -> bool:
        return any(scope.covers(folder) and not scope.excluded for scope in self._scopes())

    def why_idle(self, files: Files) -> str | None:
        if self.paths:
            is_idle = not files.listed(self._scopes())
            return f"no file matches {GlobSet(self.paths)} in {files.root}" if is_idle else None
        if files.view.kind(f"{files.root}/{self.path}") is None:
            return f"there is no {self.path} in {files.root}"
        return None

    @classmethod
    def fits_path(cls, flag: str, files: Files) -> bool:
        """`path` is no glob, but a folder may well be named `[id]`."""
        try:
            is_plain = compile_glob(flag).is_literal
        except ValueError:
            is_plain = True
        return is_plain or files.view.kind(f"{files.root}/{flag}") is not None

    @classmethod
    def from_flags(cls, given: dict[str, Any], earlier: dict[str, Any], files: Files) -> dict[str, Any]:
        fields = super().from_flags(given, earlier, files)
        # Spelled out, the default would need schema 3 for nothing.
        return {name: value for name, value in fields.items() if (name, value) != ("final", "committed")}

    def _scopes(self) -> list[Scope]:
        return [Scope(Reach.FOLDER, self.path)] if self.path else scopes_of(Reach.FILES, self.paths or ())
