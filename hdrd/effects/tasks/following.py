"""Follows a call into its scripts and tasks.

What a task of the team's runs counts in the call's favour and never against it. What an agent's runs counts
against it and never in its favour. A task of the team's that runs an agent's counts neither way.
"""

from collections.abc import Callable, Collection

from msgspec import Struct, field
from msgspec.structs import replace

from hdrd.effects.files import name_of
from hdrd.effects.inline_code import names_in, seems_to_write
from hdrd.effects.model import IMPOSSIBLE, Command, Effects, Inner
from hdrd.effects.shell.listing import list_commands
from hdrd.effects.tasks.model import Part, Request, Sources, Step, Task
from hdrd.effects.tasks.readers import reader_for
from hdrd.effects.tasks.steps import effects_of, tasks_of
from hdrd.files.view import Overlay, View

MAX_STEPS = 500
MAX_DEPTH = 30
_TICK = 2**-30
_NEITHER = "neither"


def runs_tasks(effects: Effects) -> bool:
    return effects.opaque and any(map(reader_for, effects.commands))


class _Found(Struct):
    """The commands inside one command. What is certain of each is relative to that command's own run."""

    commands: list[Command] = field(default_factory=list)
    is_changed: bool = False
    """An agent had a hand in some of it."""


class Follower:
    def __init__(
        self,
        view: View,
        is_teams: Callable[[Part], bool],
        objections: Callable[[list[Command]], Collection[object]],
    ) -> None:
        """`objections` gives what the rules have against some commands."""
        self._view = view
        self._is_teams = is_teams
        self._objections = objections
        self._clock = 0.0
        self._home = ""
        self._steps_left = MAX_STEPS
        self._depth = 0
        self._views: list[View] = []
        """Kept alive, since their ids are in the keys of `_done`."""
        self._done: dict[object, _Found] = {}
        self._edited: set[str] = set()
        """The names of the files that inline code may have written so far."""
        self._unreadable = ""

    def follow(self, effects: Effects) -> Effects:
        """A copy with the agent's tasks' commands in `commands`, and the team's in `team_commands`."""
        self._home = effects.request.home if effects.request else ""
        commands, teams = [], []
        for outer in effects.commands:
            commands.append(outer)
            inside = self._called_by_agent(outer, self._view).commands
            own = [each for each in inside if each.via == "team" and not outer.via]
            placed = {id(each): _placed(each, outer) for each in inside}
            outer.inner = tuple(
                Inner(placed[id(it)], it.always_runs, it.is_sure, it.decides_status) for it in own
            )
            teams += [each.command for each in outer.inner]
            commands += [placed[id(each)] for each in inside if each.via == "agent"]
            if outer.is_opaque and seems_to_write(outer):
                self._edited.update(map(name_of, names_in(outer)))
        unreadable = effects.unreadable or self._unreadable
        return replace(effects, commands=commands, team_commands=teams, unreadable=unreadable)

    def _called_by_agent(self, command: Command, view: View) -> _Found:
        """What the agent's own arguments and variables make the team's task run is the agent's."""
        view = Overlay(view, dict(command.files)) if command.files else view
        found = self._inside(command, view)
        teams = [each for each in found.commands if each.via != "agent"]
        if teams and (command.env or len(command) > 1) and self._against(teams):
            approved = set(self._against(self._inside(command, view, is_bare=True).commands))
            added = [each for each in teams if not approved.issuperset(self._against([each]))]
            own = [each for each in found.commands if each.via == "agent"]
            if added:
                return _Found(own + [_copy(each, via="agent") for each in added], True)
        return found

    def _against(self, commands: list[Command]) -> Collection[object]:
        """As if the call spelled them out."""
        return self._objections([_copy(each, via="") for each in commands])

    def _inside(self, command: Command, view: View, *, is_bare: bool = False) -> _Found:
        reader = reader_for(command)
        if reader is None or command.cwd is None:
            return _Found()
        words, env = command.script or command, {} if is_bare else command.env
        key = tuple(words), command.cwd, frozenset(env.items()), is_bare, id(view), len(self._edited)
        if key not in self._done:
            self._done[key] = _Found()  # What a task that calls itself finds.
            self._views.append(view)
            sources = Sources(view if isinstance(view, Overlay) else Overlay(view))
            tasks = tasks_of(reader, Request(list(words), command.cwd, env, sources, is_bare))
            self._depth += 1
            self._done[key] = self._run(tasks, sources, view)
            self._depth -= 1
        return self._done[key]

    def _run(self, tasks: list[Task], sources: Sources, view: View) -> _Found:
        found, is_first = _Found(), True
        for task in tasks:
            is_teams = all(map(self._is_teams, task.parts))
            is_changed = not is_teams or any(
                part.path in sources.doubted or name_of(part.path) in self._edited for part in task.parts
            )
            commands = []
            for step in task.steps:
                inside = self._step(step, view, is_teams)
                is_changed |= inside.is_changed
                commands += [_after_step(each, step, is_first) for each in inside.commands]
                is_first &= step.may_fail
            found.commands += [
                _copy(each, via=_NEITHER) if is_changed and each.via == "team" else each for each in commands
            ]
            found.is_changed |= is_changed
        found.commands = list({_identity(each): each for each in found.commands}.values())
        return found

    def _step(self, step: Step, view: View, is_teams: bool) -> _Found:
        # A large task of the team's leaves as many steps again for an agent's.
        if self._depth > MAX_DEPTH or self._steps_left < (0 if is_teams else -MAX_STEPS):
            self._unreadable = self._unreadable if is_teams else "its tasks are too long or too deeply nested"
            return _Found()
        self._steps_left -= 1
        effects = effects_of(step, view, self._home)
        commands, found = effects.commands, _Found()
        if not is_teams:
            self._unreadable = self._unreadable or effects.unreadable
            commands = commands + _never_reached(step, effects)
        via, start = "team" if is_teams else "agent", self._clock
        span = max((command.ended for command in commands), default=0.0)
        self._clock += span + len(commands)
        for at, command in enumerate(commands, 1):
            # One that was only listed has no times of its own.
            times = (command.started, command.ended) if command.started else (span + at,) * 2
            found.commands.append(_copy(command, via=via, started=start + times[0], ended=start + times[1]))
            inside = self._inside(command, view) if is_teams else self._called_by_agent(command, view)
            found.commands += [_within(each, command) for each in inside.commands]
            found.is_changed |= inside.is_changed
        return found


def _never_reached(step: Step, effects: Effects) -> list[Command]:
    """The commands in a script's functions, which a script that sources it may call."""
    listed = Effects()
    if step.arguments and ("()" in step.text or "function " in step.text):
        list_commands([step.text], [], listed)
    return [command for command in listed.commands if command not in effects.commands]


def _identity(command: Command) -> object:
    certainty = command.always_runs, command.is_sure, command.decides_status, command.can_run
    return command, command.cwd, command.via, command.input, frozenset(command.env.items()), certainty


def _copy(command: Command, **changes: object) -> Command:
    other = command.spelled(command)
    other.__dict__.update(changes)
    return other


def _after_step(command: Command, step: Step, is_first: bool) -> Command:
    runs = not step.may_be_skipped
    return _copy(
        command,
        always_runs=runs and is_first and command.always_runs,
        is_sure=runs and (command.always_runs if step.may_fail else command.is_sure),
        decides_status=runs and not step.may_fail and command.decides_status,
    )


def _within(command: Command, outer: Command) -> Command:
    return _copy(
        command,
        always_runs=outer.always_runs and command.always_runs,
        is_sure=(outer.decides_status and command.is_sure) or (outer.is_sure and command.always_runs),
        decides_status=outer.decides_status and command.decides_status,
        facts=command.facts if outer.can_run else IMPOSSIBLE,
    )


def _placed(command: Command, outer: Command) -> Command:
    """Among the call's own commands, it has the place of the one that runs it."""
    placed = _within(command, outer)
    placed.facts = outer.facts if placed.can_run else IMPOSSIBLE
    placed.started, placed.ended, placed.previous, placed.bit = outer.started, outer.ended, outer.previous, 0
    if command.via == "agent":
        # Commands that start together are spellings of one, and an `unless` for one would cover them all.
        placed.started += command.started * _TICK
        placed.ended = outer.started + command.ended * _TICK
    return placed
