"""Work ahead of the next event: loading what most calls need, and parsing changed decisions.

No verdict depends on it.
"""

import contextlib
import os
import time

import watchfiles

from hdrd.daemon.logs import log_fault
from hdrd.effects.model import Shell
from hdrd.effects.predict import predict_roughly
from hdrd.effects.programs import read
from hdrd.files.view import DISK
from hdrd.guard.engine import Guard

# watchfiles wakes once a step, so a long one keeps an idle daemon still.
_STEP_MS = 1000
_REVIEW_SECONDS = 3
_RETRY_SECONDS = 60
_FIRST_EVENT_SECONDS = 0.5
# A program's table of options, or the shell's grammar, takes longer to load than a call takes to judge.
_USUAL_PROGRAMS = (
    "cargo test, cat, cp, curl, find, gh api, gh pr view, git push, go build, go test, grep, head, kill, "
    "make, mise run, mkdir, mv, node, npm run, npx, pnpm run, python, rm, sed, tail, uv run"
)
_USUAL_SCRIPT = """
for a in *.none; do b=$(echo "$a" | grep c) || continue; done
cat <<EOF | while read -r a; do if [ "$a" ]; then sed -n 1p; fi; done
EOF
"""


def keep_warm(guard: Guard) -> None:
    """Runs for ever, in a thread of its own."""
    time.sleep(_FIRST_EVENT_SECONDS)
    for command in _USUAL_PROGRAMS.split(", "):
        read(command.split())
    predict_roughly(Shell(_USUAL_SCRIPT), "/", DISK, "")
    while True:
        try:
            _watch_until_folders_change(guard)
        except FileNotFoundError:
            time.sleep(_REVIEW_SECONDS)
        except Exception as error:  # Most likely, the user's inotify watches are used up.
            log_fault("watching decisions", error)
            time.sleep(_RETRY_SECONDS)


def _watch_until_folders_change(guard: Guard) -> None:
    folders = _decision_folders(guard)
    if not folders:
        time.sleep(_REVIEW_SECONDS)
        return
    for changes in watchfiles.watch(
        *folders,
        watch_filter=None,
        step=_STEP_MS,
        rust_timeout=_REVIEW_SECONDS * 1000,
        yield_on_timeout=True,
        force_polling=False,
        recursive=False,
        ignore_permission_denied=True,
    ):
        changed = {path for _, path in changes}
        for folder in folders.keys() & map(os.path.dirname, changed):
            guard.warm(folder.removesuffix("/.hdr/decisions"))
        if changed & folders.keys() or _decision_folders(guard) != folders:
            return


def _decision_folders(guard: Guard) -> dict[str, int]:
    """Each with its inode: a folder that was replaced needs a new watch."""
    folders = {}
    for root in guard.roots():
        with contextlib.suppress(OSError):
            folders[f"{root}/.hdr/decisions"] = os.stat(f"{root}/.hdr/decisions").st_ino
    return folders
