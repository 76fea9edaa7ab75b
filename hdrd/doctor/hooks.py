"""Whether each harness in use will run hdr: registered once, switched on, trusted, and able to find it."""

import os
import shutil
from collections.abc import Collection, Iterator

from hdrd.doctor.diagnosis import Fault, findings
from hdrd.files.view import DISK
from hdrd.guard.findings import Finding
from hdrd.harnesses import HARNESSES, Harness, Registration
from hdrd.harnesses.settings.commands import CLIENT
from hdrd.places import Places


def examine_harnesses(root: str, places: Places, required: Collection[str]) -> list[Finding]:
    found = []
    for name, harness in HARNESSES.items():
        registration = harness.registration(DISK, root, places)
        if registration.sources or name in required:
            found += _examine(harness, registration, root, places)
    if found:
        return found
    fault = Fault("hdr is registered with no harness.", "Run `hdr init`, or `hdr install HARNESS --project`.")
    return findings("HARNESSES", [fault], "")


def _examine(harness: Harness, registration: Registration, root: str, places: Places) -> list[Finding]:
    faults = list(_registration_faults(harness, registration, root, places))
    notes = [f"{harness.title} is registered in {', '.join(registration.sources)}."]
    if not registration.fails_closed:
        notes.append("Its tool calls go ahead if hdr cannot be run.")
    if (program := shutil.which(harness.program)) is None:
        notes.append(f"`{harness.program}` is not on this machine's PATH.")
    else:
        for found in harness.examine(program, root, registration):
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
        scope = "--user" if source == harness.user(places).settings else "--project"
        if source in ("", harness.user(places).settings, harness.project(root).settings):
            return f"Run `hdr install {name} {scope}`."
        return f"Remove hdr's hooks from {source}, then run `hdr install {name} {scope}`."

    hooks = registration.hooks
    if missing := [event for event in harness.events if all(hook.event != event for hook in hooks)]:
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


def _repeated_in(harness: Harness, registration: Registration) -> list[str]:
    """The files behind the first event that runs hdr twice."""
    for event in harness.events:
        hooks = [hook for hook in registration.hooks if hook.event == event]
        if len({hook.words for hook in hooks} if harness.runs_identical_hooks_once else hooks) > 1:
            return list(dict.fromkeys(hook.source for hook in hooks))
    return []
