from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta

from hdrd.checks.base import AtBase, FileCheck, Files, Outcome, Traits, how_changed
from hdrd.checks.fields import CommandPattern, Globs
from hdrd.effects.command_patterns import needs_schema_3
from hdrd.effects.pattern_mistakes import why_unmatchable
from hdrd.files.globs import GlobSet
from hdrd.files.scope import Reach, Scope, is_scratch, scopes_of


class AgentReadOnly(FileCheck, frozen=True, tag="agent_read_only"):
    """Agents change what the globs match only through the `written_by` commands."""

    paths: Globs
    written_by: Annotated[tuple[CommandPattern, ...], Meta(description="A generator's word pattern.")] = ()

    example = "--path 'src/generated/**' --written-by 'make generate'"
    is_hook_time = True
    traits = Traits(at_base=AtBase.LISTED, binds_people=False, freezes_files=True)

    @property
    def generators(self) -> tuple[str, ...]:
        return self.written_by

    def summary(self) -> str:
        through = f" except through {self._any_generator()}" if self.written_by else ""
        return f"agents do not change {GlobSet(self.paths)}{through}"

    def remedy(self) -> str:
        if self.written_by:
            return f"Change the source, then regenerate with {self._any_generator()}."
        return "Tell the person what should change; only they may change these files."

    def warnings(self) -> Iterator[str]:
        yield from filter(None, map(why_unmatchable, self.written_by))

    def needs_schema_3(self) -> bool:
        return super().needs_schema_3() or any(map(needs_schema_3, self.written_by))

    def scopes(self, files: Files) -> list[Scope]:
        return list(scopes_of(Reach.FILES, self.paths))

    def evaluate(self, files: Files) -> Outcome:
        return Outcome("PASS", f"{self.summary()}, enforced at hook time", self.named_paths)

    def breach(self, path: str, before: Files, after: Files) -> str | None:
        how = how_changed(path, before, after)
        return None if how is None or is_scratch(path) else f"{after.name(path)} is {how}"

    def _any_generator(self) -> str:
        return " or ".join(f"`{command}`" for command in self.written_by[:5])
