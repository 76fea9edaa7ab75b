"""Reads tasks and interprets their steps. A result is remembered while the files that it looked at stay."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from hdrd.effects.files import SimulatedFiles
from hdrd.effects.model import Effects
from hdrd.effects.shell.script import Start, run_script
from hdrd.effects.tasks.model import Reader, Request, Sources, Step, Task
from hdrd.files.view import Kind, Overlay, UnknownContent, View

_MAX_REMEMBERED = 512
_MAX_LOOKS = 200
_MAX_REMEMBERED_TEXT = 1 << 15
_T = TypeVar("_T")
_results: dict[object, tuple[Any, dict[tuple[str, str], object]]] = {}
_lock = threading.Lock()


def tasks_of(reader: Reader, request: Request) -> list[Task]:
    """The result is shared, so treat it as read-only."""
    view = request.sources.view
    # Whether a commit hook is executable is not among what a view tells.
    if view.changes or "commit" in request.words:
        return reader(request)

    def compute(watched: View) -> list[Task]:
        return reader(
            Request(request.words, request.cwd, request.env, Sources(Overlay(watched)), request.is_bare)
        )

    key = reader, tuple(request.words), request.cwd, frozenset(request.env.items()), request.is_bare
    return _remembered(key, view.base, compute)


def effects_of(step: Step, view: View, home: str) -> Effects:
    """The result is shared, so treat it as read-only."""

    def compute(watched: View) -> Effects:
        files, effects = SimulatedFiles(watched), Effects()
        files.stale = True  # An earlier step may have made what is missing now.
        start = Start(step.env, step.arguments)
        run_script(step.text, files, effects, step.cwd, home, roughly=True, start=start)
        return effects

    if len(step.text) > _MAX_REMEMBERED_TEXT:
        return compute(view)
    return _remembered(
        (step.text, step.cwd, frozenset(step.env.items()), step.arguments, home), view, compute
    )


def _remembered(key: object, view: View, compute: Callable[[View], _T]) -> _T:
    result: _T
    found = _results.get(key)
    if found and all(_answer(view, *question) == answer for question, answer in found[1].items()):
        result = found[0]
        return result
    watched = _Watched(view)
    result = compute(watched)
    if len(watched.looks) <= _MAX_LOOKS:
        with _lock:
            _results[key] = result, watched.looks
            if len(_results) > _MAX_REMEMBERED:
                del _results[next(iter(_results))]
    return result


def _answer(view: View, method: str, path: str) -> object:
    try:
        return _short(getattr(view, method)(path))
    except (OSError, UnknownContent):
        return OSError


def _short(answer: object) -> object:
    return hash(frozenset(answer) if isinstance(answer, list) else answer)


class _Watched:
    def __init__(self, view: View) -> None:
        self._view = view
        self.looks: dict[tuple[str, str], object] = {}

    def _ask(self, method: str, path: str) -> Any:
        self.looks[method, path] = OSError
        answer = getattr(self._view, method)(path)
        self.looks[method, path] = _short(answer)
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
