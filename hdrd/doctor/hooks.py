"""Whether each harness in use will run hdr: registered once, switched on, trusted, and able to find it."""

import contextlib
import os
import shutil
from collections.abc import Collection, Iterator

from hdrd.decisions.sources import has_personal_rules
from hdrd.doctor.diagnosis import Fault, findings
from hdrd.errors import HdrError
from hdrd.files.view import DISK
from hdrd.guard.findings import Finding
from hdrd.harnesses import HARNESSES, Harness, Registration
from hdrd.harnesses.settings.commands import CLIENT
from hdrd.harnesses.settings.marketplace import plugin_id
from hdrd.harnesses.settings.writing import is_optional
from hdrd.places import Places
from hdrd.workspace.roots import has_hdr


def examine_harnesses(root: str, places: Places, required: Collection[str]) -> list[Finding]:
    found = []
    for name, harness in HARNESSES.items():
        registration = harness.registration(DISK, root, places)
        if registration.sources or name in required:
            found += _examine(harness, registration, root, places)
    if found:
        return found
    repair = "Run `hdr init`, or `hdr install HARNESS --project`."
    if has_personal_rules(places) and not has_hdr(root):
        # They hold in every repository, so their hooks belong in the person's settings.
        repair = "Run `hdr install HARNESS --user`."
    return findings("HARNESSES", [Fault("hdr is registered with no harness.", repair)], "")


def _examine(harness: Harness, registration: Registration, root: str, places: Places) -> list[Finding]:
    faults = list(_registration_faults(harness, registration, root, places))
    notes = [f"{harness.title} is registered in {', '.join(registration.sources)}."]
    if not registration.fails_closed:
        notes.append("Its tool calls go ahead if hdr cannot be run.")
    if absent := [event for event in harness.newer_events if event not in registration.events]:
        source = next(iter(registration.sources), "")
        notes.append(
            f"hdr can also use its {', '.join(absent)} events, to blame and brief more exactly. "
            f"To add them: {_reinstall(harness, source, root, places)}"
        )
    if (program := shutil.which(harness.program)) is None:
        notes.append(f"`{harness.program}` is not on this machine's PATH.")
    if program or harness.has_been_run(places):
        for found in harness.examine(program or harness.program, root, registration):
            if isinstance(found, Fault):
                faults.append(found)
            else:
                notes.append(found)
    return findings(f"HARNESS-{harness.name.upper()}", faults, " ".join(notes))


def _registration_faults(
    harness: Harness, registration: Registration, root: str, places: Places
) -> Iterator[Fault]:
    name = harness.name
    for problem in registration.problems:
        yield Fault(problem, "Correct the file.")
    if source := registration.disabled_by:
        yield Fault(f"{source} switches hooks off.", f"Remove {harness.off_switch} from it.", source)

    def reinstall(source: str) -> str:
        return _reinstall(harness, source, root, places)

    hooks = registration.hooks
    needed = [event for event in harness.events if event not in harness.newer_events]
    if missing := [event for event in needed if all(hook.event != event for hook in hooks)]:
        source = next(iter(registration.sources), "")
        yield Fault(
            f"{harness.title} does not run hdr on every {', '.join(missing)}.", reinstall(source), source
        )
    for source, program in dict.fromkeys((hook.source, hook.words[0]) for hook in hooks):
        if program.startswith("/") and not os.access(program, os.X_OK):
            yield Fault(f"{source} runs {program}, which is not on this machine.", reinstall(source), source)
        elif os.path.basename(program) != CLIENT:
            yield Fault(
                f"{source} starts {program} for every event, not {CLIENT}.", reinstall(source), source
            )
    if repeated := _repeated_in(harness, registration):
        repair = f"Keep one: `hdr uninstall {name} --user` removes your own, or edit the others."
        message = f"{harness.title} runs hdr more than once for an event, from {', '.join(repeated)}."
        yield Fault(message, repair if len(repeated) > 1 else reinstall(repeated[0]), repeated[0])


def _reinstall(harness: Harness, source: str, root: str, places: Places) -> str:
    if plugin := plugin_id(source):
        return f"Update or reinstall the plugin {plugin}, and switch on all of its hooks."
    is_users = source == harness.user(places).settings
    paths = harness.user(places) if is_users else harness.project(root)
    command = f"hdr install {harness.name} {'--user' if is_users else '--project'}"
    with contextlib.suppress(HdrError):
        command += " --optional" * is_optional(harness, paths)
    if source in ("", paths.settings):
        return f"Run `{command}`."
    return f"Remove hdr's hooks from {source}, then run `{command}`."


def _repeated_in(harness: Harness, registration: Registration) -> list[str]:
    """The files behind the first event that runs hdr twice."""
    for event in harness.events:
        # The plugin is meant to run beside a project's settings, which do not cover a start in a subfolder.
        hooks = [hook for hook in registration.hooks if hook.event == event and not plugin_id(hook.source)]
        if len({hook.words for hook in hooks} if harness.runs_identical_hooks_once else hooks) > 1:
            return list(dict.fromkeys(hook.source for hook in hooks))
    return []
