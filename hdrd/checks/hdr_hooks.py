"""hdr_hooks and its older form, claude_hook. With no events listed, whatever is registered must stay."""

from collections.abc import Iterator

from hdrd.checks.base import Files, Outcome
from hdrd.decisions.model import Check, ClaudeHook, HdrHooks
from hdrd.files.scope import Reach, Scope
from hdrd.files.view import UnknownContent
from hdrd.registration import SETTINGS

HOOK_TIME = True


def summary(check: HdrHooks | ClaudeHook) -> str:
    return f"hdr stays hooked into {', '.join(required_harnesses(check))}"


def remedy(check: HdrHooks | ClaudeHook) -> str:
    return "Keep hdr's hooks registered and switched on; other settings may change."


def scopes(check: HdrHooks | ClaudeHook, files: Files) -> Iterator[Scope]:
    for harness in required_harnesses(check):
        for places in files.places:
            for path in SETTINGS[harness].files(files.root, places):
                yield Scope(Reach.PATH, files.name(path))


def evaluate(check: HdrHooks | ClaudeHook, files: Files) -> Outcome:
    faults, paths, unreadable = [], list[str](), False
    for harness in required_harnesses(check):
        found = SETTINGS[harness].registration(files.view, files.root, files.places[0])
        paths += map(files.name, found.sources)
        if found.disabled_by:
            faults.append(f"{harness}'s hooks are switched off in {files.name(found.disabled_by)}")
        elif missing := [event for event in _events(check) if event not in found.events]:
            faults += [f"hdr is not registered with {harness} for {', '.join(missing)}", *found.problems]
            unreadable = unreadable or bool(found.problems)
    if faults:
        return Outcome("ERROR" if unreadable else "FAIL", "; ".join(faults), tuple(paths))
    return Outcome("PASS", f"hdr is registered with {', '.join(required_harnesses(check))}", tuple(paths))


def breach(check: HdrHooks | ClaudeHook, path: str, before: Files, after: Files) -> str | None:
    def is_anothers(harness: str) -> bool:
        return all(path not in SETTINGS[harness].files(after.root, places) for places in after.places)

    wanted = _events(check)
    # When several harnesses lose their hooks at once, each file is named with its own.
    for harness in sorted(required_harnesses(check), key=is_anothers):
        for places in after.places:
            try:
                old = SETTINGS[harness].registration(before.view, before.root, places)
                if old.disabled_by or not old.events:
                    continue
                new = SETTINGS[harness].registration(after.view, after.root, places)
            except UnknownContent:
                continue
            if new.disabled_by:
                return f"{harness}'s hooks are switched off in {after.name(new.disabled_by)}"
            if lost := sorted(event for event in old.events - new.events if not wanted or event in wanted):
                return f"{after.name(path)} loses hdr's {harness} hooks for {', '.join(lost)}"
            if not wanted and old.fails_closed and not new.fails_closed:
                return f"{after.name(path)} lets {harness} run a call when hdr cannot answer"
    return None


def required_harnesses(check: Check) -> tuple[str, ...]:
    """Empty for the other kinds."""
    if isinstance(check, HdrHooks):
        return check.harnesses
    return ("claude",) if isinstance(check, ClaudeHook) else ()


def _events(check: HdrHooks | ClaudeHook) -> tuple[str, ...]:
    if isinstance(check, ClaudeHook) and isinstance(check.event, str):
        return (check.event,)
    return check.events or ()
