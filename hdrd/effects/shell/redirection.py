"""Opens what a command's redirections name."""

import errno

from hdrd.effects.files import failure
from hdrd.effects.shell.expansion import expand, expand_text
from hdrd.effects.shell.flow import Branch
from hdrd.effects.shell.process import Process, UnknownPath
from hdrd.effects.shell.status import FAILED, ExitStatus
from hdrd.effects.shell.streams import Source, Stream
from hdrd.effects.shell.syntax import Redirect
from hdrd.files.view import Kind


def run_redirected(
    shell: Process, redirects: list[Redirect], body: Branch, *, keep: bool = False
) -> ExitStatus:
    """`keep` leaves the streams open afterwards, as `exec` does."""
    outer = shell.streams
    shell.streams = outer.copy()
    try:
        try:
            for redirect in redirects:
                _open(shell, redirect)
        except OSError:
            shell.aside(body)
            shell.proof.ends(FAILED)
            return FAILED
        return body()
    finally:
        if not keep:
            shell.streams = outer


def _open(shell: Process, redirect: Redirect) -> None:
    operator, streams = redirect.operator, shell.streams
    descriptor = redirect.descriptor if redirect.descriptor is not None else 0 if operator[0] == "<" else 1
    if operator.startswith("<<"):
        text = expand_text(shell, redirect.target) + "\n" * (operator == "<<<")
        streams[descriptor] = Source(shell.as_data(text), shell.doubt, written=redirect.written, text=text)
        return
    words = expand(shell, [redirect.target])
    if len(words) != 1:
        raise failure(errno.EINVAL, "ambiguous redirect")
    word = words[0]
    if operator.endswith("&") and (word == "-" or word.isdecimal()):
        streams[descriptor] = None if word == "-" else streams.get(int(word[:4]))
    elif operator[0] == "<" and operator != "<>":
        shell.note_reads(words)
        streams[descriptor] = Source(shell.read(word), shell.doubt)
    else:
        streams[descriptor] = _output(shell, operator, word)
        if "&" in operator:
            streams[2] = streams[descriptor]


def _output(shell: Process, operator: str, word: str) -> Stream:
    try:
        if operator == "<>":
            shell.files.touch(shell.path(word))
            return None
        protected = "noclobber" in shell.scope.options and operator in (">", "&>")
        if protected and shell.files.kind(shell.path(word)) is Kind.FILE:
            raise failure(errno.EEXIST, word)
        return shell.open_output(word, append=operator.endswith(">>"))
    except UnknownPath:
        shell.lose_track()
        return None
