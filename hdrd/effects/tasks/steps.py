"""Interprets one step of a task, and remembers the result for as long as the files that it looked at stay."""

import threading
from typing import Any

from hdrd.effects.files import SimulatedFiles
from hdrd.effects.model import Effects
from hdrd.effects.shell.script import Start, run_script
from hdrd.effects.tasks.model import Step
from hdrd.files.view import Kind, UnknownContent, View

_MAX_REMEMBERED = 512
_MAX_LOOKS = 200
_MAX_KEPT_BYTES = 1 << 16
_Looks = dict[tuple[str, str], object]
_remembered: dict[object, tuple[Effects, _Looks]] = {}
_lock = threading.Lock()


def effects_of(step: Step, view: View, home: str) -> Effects:
    """The result is shared, so treat it as read-only."""
    key = step.text, step.cwd, frozenset(step.env.items()), step.arguments, home
    found = _remembered.get(key)
    if found and all(_answer(view, *question) == answer for question, answer in found[1].items()):
        return found[0]
    watched, effects = _Watched(view), Effects()
    files = SimulatedFiles(watched)
    # An earlier step may have made what is missing now.
    files.stale = True
    run_script(step.text, files, effects, step.cwd, home, roughly=True, start=Start(step.env, step.arguments))
    size = sum(len(answer) for answer in watched.looks.values() if isinstance(answer, bytes | list))
    if len(watched.looks) <= _MAX_LOOKS and size + len(step.text) <= _MAX_KEPT_BYTES:
        with _lock:
            _remembered[key] = effects, watched.looks
            if len(_remembered) > _MAX_REMEMBERED:
                del _remembered[next(iter(_remembered))]
    return effects


def _answer(view: View, method: str, path: str) -> object:
    try:
        return getattr(view, method)(path)
    except (OSError, UnknownContent):
        return OSError


class _Watched:
    def __init__(self, view: View) -> None:
        self._view = view
        self.looks: _Looks = {}

    def _ask(self, method: str, path: str) -> Any:
        self.looks[method, path] = OSError
        answer = self.looks[method, path] = getattr(self._view, method)(path)
        return answer

    def kind(self, path: str) -> Kind | None:
        kind: Kind | None = self._ask("kind", path)
        return kind

    def read(self, path: str) -> bytes:
        return bytes(self._ask("read", path))

    def digest(self, path: str) -> str:
        return str(self._ask("digest", path))

    def target(self, path: str) -> str:
        return str(self._ask("target", path))

    def names(self, path: str) -> list[str]:
        return list(self._ask("names", path))
