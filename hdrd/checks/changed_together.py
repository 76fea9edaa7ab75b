from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Annotated

from msgspec import Meta

from hdrd.checks.base import Branch, Files
from hdrd.checks.duty import DutyCheck, Occasion
from hdrd.checks.fields import Flag, Globs
from hdrd.files.globs import GlobSet
from hdrd.files.scope import Reach, Scope, scopes_of
from hdrd.text import some


class ChangedTogether(DutyCheck, frozen=True, tag="changed_together"):
    """A branch that changes one of these files also changes one of those.

    Examples are the paths that call for the second change.
    """

    when: Annotated[Globs, Flag("--when"), Meta(description="The files whose change calls for another.")]
    then: Annotated[Globs, Flag("--then"), Meta(description="The files of which one must change too.")]

    example = "--when 'src/**' --then '.changeset/*.md'"

    @property
    def occasions(self) -> Collection[Occasion]:
        return ("stop", "push")

    def summary(self) -> str:
        return f"a branch that changes {GlobSet(self.when)} also changes {GlobSet(self.then)}"

    def remedy(self) -> str:
        return (
            f"Add or change a file that matches {GlobSet(self.then)}, and commit it before you push. "
            "If this change needs none, say so to the person."
        )

    def repair(self, files: Files) -> str:
        return f"Add or change a file that matches {GlobSet(self.then)}."

    def scopes(self, files: Files) -> Iterator[Scope]:
        # Taking the second change back breaks it too.
        for globs in (self.when, self.then):
            yield from scopes_of(Reach.UNIGNORED_FILES, globs)

    def stops(self, example: str, files: Files) -> bool:
        return self._fault({example: True}) is not None

    def unmet(self, changed: Sequence[str], on_branch: Callable[[], Mapping[str, bool]]) -> str | None:
        branch, then = on_branch(), GlobSet(self.then)
        is_involved = any(name in branch or then.matches(name) for name in changed)
        return self._fault(branch) if is_involved else None

    def breaches_on(self, branch: Branch) -> Iterable[str]:
        return filter(None, [self._fault({name: name not in branch.removed for name in branch.changed})])

    def _fault(self, exists: Mapping[str, bool]) -> str | None:
        causes = sorted(filter(GlobSet(self.when).matches, exists))
        # Removing a second file goes only with removing the first.
        is_removal = not any(exists[name] for name in causes)
        if not causes or any(
            exists[name] or is_removal for name in filter(GlobSet(self.then).matches, exists)
        ):
            return None
        return f"{some(causes)} changed, and nothing in {GlobSet(self.then)} was added or changed"
