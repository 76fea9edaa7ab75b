from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Annotated, Literal

from msgspec import Meta

from hdrd.checks.base import Files
from hdrd.checks.duty import DutyCheck, Occasion, Settlement
from hdrd.checks.fields import NOT_EMPTY, CommandPattern, Flag, Globs
from hdrd.effects.pattern_mistakes import why_unmatchable
from hdrd.files.globs import GlobSet
from hdrd.files.scope import Reach, Scope, scopes_of
from hdrd.text import some


class CommandRequired(DutyCheck, frozen=True, tag="command_required"):
    """After changing these files, an agent runs a command before it stops, commits or pushes.

    hdr only watches: it never runs the command itself. Examples are the paths that call for it.
    """

    commands: Annotated[
        tuple[CommandPattern, ...],
        NOT_EMPTY,
        Flag("--command"),
        Meta(description="A word pattern. Any one of them will do."),
    ]
    after: Annotated[Globs, Flag("--after"), Meta(description="The files whose change calls for it.")]
    before: Annotated[Literal["stop", "commit", "push"], Meta(description="stop, commit or push.")] = "stop"
    must_pass: Annotated[bool, Meta(description="It must also succeed.")] = False

    example = "--command 'make lint' --after 'src/**' --before stop"
    is_inherited = True

    @property
    def occasions(self) -> Collection[Occasion]:
        return (self.before,)

    @property
    def settled_by(self) -> Settlement:
        return Settlement(self.commands, self.must_pass)

    def summary(self) -> str:
        passing = " and see it pass" if self.must_pass else ""
        return f"after changing {GlobSet(self.after)}, run {self._either()}{passing} before you {self.before}"

    def remedy(self) -> str:
        first = f"Run {self._either()} after your last change, with no other program after it in that call."
        if not self.must_pass:
            return f"{first} If it cannot run, say so to the person."
        return (
            f"{first} Its exit status must be the call's: run it alone or before `&&`, and put "
            "`set -o pipefail` before a pipe. If it cannot pass, say so to the person: they can commit "
            "themselves, or take the changes as their own with `hdr confirm ID`."
        )

    def warnings(self) -> Iterator[str]:
        yield from filter(None, map(why_unmatchable, self.commands))

    def scopes(self, files: Files) -> Iterator[Scope]:
        yield from scopes_of(Reach.UNIGNORED_FILES, self.after)

    def unmet(self, changed: Sequence[str], on_branch: Callable[[], Mapping[str, bool]]) -> str:
        done = "passed" if self.must_pass else "run"
        return f"{self._either()} has not surely {done} since {some(list(changed))} changed"

    def _either(self) -> str:
        return " or ".join(f"`{command}`" for command in self.commands[:5])
