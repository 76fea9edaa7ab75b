"""Registration in a file that holds a `version` and, under each event, handlers with no matcher groups."""

from typing import Any

from hdrd.harnesses.settings.hook_table import HookTableHarness
from hdrd.harnesses.settings.reader import Document, Reader, parse_json

_VERSION = {"version": 1}


class FlatTableHarness(HookTableHarness):
    def handlers_in(self, item: Any) -> list[Any]:
        return [item]

    def item_for(self, handler: Document) -> Document:
        return handler

    def command_of(self, handler: Any) -> str | None:
        return super().command_of({"type": "command"} | handler) if isinstance(handler, dict) else None

    def read_settings(self, reader: Reader, path: str) -> Document:
        return reader.parsed(path, self.parse_hooks_file)

    def parse_hooks_file(self, content: bytes) -> Document:
        return self._of_known_version(parse_json(content))

    def with_handlers(self, document: Document, wanted: dict[str, Document]) -> Document:
        after = super().with_handlers(document, wanted)
        if wanted:
            return after if "version" in self._of_known_version(after) else _VERSION | after
        return {} if after == _VERSION != document else after

    def _of_known_version(self, document: Document) -> Document:
        version = document.get("version", 1)
        if version != 1 or version is True:
            raise ValueError(f'{self.title} skips a file whose "version" is not 1')
        return document
