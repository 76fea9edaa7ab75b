"""Another name for `hdrd.harnesses.settings.writing`."""

from hdrd.harnesses.settings.writing import is_optional, plan_install

__all__ = ["is_optional", "plan_install"]
