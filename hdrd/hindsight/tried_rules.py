"""The rules under trial, arranged by what they look at."""

import functools
from collections.abc import Sequence

from hdrd.checks.base import CallCheck, FileCheck, Files
from hdrd.checks.duty import DutyCheck
from hdrd.decisions.model import Rule
from hdrd.effects.command_patterns import PatternSet
from hdrd.files.globs import GlobSet
from hdrd.files.scope import Reach, Scope
from hdrd.files.view import DISK, Kind, UnknownContent, View
from hdrd.places import Places
from hdrd.workspace.ignores import Ignores

_REMEMBERED = 4096


class TriedRules:
    def __init__(self, root: str, rules: Sequence[Rule], places: Places) -> None:
        self.root = root
        self.rules = rules
        self.places = places
        self._scopes: list[tuple[Scope, str, FileCheck]] = []
        by_kind: dict[type[CallCheck], dict[str, CallCheck]] = {}
        for rule in rules:
            if isinstance(check := rule.check, CallCheck):
                by_kind.setdefault(type(check), {})[rule.id] = check
            elif isinstance(check, FileCheck) and not isinstance(check, DutyCheck):
                self._scopes += [(each, rule.id, check) for each in check.scopes(Files(root, DISK, [places]))]
        self.gates = [kind.gate(checks) for kind, checks in by_kind.items()]
        self.has_file_rules = bool(self._scopes)
        self.generators = PatternSet({each for *_, check in self._scopes for each in check.generators})
        self._gated = GlobSet(
            [path for each in by_kind.values() for it in each.values() for path in it.named_paths]
        )
        self._ignores = Ignores(root)
        self.at = functools.lru_cache(_REMEMBERED)(self._at)
        self.concern = functools.lru_cache(_REMEMBERED)(self._concern)

    def is_exempt(self, check: FileCheck, name: str) -> bool:
        return check.traits.skips_ignored and self._ignores.skips_file(f"{self.root}/{name}")

    def _at(self, name: str, is_folder: bool = False) -> dict[str, FileCheck]:
        """The checks on a path, by rule. Its name is from the root, or absolute if it lies outside."""
        return {
            rule_id: check
            for scope, rule_id, check in self._scopes
            if name.startswith("/") == scope.path.startswith("/")
            and (not is_folder or scope.reach in (Reach.PATH, Reach.TOPMOST, Reach.ENTRIES))
            and scope.covers(name)
        }

    def _concern(self, name: str) -> bool:
        """Whether removing, changing or reading a file of this name could matter beyond its content."""
        return self._gated.matches(name) or any(
            not check.traits.follows_moves for check in self.at(name).values()
        )


class Watched:
    """A view that notes when it is asked for content that it does not know."""

    def __init__(self, base: View) -> None:
        self._base = base
        self.missed = False

    def kind(self, path: str) -> Kind | None:
        return self._base.kind(path)

    def read(self, path: str) -> bytes:
        try:
            return self._base.read(path)
        except UnknownContent:
            self.missed = True
            raise

    def digest(self, path: str) -> str:
        try:
            return self._base.digest(path)
        except UnknownContent:
            self.missed = True
            raise

    def target(self, path: str) -> str:
        return self._base.target(path)

    def names(self, path: str) -> list[str]:
        return self._base.names(path)


def breach_between(
    check: FileCheck, path: str, before: View, after: View, root: str, places: Places
) -> tuple[str | None, bool]:
    """The breach, and whether the check asked for unknown content, so that its answer may be wrong."""
    old, new = Watched(before), Watched(after)
    try:
        found = check.breach(path, Files(root, old, [places]), Files(root, new, [places]))
    except UnknownContent:
        return None, True
    return found, old.missed or new.missed
