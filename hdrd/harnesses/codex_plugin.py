"""Whether Codex loads a copy of hdr's plugin."""

import re

from hdrd.harnesses.settings.marketplace import plugin_id
from hdrd.harnesses.settings.reader import Document, table


def is_loaded(documents: dict[str, Document], hooks_path: str, user_folder: str) -> bool:
    """The user's config.toml must name the plugin, any may switch it off, and the newest copy counts."""
    plugin = plugin_id(hooks_path)
    is_named = plugin in table(documents[f"{user_folder}/config.toml"], "plugins")
    is_on = has_plugins = True
    for document in documents.values():
        is_on = table(table(document, "plugins"), plugin).get("enabled", is_on)
        has_plugins = table(document, "features").get("plugins", has_plugins)
    copies = [path for path, document in documents.items() if document and plugin_id(path) == plugin]
    return bool(is_named and is_on and has_plugins) and hooks_path == max(copies, key=_version, default="")


def _version(hooks_path: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]{1,9}", hooks_path.split("/")[-3])]
