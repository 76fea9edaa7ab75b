"""What the kinds that set a duty share. A change breaks none of them; what is left undone after it does."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import ClassVar, Literal, NamedTuple

from hdrd.checks.base import AtBase, FileCheck, Files, Outcome, Traits

Occasion = Literal["stop", "commit", "push"]


class Settlement(NamedTuple):
    """The command patterns, any of which does the duty."""

    patterns: tuple[str, ...] = ()
    must_pass: bool = False


class DutyCheck(FileCheck, frozen=True):
    """The guard keeps a journal of agents' changes in its scopes, and asks about them at its occasions."""

    since_schema = 3
    is_hook_time = True
    traits = Traits(keeps_content=False, only_watches=True, at_base=AtBase.STATE, skips_ignored=True)
    is_inherited: ClassVar[bool] = False
    """Later sessions owe it too, and not only the one that made the change."""

    @property
    def occasions(self) -> Collection[Occasion]:
        raise NotImplementedError

    @property
    def settled_by(self) -> Settlement:
        return Settlement()

    def unmet(self, changed: Sequence[str], on_branch: Callable[[], Mapping[str, bool]]) -> str | None:
        """What is left to do after an agent `changed` these files. `on_branch` runs git, and gives all the
        files that the branch changes, with whether each still exists. Both are named from the root."""
        raise NotImplementedError

    def evaluate(self, files: Files) -> Outcome:
        return Outcome("PASS", f"{self.summary()}, enforced at hook time")

    def breach(self, path: str, before: Files, after: Files) -> None:
        return None
