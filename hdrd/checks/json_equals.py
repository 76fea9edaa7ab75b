from collections.abc import Callable
from typing import Any

from hdrd.checks.pointer import PointerCheck
from hdrd.files import strict_json


class JsonEquals(PointerCheck, frozen=True, tag="json_equals"):
    """The JSON value at the pointer equals `expected`."""

    example = "--path package.json --pointer /private --expected true"

    def parser(self) -> Callable[[bytes], Any]:
        return _parse


def _parse(content: bytes) -> Any:
    return strict_json.loads(strict_json.decode_text(content))
