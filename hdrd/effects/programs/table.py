"""Loads `tables/PROGRAM.table.toml` when that program is first seen.

The keys at the top of a file describe the program, and a section such as `["pr create"]` describes a
subcommand. `_Entry` lists the keys. Lists are words with blanks between them.

An option is declared as its names, the main one first, and then what it takes:

    --force|-f        nothing
    --message|-m=     a value, attached or in the next word
    --gpg-sign|-S?    a value only if it is attached
    --jobs|-j#        also the next word, if that is a number
    --cov=OPTIONAL    also the next word, unless that is a flag
    --method=NAME     a value in which letter case does not count, up to any `=`
    -C=FOLDER         a folder that the program goes to
    -m=PROGRAM        the name of a program, which gets the remaining words
    --call|-c=SCRIPT  a shell command to run
    -c=CODE           code in the program's own language, which gets the remaining words
"""

import functools
import os
import re
from typing import Literal

import msgspec
from msgspec import Struct, field

_FOLDER = os.path.join(os.path.dirname(__file__), "tables")
_ENDING = ".table.toml"
"""Ruff, uv and mise would take a plain `ruff.toml` and the like for their settings."""
_VERSION_SUFFIX = re.compile(r"(?:\.(?:exe|cmd|bat|phar)|@[^@]*|[.-]?\d{1,9})\Z")
_NODE_SCRIPT_ENDING = re.compile(r"\.[cm]?js\Z")
_DECLARATION = re.compile(r"(.+?)(=[A-Z]*|(?<!-)\?|#|)\Z")
_MAX_NAME = 255
OperandKind = Literal["", "list", "packages", "refspecs", "revision and paths", "resources", "tasks"]


class _Entry(Struct, forbid_unknown_fields=True):
    """What a table says of a program or of one subcommand."""

    like: str = ""
    """Another program, whose table serves for this one too."""
    stands_for: str = ""
    """The words that this program or subcommand is short for."""
    commands: str = ""
    """Its subcommands, each with its other names: `install|i|add`. A section also declares one."""
    shortcuts: str = ""
    """Subcommands that may be given without their group: `run=container`."""
    also: dict[str, str] = field(default_factory=dict)
    """When it does another subcommand's work too: with a flag, with `operands`, or `always`."""
    default: str = ""
    """The subcommand that runs when none is named."""
    otherwise: str = ""
    """The subcommand that an unknown one is an operand of: `pnpm build` is `pnpm run build`."""
    options: str = ""
    """These also hold for its subcommands."""
    leading_options: str = ""
    """These hold only before a subcommand."""
    operands: OperandKind = ""
    """How a pattern's operands are compared: see `operands.py`. By default, in order."""
    runs_after: int | None = None
    """After this many operands come the words of another command."""
    runs_with: str = ""
    """Words that go before those: `yarn workspace api add x` runs `yarn add x`."""
    joins: bool = False
    """The other command's words are joined and read by a shell."""
    passes_after: int | None = None
    """After this many operands, the words are for a script."""
    dashes: Literal["", "run", "pass"] = ""
    """Whether `--` starts another command, or the words for a script or for that command."""
    elsewhere: bool = False
    """The other command runs in a container, on another machine or in folders unknown."""
    interprets: bool = False
    """The other command is a script in this program's language."""

    # A subcommand inherits the rest.
    style: str | None = None
    """Any of `words` (`-abc` is one option), `short-options` and `short-commands` (unambiguous
    abbreviations are accepted), `booleans` (`--force=false`), `spaced-booleans` (`--force false`) and
    `toolchain` (`cargo +nightly`)."""
    dry_run: str | None = None
    """Flags under which nothing is done. One that takes a value is listed with it: `--dry-run=client`."""
    synonyms: str = ""
    """Operands that mean the same: `pod|pods|po`."""
    means: dict[str, str] = field(default_factory=dict)
    """Flags that are short for others. Either side may have a value: `--location=global`."""
    last_wins: list[str] = field(default_factory=list)
    """Groups of flags that cancel each other. `--x` and `--no-x` always do."""
    outweighs: dict[str, str] = field(default_factory=dict)
    """Flags that defeat the purpose of others, wherever they stand. An `unless` then does not hold."""


class Option(Struct, frozen=True):
    name: str
    takes: str = ""


class Syntax:
    """An entry together with what it inherits."""

    def __init__(self, entries: dict[str, _Entry], path: str = "", parent: "Syntax | None" = None) -> None:
        self._entries, self._path = entries, path
        self._children: dict[str, Syntax] = {}
        self.entry = entry = entries.get(path) or _Entry()
        self.style: frozenset[str] = parent.style if parent else frozenset()
        self.dry_run: tuple[str, ...] = parent.dry_run if parent else ()
        if entry.style is not None:
            self.style = frozenset(entry.style.split())
        if entry.dry_run is not None:
            self.dry_run = tuple(entry.dry_run.split())
        self.means: dict[str, str] = (parent.means if parent else {}) | entry.means
        self.outweighs: dict[str, str] = (parent.outweighs if parent else {}) | entry.outweighs
        self.rivals: dict[str, list[str]] = (parent.rivals if parent else {}) | {
            flag: group.split() for group in entry.last_wins for flag in group.split()
        }
        self._inherited: dict[str, Option] = (parent._inherited if parent else {}) | _options(entry.options)
        self.options = self._inherited | _options(entry.leading_options)
        self.help = tuple(flag for flag in ("--help", "-help") if flag in self.options)
        prefix = f"{path} " if path else ""
        below = [key.removeprefix(prefix).split()[0] for key in entries if key and key.startswith(prefix)]
        self._commands = {name: name for name in below} | _main_names(entry.commands)
        self.synonyms: dict[str, str] = (parent.synonyms if parent else {}) | _main_names(entry.synonyms)

    def option(self, written: str) -> Option | None:
        if found := self.options.get(written):
            return found
        if not written.startswith("--"):
            return None
        return self._negations.get(written) or self._abbreviations.get(written)

    def command(self, written: str) -> str | None:
        """The main name of a subcommand."""
        if written in self._commands or "short-commands" not in self.style or not written:
            return self._commands.get(written)
        fitting = {main for name, main in self._commands.items() if name.startswith(written)}
        return fitting.pop() if len(fitting) == 1 else None

    @property
    def has_commands(self) -> bool:
        return bool(self._commands)

    def below(self, command: str) -> "Syntax":
        if command not in self._children:
            self._children[command] = Syntax(self._entries, f"{self._path} {command}".lstrip(), self)
        return self._children[command]

    @functools.cached_property
    def steering_letters(self) -> frozenset[str] | None:
        """A flag that names a folder to go to or a command to run has one of these, however it is spelled.

        None if other words than flags can do that, or can name a further subcommand.
        """
        entry = self.entry
        if self._commands or entry.default or entry.runs_after is not None or entry.dashes == "run":
            return None
        steering = (
            name for name, it in self.options.items() if it.takes in ("=FOLDER", "=PROGRAM", "=SCRIPT")
        )
        return frozenset(name.lstrip("-")[0] for name in steering)

    @functools.cached_property
    def _abbreviations(self) -> dict[str, Option | None]:
        """None for one that fits several options."""
        found: dict[str, Option | None] = {}
        for name, option in (self._negations | self.options).items() if "short-options" in self.style else ():
            for start in (name[:end] for end in range(3, len(name)) if name != "--help"):
                found[start] = option if found.get(start, option) == option else None
        return found

    @functools.cached_property
    def _negations(self) -> dict[str, Option]:
        return {
            opposite(name): Option(opposite(option.name))
            for name, option in self.options.items()
            if name.startswith("--") and name != "--help"
        }


def opposite(flag: str) -> str:
    return "--" + flag[5:] if flag.startswith("--no-") else "--no-" + flag.lstrip("-")


def _options(declarations: str) -> dict[str, Option]:
    options: dict[str, Option] = {}
    for names, takes in (_DECLARATION.findall(each)[0] for each in declarations.split()):
        options.update(dict.fromkeys(names.split("|"), Option(names.partition("|")[0], takes)))
    return options


def _main_names(declarations: str) -> dict[str, str]:
    return {name: each.partition("|")[0] for each in declarations.split() for name in each.split("|")}


UNKNOWN_SYNTAX = Syntax({})


@functools.cache
def programs() -> frozenset[str]:
    return frozenset(name.removesuffix(_ENDING) for name in os.listdir(_FOLDER) if name.endswith(_ENDING))


def names_of(program: str) -> list[str]:
    """`/usr/bin/pip3.12` answers to pip3.12, pip3 and pip, and an installed `jest.js` also to jest."""
    if program == ".":
        return ["source"]
    names = [program.rpartition("/")[2][:_MAX_NAME]]
    if "node_modules/" in program and (bare := _NODE_SCRIPT_ENDING.sub("", names[0])) not in ("", names[0]):
        names.append(bare)
    while (shorter := _VERSION_SUFFIX.sub("", names[-1])) and shorter != names[-1]:
        names.append(shorter)
    return names


def main_name(name: str) -> str:
    """`gradle` for `gradlew`, and `npm` for `npx`."""
    return syntax_of(name).entry.stands_for.partition(" ")[0] or name


def syntax_of(name: str) -> Syntax:
    return _load(name) if name in programs() else UNKNOWN_SYNTAX


@functools.cache
def _load(name: str) -> Syntax:
    with open(os.path.join(_FOLDER, name + _ENDING), "rb") as file:
        table = msgspec.toml.decode(file.read())
    sections = {key: value for key, value in table.items() if key not in ("also", "means", "outweighs")}
    sections = {key: value for key, value in sections.items() if isinstance(value, dict)}
    top = msgspec.convert({key: table[key] for key in table.keys() - sections.keys()}, _Entry)
    if top.like:
        return _load(top.like)
    entries = {"": top}
    for command, _, group in (each.partition("=") for each in top.shortcuts.split()):
        entries[command] = _Entry(stands_for=f"{group} {command}")
        entries[f"{group} {command}"] = _Entry()
    for paths, section in sections.items():
        entries.update(dict.fromkeys(paths.split(", "), msgspec.convert(section, _Entry)))
    return Syntax(entries)
