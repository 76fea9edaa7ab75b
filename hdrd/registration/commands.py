"""Another name for `hdrd.harnesses.settings.commands`."""

from hdrd.harnesses.settings.commands import CLIENT, HOW_TO_INSTALL

__all__ = ["CLIENT", "HOW_TO_INSTALL"]
