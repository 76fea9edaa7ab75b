"""Whether Claude Code loads a copy of hdr's plugin."""

import os

from hdrd.harnesses.settings.marketplace import plugin_id
from hdrd.harnesses.settings.reader import Document, table

INSTALLED = "plugins/installed_plugins.json"
"""In the user's settings folder. It names the copy in use, since older copies stay for a while."""


def is_loaded(documents: dict[str, Document], hooks_path: str, user_folder: str) -> bool:
    plugin, copy = plugin_id(hooks_path), os.path.realpath(hooks_path.rsplit("/", 2)[0])
    switches = [table(document, "enabledPlugins").get(plugin) for document in documents.values()]
    installs = table(documents[f"{user_folder}/{INSTALLED}"], "plugins").get(plugin)
    return next((on for on in reversed(switches) if on is not None), False) is True and any(
        isinstance(install, dict)
        and os.path.realpath(str(install.get("installPath")).replace("\0", "")) == copy
        and ("projectPath" not in install or f"{install['projectPath']}/.claude/settings.json" in documents)
        for install in (installs if isinstance(installs, list) else ())
    )
