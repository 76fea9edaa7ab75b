"""What a call's scripts and tasks mean for the rules of one work tree."""

import functools

from msgspec.structs import replace

from hdrd.checks.base import ToolUse
from hdrd.effects.files import name_of
from hdrd.effects.model import Command, Effects
from hdrd.effects.programs import read
from hdrd.effects.tasks import following
from hdrd.effects.tasks.following import runs_tasks
from hdrd.events import Event
from hdrd.files.view import DISK
from hdrd.guard import authorship
from hdrd.guard.call_ends import key_of
from hdrd.guard.rulebook import file_check
from hdrd.guard.work_tree import WorkTree
from hdrd.workspace.git import GitError


def follow_tasks(tree: WorkTree, effects: Effects, event: Event) -> Effects:
    """Before a call: its effects, with the commands of the scripts and tasks that it runs."""
    if not (event.call and (effects.opaque or effects.changes)):
        return effects
    authorship.before_call(tree, event.session, key_of(event.call), effects)
    if not runs_tasks(effects):
        return effects
    try:
        effects = followed(tree, effects)
    except GitError as error:
        return replace(effects, unreadable=f"git fails: {error}")
    if _only_commits(effects) and not any(map(functools.partial(_is_generated, tree), _edited(effects))):
        effects.stands_for = tuple(sorted(tree.book.generators))
    return effects


def followed(tree: WorkTree, effects: Effects) -> Effects:
    """Raises GitError."""

    def objections(commands: list[Command]) -> list[object]:
        return list(tree.book.forbidding(ToolUse("", Effects(commands=commands), tree.files())))

    return following.Follower(DISK, functools.partial(authorship.is_teams, tree), objections).follow(effects)


def _only_commits(effects: Effects) -> bool:
    """Whether only the team's commit hook can make an unforeseen change. It then counts as the generator."""
    unknown = [command for command in effects.commands if command.is_opaque]
    if any(command.via or name_of(command[0]) != "git" for command in unknown):
        return False
    subcommands = [read(command).subcommand for command in unknown]
    return all(each in (("commit",), ("push",)) for each in subcommands) and any(
        inner.command.is_opaque or inner.command[0] in ("sed", "perl")
        for command in unknown
        for inner in command.inner
    )


def _edited(effects: Effects) -> list[str]:
    return [*effects.changes, *effects.late_edits]


def _is_generated(tree: WorkTree, path: str) -> bool:
    paths = path, *tree.tracker.below(path)
    return any(file_check(rule).generators for each in paths for rule in tree.rules_at(each))
