"""opencode, through hdr's plugin."""

from hdrd.harnesses import tools
from hdrd.harnesses.settings.plugins import PluginHarness
from hdrd.places import Places

__all__ = ["parse", "reply"]
_HARMLESS = (
    "task skill question todoread todowrite plan_exit webfetch websearch codesearch glob list lsp invalid"
)
_TOOLS: tools.Tools = {
    **dict.fromkeys(_HARMLESS.split(), tools.harmless),
    "read": tools.read,
    "grep": tools.search,
    "bash": tools.shell,
    "write": tools.write,
    "edit": tools.edit,
    "multiedit": tools.edit,
    "apply_patch": tools.patch,
    "patch": tools.patch,
}


class Opencode(PluginHarness):
    name = title = "opencode"
    tools = _TOOLS

    signs = ("opencode.json", "opencode.jsonc")
    settings_file = "plugins/hdr.ts"
    next_step = "Restart it."
    first_release_digests = (
        "7ef0f241c019e6a01f24cd4379320c1a566552d7d974e9497349a980a2e0a06a",
        "89324257ef562ac02920b86b9570184756f73c950218c3c15fe46896ad5855a2",
    )
    original_digest = "478e23edc7e800deb42d3b9f8e4cee362a2456b1005e59b86171832feddd92a1"

    def default_user_folder(self, places: Places) -> str:
        return f"{places.config}/opencode"


HARNESS = Opencode()
parse, reply = HARNESS.parse, HARNESS.reply
