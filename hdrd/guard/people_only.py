"""What only people may do: run some of hdr's commands, and change packs and personal rules."""

import contextlib
import functools

from hdrd.checks.base import AtBase, FileCheck, Files, Outcome, Traits, how_changed
from hdrd.decisions.model import Rule
from hdrd.effects.command_patterns import PatternSet
from hdrd.effects.model import Effects
from hdrd.files import strict_json
from hdrd.files.scope import Scope, is_scratch
from hdrd.files.view import UnknownContent
from hdrd.workspace.scope_map import OTHER_SOURCES

_COMMANDS = (
    *("revise", "level", "retire", "confirm", "approve", "uninstall"),
    *("pack add", "pack update", "pack remove", "add --user"),
)


def command_for_people(effects: Effects) -> str | None:
    """The first such command that a call runs."""
    for command in effects.commands:
        # Looking at the name first spares other calls the loading of two programs' tables.
        may_be_hdr = command and "hdr" in command[0]
        if may_be_hdr and (patterns := _patterns().matching(command)) and "--help" not in command:
            return patterns[0]
    return None


@functools.cache
def _patterns() -> PatternSet:
    return PatternSet(f"hdr {name}" for name in _COMMANDS)


class _Unchanged(FileCheck, frozen=True, tag="rule_sources"):
    # A commit does not say who made it, so a branch may add, update or remove a pack.
    # It keeps `binds_people`: without that, an agent could drop a pack with `git revert` or `git reset`.
    traits = Traits(at_base=AtBase.STATE, freezes_files=True)

    def summary(self) -> str:
        return "agents do not change packs or personal rules"

    def remedy(self) -> str:
        return "Tell the person what should change. They do it with `hdr pack`, or with `--user`."

    def scopes(self, files: Files) -> list[Scope]:
        return [OTHER_SOURCES]

    def evaluate(self, files: Files) -> Outcome:
        return Outcome("PASS", f"{self.summary()}, enforced at hook time")

    def breach(self, path: str, before: Files, after: Files) -> str | None:
        how = how_changed(path, before, after)
        if how is None or is_scratch(path) or _is_only_formatted(path, before, after):
            return None
        return f"{after.name(path)} is {how}"


def _is_only_formatted(path: str, before: Files, after: Files) -> bool:
    with contextlib.suppress(OSError, ValueError, UnknownContent):
        old, new = (
            strict_json.loads(strict_json.decode_text(each.view.read(path))) for each in (before, after)
        )
        return strict_json.same_value(old, new)
    return False


RULE_SOURCES = Rule(
    "RULE-SOURCES",
    "Only people change packs and personal rules",
    "They hold in other repositories too, and a rule that an agent can change binds nobody.",
    _Unchanged(),
    "",
)
