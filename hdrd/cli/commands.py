"""The list of commands."""

from collections.abc import Sequence

# Each name is a module of this package with a `command` function or, for a group, an `app`.
COMMANDS = {
    "Setting up": {
        "init": "Start a decision log here and register the hooks.",
        "install": "Register hdr with a harness.",
        "uninstall": "Remove hdr from a harness's settings.",
        "demo": "Show a pass, a denial and a detection in a throwaway repository.",
    },
    "Rules": {
        "add": "Write a new rule.",
        "try": "Show what a rule would have stopped in past sessions and commits.",
        "import": "Turn other tools' permission settings into rules.",
        "list": "List the rules.",
        "show": "Show one rule or record, with its history and trust.",
        "validate": "Are the rule files well formed? Runs no rule.",
        "check": "Do the files, a branch or a commit keep the rules? For CI.",
        "inspect": "The same as `check`, but saves no run for `trace`.",
        "why": "Would this command, or a change to this path, be denied?",
        "restore": "Undo an agent's change that broke a rule.",
        "schema": "Print the JSON Schema of a decision file.",
    },
    "For people only": {
        "revise": "Append a new version of a rule.",
        "level": "Set whether rules deny, ask or only warn.",
        "pack": "Add, list, update or remove shared sets of rules.",
        "retire": "End a rule.",
        "confirm": "Accept changes that hdr holds against an agent as your own.",
        "approve": "Let one call through a rule that asks first.",
    },
    "Records": {
        "decide": "Write a decision record in the repository's convention.",
        "recall": "Search records and rules.",
        "record": "List, show and maintain records.",
        "lint": "Are the written records (ADRs) well formed and up to date?",
    },
    "Trust": {
        "spec": "Print a record as a test specification.",
        "baseline": "Snapshot the files that a decision affects.",
        "measure": "Record whether a decision worked.",
        "evidence": "Add and list evidence.",
        "note": "Record an observation that is not a decision.",
        "verify": "Does the evidence still hold? Finds what is due or has drifted.",
    },
    "Operating": {
        "status": "Show what needs attention, and what each rule has stopped.",
        "doctor": "Is hdr installed and hooked in properly? Says how to repair it.",
        "log": "Show what hdr did.",
        "trace": "Show a saved run with the git history of its files.",
        "explain": "Write an HTML report of every decision.",
        "daemon": "Start, stop or restart the daemon.",
        "service": "Run the daemon under systemd or launchd.",
        "hook": "Answer one hook event from standard input, without the daemon.",
    },
}
QUERIES = ("status", "list", "why")
"""The commands that the daemon runs if it is there. They only read."""
PLAIN = (*QUERIES, "recall", "decide")
"""The commands that run without typer. They use the marks of `parameters.py`, and end with `SystemExit`."""


def split_plain(words: Sequence[str]) -> tuple[str | None, str, Sequence[str]] | None:
    """The root that precedes a plain command's name, the name, and the words after it."""
    root, rest = (words[1], words[2:]) if len(words) > 2 and words[0] == "--root" else (None, words)
    return (root, rest[0], rest[1:]) if rest and rest[0] in PLAIN else None
