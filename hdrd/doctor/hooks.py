"""Whether each harness in use will run hdr: registered once, switched on, trusted, and able to find it."""

import os
import re
import shutil
import subprocess
from collections.abc import Collection, Iterator

from hdrd.doctor.diagnosis import Fault, findings
from hdrd.files.view import DISK
from hdrd.guard.findings import Finding
from hdrd.places import Places
from hdrd.registration import SETTINGS, Registration, codex_trust
from hdrd.registration.commands import CLIENT, is_meant_for_hdr

_CLAUDE_FAILS_CLOSED_SINCE = (2, 1, 295)


def examine_harnesses(root: str, places: Places, required: Collection[str]) -> list[Finding]:
    found = []
    for name, settings in SETTINGS.items():
        registration = settings.registration(DISK, root, places)
        if registration.sources or name in required:
            found += _examine(name, registration, root, places)
    if found:
        return found
    fault = Fault("hdr is registered with no harness.", "Run `hdr init`, or `hdr install HARNESS --project`.")
    return findings("HARNESSES", [fault], "")


def _examine(name: str, registration: Registration, root: str, places: Places) -> list[Finding]:
    title = SETTINGS[name].title
    faults = list(_registration_faults(name, registration, root, places))
    notes = [f"{title} is registered in {', '.join(registration.sources)}."]
    if not registration.fails_closed:
        notes.append("Its tool calls go ahead if hdr cannot be run.")
    if (program := shutil.which(name)) is None:
        notes.append(f"`{name}` is not on this machine's PATH.")
    elif name == "claude":
        faults += _claude_version_faults(program)
    elif name == "codex" and registration.events:
        if (listing := codex_trust.list_hooks(program, root)) is None:
            notes.append("Codex did not say whether it trusts the hooks: check with /hooks.")
        else:
            faults += _codex_trust_faults(listing)
    return findings(f"HARNESS-{name.upper()}", faults, " ".join(notes))


def _registration_faults(name: str, registration: Registration, root: str, places: Places) -> Iterator[Fault]:
    settings = SETTINGS[name]
    for problem in registration.problems:
        yield Fault(problem, "Correct the file.")
    if source := registration.disabled_by:
        switch = "disableAllHooks" if name == "claude" else "hooks = false under [features]"
        yield Fault(f"{source} switches hooks off.", f"Remove {switch} from it.", source)

    def reinstall(source: str) -> str:
        scope = "--user" if source == settings.user(places).settings else "--project"
        if source in ("", settings.user(places).settings, settings.project(root).settings):
            return f"Run `hdr install {name} {scope}`."
        return f"Remove hdr's hooks from {source}, then run `hdr install {name} {scope}`."

    hooks = registration.hooks
    if missing := [event for event in settings.events if all(hook.event != event for hook in hooks)]:
        source = next(iter(registration.sources), "")
        yield Fault(
            f"{settings.title} does not run hdr on every {', '.join(missing)}.", reinstall(source), source
        )
    for source, program in dict.fromkeys((hook.source, hook.words[0]) for hook in hooks):
        if program.startswith("/") and not os.access(program, os.X_OK):
            yield Fault(f"{source} runs {program}, which is not on this machine.", reinstall(source), source)
        elif os.path.basename(program) != CLIENT:
            yield Fault(
                f"{source} starts {program} for every event, not {CLIENT}.", reinstall(source), source
            )
    if repeated := _repeated_in(name, registration):
        repair = f"Keep one: `hdr uninstall {name} --user` removes your own, or edit the others."
        message = f"{settings.title} runs hdr more than once for an event, from {', '.join(repeated)}."
        yield Fault(message, repair if len(repeated) > 1 else reinstall(repeated[0]), repeated[0])


def _repeated_in(name: str, registration: Registration) -> list[str]:
    """The files behind the first event that runs hdr twice. Claude Code runs identical handlers once."""
    for event in SETTINGS[name].events:
        hooks = [hook for hook in registration.hooks if hook.event == event]
        if len({hook.words for hook in hooks} if name == "claude" else hooks) > 1:
            return list(dict.fromkeys(hook.source for hook in hooks))
    return []


def _claude_version_faults(program: str) -> Iterator[Fault]:
    try:
        said = subprocess.run(
            [program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=10
        )
    except (OSError, subprocess.TimeoutExpired):
        return
    version = re.match(rb"(\d+)\.(\d+)\.(\d+)", said.stdout)
    if version and tuple(map(int, version.groups())) < _CLAUDE_FAILS_CLOSED_SINCE:
        message = f"Claude Code {version[0].decode()} lets a tool call go ahead when its hook fails."
        yield Fault(message, "Run `claude update`.")


def _codex_trust_faults(listing: codex_trust.Listing) -> Iterator[Fault]:
    ours = [hook for hook in listing.hooks if is_meant_for_hdr(hook.command or "")]
    if not ours:
        message = " ".join(["Codex does not load hdr's hooks here.", *listing.warnings])
        yield Fault(message, SETTINGS["codex"].next_step)
    elif not all(hook.trusted for hook in ours):
        yield Fault("Codex skips hdr's hooks: they are not trusted.", "In Codex, trust them with /hooks.")
