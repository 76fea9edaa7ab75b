"""The registry of harnesses. Each is one module here; base.py lists the ways in which they differ.

Every command imports this package, so its modules import anything slow only where they use it.
"""

from collections.abc import Sequence

from hdrd.harnesses import claude, codex, opencode, pi
from hdrd.harnesses.base import Harness
from hdrd.harnesses.settings.model import EVENTS, Registration
from hdrd.places import Places

__all__ = ["EVENTS", "HARNESSES", "Harness", "Registration"]
HARNESSES: dict[str, Harness] = {
    harness.name: harness
    for harness in (
        claude.HARNESS,
        codex.HARNESS,
        opencode.HARNESS,
        pi.HARNESS,
    )
}
HOOK_DEFAULT: Harness = claude.HARNESS
"""The harness that `hdr hook` assumes, and whose payloads hdr sends when it tries itself out."""
INIT_DEFAULTS = tuple(name for name, harness in HARNESSES.items() if harness.set_up_by_default)
AGENT_MARKERS = frozenset(marker for harness in HARNESSES.values() for marker in harness.agent_markers)


def places_from_array(stored: Sequence[str]) -> Places:
    """Read the form that the first release stored: the home, then four settings folders."""
    home, claude_folder, codex_folder, config, pi_folder = stored
    usual = Places(home, config)
    folders = {claude.HARNESS: claude_folder, codex.HARNESS: codex_folder, pi.HARNESS: pi_folder}
    moved = {
        harness.folder_variable: folder
        for harness, folder in folders.items()
        if folder != harness.default_user_folder(usual)
    }
    return Places.of({"HOME": home, "XDG_CONFIG_HOME": config, **moved})
