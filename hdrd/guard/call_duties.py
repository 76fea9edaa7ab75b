"""What a call that is about to run does about the duties: which it would do, and which it would skip."""

import weakref
from collections.abc import Iterator
from typing import NamedTuple

from hdrd.blame.breach import Breach
from hdrd.blame.debts import Debt, DutyRun
from hdrd.checks.duty import DutyCheck, Occasion
from hdrd.effects.command_patterns import PatternSet
from hdrd.effects.files import name_of
from hdrd.effects.model import UNKNOWN_WORD, Command, Effects
from hdrd.events import Event
from hdrd.files.view import DISK, Folder, Touched, is_within
from hdrd.guard.journal import duties_at
from hdrd.guard.owed import HERE, Owed, current_branch
from hdrd.guard.rulebook import Rulebook
from hdrd.guard.work_tree import WorkTree
from hdrd.workspace.git import commit_id
from hdrd.workspace.roots import git_top


class Duties:
    """A rulebook's duties, arranged so that a call's commands are matched once for all of them."""

    def __init__(self, book: Rulebook) -> None:
        self.checks = {rule.id: rule.check for rule in book.log.rules if isinstance(rule.check, DutyCheck)}
        self.at_commit = {rule_id for rule_id, check in self.checks.items() if "commit" in check.occasions}
        self.by_pattern: dict[str, list[str]] = {}
        for rule_id, check in self.checks.items():
            for pattern in check.settled_by.patterns:
                self.by_pattern.setdefault(pattern, []).append(rule_id)
        self.patterns = PatternSet(self.by_pattern)

    def done_by(self, command: Command) -> list[str]:
        """The rules that require the command. One in a script of the agent's does not count."""
        patterns = self.patterns.matching(command) if command.via != "agent" else []
        return [rule_id for pattern in patterns for rule_id in self.by_pattern[pattern]] if patterns else []


_ARRANGED = weakref.WeakKeyDictionary[Rulebook, Duties]()


def duties_of(book: Rulebook) -> Duties:
    return _ARRANGED.get(book) or _ARRANGED.setdefault(book, Duties(book))


class _Moment(NamedTuple):
    occasion: Occasion
    command: Command
    tip: str


class CallDuties:
    def __init__(self, tree: WorkTree, event: Event, effects: Effects) -> None:
        self._tree = tree
        self._event = event
        self._effects = effects
        self._duties = duties_of(tree.book)
        self._doing: dict[str, list[Command]] = {}
        """By rule, the commands that it requires."""
        for command in (*effects.commands, *effects.team_commands):
            rule_ids = self._duties.done_by(command)
            if rule_ids and self._is_here(command, command.cwd):
                for rule_id in rule_ids:
                    self._doing.setdefault(rule_id, []).append(command)
        self._moments = list(self._commits_and_pushes())

    @property
    def pushed(self) -> tuple[str, ...]:
        return tuple({moment.tip for moment in self._moments if moment.occasion == "push"})

    def breaches(self) -> Iterator[Breach]:
        if not self._moments:
            return
        owed = Owed(self._tree)
        for moment in self._moments:
            for rule_id, check in self._duties.checks.items():
                if moment.occasion in check.occasions and (text := self._unmet(owed, rule_id, check, moment)):
                    yield Breach(rule_id, "", text)

    def runs(self) -> tuple[DutyRun, ...]:
        found = []
        for rule_id, commands in self._doing.items():
            must_pass = self._duties.checks[rule_id].settled_by.must_pass
            sure = [each for each in commands if (each.decides_status if must_pass else each.is_sure)]
            if last := max(sure, key=lambda each: each.ended, default=None):
                after = None if self._may_edit_after(last) else self._changed(rule_id, after=last)
                counts = last.always_runs and not must_pass
                found.append(DutyRun(rule_id, "always" if counts else "on success", after))
        return tuple(found)

    def _commits_and_pushes(self) -> Iterator[_Moment]:
        from hdrd.effects.git_refs import git_steps  # Slow to import, and `hdr status` needs none of it.

        tree = self._tree
        for step in git_steps(self._effects, DISK, tree.root):
            if not self._is_here(step.command, step.folder):
                continue
            if step.line.subcommand == ("commit",):
                yield _Moment("commit", step.command, HERE)
            for source in {push.source for push in step.pushes if push.source}:
                is_known = UNKNOWN_WORD not in source and source != current_branch(tree)
                # A branch that this call makes starts from what is checked out.
                yield _Moment(
                    "push", step.command, source if is_known and commit_id(tree.root, source) else HERE
                )

    def _unmet(self, owed: Owed, rule_id: str, check: DutyCheck, moment: _Moment) -> str | None:
        command, debt = moment.command, self._tree.ledger.debts.find(rule_id) or Debt()
        earlier = command.needs if check.settled_by.must_pass else command.follows
        done = [each for each in self._doing.get(rule_id, ()) if any(each is other for other in earlier)]
        last = max(done, key=lambda each: each.ended, default=None)
        commits = [
            it.command
            for it in self._moments
            if it.occasion == "commit" and it.command.started < command.started
        ]
        if commits and not check.settled_by.patterns and self._may_edit_before(commits[-1]):
            return None  # What the commit will hold is known only afterwards.
        is_owing = not last and (check.is_inherited or self._event.session in debt.sessions)
        paths = owed.paths_on(debt, moment.tip) if is_owing else []
        if moment.tip != HERE:
            return owed.unmet(check, debt, paths, moment.tip)
        paths += self._changed(rule_id, after=last, before=command)
        return owed.unmet(check, debt, paths, HERE, self._changed("", before=command) if commits else None)

    def _changed(
        self, rule_id: str, after: Command | None = None, before: Command | None = None
    ) -> tuple[str, ...]:
        """The foreseen changes between two commands: under the rule, or without one anywhere in the tree."""
        effects, tree = self._effects, self._tree
        paths = [
            inner
            for path in (effects.changes_after(after) if after else effects.changes)
            if is_within(path, tree.root) and not isinstance(effects.changes[path], Folder | Touched)
            if not before or effects.changed_at.get(path, 0) <= before.started
            for inner in (path, *tree.tracker.below(path))
        ]
        return tuple(path for path in paths if not rule_id or rule_id in duties_at(tree, path))

    def _may_edit_before(self, command: Command) -> bool:
        return any(each.started < command.started for each in self._unknown_programs())

    def _may_edit_after(self, command: Command) -> bool:
        """Whether an unknown program runs after the command. Required commands do not count."""
        doing = [each for commands in self._doing.values() for each in commands]
        return any(
            later.started >= command.ended
            and not any(each.started <= later.ended and later.started <= each.ended for each in doing)
            for later in self._unknown_programs()
        )

    def _unknown_programs(self) -> list[Command]:
        return [each for each in self._effects.commands if each.is_opaque and name_of(each[0]) != "git"]

    def _is_here(self, command: Command, folder: str | None) -> bool:
        is_elsewhere = folder and folder != self._tree.root and git_top(folder) != git_top(self._tree.root)
        return command.can_run and not is_elsewhere
