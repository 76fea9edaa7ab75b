"""One command, in words that do not depend on how it was spelled."""

from msgspec import Struct, field

from hdrd.effects.programs.table import Syntax


class Line(Struct):
    """Lines are cached and shared, so treat one as read-only. Any word may hold UNKNOWN_WORD."""

    program: str
    """Without folder or version, and under its main name: `gradle` for `./gradlew`."""
    syntax: Syntax
    """The table's entry for the subcommand."""
    subcommand: tuple[str, ...] = ()
    """Under its main name: `("pr", "create")` for `gh pr new`, `("stash", "push")` for `git stash`."""
    flags: dict[str, list[str]] = field(default_factory=dict)
    """The flags in force, by their first name in the table, each with its values in order.

    `git commit -n -m a -m b` has `{"--no-verify": [], "--message": ["a", "b"]}`. A flag that a later one
    cancels is left out, and one that is implied is put in: `git push origin +main` has `--force`.
    """
    operands: list[str] = field(default_factory=list)
    """As written, with those after `--`."""
    dashes_at: int | None = None
    """How many operands come before `--`, if it is there."""
    folders: list[str] = field(default_factory=list)
    """Where the program is told to go first, as by `git -C`. Each is relative to the one before."""
    inner: list[str] = field(default_factory=list)
    """The command that this one runs: `pytest -x` in `uv run pytest -x`."""
    passed_on: list[str] = field(default_factory=list)
    """Words for a script, which the program does not read: `--watch` in `npm test -- --watch`."""
    written_flags: set[str] = field(default_factory=set)
    maybe_values: dict[int, str] = field(default_factory=dict)
    """Operands, by index, that may instead be the value of the unknown flag before them."""

    @property
    def after_dashes(self) -> list[str]:
        return [] if self.dashes_at is None else self.operands[self.dashes_at :]

    @property
    def asks_for_help(self) -> bool:
        return self._has_any(self.syntax.help) or (
            self.subcommand[:1] == ("help",) and bool(self.syntax.help)
        )

    @property
    def is_rehearsal(self) -> bool:
        """It asks for help or a dry run, so it does not do what its subcommand says."""
        return self.asks_for_help or self._has_any(self.syntax.dry_run)

    def has(self, *flags: str) -> bool:
        """Whether any of these flags is in force."""
        return not self.flags.keys().isdisjoint(flags)

    def values(self, flag: str) -> list[str]:
        return self.flags.get(flag, [])

    def value(self, flag: str, default: str = "") -> str:
        """The flag's last value, which is the one that most programs use."""
        return values[-1] if (values := self.flags.get(flag)) else default

    def _has_any(self, spellings: tuple[str, ...]) -> bool:
        for spelling in spellings:
            flag, _, value = spelling.partition("=")
            if flag in self.flags and self.value(flag) == value:
                return True
        return False
