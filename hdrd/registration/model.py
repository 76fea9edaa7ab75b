"""Another name for `hdrd.harnesses.settings.model`."""

from hdrd.harnesses.settings.model import EVENTS

__all__ = ["EVENTS"]
