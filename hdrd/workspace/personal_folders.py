"""The folders of personal rules, as one work tree sees them. They lie outside it, so no watch covers them."""

import os
from collections.abc import Iterable

from hdrd.decisions.sources import is_decision_name
from hdrd.errors import reason
from hdrd.workspace.absent import exists
from hdrd.workspace.stamps import Expected


class PersonalFolders:
    def __init__(self) -> None:
        self.folders: tuple[str, ...] = ()
        """The asking session's first. Sessions that keep their settings elsewhere add others."""
        self.targets: set[str] = set()
        """Where symlinks lead them, as into a repository of dotfiles."""
        self.known: set[str] = set()
        """Every decision file that was ever there, so that a removal is seen too."""
        self.unreadable: dict[str, str] = {}
        """Why, by folder."""

    def use(self, folders: Iterable[str]) -> None:
        self.folders = tuple(dict.fromkeys(folders))
        self.targets = set(map(os.path.realpath, self.folders))

    def holds(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return folder in self.folders and is_decision_name(name)

    def expected(self) -> Expected | None:
        """None once there are personal rules, of which other trees may have news too."""
        return None if self.known or self.unreadable else dict.fromkeys(self.folders)

    def look_for_new(self) -> None:
        """Without personal rules this is one system call."""
        for folder in self.folders:
            self.unreadable.pop(folder, None)
            if not exists(folder):
                # A home folder that cannot be entered is no sign of rules.
                continue
            try:
                self.known.update(f"{folder}/{name}" for name in os.listdir(folder) if is_decision_name(name))
            except (FileNotFoundError, NotADirectoryError):
                pass
            except OSError as error:
                self.unreadable[folder] = reason(error)
