"""hdr as a plugin from a marketplace: the hooks that it carries, and where a harness keeps its copy."""

from hdrd import __version__
from hdrd.files.view import DISK
from hdrd.harnesses.settings import commands
from hdrd.harnesses.settings.hook_table import HookTableHarness
from hdrd.harnesses.settings.notice import notice_in_any_repository
from hdrd.harnesses.settings.reader import Document, parse_json
from hdrd.places import Places

NAME = "hdr"
"""Of the plugin, and of the marketplace in hdr's own repository."""
_CACHE = "plugins/cache"


def hooks_file(harness: HookTableHarness) -> str:
    return f"hooks/{harness.name}.json"


def hooks_document(harness: HookTableHarness) -> Document:
    """What `hdr install --user` registers, but a missing hdr blocks only where there is a decision log.

    People may well add the plugin before they install the program.
    """
    document = parse_json(harness.with_hdr(b"", optional=False))
    for event in harness.events:
        (group,) = document["hooks"][harness.event_name(event)]
        (handler,) = group["hooks"]
        if event == "SessionStart":
            group["hooks"].append(handler | {"command": notice_in_any_repository(handler["command"])})
        blocks = event in harness.events_before_calls
        prelude = commands.BLOCK_IN_REPOSITORY if blocks else f"{commands.IF_MISSING} exit 0"
        handler["command"] = f"{prelude}; exec {commands.CLIENT} {harness.name} {event}"
        handler.pop("args", None)
    return document


def cached_hooks(harness: HookTableHarness, places: Places) -> list[str]:
    """The hooks file of each installed copy, from any marketplace.

    This version's is always listed, so that it is watched before it arrives and after it is removed.
    """
    cache = f"{harness.user_folder(places)}/{_CACHE}"
    copies = {f"{cache}/{NAME}/{NAME}/{__version__}"}
    for marketplace in DISK.names(cache):
        folder = f"{cache}/{marketplace}/{NAME}"
        copies.update(f"{folder}/{version}" for version in DISK.names(folder))
    return [f"{copy}/{hooks_file(harness)}" for copy in sorted(copies)]


def plugin_id(path: str) -> str:
    """`hdr@MARKETPLACE` for a path from `cached_hooks`, and nothing for any other."""
    _, cache, inner = path.rpartition(f"/{_CACHE}/")
    parts = inner.split("/")
    return f"{NAME}@{parts[0]}" if cache and len(parts) == 5 and parts[1::2] == [NAME, "hooks"] else ""
