"""The texts that a call gives to git and gh: commit messages, branch names, and a pull request's parts."""

import contextlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from hdrd.effects.files import SimulatedFiles, name_of
from hdrd.effects.git_refs import Step, git_steps
from hdrd.effects.git_repository import real_path
from hdrd.effects.git_subjects import Subject, tidied
from hdrd.effects.model import UNKNOWN_WORD, Effects
from hdrd.effects.programs import Line
from hdrd.effects.shell.script import run_script
from hdrd.files.view import Change, Overlay, UnknownContent, View

_STANDARD_INPUT = ("-", "/dev/stdin")
_TRAILER = re.compile(r"\s*([\w-]+)\s*[=:]\s*(.*)", re.DOTALL)
_PULLS_ENDPOINT = re.compile(r"repos/[^/]+/[^/]+/pulls(?:/[^/]+)?\Z")


class GivenText(NamedTuple):
    of: Subject
    text: str
    """As git would keep it. UNKNOWN_WORD stands for each part that cannot be known beforehand."""
    is_stock_merge: bool = False
    """A merge's message that begins as git's own does."""


def given_texts(effects: Effects, view: View, root: str) -> list[GivenText]:
    steps = git_steps(effects, view, root)
    files = _Timeline(view)
    if (call := effects.line) and any(map(_needs_a_closer_look, steps)):
        scripted = [step for step in steps if step.command.via]
        effects = Effects(request=effects.request)
        run_script(call.text, files, effects, call.cwd, call.home, roughly=False, thoroughly=True)
        steps = git_steps(effects, view, root) + scripted
    return [text for step in steps for text in _texts(step, files) if text.text != UNKNOWN_WORD]


class _Timeline(SimulatedFiles):
    """Remembers every change, since a call often writes a message to a file and then removes it."""

    def __init__(self, base: View) -> None:
        super().__init__(base)
        self._history: list[tuple[int, str, Change]] = []

    def put(self, path: str, change: Change) -> None:
        super().put(path, change)
        self._history.append((self.clock, path, change))

    def text_for(self, step: Step, name: str) -> str:
        """What the command finds in a file."""
        command = step.command
        if name in _STANDARD_INPUT:
            return UNKNOWN_WORD if command.stdin is None else command.stdin
        view = Overlay(self.base, {path: how for time, path, how in self._history if time < command.started})
        writers = [
            each for each in command.follows if each.is_opaque and name_of(each[0]) not in ("git", "gh")
        ]
        is_handed_over = any(name_of(name) in word for each in writers for word in each[1:])
        if not is_handed_over and (path := real_path(view, name, step.folder)):
            with contextlib.suppress(OSError, UnknownContent):
                return view.read(path).decode(errors="replace")
        return UNKNOWN_WORD


def _needs_a_closer_look(step: Step) -> bool:
    """The first prediction does not work out what is piped, and keeps only each file's last state."""
    line = step.line
    is_given = line.has("--message", "--title", "--body", "--subject") or bool(step.names)
    return line.has("--file", "--body-file", "--field") or (
        is_given and UNKNOWN_WORD in "".join(step.command)
    )


def _texts(step: Step, files: _Timeline) -> Iterator[GivenText]:
    line = step.line
    yield from (GivenText("branch_name", name) for name in step.names)
    body = line.value("--body", UNKNOWN_WORD)
    if line.has("--body-file"):
        body = files.text_for(step, line.value("--body-file"))
    match line.subcommand:
        case ("commit",) | ("merge",) | ("commit-tree",) if not (
            line.subcommand == ("merge",) and line.has("--squash")
        ):
            is_merge = line.subcommand == ("merge",) or bool(step.checkout.text("MERGE_HEAD"))
            message = _message(step, files)
            yield GivenText("commit_message", message, is_merge and message.startswith("Merge "))
        case ("pr", "merge"):
            message = tidied(f"{line.value('--subject', UNKNOWN_WORD)}\n\n{body}")
            yield GivenText("commit_message", message, line.has("--merge") and message.startswith("Merge "))
        case ("pr", "create" | "edit"):
            yield GivenText("pull_request_title", line.value("--title", UNKNOWN_WORD))
            yield GivenText("pull_request_body", body.replace("\r\n", "\n"))
        case ("api",) if _PULLS_ENDPOINT.search("".join(line.operands[:1])):
            for flag in ("--raw-field", "--field"):
                for name, _, value in (each.partition("=") for each in line.values(flag)):
                    is_file = flag == "--field" and value.startswith("@")
                    if name in ("title", "body"):
                        of: Subject = "pull_request_title" if name == "title" else "pull_request_body"
                        yield GivenText(of, files.text_for(step, value[1:]) if is_file else value)


def _values(line: Line, flag: str) -> list[str]:
    """Also of a flag that the table does not list, as for `git commit-tree`."""
    return line.values(flag) or [line.operands[at] for at, each in line.maybe_values.items() if each == flag]


def _message(step: Step, files: _Timeline) -> str:
    line, repository = step.line, step.checkout.repository
    paragraphs = line.values("--message") or _values(line, "-m")
    if name := line.value("--file") or "".join(_values(line, "-F")[-1:]):
        paragraphs = [files.text_for(step, name)]
    if line.has("--fixup", "--squash") or not paragraphs:
        paragraphs = [UNKNOWN_WORD, *paragraphs]
    message = "\n\n".join(paragraphs)
    cleanup = line.value("--cleanup") or repository.value("commit.cleanup")
    if cleanup == "strip" or (line.has("--edit") and cleanup in ("", "default")):
        message = re.sub(r"(?m)^#.*\n?", "", message)
    trailers = [
        _TRAILER.sub(r"\1: \2", each, count=1) if _TRAILER.match(each) else each
        for each in line.values("--trailer")
    ]
    if line.has("--signoff"):
        name, address = (
            repository.value("user.name") or "Name",
            repository.value("user.email") or "a@example.com",
        )
        trailers.insert(0, f"Signed-off-by: {name} <{address}>")
    if line.has("--edit") and (step.command.env.get("GIT_EDITOR") or "true") not in ("true", ":", "cat"):
        return UNKNOWN_WORD
    return tidied("\n".join([message, "", *trailers]))
