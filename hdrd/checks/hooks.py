"""What the kinds that keep hdr registered with a harness share."""

from collections.abc import Iterator
from typing import Annotated, Literal, get_args

from msgspec import Meta

from hdrd.checks.base import AtBase, FileCheck, Files, Outcome, Traits
from hdrd.checks.fields import NO_REPEATS, NOT_EMPTY, UNIQUE, Flag
from hdrd.files.scope import Reach, Scope
from hdrd.files.view import UnknownContent
from hdrd.harnesses import HARNESSES

HookEvent = Literal["SessionStart", "PreToolUse", "PostToolUse", "Stop"]
HookEvents = Annotated[
    tuple[HookEvent, ...],
    NOT_EMPTY,
    UNIQUE,
    NO_REPEATS,
    Flag("--event"),
    Meta(description="A hook event. Without the flag, all of them."),
]
ALL_EVENTS: tuple[HookEvent, ...] = get_args(HookEvent)


class HooksCheck(FileCheck, frozen=True):
    is_hook_time = True
    traits = Traits(at_base=AtBase.STATE, holds_hooks=True)

    @property
    def required_events(self) -> tuple[str, ...]:
        """With none, whatever is registered must stay."""
        raise NotImplementedError

    def summary(self) -> str:
        return f"hdr stays hooked into {', '.join(self.required_harnesses)}"

    def remedy(self) -> str:
        return "Keep hdr's hooks registered and switched on; other settings may change."

    def scopes(self, files: Files) -> Iterator[Scope]:
        for harness in self.required_harnesses:
            for places in files.places:
                for path in HARNESSES[harness].files(files.root, places):
                    yield Scope(Reach.PATH, files.name(path))

    def evaluate(self, files: Files) -> Outcome:
        faults, paths, unreadable = [], list[str](), False
        for harness in self.required_harnesses:
            found = HARNESSES[harness].registration(files.view, files.root, files.places[0])
            paths += map(files.name, found.sources)
            if found.disabled_by:
                faults.append(f"{harness}'s hooks are switched off in {files.name(found.disabled_by)}")
            elif missing := [event for event in self.required_events if event not in found.events]:
                faults += [f"hdr is not registered with {harness} for {', '.join(missing)}", *found.problems]
                unreadable = unreadable or bool(found.problems)
        if faults:
            return Outcome("ERROR" if unreadable else "FAIL", "; ".join(faults), tuple(paths))
        return Outcome("PASS", f"hdr is registered with {', '.join(self.required_harnesses)}", tuple(paths))

    def breach(self, path: str, before: Files, after: Files) -> str | None:
        def is_anothers(harness: str) -> bool:
            return all(path not in HARNESSES[harness].files(after.root, places) for places in after.places)

        wanted = self.required_events
        # When several harnesses lose their hooks at once, each file is named with its own.
        for harness in sorted(self.required_harnesses, key=is_anothers):
            for places in after.places:
                try:
                    old = HARNESSES[harness].registration(before.view, before.root, places)
                    if old.disabled_by or not old.events:
                        continue
                    new = HARNESSES[harness].registration(after.view, after.root, places)
                except UnknownContent:
                    continue
                if new.disabled_by:
                    return f"{harness}'s hooks are switched off in {after.name(new.disabled_by)}"
                if lost := sorted(
                    event for event in old.events - new.events if not wanted or event in wanted
                ):
                    return f"{after.name(path)} loses hdr's {harness} hooks for {', '.join(lost)}"
                if not wanted and old.fails_closed and not new.fails_closed:
                    return f"{after.name(path)} lets {harness} run a call when hdr cannot answer"
        return None

    def repair(self, files: Files) -> str:
        return " ".join(filter(None, (_repair(harness, files) for harness in self.required_harnesses)))


def _repair(harness: str, files: Files) -> str:
    """`hdr install` neither switches hooks on nor corrects the person's own settings, so say that first."""
    found = HARNESSES[harness].registration(files.view, files.root, files.places[0])
    if found.disabled_by:
        return f"Switch hooks on in {files.name(found.disabled_by)}."
    if set(ALL_EVENTS) <= found.events:
        return ""
    return f"{'Correct that file, then run' if found.problems else 'Run'} `hdr install {harness} --project`."
