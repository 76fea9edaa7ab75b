"""Judging the rules that set a duty: at a Stop, and before a commit or a push. hdr only watches."""

import weakref
from collections.abc import Collection, Iterator, Sequence

from hdrd.blame.breach import Breach
from hdrd.blame.calls import Call
from hdrd.blame.debts import Debt, Run
from hdrd.checks.duty import DutyCheck, Occasion
from hdrd.effects.command_patterns import PatternSet
from hdrd.effects.model import Command, Effects
from hdrd.events import Event
from hdrd.files.view import Folder, Touched, is_within
from hdrd.guard.journal import duties_at
from hdrd.guard.rulebook import Rulebook
from hdrd.guard.work_tree import WorkTree
from hdrd.records.history import main_commits
from hdrd.workspace.git import commit_id, git_line, git_paths
from hdrd.workspace.roots import git_top

_OCCASIONS: dict[str, Occasion] = {"git commit": "commit", "git push": "push"}


class _Duties:
    """A rulebook's duties, arranged so that a call's commands are matched once for all of them."""

    def __init__(self, book: Rulebook) -> None:
        self.checks = {rule.id: rule.check for rule in book.log.rules if isinstance(rule.check, DutyCheck)}
        self.by_pattern: dict[str, list[str]] = {}
        for rule_id, check in self.checks.items():
            for pattern in check.settled_by.patterns:
                self.by_pattern.setdefault(pattern, []).append(rule_id)
        self.patterns = PatternSet({*self.by_pattern, *_OCCASIONS})


_ARRANGED = weakref.WeakKeyDictionary[Rulebook, _Duties]()


def _duties(book: Rulebook) -> _Duties:
    return _ARRANGED.get(book) or _ARRANGED.setdefault(book, _Duties(book))


class CallDuties:
    """What one call, which is about to run, does about the duties."""

    def __init__(self, tree: WorkTree, event: Event, effects: Effects) -> None:
        self._tree = tree
        self._event = event
        self._effects = effects
        self._duties = duties = _duties(tree.book)
        self._questions = _Questions(tree)
        self._doing: dict[str, list[Command]] = {}
        self._occasions: list[tuple[Occasion, Command]] = []
        for command in (*effects.commands, *effects.team_commands) if duties.checks else ():
            for pattern in duties.patterns.matching(command) if self._is_here(command) else ():
                if pattern in _OCCASIONS and command.via != "team":
                    self._occasions.append((_OCCASIONS[pattern], command))
                for rule_id in duties.by_pattern.get(pattern, ()) if command.via != "agent" else ():
                    self._doing.setdefault(rule_id, []).append(command)

    @property
    def occasions(self) -> tuple[str, ...]:
        return tuple({occasion for occasion, _ in self._occasions})

    def breaches(self) -> Iterator[Breach]:
        for occasion, command in self._occasions:
            for rule_id, check in self._duties.checks.items():
                if occasion in check.occasions and (text := self._unmet(rule_id, check, occasion, command)):
                    yield Breach(rule_id, "", text)

    def runs(self) -> tuple[Run, ...]:
        found = []
        for rule_id, commands in self._doing.items():
            must_pass = self._duties.checks[rule_id].settled_by.must_pass
            sure = [each for each in commands if (each.decides_status if must_pass else each.is_sure)]
            if last := max(sure, key=lambda each: each.ended, default=None):
                after = None if self._may_edit_after(last) else self._changed(rule_id, after=last)
                counts = last.always_runs and not must_pass
                found.append(Run(rule_id, "always" if counts else "on success", after))
        return tuple(found)

    def _unmet(self, rule_id: str, check: DutyCheck, occasion: Occasion, command: Command) -> str | None:
        earlier = command.needs if check.settled_by.must_pass else command.follows
        done = [each for each in self._doing.get(rule_id, ()) if any(each is other for other in earlier)]
        last = max(done, key=lambda each: each.ended, default=None)
        foreseen = self._changed(rule_id, after=last, before=command)
        owed = [] if last else _owed(self._tree, rule_id, check, self._event.session, occasion)
        is_committed_here = any(
            each == "commit" and by.started < command.started for each, by in self._occasions
        )
        uncommitted = self._changed("", before=command) if is_committed_here else None
        return self._questions.unmet(rule_id, check, [*owed, *foreseen], uncommitted)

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

    def _may_edit_after(self, command: Command) -> bool:
        """Whether an unknown program runs after the command. Git and required commands do not count."""
        doing = [each for commands in self._doing.values() for each in commands]
        return any(
            later.is_opaque
            and later.started >= command.ended
            and later[:1] != ("git",)
            and not any(each.started <= later.ended and later.started <= each.ended for each in doing)
            for later in self._effects.commands
        )

    def _is_here(self, command: Command) -> bool:
        folder = command.cwd
        if folder and command[:2] == ("git", "-C") and len(command) > 2:
            folder = command[2] if command[2].startswith("/") else f"{folder}/{command[2]}"
        is_elsewhere = folder and folder != self._tree.root and git_top(folder) != git_top(self._tree.root)
        return command.can_run and not is_elsewhere


def after_call(tree: WorkTree, call: Call, ended: float, *, failed: bool | None) -> list[Breach]:
    """Credit the duties that the call did. Returns those that it committed or pushed past unforeseen."""
    debts, questions, found = tree.ledger.debts, _Questions(tree), []
    for run in call.runs:
        if (run.counts == "always" or failed is False) and (debt := debts.find(run.rule)):
            debts.put(run.rule, debt.after(run, call.started, ended))
    allowed = {rule_id for rule_id, _ in call.foreseen}
    for rule_id, check in _duties(tree.book).checks.items() if call.occasions and not failed else ():
        debt = debts.find(rule_id)
        if debt and rule_id not in allowed and not set(call.occasions).isdisjoint(check.occasions):
            own = [
                path for path in debt.outstanding(tree.tracker.state) if debt.changes[path].noticed >= ended
            ]
            sent = tree.provenance().matching("HEAD", own) if own else ()
            if text := questions.unmet(rule_id, check, sorted(sent), None):
                found.append(Breach(rule_id, "", text))
    return found


def at_start(tree: WorkTree, session: str) -> None:
    for rule_id, debt in list(tree.ledger.debts.items()):
        check = _duties(tree.book).checks.get(rule_id)
        if check and check.is_inherited:
            tree.ledger.debts.put(rule_id, debt.answered_by(session))


def at_stop(tree: WorkTree, event: Event, *, may_refuse: bool) -> tuple[list[Breach], list[Breach]]:
    """What is left undone: that which refuses this Stop, and that which has refused one already."""
    new, old, questions = list[Breach](), list[Breach](), _Questions(tree)
    for rule_id, debt in list(tree.ledger.debts.items()):
        check = _duties(tree.book).checks.get(rule_id)
        if not (check and "stop" in check.occasions and event.session in debt.sessions):
            continue
        text = questions.unmet(rule_id, check, debt.outstanding(tree.tracker.state), ())
        # An agent that cannot do the duty, and goes on editing, must still be able to stop.
        is_repeat = event.session in debt.stopped or (event.stop_was_blocked and debt.was_refused)
        if text and may_refuse and not is_repeat:
            tree.ledger.debts.put(rule_id, debt.refused(event.session))
            new.append(Breach(rule_id, "", text))
        elif text:
            old.append(Breach(rule_id, "", text))
    return new, old


def owed_now(tree: WorkTree) -> list[Breach]:
    """Every duty that is not done, for a person to see or to take on."""
    checks, questions = _duties(tree.book).checks, _Questions(tree)
    found = (
        (rule_id, questions.unmet(rule_id, checks[rule_id], debt.outstanding(tree.tracker.state), ()))
        for rule_id, debt in tree.ledger.debts.items()
        if rule_id in checks
    )
    return [Breach(rule_id, "", text) for rule_id, text in found if text]


def _owed(tree: WorkTree, rule_id: str, check: DutyCheck, session: str, occasion: Occasion) -> list[str]:
    debt = tree.ledger.debts.find(rule_id)
    if debt is None or not (check.is_inherited or session in debt.sessions):
        return []
    paths = debt.outstanding(tree.tracker.state)
    # What is committed already, by a person for instance, is no part of this commit.
    committed = tree.provenance().matching("HEAD", paths) if paths and occasion == "commit" else ()
    return [path for path in paths if path not in committed]


class _Questions:
    """Asks the duties what is left to do. However many need to know the branch, git is asked once."""

    def __init__(self, tree: WorkTree) -> None:
        self._tree = tree
        self._branches: dict[tuple[str, frozenset[str] | None], set[str]] = {}

    def unmet(
        self, rule_id: str, check: DutyCheck, paths: Sequence[str], uncommitted: Collection[str] | None
    ) -> str | None:
        """With `uncommitted`, the work tree and those paths count as part of the branch; else only HEAD."""
        if not paths:
            return None
        tree = self._tree
        debt = tree.ledger.debts.find(rule_id) or Debt()
        key = (
            debt.base if tree.reflog.git_folder else rule_id,
            None if uncommitted is None else frozenset(uncommitted),
        )

        def on_branch() -> set[str]:
            if key not in self._branches:
                self._branches[key] = _on_branch(tree, debt, uncommitted)
            return self._branches[key]

        return check.unmet(list(dict.fromkeys(map(tree.name, paths))), on_branch)


def _on_branch(tree: WorkTree, debt: Debt, uncommitted: Collection[str] | None) -> set[str]:
    """The files that differ from where the branch left the main one. On a main branch with no remote, or
    without git, there is no such place, so the agent's first change stands for it."""
    root, found = tree.root, set(map(tree.name, uncommitted or ()))
    if not (tree.reflog.git_folder and commit_id(root)):
        return found | set(map(tree.name, debt.outstanding(tree.tracker.state)))
    here = tree.ledger.header.git.head.strip().removeprefix("ref: refs/heads/")
    mains = [commit for name, commit in main_commits(root).items() if name != here]
    fork = (mains and git_line(root, "merge-base", "HEAD", *mains)) or commit_id(root, debt.base or "HEAD")
    options = ("diff", "-z", "--name-only", "--no-renames", "--relative", fork or "HEAD")
    if uncommitted is None:
        return set(git_paths(root, *options, "HEAD", "--"))
    return found | {
        *git_paths(root, *options, "--"),
        *git_paths(root, "ls-files", "-z", "-o", "--exclude-standard"),
    }
