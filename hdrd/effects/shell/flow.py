"""The shell's state, and how it forks where the way cannot be known and joins again afterwards."""

from collections.abc import Callable

from msgspec import Struct, field
from msgspec.structs import replace

from hdrd.effects.files import OutOfBounds, SimulatedFiles
from hdrd.effects.model import UNKNOWN_WORD, Effects
from hdrd.effects.shell.proof import Fork, Proof
from hdrd.effects.shell.status import OK, ExitStatus, either
from hdrd.effects.shell.syntax import Node
from hdrd.files.view import Change, Touched

MAX_STEPS = 10_000
Value = str | list[str] | None
"""None is a variable known to be unset. One that is not listed comes from the environment: unknown."""
Branch = Callable[[], ExitStatus]


class ShellState(Struct):
    """What a subshell copies."""

    cwd: str
    variables: dict[str, Value]
    arguments: list[str] = field(default_factory=list)
    functions: dict[str, Node] = field(default_factory=dict)
    exported: frozenset[str] = frozenset({"HOME", "PWD"})
    options: frozenset[str] = frozenset()
    folder_stack: tuple[str, ...] = ()
    exit_trap: str = ""
    jobs: int = 0

    def copy(self) -> "ShellState":
        return replace(self, variables=self.variables.copy())


class Jump(Exception):
    """`exit`, `return`, `break` or `continue`.

    Whoever catches one drops its traceback, whose frames hold it in a cycle with the whole prediction.
    """

    def __init__(self, kind: str, status: ExitStatus = OK, levels: int = 1) -> None:
        self.kind = kind
        self.status = status
        self.levels = levels


class _World(Struct):
    scope: ShellState
    changes: dict[str, Change]
    status: ExitStatus


class Flow:
    def __init__(self, files: SimulatedFiles, effects: Effects, scope: ShellState) -> None:
        self.files = files
        self.effects = effects
        self.scope = scope
        self.steps_left = MAX_STEPS
        self.proof = Proof()
        self.forks = 0
        self.lines_read = 0
        self.at_risk: list[str] = []
        self.escapes: list[tuple[Jump, _World]] = []
        """Jumps that may have been taken, each waiting to be joined where it lands."""

    @property
    def doubt(self) -> int:
        return self.forks + len(self.escapes)

    def step(self, count: int = 1) -> None:
        self.steps_left -= count
        if self.steps_left < 0:
            raise OutOfBounds

    def one_of(self, *branches: Branch) -> ExitStatus:
        """Exactly one branch runs, but which is unknown: what they disagree on becomes Touched."""
        start = self._world(OK)
        worlds = []
        jumps = []
        self.forks += 1
        with Fork(self.proof) as fork:
            for branch in branches:
                self._enter(start)
                try:
                    worlds.append(self._world(fork.run(branch)))
                except Jump as jump:
                    jumps.append((jump.with_traceback(None), self._world(jump.status)))
        self.forks -= 1
        if not worlds:
            last, world = jumps.pop()
            self.escapes += jumps
            self._enter(world)
            raise last
        self.escapes += jumps
        return self._join(worlds)

    def maybe(self, branch: Branch) -> ExitStatus:
        return self.one_of(branch, lambda: OK)

    def aside(self, branch: Branch, *, proves: bool = False) -> list[str]:
        """Go through a branch that is not taken, for its commands. Gives the paths it would change.

        With `proves`, the proof goes on from the branch's end: the caller has told it when that is reached.
        """
        start, facts = self._world(OK), self.proof.facts
        files, reads = self.files, self.effects.reads
        escapes, read, handed_over, stale = len(self.escapes), len(reads), len(files.handed_over), files.stale
        at_risk = len(self.at_risk)
        self.forks += 1
        try:
            branch()
        except Jump as jump:
            jump.__traceback__ = None
        self.forks -= 1
        if not proves:
            self.proof.facts = facts
        changed = [path for path, change in files.changes.items() if start.changes.get(path) != change]
        self._enter(start)
        del self.escapes[escapes:], reads[read:], files.handed_over[handed_over:]
        changed += self.at_risk[at_risk:]
        del self.at_risk[at_risk:]
        files.stale = stale
        return changed

    def unlikely(self, branch: Branch, *, proves: bool = False) -> None:
        """A branch taken only if a program fails: what only it changes ends up Touched."""
        changed = self.aside(branch, proves=proves)
        self.at_risk += changed

    def progress(self) -> tuple[object, ...]:
        """Equal before and after a loop's round if the next one would do the same again."""
        return self.scope.copy(), len(self.files.changes), self.lines_read

    def landing(self, kinds: tuple[str, ...], body: Branch) -> ExitStatus:
        """Run `body` as the place where jumps of these kinds end."""
        mark, jumps = len(self.escapes), len(self.proof.jumps)
        passing = None
        try:
            status = body()
        except Jump as jump:
            status, jump.__traceback__ = jump.status, None
            if not self._lands(jump, kinds):
                passing = jump
        if len(self.proof.jumps) > jumps:
            self.proof.land(kinds, jumps)
        if len(self.escapes) > mark:
            escapes, self.escapes = self.escapes[mark:], self.escapes[:mark]
            worlds = [] if passing else [self._world(status)]
            for escape, world in escapes:
                if self._lands(escape, kinds):
                    worlds.append(world)
                else:
                    self.escapes.append((escape, world))
            if worlds:
                if passing:
                    self.escapes.append((passing, self._world(status)))
                return self._join(worlds)
        if passing:
            raise passing
        return status

    @staticmethod
    def _lands(jump: Jump, kinds: tuple[str, ...]) -> bool:
        if "exit" in kinds or (jump.kind in kinds and jump.levels <= 1):
            return True
        jump.levels -= "break" in kinds
        return False

    def _world(self, status: ExitStatus) -> _World:
        self.step((len(self.files.changes) + len(self.scope.variables)) // 50)
        return _World(self.scope.copy(), self.files.changes.copy(), status)

    def _enter(self, world: _World) -> None:
        self.scope = world.scope.copy()
        self.files.reset(world.changes.copy())

    def _join(self, worlds: list[_World]) -> ExitStatus:
        scope, changes = worlds[0].scope.copy(), worlds[0].changes.copy()
        for other in worlds[1:]:
            for path in changes.keys() | other.changes.keys():
                if changes.get(path) != other.changes.get(path):
                    changes[path] = Touched()
            _merge_scope(scope, other.scope)
        self.scope = scope
        self.files.reset(changes)
        return either(world.status for world in worlds)


def _merge_scope(scope: ShellState, other: ShellState) -> None:
    for name in scope.variables.keys() | other.variables.keys():
        if scope.variables.get(name, UNKNOWN_WORD) != other.variables.get(name, UNKNOWN_WORD):
            scope.variables[name] = UNKNOWN_WORD
    if scope.cwd != other.cwd:
        scope.cwd = UNKNOWN_WORD
    if scope.arguments != other.arguments:
        scope.arguments = [UNKNOWN_WORD]
    if scope.folder_stack != other.folder_stack:
        scope.folder_stack = (UNKNOWN_WORD,)
    scope.functions = other.functions | scope.functions
    scope.exit_trap = scope.exit_trap or other.exit_trap
    scope.jobs = max(scope.jobs, other.jobs)
