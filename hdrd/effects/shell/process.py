"""What a command sees of the shell that runs it: paths, streams, and a way to run other commands."""

import abc
import contextlib
import errno
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from hdrd.effects.files import (
    FILE_NAME,
    UNKNOWN,
    Data,
    SimulatedFiles,
    Unknown,
    child_of,
    encode,
    failure,
    joined,
    name_of,
)
from hdrd.effects.model import UNKNOWN_WORD, Effects
from hdrd.effects.model import Command as Listed
from hdrd.effects.shell.flow import Branch, Flow, ShellState
from hdrd.effects.shell.status import FAILED, LIKELY, OK, ExitStatus
from hdrd.effects.shell.streams import Capture, OutputFile, Source, Stream
from hdrd.effects.shell.syntax import Node
from hdrd.files.view import Kind, Removed, Written

_DESCRIPTOR_FILES = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2} | {
    f"/dev/fd/{number}": number for number in range(10)
}
MADE_UP_PID = "4194304"
"""Stands for `$$`. No process has it, so no file from another call is named after it."""
MADE_UP_TMPDIR = "/tmp/tmp.\u2400"


class UnknownPath(Exception):
    pass


def known(*words: str) -> bool:
    return UNKNOWN_WORD not in "".join(words)


class Process(Flow, abc.ABC):
    # Most calls change few of these, and a default on the class costs them nothing.
    last_status = OK
    testing = False
    """Something branches on the running command's status."""
    index_changed = False
    substituted: frozenset[str] = frozenset()
    """Names of the files that unknown substitutions may equal."""
    pipeline_reads = 0
    """Where, in `effects.reads`, the running pipeline starts."""
    via = ""
    may_be_rough = False
    is_thorough = False
    """Work out what `find` and `xargs` hand to programs that only read, too."""

    def __init__(self, files: SimulatedFiles, effects: Effects, scope: ShellState) -> None:
        Flow.__init__(self, files, effects, scope)
        self.streams: dict[int, Stream] = {}
        self.running = Listed()
        """The innermost command that has started and not ended."""
        self.pipes: dict[str, Data] = {"/dev/null": b""}
        """Paths that are no files, with what reading them gives."""
        self.temporary: list[str] = []
        """Made-up names for `$TMPDIR` and for what `mktemp` creates."""
        self.exit_traps: list[str] = []
        """Every action given to `trap ... EXIT`, also if it was replaced or set in a branch not taken."""

    @abc.abstractmethod
    def run(self, node: Node) -> ExitStatus: ...

    @abc.abstractmethod
    def run_text(self, script: str) -> ExitStatus: ...

    @abc.abstractmethod
    def run_program(self, words: list[str]) -> ExitStatus: ...

    @abc.abstractmethod
    def follows(self, program: str) -> bool:
        """Whether what this program changes can be predicted from its arguments."""

    @property
    @abc.abstractmethod
    def status_matters(self) -> bool:
        """Whether a predicted change may hang on the running command's status. If not, spare the work."""

    @property
    @abc.abstractmethod
    def may_change_files(self) -> bool:
        """Whether any command in the text so far may change a file in a way that can be predicted."""

    def note_command(self, words: list[str]) -> None:
        """List the running command under other words too, as `pytest` for `python -m pytest`."""
        command = self.running.spelled(words)
        command.previous = self.effects.commands[-1] if self.effects.commands else None
        self.effects.commands.append(command)

    def subshell(self, body: Branch, redirected: dict[int, Stream] | None = None) -> ExitStatus:
        outer, streams = self.scope, self.streams
        self.scope = replace(outer, variables=outer.variables.copy(), exit_trap="", jobs=0)
        if redirected:
            self.streams = streams | redirected
        try:
            status = self.landing(("exit",), body)
            if trap := self.scope.exit_trap:
                facts = self.proof.facts
                self.landing(("exit",), lambda: self.run_text(trap))
                self.proof.facts = facts
            self.effects.background |= self.scope.jobs > 0
        finally:
            self.scope, self.streams = outer, streams
        return status

    def capture(self, body: Branch) -> Data:
        """Run `body` in a subshell, for its output."""
        output = Capture(self.doubt)
        self.last_status = self.subshell(body, {1: output})
        data = joined(output.pieces)
        if isinstance(data, Unknown):
            self.substituted |= data.like
        return data

    def absolute(self, word: str) -> str:
        path = word if word.startswith("/") else child_of(self.scope.cwd, word)
        if UNKNOWN_WORD in path:
            raise UnknownPath
        if not word:
            raise failure(errno.ENOENT, word)
        return path

    def path(self, word: str, *, follow: bool = True) -> str:
        return self.files.real(self.absolute(word), follow=follow)

    def temporary_folder(self) -> str:
        """Stands for `$TMPDIR`, so that a file can be followed there and back."""
        self.lose_track()
        path = self.path(MADE_UP_TMPDIR)
        self.files.make_folders(path)
        if path not in self.temporary:
            self.temporary.append(path)
        return path

    def is_folder(self, word: str) -> bool:
        return self.files.kind(self.path(word)) is Kind.FOLDER

    def enter(self, word: str) -> None:
        """Make a folder the current one. Raises OSError."""
        try:
            path = self.path(word)
        except UnknownPath:
            path = UNKNOWN_WORD
        else:
            if self.files.kind(path) is not Kind.FOLDER and not self.files.is_doubtful(path):
                raise failure(errno.ENOENT, path)
            self.effects.folders.append(path)
        self.scope.cwd = self.scope.variables["PWD"] = path

    def within(self, folder: str, body: Branch) -> ExitStatus:
        def moved() -> ExitStatus:
            try:
                self.enter(folder)
            except OSError:
                self.aside(body)
                return FAILED
            return body()

        return self.subshell(moved)

    def each(self, words: Iterable[str], action: Callable[[str], object]) -> ExitStatus:
        """Act on each operand, carrying on past failures as most programs do."""
        status = OK
        for word in words:
            try:
                action(word)
            except OSError:
                status = FAILED
            except UnknownPath:
                status = min(status, self.lose_track())
        return status

    def lose_track(self, words: Iterable[str] = ()) -> ExitStatus:
        """Something runs that may change any file, above all those that `words` name."""
        files = self.files
        if files.changes and not self.running.is_opaque:
            files.charge(len(files.changes) * 8)
            self.running.files = files.changes.copy()
        self.effects.opaque = files.stale = self.running.is_opaque = True
        text = " ".join(words)
        if text:
            files.handed_over.append(text)
        if text and files.changes:
            files.charge(len(files.changes) * 64)
            removed = [path for path, change in files.changes.items() if isinstance(change, Removed)]
            named = set(FILE_NAME.findall(text)) if removed else ()
            for path in removed:
                if name_of(path) in named:
                    files.touch(path)
        return LIKELY

    @property
    def observed(self) -> bool:
        """Whether the running command's output goes anywhere that matters."""
        return self.streams.get(1) is not None

    def skips_reading(self) -> bool:
        """A rough prediction leaves unknown the output that takes reading files or folders to know."""
        if self.may_be_rough:
            self.effects.is_rough = True
            self.emit(UNKNOWN)
        return self.may_be_rough

    def input(self) -> Data:
        source = self.streams.get(0)
        return source.rest() if isinstance(source, Source) else UNKNOWN

    def note_reads(self, words: Iterable[str]) -> None:
        for word in words:
            if word != "-" and not word.startswith("/dev/"):
                try:
                    path = self.path(word)
                except (OSError, UnknownPath):
                    continue
                self.effects.reads.append(path)
                self.effects.inputs.append(path)

    def read(self, word: str) -> Data:
        """An operand's content. Raises OSError."""
        if word == "-" or _DESCRIPTOR_FILES.get(word) == 0:
            return self.input()
        if word in self.pipes:
            return self.pipes[word]
        try:
            return self.files.content(self.path(word))
        except UnknownPath:
            return UNKNOWN

    def open_output(self, word: str, *, append: bool = False) -> Stream:
        if word in _DESCRIPTOR_FILES:
            return self.streams.get(_DESCRIPTOR_FILES[word])
        if word in self.pipes or word.startswith(("/dev/tty", "/dev/tcp/", "/dev/udp/")):
            return None
        path = self.path(word)
        if word.endswith("/") or self.files.kind(path) is Kind.FOLDER:
            raise failure(errno.EISDIR, path)
        if append:
            self.files.append(path, b"")
        else:
            self.files.write(path, b"")
        return OutputFile(path)

    def save(self, word: str, data: Data, *, append: bool = False) -> None:
        self.send(self.open_output(word, append=append), data)

    def send(self, stream: Stream, data: Data) -> None:
        if isinstance(stream, OutputFile):
            self.files.append(stream.path, data)
        elif isinstance(stream, Capture):
            self.files.charge(len(data) if isinstance(data, bytes) else 0)
            stream.pieces.append(data if self.doubt <= stream.doubt or data == b"" else UNKNOWN)

    def emit(self, data: Data) -> None:
        self.send(self.streams.get(1), data)

    def emit_text(self, text: str) -> None:
        if self.observed:
            self.emit(self.as_data(text))

    def as_data(self, text: str) -> Data:
        return encode(text) if known(text) else Unknown(self.substituted)

    def derived_from(self, words: list[str]) -> Unknown:
        """The output of a program that may pass on the files it is given unchanged."""
        output = self.streams.get(1)
        if isinstance(output, OutputFile) and self.files.changes.get(output.path) == Written(b""):
            # In `format f > f`, the file is emptied before the program reads it.
            with contextlib.suppress(OSError, UnknownPath):
                if any(
                    name_of(word) == name_of(output.path) and self.path(word) == output.path for word in words
                ):
                    return UNKNOWN
        names = {name for word in words for name in (name_of(word), *FILE_NAME.findall(word[-255:])[-1:])}
        names.update(map(name_of, self.effects.reads[self.pipeline_reads :]))
        source = self.streams.get(0)
        if isinstance(source, Source) and isinstance(source.data, Unknown):
            names |= source.data.like
        return Unknown(frozenset(names))

    def emit_derived(self, words: list[str]) -> None:
        if self.observed:
            self.emit(self.derived_from(words))

    def complain(self) -> None:
        """The running program may write to its standard error."""
        stream = self.streams.get(2)
        if isinstance(stream, OutputFile) and stream is not self.streams.get(1):
            if self.files.changes.get(stream.path) == Written(b""):
                self.files.write(stream.path, UNKNOWN)
            else:
                self.files.touch(stream.path)


Command = Callable[[Process, list[str]], ExitStatus]
"""Gets the words of one command, its name first."""
