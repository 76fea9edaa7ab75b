"""The markup languages that records are written in.

hdr reads and composes Markdown. Each other format is one module, which shows a file as Markdown line for
line and spells Markdown in its own way. A module is loaded when its first file is met.
"""

import functools
import importlib

from hdrd.records.formats.base import Format
from hdrd.records.names import FORMATS, file_of

MARKDOWN = Format()


def format_of(path: str) -> Format:
    return _named(FORMATS.get(f".{file_of(path).rpartition('.')[2].lower()}", "markdown"))


@functools.cache
def _named(name: str) -> Format:
    found: Format = MARKDOWN if name == "markdown" else importlib.import_module(f"{__name__}.{name}").FORMAT
    return found
