"""Another name for `hdrd.harnesses.settings.hook_table`."""

from hdrd.harnesses.settings.hook_table import TIMEOUT_SECONDS

__all__ = ["TIMEOUT_SECONDS"]
