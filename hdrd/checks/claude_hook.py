from collections.abc import Iterator
from typing import Annotated, Any

from msgspec import UNSET, UnsetType

from hdrd.checks.base import Files
from hdrd.checks.fields import Flag
from hdrd.checks.hooks import ALL_EVENTS, HookEvent, HookEvents, HooksCheck


class ClaudeHook(HooksCheck, frozen=True, tag="claude_hook"):
    """The older form of the hooks rule, for Claude Code only. It has `events` or `event`."""

    events: HookEvents | UnsetType = UNSET
    event: Annotated[HookEvent | UnsetType, Flag("")] = UNSET

    example = "--event PreToolUse"

    @property
    def required_harnesses(self) -> tuple[str, ...]:
        return ("claude",)

    @property
    def required_events(self) -> tuple[str, ...]:
        return (self.events or ()) if self.event is UNSET else (self.event,)

    def faults(self) -> Iterator[tuple[str, str]]:
        yield from super().faults()
        if (self.events is UNSET) == (self.event is UNSET):
            yield "", "needs either `events` or `event`, not both"

    @classmethod
    def from_flags(cls, given: dict[str, Any], earlier: dict[str, Any], files: Files) -> dict[str, Any]:
        return given or earlier or {"events": ALL_EVENTS}

    @classmethod
    def schema_extras(cls) -> dict[str, Any]:
        return {"oneOf": [{"required": ["events"]}, {"required": ["event"]}]}
