import functools
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Self

from msgspec import Meta

from hdrd.checks.base import CallCheck, Files, Gate, ToolUse
from hdrd.checks.fields import NOT_EMPTY, Flag, Name, Valid
from hdrd.effects.model import UNKNOWN_WORD, Shell
from hdrd.files.globs import GlobSet, compile_glob

if TYPE_CHECKING:
    from hdrd.effects.git_refs import Step

_MAX_NAME = 4096


def _glob_fault(written: str) -> str | None:
    glob = written.removeprefix("!")
    if (
        not glob.strip("/.")
        or ".." in glob
        or any(each in " ~:\\" or not each.isprintable() for each in glob)
    ):
        return f"{written[:200]!r} can match no branch's name; give each name or glob by itself"
    try:
        compile_glob(glob)
    except ValueError as error:
        return f"{written[:200]!r} {error}"
    return None


class BranchProtected(CallCheck, frozen=True, tag="branch_protected"):
    """Agents do not move these branches, push to them or delete them.

    Catching up with the branch's own remote, as `git pull` does, is fine. So is a repository's first commit.
    An example is a branch's name or a command.
    """

    branches: Annotated[
        tuple[Annotated[Name, Valid(_glob_fault)], ...],
        NOT_EMPTY,
        Flag("--branch"),
        Meta(description="A branch's name, or a glob. One that starts with ! excludes."),
    ]

    example = "--branch main --branch 'release/*'"
    since_schema = 3

    def faults(self) -> Iterator[tuple[str, str]]:
        yield from super().faults()
        if not GlobSet(self.branches).included:
            yield "branches", "holds only exclusions; add what the rule covers, such as **"

    def warnings(self) -> Iterator[str]:
        for glob in self.branches:
            for prefix in ("refs/heads/", "origin/"):
                if glob.removeprefix("!").startswith(prefix):
                    yield f"{glob!r} is no branch's name: write {glob.replace(prefix, '', 1)!r}"

    def summary(self) -> str:
        return f"agents do not commit to, move, push to or delete {GlobSet(self.branches)}"

    def duty(self) -> str:
        return f"do not commit to, move, push to or delete {GlobSet(self.branches)}; pulling is fine"

    def remedy(self) -> str:
        return "Work on a branch of your own (`git switch -c NAME`), and ask for that to be merged."

    def stops(self, example: str, files: Files) -> bool:
        from hdrd.effects.predict import predict

        if len(example.split()) == 1:
            return GlobSet(self.branches).matches(example)
        effects = predict(Shell(example), files.root, files.view, "")
        return any(self.gate({"": self})(ToolUse("", effects, files)))

    @classmethod
    def gate(cls, checks: Mapping[str, Self]) -> Gate:
        # The shell reader is slow to import, and every command loads this module.
        from hdrd.effects.git_refs import git_steps

        globs = {rule_id: GlobSet(check.branches) for rule_id, check in checks.items()}

        @functools.lru_cache(maxsize=256)
        def protecting(branch: str) -> list[tuple[str, str]]:
            """The rules, each with its glob that matches."""
            # `release/$VERSION` is protected by `release/*` whatever the version is.
            names = {branch.replace(UNKNOWN_WORD, filling) for filling in ("0", "x-y.z")}
            return [
                (rule_id, next(glob for glob in each.included if compile_glob(glob).matches(min(names))))
                for rule_id, each in globs.items()
                if all(map(each.matches, names))
            ]

        return lambda use: dict.fromkeys(
            (rule_id, f"the protected branch {glob} is {done}")
            for step in git_steps(use.effects, use.files.view, use.files.root)
            for branch, done in _changes(step)
            if branch != UNKNOWN_WORD and len(branch) <= _MAX_NAME
            for rule_id, glob in protecting(branch)
        )


def _changes(step: "Step") -> Iterable[tuple[str, str]]:
    yield from ((branch, "committed to" if step.commits else "moved") for branch in step.moves)
    yield from ((branch, "deleted") for branch in step.deletes)
    yield from (
        (push.branch, "pushed to" if push.source else "deleted on the remote") for push in step.pushes
    )
