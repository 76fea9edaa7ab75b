"""Which work trees hear of an event."""

import os

from hdrd.decisions.model import DECISIONS_FOLDER
from hdrd.effects.model import Effects
from hdrd.events import Event, Moment
from hdrd.files.view import DISK, resolve
from hdrd.guard.pool import Pool
from hdrd.guard.recent import Recent
from hdrd.store import visits
from hdrd.workspace.git import git_paths
from hdrd.workspace.roots import git_top

_LOG = f"/{DECISIONS_FOLDER}"
_MAX_VISITED = 6
_MAX_PACKAGES = 16


class Router:
    def __init__(self, pool: Pool, *, read_only: bool) -> None:
        self._pool = pool
        self._read_only = read_only
        self._visited = Recent[str, tuple[str, ...]]()
        self._packages = Recent[str, list[str]]()

    def of(self, event: Event, effects: Effects) -> dict[str, bool]:
        """By root, whether the tree governs the call. The others only watch their own files."""
        above = self._pool.roots_above
        cwd = _real(event.cwd)
        project = _real(event.project) if event.project not in ("", event.cwd) else cwd
        at_home = above(cwd)
        in_project = at_home if project == cwd else above(project)
        touched = {path.rpartition("/")[0] for path in (*effects.changes, *effects.reads)} | {
            *effects.folders
        }
        roots = dict.fromkeys(in_project, False)
        for nested in (at_home or in_project, *map(above, touched - {cwd})):
            for root in nested:
                roots[root] = roots.get(root, False) or root == _governor(nested)
        for folder in touched:
            # A repository's very first decision is validated, and is its author's draft, like any other.
            if folder.endswith(_LOG) and os.path.isdir(root := folder.removesuffix(_LOG)):
                roots[root] = True
        # A folder that the call is about to make can turn out to be a work tree.
        unmade = [folder for folder in effects.folders if effects.opaque and not os.path.isdir(folder)]
        for folder in self._visit(event.session, [*roots, *unmade], home=at_home):
            if folder not in roots and folder in above(folder):
                roots[folder] = False
        if event.call is None or effects.opaque:
            packages = self._packages_in(project, afresh=event.moment is Moment.SESSION_START)
            roots |= {root: False for root in packages if root not in roots and root in above(root)}
        return roots

    def _visit(self, session: str, folders: list[str], home: list[str]) -> tuple[str, ...]:
        """Note the folders, and return the session's latest."""
        known = self._visited.get(session)
        known = visits.load(session) if known is None else known
        new = [folder for folder in folders if folder not in known]
        latest = (*known, *new)[-_MAX_VISITED:]
        self._visited.put(session, latest)
        if new and not self._read_only and any(folder not in home for folder in latest):
            visits.save(session, latest)
        return latest

    def _packages_in(self, folder: str, *, afresh: bool) -> list[str]:
        """The roots below a folder of a monorepo, which any script run there could change."""
        found = None if afresh else self._packages.get(folder)
        if found is None:
            names = git_paths(folder, "ls-files", "-z", "--", f"*{_LOG}/*") if git_top(folder) else []
            found = sorted({f"{folder}/{name.partition(_LOG)[0]}" for name in names})[:_MAX_PACKAGES]
            self._packages.put(folder, found)
        return found


def _real(folder: str) -> str:
    try:
        return resolve(DISK, folder)
    except OSError:
        return os.path.normpath(folder)


def _governor(nested: list[str]) -> str:
    """The nearest root, but an empty `.hdr` does not shadow the rules around it."""
    return next((root for root in nested[:-1] if DISK.names(root + _LOG)), nested[-1])
