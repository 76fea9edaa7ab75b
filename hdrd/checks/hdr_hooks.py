from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta

from hdrd.checks.base import Files
from hdrd.checks.fields import NO_REPEATS, NOT_EMPTY, UNIQUE, Flag
from hdrd.checks.hooks import ALL_EVENTS, HookEvents, HooksCheck
from hdrd.harnesses import HARNESSES, HOOK_DEFAULT, IN_SCHEMA_2

if TYPE_CHECKING:
    Harness = str
else:
    Harness = Literal[tuple(HARNESSES)]


class HdrHooks(HooksCheck, frozen=True, tag="hdr_hooks"):
    """hdr is registered for every listed event in every listed harness."""

    harnesses: Annotated[
        tuple[Harness, ...],
        NOT_EMPTY,
        UNIQUE,
        NO_REPEATS,
        Flag("--harness"),
        Meta(description=f"One of {', '.join(HARNESSES)}."),
    ]
    events: HookEvents

    example = f"--harness {HOOK_DEFAULT.name}"

    @property
    def required_harnesses(self) -> tuple[str, ...]:
        return self.harnesses

    @property
    def required_events(self) -> tuple[str, ...]:
        return self.events

    def schema_3_parts(self) -> Iterator[tuple[str, str]]:
        yield from super().schema_3_parts()
        yield from (
            ("harnesses", f"the harness {name}") for name in self.harnesses if name not in IN_SCHEMA_2
        )

    @classmethod
    def from_flags(cls, given: dict[str, Any], earlier: dict[str, Any], files: Files) -> dict[str, Any]:
        return {"events": ALL_EVENTS} | earlier | given
