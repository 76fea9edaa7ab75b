"""Folders outside the repository that the environment decides."""

import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

from hdrd.caller import CALLER

_FOLDER_VARIABLES: list[str] = []


def keep_folder_variables(names: Iterable[str]) -> None:
    """The registry of harnesses names the variables that move their settings. `Places` keeps no others."""
    _FOLDER_VARIABLES[:] = sorted(set(filter(None, names)))


class Places(NamedTuple):
    """Where one session keeps its user settings. Sessions can differ, and the daemon serves them all."""

    home: str
    config: str
    moved: tuple[tuple[str, str], ...] = ()
    """Each variable that moves a harness's settings folder, with its value."""

    @classmethod
    def of(cls, env: Mapping[str, str] | None = None) -> Self:
        """Reads only what the client forwards, so that a command and the daemon see the same folders."""
        env = CALLER.get().environment if env is None else env
        home = env.get("HOME") or os.path.expanduser("~")
        moved = tuple([(name, folder) for name in _FOLDER_VARIABLES if (folder := env.get(name))])
        return cls(home, env.get("XDG_CONFIG_HOME") or f"{home}/.config", moved)

    def folder(self, variable: str) -> str:
        """Empty if the variable is not set."""
        return dict(self.moved).get(variable, "")
