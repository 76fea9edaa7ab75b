from collections.abc import Callable
from typing import Any

from hdrd.checks import documents
from hdrd.checks.pointer import PointerCheck


class ValueEquals(PointerCheck, frozen=True, tag="value_equals"):
    """The value at the pointer in a TOML, YAML or commented JSON file equals `expected`."""

    example = "--path pyproject.toml --pointer /tool/mypy/strict --expected true"

    def parser(self) -> Callable[[bytes], Any]:
        return documents.parser_for(self.path)
