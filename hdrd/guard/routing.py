"""Choosing the work trees that an event concerns."""

import os
from itertools import filterfalse

from hdrd.decisions.model import DECISIONS_FOLDER
from hdrd.decisions.sources import PACKS_FOLDER, has_personal_rules, personal_source
from hdrd.effects.model import Effects, Opaque
from hdrd.events import Event, Moment
from hdrd.files.view import DISK, is_within, resolve
from hdrd.guard.pool import Pool
from hdrd.guard.recent import Recent
from hdrd.guard.shared_blame import SharedBlame
from hdrd.places import Places
from hdrd.store import visits
from hdrd.store.folders import known_roots
from hdrd.text import some
from hdrd.workspace.git import GitError, git_paths
from hdrd.workspace.roots import git_top, has_hdr
from hdrd.workspace.stamps import stamp, trusted_stamp

_LOG = f"/{DECISIONS_FOLDER}"
_PACKS = f"/{PACKS_FOLDER}"
# Each watched tree costs time at every event, and two of the user's inotify instances, often 128 in all.
# The person is told about the trees past these limits.
MAX_VISITED = 16
MAX_PACKAGES = 40


class _RootFinder:
    """Serves one event, which looks for personal rules at most once."""

    def __init__(self, pool: Pool, places: Places, may_be_removed: dict[Places, bool]) -> None:
        """`may_be_removed` is False where there never were any, which spares a look at the state."""
        self._pool, self._places, self._may_be_removed = pool, places, may_be_removed
        self._has_personal_rules: bool | None = None

    def above(self, folder: str) -> list[str]:
        """Under personal rules, a repository without `.hdr` is a root too."""
        roots, top = self._pool.roots_above(folder)
        if roots or not top:
            return roots
        if self._has_personal_rules is None:
            self._has_personal_rules = self._look_for_personal_rules()
        return [top] if self._has_personal_rules else []

    def _look_for_personal_rules(self) -> bool:
        if has_personal_rules(self._places):
            self._may_be_removed[self._places] = True
            return True
        if not self._may_be_removed.get(self._places, True):
            return False
        # Rules whose files an agent removed are still in force.
        is_held = bool(SharedBlame().held_in(personal_source(self._places).folder))
        self._may_be_removed.setdefault(self._places, is_held)
        return is_held


class Router:
    def __init__(self, pool: Pool, *, read_only: bool) -> None:
        self._pool = pool
        self._read_only = read_only
        self._visited = Recent[str, tuple[str, ...]]()
        self._tops = Recent[str, int]()
        """The stamps of roots that are tops of git work trees. Most calls run in one."""
        self._packages = Recent[str, list[str]]()
        self._unwatched = Recent[str, dict[str, bool]]()
        """By session and root, whether the person has been told."""
        self._may_be_removed: dict[Places, bool] = {}

    def locate(self, event: Event) -> tuple[str, list[str]]:
        """The event's real folder, and the roots above it that have rules of their own."""
        try:
            status = os.lstat(event.cwd)
        except OSError:
            status = None
        if status and event.call and self._tops.get(event.cwd) == stamp(status):
            return event.cwd, [event.cwd]
        cwd = real_folder(event.cwd)
        roots, top = self._pool.roots_above(cwd)
        if status and roots == [top] == [event.cwd]:
            self._tops.put(top, trusted_stamp(status))
        return cwd, roots

    def of(self, event: Event, cwd: str, at_home: list[str], effects: Effects) -> dict[str, bool]:
        """By root, whether the tree governs the call. The others only watch their own files.

        `cwd` and `at_home` are what `locate` gives.
        """
        project = real_folder(event.project) if event.project not in ("", event.cwd) else cwd
        finder = _RootFinder(self._pool, event.places, self._may_be_removed)
        at_home = at_home or finder.above(cwd)
        touched = _touched_folders(event, cwd, effects)
        if touched or project != cwd or len(at_home) > 1:
            roots = _concerned(finder, at_home, project, touched, cwd)
        else:
            roots = dict.fromkeys(at_home, True)
        # A folder that the call is about to make can turn out to be a work tree.
        unmade = filterfalse(os.path.isdir, effects.folders) if effects.folders and effects.opaque else ()
        visiting = (*roots, *unmade)
        if visiting != self._visited.get(event.session):
            for folder in self._visit(event.session, visiting, home=at_home):
                if folder not in roots and folder in finder.above(folder):
                    roots[folder] = False
        if event.call is None or effects.opaque:
            packages = None if event.moment is Moment.SESSION_START else self._packages.get(project)
            if packages := self._find_packages(project) if packages is None else packages:
                others = [it for it in packages if it not in roots and it in finder.above(it)]
                roots |= dict.fromkeys(others[:MAX_PACKAGES], False)
                self._note_unwatched(event.session, others[MAX_PACKAGES:])
        return roots

    def take_notices(self, session: str) -> list[str]:
        """What to tell the person, once, about trees that a limit keeps hdr from watching."""
        known = self._unwatched.get(session)
        if not known or not (untold := [root for root, is_told in list(known.items()) if not is_told]):
            return []
        known.update(dict.fromkeys(untold, True))
        return [
            f"hdr watches at most {MAX_PACKAGES} packages and {MAX_VISITED} visited repositories for one "
            f"session. In {some(untold)}, it checks only the calls that run there or name a file there. "
            "Run `hdr check` in them before you commit."
        ]

    def _note_unwatched(self, session: str, roots: list[str]) -> None:
        if roots:
            self._unwatched.put(session, dict.fromkeys(roots, False) | (self._unwatched.get(session) or {}))

    def _visit(self, session: str, folders: tuple[str, ...], home: list[str]) -> tuple[str, ...]:
        """Remember that the session worked in the folders, and return all that it is remembered in."""
        known = self._visited.get(session)
        if known is not None and set(known).issuperset(folders):
            return known
        known = visits.load(session) if known is None else known
        new = [folder for folder in folders if folder not in known]
        latest = (*known, *new)
        if (excess := len(latest) - MAX_VISITED) > 0:
            # Folders that never became a work tree go first.
            is_root = {folder: folder in self._pool.roots_above(folder)[0] for folder in known}
            dropped = [*sorted(known, key=is_root.__getitem__), *new][:excess]
            self._note_unwatched(session, [folder for folder in dropped if is_root.get(folder)])
            latest = tuple(folder for folder in latest if folder not in dropped)
        self._visited.put(session, latest)
        if new and not self._read_only and any(folder not in home for folder in latest):
            visits.save(session, latest)
        return latest

    def _find_packages(self, folder: str) -> list[str]:
        """The roots below a folder of a monorepo, which any script run there could change."""
        try:
            globs = f"*{_LOG}/*", f"*{_PACKS}/*"
            names = git_paths(folder, "ls-files", "-z", "--", *globs) if git_top(folder) else []
        except GitError:
            # Reading must go on. Until git works again, the roots that hdr has served stand in.
            return sorted(root for root in known_roots() if is_within(root, folder))
        found = sorted({f"{folder}/{name.partition('/.hdr/')[0]}" for name in names})
        self._packages.put(folder, found)
        return found


def real_folder(folder: str) -> str:
    try:
        return resolve(DISK, folder)
    except OSError:
        return os.path.normpath(folder)


def _concerned(
    finder: _RootFinder, at_home: list[str], project: str, touched: set[str], cwd: str
) -> dict[str, bool]:
    in_project = at_home if project == cwd else finder.above(project)
    roots = dict.fromkeys(in_project, False)
    # A repository that has only personal rules is no way out of the project's.
    chains = [at_home] if at_home == in_project or any(map(has_hdr, at_home)) else [at_home, in_project]
    chains += map(finder.above, touched - {cwd})
    for nested in chains:
        governors = _governors(nested) if len(nested) > 1 else nested
        for root in nested:
            roots[root] = roots.get(root, False) or root in governors
    for folder in touched:
        # A repository's very first decision is validated, and is its author's draft, like any other.
        if folder.endswith(_LOG) and os.path.isdir(root := folder.removesuffix(_LOG)):
            roots[root] = True
    return roots


def _touched_folders(event: Event, cwd: str, effects: Effects) -> set[str]:
    touched = set(effects.folders)
    for path in (*effects.changes, *effects.reads):
        touched.add(path.rpartition("/")[0])
    if event.call and isinstance(event.call.action, Opaque):
        for path in event.call.action.reads:
            touched.add(real_folder(os.path.dirname(os.path.join(cwd, path))))
    return touched


def _governors(nested: list[str]) -> list[str]:
    """The nearest root that has decision files. If none has, as when an agent removed them, all."""
    ruled = (root for root in nested if DISK.names(root + _LOG) or DISK.names(root + _PACKS))
    return [nearest] if (nearest := next(ruled, None)) else nested
