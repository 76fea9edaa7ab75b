"""Whether an event gets a right and quick answer on this machine."""

import contextlib
import json
import os
import shlex
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator

from hdrd.checks import tool_check
from hdrd.daemon import control
from hdrd.daemon.address import log_path, socket_path
from hdrd.decisions.model import DECISIONS_FOLDER, Ruling
from hdrd.decisions.parse import render_decision
from hdrd.doctor.diagnosis import Fault, findings
from hdrd.errors import HdrError, reason
from hdrd.files import atomic
from hdrd.files.folders import state_folder
from hdrd.guard.findings import Finding
from hdrd.harnesses import HOOK_DEFAULT
from hdrd.harnesses.settings.commands import CLIENT, HOW_TO_INSTALL
from hdrd.harnesses.settings.hook_table import TIMEOUT_SECONDS
from hdrd.store.folders import is_known, tree_folder
from hdrd.store.kept import MAX_KEPT_BYTES
from hdrd.store.ledger import Ledger
from hdrd.text import one_line
from hdrd.workspace.barrier import open_barrier
from hdrd.workspace.git import git_line, git_trouble
from hdrd.workspace.reflog import Reflog
from hdrd.workspace.watch_mode import watch_mode

_PROBE_RULE = Ruling(title="A trial rule", rationale="hdr doctor made it.", check=tool_check("WebFetch"))


def examine_machine(root: str) -> list[Finding]:
    # The socket comes first: a daemon that the round trip starts would mend its permissions unseen.
    found = findings("SOCKET", list(_socket_faults()), f"Only you can reach {socket_path()}.")
    client = control.client_info()
    if (on_path := shutil.which(CLIENT)) is None:
        folder = shlex.quote(os.path.dirname(client.path))
        repair = f"Add {folder} to the PATH that your harness starts with." if client.path else HOW_TO_INSTALL
        found += findings("CLIENT", [Fault(f"{CLIENT} is not on the PATH.", repair)], "")
    else:
        found += findings(
            "CLIENT", list(_client_faults(on_path, client)), f"{on_path} is the {client.kind} client."
        )
        faults = list(_round_trip_faults(on_path))
        found += findings(
            "ROUND-TRIP", faults, "The daemon passed an allowed call and denied a forbidden one."
        )
    found += findings("STATE", list(_state_faults(root)), f"{state_folder()} is sound and writable.")
    found += findings("GIT", list(_git_faults(root)), "git can read this folder, or it is in no repository.")
    return found + _examine_watches(root)


def _git_faults(root: str) -> Iterator[Fault]:
    if trouble := git_trouble(root):
        yield _fault(trouble, "Make `git status` work here.")
    elif (daemon := control.probe(root)) and daemon.git_trouble:
        yield _fault(f"For the daemon, {daemon.git_trouble}", "Run `hdr daemon restart` from this shell.")
    elif git_line(root, "config", "--type=bool-or-str", "core.logAllRefUpdates") == "false":
        yield Fault(
            "Git keeps no reflog here, so hdr has to guess whether a commit was made or brought in.",
            "Run `git config core.logAllRefUpdates true`.",
        )


def _fault(trouble: str, repair: str) -> Fault:
    """An error's last line is its next step, if it has several."""
    cause, _, step = trouble.replace("Run `hdr doctor`.", "").strip().rpartition("\n")
    return Fault(one_line(cause or step, 1000), step if cause else repair)


def _client_faults(on_path: str, client: control.ClientInfo) -> Iterator[Fault]:
    if not os.path.samefile(on_path, client.path):
        message = f"Harnesses run {on_path}, from another installation than this one's {client.path}."
        yield Fault(message, "Remove one of the two, or put this one first on the PATH.")


def _socket_faults() -> Iterator[Fault]:
    folder = os.path.dirname(socket_path())
    try:
        status = os.lstat(folder)
    except OSError:
        return  # The daemon makes it, and the round trip shows whether it can.
    if status.st_uid != os.getuid() or not stat.S_ISDIR(status.st_mode):
        yield Fault(f"{folder} is not a folder of yours.", "Set XDG_RUNTIME_DIR to a folder of your own.")
    elif status.st_mode & 0o077:
        yield Fault(f"Other users can enter {folder}.", f"Run `chmod 700 {shlex.quote(folder)}`.")


def _round_trip_faults(client: str) -> Iterator[Fault]:
    """Tried in a folder of its own, so that the repository's sessions and log are left as they are."""
    repair = f"Run `hdr daemon restart`. If that does not help, see {log_path()}."
    try:
        with tempfile.TemporaryDirectory(prefix="hdr-doctor-") as folder:
            atomic.create(
                f"{folder}/{DECISIONS_FOLDER}/HDR-001.json", render_decision("HDR-001", (_PROBE_RULE,))
            )
            allowed, forbidden = _answer(client, folder, "Read"), _answer(client, folder, "WebFetch")
    except OSError as error:
        yield Fault(
            f"The trial could not run: {error.filename}: {reason(error)}.", "Correct that and try again."
        )
        return
    except subprocess.TimeoutExpired:
        yield Fault(f"{client} gave no answer in {TIMEOUT_SECONDS} seconds.", repair)
        return
    if not allowed.startswith("{") or '"deny"' in allowed:
        yield Fault(f"An allowed call got the answer: {one_line(allowed, 400)}", repair)
    elif '"deny"' not in forbidden or _PROBE_RULE.title not in forbidden:
        yield Fault(f"A forbidden call got the answer: {one_line(forbidden, 400)}", repair)
    elif control.probe() is None:
        message = "Verdicts are right, but no daemon answers, so each event starts Python."
        yield Fault(message, f"{repair} An agent's sandbox may hide the socket: try from your own terminal.")


def _answer(client: str, folder: str, tool: str) -> str:
    event = {"hook_event_name": "PreToolUse", "session_id": "doctor", "cwd": folder, "tool_name": tool}
    done = subprocess.run(
        [client, HOOK_DEFAULT.name, "PreToolUse"],
        input=json.dumps(event).encode(),
        cwd=folder,
        env={name: value for name, value in os.environ.items() if name != HOOK_DEFAULT.project_variable},
        capture_output=True,
        timeout=TIMEOUT_SECONDS,
    )
    said = done.stdout if done.returncode == 0 else b"exit %d: %b" % (done.returncode, done.stderr)
    return said.decode(errors="replace")


def _state_faults(root: str) -> Iterator[Fault]:
    folder = tree_folder(root) if is_known(root) else state_folder()
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(bytes(4096))
    except OSError as error:
        yield Fault(
            f"{folder} cannot be written: {reason(error)}. Violations are forgotten when the daemon stops.",
            "Free some space, correct the permissions, or set XDG_STATE_HOME. "
            "An agent's sandbox may be the cause: try from your own terminal.",
        )
        return
    if is_known(root):
        with contextlib.closing(Ledger(root, read_only=False)) as ledger:
            yield from _ledger_faults(ledger)


def _ledger_faults(ledger: Ledger) -> list[Fault]:
    """Damaged files and rows are set aside on the way, so each is reported once."""
    stopped = []
    try:
        for database in ledger.databases():
            if os.path.lexists(database.path):
                database.verify()
        ledger.claim()
        ledger.begin()
        ledger.end()
        if (reflog := Reflog(ledger.root)).locate():
            ledger.taints.current(reflog.repository())
        if ledger.kept.is_full:
            limit = f"{ledger.kept.database.path} is past {MAX_KEPT_BYTES >> 20} MB and takes no more copies."
            stopped.append(f"{limit}\nNarrow the rules that cover large files, and commit what matters.")
    except HdrError as error:
        stopped.append(str(error))
    repair = (
        "Correct the permissions, free some space, or close the program that holds the file. "
        "What was set aside needs no repair."
    )
    troubles = ledger.take_troubles()
    stopped = [text for text in stopped if not any(text.partition("\n")[0] in it for it in troubles)]
    return [_fault(trouble, repair) for trouble in (*stopped, *troubles)]


def _examine_watches(root: str) -> list[Finding]:
    if (mode := watch_mode(root)) == "events":
        return findings("WATCHES", [], "Files are watched without inotify, and compared at each Stop.")
    if mode == "poll":
        return findings("WATCHES", [], "Files are compared at each event, without inotify.")
    with contextlib.closing(open_barrier()) as barrier:
        limit = "max_user_watches=1048576" if barrier.is_exact else "max_user_instances=1024"
        barrier.watch_folder(root)
        fault = Fault(
            "Your inotify limit is used up, so each event compares every checked file, which is slower.",
            f"Run `sudo sysctl fs.inotify.{limit}`, then `hdr daemon restart`.",
        )
        return findings("WATCHES", [] if barrier.is_exact else [fault], "inotify has room for more watches.")
