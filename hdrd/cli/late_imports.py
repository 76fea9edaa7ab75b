"""Putting off an import until it is used. Imports would be most of a quick command's time.

While this is on, what one of hdr's files imports or compiles at its top is a stand-in until its first use.
That goes for modules, hdr's own functions, and regular expressions. Classes and constants, whose names have
capitals, are imported at once, since `except` and `match` need the real thing. The tables below name
the few libraries that are treated alike.

The daemon never turns it on, so no hook call waits for an import.
"""

import builtins
import contextlib
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any

Globals = dict[str, Any]
_LATE_IN_LIBRARIES = {("tree_sitter_bash", "importlib.resources"), ("msgspec._json_schema", "textwrap")}
_LATE_PATTERNS_IN = ("hdrd", "json", "platform")
_NOT_NEEDED = {("msgspec._utils", "typing_extensions")}
"""msgspec takes it if it is installed, and does as well without on the Pythons that hdr supports."""
_import_now, _compile_now = builtins.__import__, re.compile


@contextlib.contextmanager
def late_imports() -> Iterator[None]:
    vars(builtins)["__import__"], vars(re)["compile"] = _import, _compile
    try:
        yield
    finally:
        builtins.__import__, re.compile = _import_now, _compile_now


class _StandIn:
    """At its first use it loads the real thing, and puts that in its own place."""

    def __init__(self, load: Callable[[], Any], place: Globals) -> None:
        self.__load, self.__place = load, place
        self.__found: list[Any] = []

    def __real(self) -> Any:
        if not self.__found:
            self.__found.append(real := self.__load())
            self.__place.update({name: real for name, value in list(self.__place.items()) if value is self})
        return self.__found[0]

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        return self.__real()(*arguments, **named)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__real(), name)

    def __eq__(self, other: object) -> bool:
        return bool(self.__real() == other)

    def __hash__(self) -> int:
        return hash(self.__real())

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """For `isinstance`."""
        return type(self.__real())


def _import(
    name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] | None = (), level: int = 0
) -> Any:
    is_top_of_file = globals and locals is globals and not level
    importer = globals.get("__name__", "") if is_top_of_file else ""
    if (importer, name) in _NOT_NEEDED:
        raise ImportError(name)
    if importer.startswith("hdrd.") or (importer, name) in _LATE_IN_LIBRARIES:
        if not fromlist and "." not in name and name not in sys.modules:
            return _StandIn(lambda: _import_now(name), globals)
        # Elsewhere a class may have a name without capitals.
        is_plainly_named = name.partition(".")[0] == "hdrd" or (importer, name) in _LATE_IN_LIBRARIES
        # A package that imports its own modules would find the stand-ins in their place.
        if fromlist and is_plainly_named and name != importer and all(map(str.islower, fromlist)):
            return SimpleNamespace(**{each: _member(name, each, globals) for each in fromlist})
    return _import_now(name, globals, locals, fromlist, level)


def _member(module: str, name: str, place: Globals) -> Any:
    if name in (loaded := getattr(sys.modules.get(module), "__dict__", {})):
        return loaded[name]
    return _StandIn(lambda: getattr(_import_now(module, fromlist=[name]), name), place)


def _compile(pattern: Any, flags: int = 0) -> Any:
    caller = sys._getframe(1)
    package = caller.f_globals.get("__name__", "").partition(".")[0]
    if caller.f_code.co_name == "<module>" and package in _LATE_PATTERNS_IN:
        return _StandIn(lambda: _compile_now(pattern, flags), caller.f_globals)
    return _compile_now(pattern, flags)
