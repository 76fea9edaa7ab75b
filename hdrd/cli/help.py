"""`hdr --help`, which fits one small screen, and `hdr --help-all`."""

import textwrap
from collections.abc import Iterator, Mapping

Groups = Mapping[str, Mapping[str, str]]
"""Each command's summary, by heading and name."""
_WIDTH = 79
_EVERYDAY = {
    "Set up": ("init", "import", "pack"),
    "Write rules": ("try", "add", "level"),
    "Live with them": ("status", "why", "restore", "check", "doctor"),
}
_USAGE = ("Usage: hdr COMMAND [--help]", "Make a repository's decisions bind coding agents.", "")
_OPTIONS = {
    "--root PATH": "The repository root, for any command.",
    "--version": "Print the version.",
    "--install-completion": "Set up completion for this shell.",
    "--show-completion": "Print the completion script.",
}


def everyday_help(groups: Groups) -> str:
    summaries = {name: summary for group in groups.values() for name, summary in group.items()}
    chosen = {
        heading: {name: summaries[name] for name in names if name in summaries}
        for heading, names in _EVERYDAY.items()
    }
    closing = (
        "To turn your instruction files into rules, ask your agent to use hdr-adopt.",
        "For ADRs, evidence and every other command: hdr --help-all",
    )
    return "\n".join((*_USAGE, *_listed(chosen), *closing))


def full_help(groups: Groups) -> str:
    return "\n".join((*_USAGE, *_listed(groups), *_listed({"Options": _OPTIONS}))).rstrip()


def _listed(groups: Groups) -> Iterator[str]:
    width = max(len(name) for group in groups.values() for name in group)
    for heading, group in groups.items():
        yield heading
        for name, summary in group.items():
            start = f"  {name:<{width}}  "
            yield textwrap.fill(summary, _WIDTH, initial_indent=start, subsequent_indent=" " * len(start))
        yield ""
