"""What may still run while the decision log is invalid or git fails: reading, and every way out."""

import os
import shlex

from hdrd.decisions.model import DECISIONS_FOLDER
from hdrd.decisions.sources import PACKS_FOLDER
from hdrd.effects.command_patterns import PatternSet
from hdrd.effects.model import UNKNOWN_WORD, Effects, Shell
from hdrd.effects.predict import predict
from hdrd.files.view import DISK, Kind, is_within
from hdrd.guard.work_tree import WorkTree

_WAYS_OUT = PatternSet(
    [
        *(
            f"hdr {name}"
            for name in ("validate", "status", "doctor", "restore", "check", "inspect", "daemon")
        ),
        *(
            f"git {operation} --{step}"
            for operation in ("merge", "rebase", "cherry-pick", "revert", "am")
            for step in ("abort", "continue", "skip", "quit")
        ),
        *(
            "git add",
            "git config",
            "git switch",
            "git fetch",
            "git pull",
            "git bisect reset",
            "git reset --merge",
            "git checkout --ours",
            "git checkout --theirs",
        ),
    ]
)
_COMMIT = PatternSet(["git commit"])
_FROM_HISTORY = PatternSet(["git checkout", "git restore"])
_SWITCH_FLAGS = ("-q", "--quiet", "--detach", "-t", "--track")


def is_way_out(tree: WorkTree, effects: Effects) -> bool:
    if not all(_may_change(tree, path) for path in effects.changes):
        return False
    if not effects.opaque:
        return True
    ways_out = [command for command in effects.commands if _leads_out(tree, command)]
    # A wrapper is listed beside the command it runs.
    return bool(ways_out) and all(
        any(command[-len(way) :] == way for way in ways_out) or _is_understood(tree, command)
        for command in effects.commands
    )


def _may_change(tree: WorkTree, path: str) -> bool:
    folders = tree.tracker.scopes.log_folder, tree.tracker.scopes.packs_folder
    # A symlink can be what makes a rule's path escape.
    return any(is_within(path, folder) for folder in folders) or DISK.kind(path) is Kind.LINK


def _leads_out(tree: WorkTree, command: tuple[str, ...]) -> bool:
    if _COMMIT.matching(command):
        return tree.ledger.header.git.in_operation
    if _FROM_HISTORY.matching(command) and any(
        DECISIONS_FOLDER in word or PACKS_FOLDER in word or word == ".hdr" for word in command
    ):
        return True
    if command[:2] == ("git", "checkout"):
        words = [word for word in command[2:] if word not in _SWITCH_FLAGS]
        if words[:1] == ["-b"]:
            return True
        if len(words) == 1:
            return not os.path.lexists(f"{tree.root}/{words[0].replace(UNKNOWN_WORD, '')}")
    return bool(_WAYS_OUT.matching(command))


def _is_understood(tree: WorkTree, command: tuple[str, ...]) -> bool:
    line = " ".join("$unknown" if UNKNOWN_WORD in word else shlex.quote(word) for word in command)
    return not predict(Shell(line), tree.root, DISK, tree.places[0].home).opaque
