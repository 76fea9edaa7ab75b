"""Folders outside the repository that the environment decides."""

import functools
import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hdrd.caller import CALLER

_FOLDER_VARIABLES: list[str] = []


def keep_folder_variables(names: Iterable[str]) -> None:
    """The registry of harnesses names the variables that move their settings. `Places` keeps no others."""
    _FOLDER_VARIABLES[:] = sorted(set(filter(None, names)))
    _places.cache_clear()


class Places(NamedTuple):
    """Where one session keeps its user settings. Sessions can differ, and the daemon serves them all."""

    home: str
    config: str
    moved: tuple[tuple[str, str], ...] = ()
    """Each variable that moves a harness's settings folder, with its value."""

    @classmethod
    def of(cls, env: Mapping[str, str] | None = None) -> "Places":
        """Reads only what the client forwards, so that a command and the daemon see the same folders."""
        env = CALLER.get().environment if env is None else env
        home = env.get("HOME") or os.path.expanduser("~")
        return _places(home, env.get("XDG_CONFIG_HOME"), *map(env.get, _FOLDER_VARIABLES))

    def folder(self, variable: str) -> str:
        """Empty if the variable is not set."""
        return dict(self.moved).get(variable, "")


@functools.lru_cache(maxsize=16)
def _places(home: str, config: str | None, *folders: str | None) -> Places:
    moved = tuple((name, folder) for name, folder in zip(_FOLDER_VARIABLES, folders, strict=False) if folder)
    return Places(home, config or f"{home}/.config", moved)
