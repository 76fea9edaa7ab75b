"""Finding the scopes that hold a path. The cost grows with the path's depth, not with the rules."""

from collections.abc import Collection, Container, Iterable
from typing import NamedTuple

from hdrd.decisions.model import DECISIONS_FOLDER
from hdrd.decisions.sources import PACKS_FOLDER, PERSONAL, is_decision_name, is_pack_name
from hdrd.files.globs import Glob, any_matches, compile_glob
from hdrd.files.scope import Reach, Scope
from hdrd.files.view import View, is_within, resolve
from hdrd.workspace.ignores import Ignores
from hdrd.workspace.personal_folders import PersonalFolders

_LOG = Scope(Reach.FOLDER, DECISIONS_FOLDER + "/*.json")
OTHER_SOURCES = Scope(Reach.FOLDER, PACKS_FOLDER)
"""Every file of a pack, and the personal rules."""
_MAX_RECENT = 512


class Anchor(NamedTuple):
    """A scope tied to the real path where it starts."""

    path: str
    scope: Scope


class ScopeMap:
    def __init__(
        self,
        root: str,
        scopes: Iterable[Scope],
        view: View,
        ignores: Ignores,
        personal: PersonalFolders | None = None,
    ) -> None:
        self.root = root
        self.ignores = ignores
        self.anchors: set[Anchor] = set()
        self.personal = personal or PersonalFolders()
        self._outside: set[str] = set()
        self.steps: dict[str, set[str]] = {root: set()}
        """For each folder above an anchor, its entries that lead to one."""
        self._starts: dict[Scope, list[str]] = {}
        self._exact: dict[str, list[Scope]] = {}
        self._below: dict[str, list[tuple[Scope, Glob | None]]] = {}
        self._recent: dict[tuple[str, bool], list[Scope]] = {}
        self._entered: dict[tuple[Scope, str], bool] = {}
        self.log_folder = f"{root}/{DECISIONS_FOLDER}"
        self._anchor(Anchor(self.log_folder, _LOG))
        self.packs_folder = f"{root}/{PACKS_FOLDER}"
        self._anchor(Anchor(self.packs_folder, OTHER_SOURCES))
        self._below[self.packs_folder] = [(OTHER_SOURCES, None)]
        for scope in scopes:
            if scope != OTHER_SOURCES:
                self._add(scope, view)

    @property
    def outside(self) -> set[str]:
        """Paths beyond the root, which no watch covers."""
        personal = self.personal.known
        return self._outside | personal if personal else self._outside

    def at(self, path: str, is_folder: bool = False) -> list[Scope]:
        # One change is asked about several times, and a session comes back to the same few files.
        if (found := self._recent.get((path, is_folder))) is None:
            if len(self._recent) >= _MAX_RECENT:
                self._recent.clear()
            found = self._recent[path, is_folder] = self._rules_scopes_at(path, is_folder)
        if path.endswith(".json"):
            if (source := self.source_at(path)) == "":
                return [*found, _LOG]
            if source == PERSONAL or path.rpartition("/")[0] in self.personal.targets:
                return [*found, OTHER_SOURCES]
        return list(found)

    def _rules_scopes_at(self, path: str, is_folder: bool) -> list[Scope]:
        found, base = list(self._exact.get(path, ())), path
        while len(base) >= len(self.root):
            for scope, glob in self._below.get(base, ()):
                if is_folder and not (glob and self._counts_folder(scope, glob, base, path)):
                    continue
                if glob is None or self._matches(scope, glob, base, path):
                    found.append(scope)
            base = base.rpartition("/")[0]
        return found

    def covered(self, folder: str, names: Collection[str], among: Container[Scope] | None = None) -> set[str]:
        """Those of a folder's files that are in any scope, or in one `among` these. Quicker than `at`."""
        rest, base = set(names), folder
        alone = {step.rpartition("/")[2] for step in self.steps.get(folder, ())}
        for name in set(rest) if self.holds_sources(folder) else rest & alone:
            if any(among is None or scope in among for scope in self.at(f"{folder}/{name}")):
                rest.remove(name)
        while rest and len(base) >= len(self.root):
            for scope, glob in self._below.get(base, ()):
                if rest and (among is None or scope in among):
                    rest -= self._all_matching(scope, glob, base, folder, rest) if glob else set(rest)
            base = base.rpartition("/")[0]
        return set(names) - rest

    def holds_sources(self, folder: str) -> bool:
        """Whether decisions or packs may lie in the folder."""
        return "/.hdr/" in f"{folder}/"[len(self.root) :] or any(
            folder in personal for personal in (self.personal.folders, self.personal.targets)
        )

    def starts(self, scope: Scope) -> list[str]:
        return self._starts.get(scope, [])

    def source_at(self, path: str) -> str | None:
        """The name of the source in which the path is a decision file. The repository's own is empty."""
        folder, _, name = path.rpartition("/")
        if not is_decision_name(name):
            return None
        if folder == self.log_folder:
            return ""
        if folder in self.personal.folders:
            return PERSONAL
        above, _, pack = folder.rpartition("/")
        return pack if above == self.packs_folder and is_pack_name(pack) else None

    def is_decision(self, path: str) -> bool:
        return path.endswith(".json") and self.source_at(path) is not None

    def is_in_log(self, path: str) -> bool:
        """Whether the path is read through symlinks, as decision files and their folders are."""
        is_pack = self.packs_folder in (path, path.rpartition("/")[0])
        return is_pack or self.is_decision(path) or (path != self.root and is_within(self.log_folder, path))

    def is_on_the_way(self, path: str) -> bool:
        """Whether a symlink here would change where a scope starts."""
        return path in self.steps or path in self._exact or path in self._below

    def lists(self, folder: str) -> bool:
        """Whether any entry of the folder could be in a scope."""
        if folder == self.log_folder:
            return True
        base = folder
        while len(base) >= len(self.root) and not folder.endswith("/.git"):
            for scope, glob in self._below.get(base, ()):
                if glob is None or self._enters(scope, glob, base, folder):
                    return True
            base = base.rpartition("/")[0]
        return False

    def _add(self, scope: Scope, view: View) -> None:
        glob = None if scope.reach in (Reach.PATH, Reach.FOLDER) else compile_glob(scope.path)
        # What must not exist is the name itself, even as a symlink.
        is_named = glob is not None and glob.is_literal and scope.reach in (Reach.TOPMOST, Reach.ENTRIES)
        is_absence = is_named and scope.reach is Reach.TOPMOST
        links: list[str] = []
        try:
            start = glob.base if glob else scope.path
            real = resolve(view, start, follow=not is_named, links=links, start=self.root)
        except OSError:
            real = links[0]
        for path in {*links, real}:
            self._anchor(Anchor(path, scope))
            if path != real or scope.reach is Reach.PATH or is_absence:
                self._exact.setdefault(path, []).append(scope)
            elif is_within(path, self.root):
                self._below.setdefault(path, []).append((scope, glob))

    def _anchor(self, anchor: Anchor) -> None:
        self.anchors.add(anchor)
        self._starts.setdefault(anchor.scope, []).append(anchor.path)
        path = anchor.path
        if not is_within(path, self.root):
            self._outside.add(path)
            return
        while path != self.root:
            folder = path.rpartition("/")[0]
            self.steps.setdefault(folder, set()).add(path)
            path = folder

    def _counts_folder(self, scope: Scope, glob: Glob, base: str, folder: str) -> bool:
        if scope.reach is not Reach.ENTRIES:
            return scope.reach is Reach.TOPMOST
        is_inner = folder != base and _glob_matches(glob, base, folder.rpartition("/")[0])
        if is_inner or not glob.text.rpartition("/")[2].strip("*"):
            return False
        # It may be there to hold what is excluded, so its files decide, if they are looked at.
        return not scope.excluded or self.ignores.skips_folder(folder)

    def _matches(self, scope: Scope, glob: Glob, base: str, path: str) -> bool:
        if not _glob_matches(glob, base, path) or _is_excluded(scope, glob, base, path):
            return False
        return path == base or self._enters(scope, glob, base, path.rpartition("/")[0])

    def _all_matching(self, scope: Scope, glob: Glob, base: str, folder: str, names: set[str]) -> set[str]:
        name = _name(glob, base, folder)
        found = _matching(glob, name, names)
        for excluded in scope.excluded:
            found = found - _matching(compile_glob(excluded), name, found)
        return found if found and self._enters(scope, glob, base, folder) else set()

    def _enters(self, scope: Scope, glob: Glob, base: str, folder: str) -> bool:
        if (found := self._entered.get((scope, folder))) is None:
            if len(self._entered) >= 4 * _MAX_RECENT:
                self._entered.clear()
            found = self._entered[scope, folder] = self._may_match_inside(scope, glob, base, folder)
        return found

    def _may_match_inside(self, scope: Scope, glob: Glob, base: str, folder: str) -> bool:
        if _is_excluded(scope, glob, base, folder):
            return False
        if scope.reach is not Reach.UNIGNORED_FILES and _glob_matches(glob, base, folder):
            if scope.reach is Reach.ENTRIES and self.ignores.skips_folder(folder):
                return base not in (folder, self.root) and self.ignores.skips_folder(base)
            return scope.reach is not Reach.TOPMOST
        names = folder[len(base) :].split("/")[1:]
        # Rules quote their own patterns, and evidence and saved runs name what was found.
        if ".hdr" in names and scope.reach is Reach.UNIGNORED_FILES:
            return False
        if ".git" in names or (len(names) >= glob.depth and not _glob_matches(glob, base, folder)):
            return False
        step = base
        for name in names:
            # The last step is the caller's own string, so that no second copy is remembered.
            step = f"{step}/{name}" if len(step) + len(name) + 1 < len(folder) else folder
            # node_modules and its like are left out, unless the glob asks for the folder by name.
            if self.ignores.skips_folder(step):
                is_asked_for = name in glob.parts or (base != self.root and self.ignores.skips_folder(base))
                return is_asked_for and scope.reach is not Reach.UNIGNORED_FILES
        return True


def _glob_matches(glob: Glob, base: str, path: str) -> bool:
    name = _name(glob, base, path)
    return bool(name) and glob.matches(name)


def _matching(glob: Glob, folder: str, names: set[str]) -> set[str]:
    """The names in a folder, which is spelled as in the rule, that the glob matches."""
    if folder and glob.matches(folder):
        return names
    prefix, found = f"{folder}/".lstrip("/"), {name for name in names if name.endswith(glob.ending)}
    if found and glob.asks_only_ending:
        return found if glob.matches(prefix + next(iter(found))) else set()
    return {name for name in found if glob.matches(prefix + name)}


def _is_excluded(scope: Scope, glob: Glob, base: str, path: str) -> bool:
    name = _name(glob, base, path) if scope.excluded else ""
    return bool(name) and any_matches(scope.excluded, name)


def _name(glob: Glob, base: str, path: str) -> str:
    """The path as the rule spells it: `base` is where symlinks lead the glob's own base."""
    return (glob.base + path[len(base) :]).lstrip("/")
