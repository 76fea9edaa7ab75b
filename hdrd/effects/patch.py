"""Codex's `apply_patch` format, with the same lenient matching of context."""

import contextlib
import re
from collections.abc import Callable

from msgspec import Struct, field

from hdrd.effects.edits import Misfit
from hdrd.effects.files import UNKNOWN, Data, SimulatedFiles, child_of, decode, encode, parent_of
from hdrd.files.view import Kind

_HEADER = re.compile(r"\*\*\* (Add|Update|Delete) File:(.*)")
_LINE = re.compile(r"(?!\Z)([^\r\n]*)(\r\n?|\n|\Z)")
_MOVE = "*** Move to:"
_PLAIN_PUNCTUATION = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
    | dict.fromkeys("\u2018\u2019\u201a\u201b", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f", '"')
    | dict.fromkeys("\u00a0\u202f\u205f\u3000" + "".join(map(chr, range(0x2002, 0x200B))), " ")
)
_LOOSENINGS: tuple[Callable[[str], str], ...] = (
    str,
    str.rstrip,
    str.strip,
    lambda line: line.strip().translate(_PLAIN_PUNCTUATION),
)


class _Section(Struct):
    verb: str
    path: str
    moved_to: str = ""
    lines: list[str] = field(default_factory=list)


class Chunk(Struct):
    heading: str = ""
    old: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    context: dict[int, int] = field(default_factory=dict)
    """Where in `old` each unchanged line of `new` is."""
    ends_file: bool = False

    def add(self, line: str) -> None:
        """A line of a diff; an empty one is context."""
        if line[:1] not in " +-":
            raise Misfit
        if not line.startswith(("+", "-")):
            self.context[len(self.new)] = len(self.old)
        if not line.startswith("+"):
            self.old.append(line[1:])
        if not line.startswith("-"):
            self.new.append(line[1:])


def apply_patch(files: SimulatedFiles, cwd: str, text: str) -> bool:
    """Whether the text names any file. A section that does not fit still counts as rewriting its file."""
    sections = _sections(text)
    for section in sections:
        with contextlib.suppress(OSError):
            _apply(files, cwd, section)
    return bool(sections)


def _sections(text: str) -> list[_Section]:
    sections: list[_Section] = []
    for line in text.replace("\r\n", "\n").split("\n"):
        # Within an update, a line that starts with a space is context, whatever follows.
        updating = sections and sections[-1].verb == "Update" and sections[-1].lines
        marker = line.rstrip() if updating else line.strip()
        if marker == "*** End Patch":
            break
        if header := _HEADER.match(marker):
            sections.append(_Section(header[1], header[2].strip()))
        elif sections and marker.startswith(_MOVE):
            sections[-1].moved_to = marker.removeprefix(_MOVE).strip()
        elif sections:
            sections[-1].lines.append(line)
    return sections


def _apply(files: SimulatedFiles, cwd: str, section: _Section) -> None:
    def locate(path: str, follow: bool = True) -> str:
        return files.real(path if path.startswith("/") else child_of(cwd, path), follow=follow)

    def create(path: str, data: Data) -> None:
        files.make_folders(parent_of(path))
        files.write(path, data)

    entry = locate(section.path, follow=False)
    if section.verb == "Add":
        added = "".join(line[1:] + "\n" for line in section.lines if line.startswith("+"))
        create(locate(section.path), encode(added))
    elif section.verb == "Delete":
        if files.kind(entry) in (Kind.FILE, Kind.LINK):
            files.remove(entry)
    else:
        content = files.content(locate(section.path))
        try:
            content = updated(files, content, _chunks(section.lines))
        except Misfit:
            content = UNKNOWN
        create(locate(section.moved_to or section.path), content)
        if section.moved_to and locate(section.moved_to, follow=False) != entry:
            files.remove(entry)


def _chunks(lines: list[str]) -> list[Chunk]:
    chunks = [Chunk()]
    for line in lines:
        chunk = chunks[-1]
        if line.startswith("@@"):
            chunks.append(Chunk(line[3:]))
        elif line.rstrip() == "*** End of File":
            chunk.ends_file = True
            chunks.append(Chunk())
        elif line or chunk.old or chunk.new or len(chunks) > 1:
            chunk.add(line)
    return [chunk for chunk in chunks if chunk.heading or chunk.new or chunk.old]


def updated(files: SimulatedFiles, content: Data, chunks: list[Chunk]) -> Data:
    """Context lines stay as the file has them; new lines end as its first line does."""
    if not isinstance(content, bytes) or not chunks:
        return UNKNOWN if chunks else content
    files.charge(len(content) * 8)
    found = _LINE.findall(decode(content))
    newline = (found and found[0][1]) or "\n"
    lines = [text + (ending or newline) for text, ending in found]
    finder = _Finder(files, [text for text, _ in found])
    result: list[str] = []
    appended: list[str] = []
    position = copied = 0
    for chunk in chunks:
        if chunk.heading:
            position = finder.find([chunk.heading], position) + 1
        if not chunk.old:
            appended += [line + newline for line in chunk.new]
            continue
        try:
            start = finder.find(chunk.old, position, chunk.ends_file)
        except Misfit:
            # A final empty line may only stand for the file's last newline.
            if chunk.old.pop():
                raise
            if chunk.new[-1:] == [""]:
                chunk.new.pop()
            start = finder.find(chunk.old, position, chunk.ends_file)
        position = start + len(chunk.old)
        kept = {new: lines[start + old] for new, old in chunk.context.items() if old < len(chunk.old)}
        result += lines[copied:start]
        result += [kept.get(at, line + newline) for at, line in enumerate(chunk.new)]
        copied = position
    return encode("".join(result + lines[copied:] + appended))


class _Finder:
    """Finds runs of lines by substring search, so that repetitive files cost no more than others."""

    def __init__(self, files: SimulatedFiles, lines: list[str]) -> None:
        self._files = files
        self._lines = lines
        self._loosened: dict[int, tuple[str, list[int]]] = {}

    def find(self, wanted: list[str], start: int, at_end: bool = False) -> int:
        if not wanted:
            return start
        if at_end:
            start = len(self._lines) - len(wanted)
        if not 0 <= start <= len(self._lines):
            raise Misfit
        for level, loosen in enumerate(_LOOSENINGS):
            text, offsets = self._text(level)
            found = text.find("\n" + "\n".join(map(loosen, wanted)) + "\n", offsets[start])
            if found >= 0:
                return start + text.count("\n", offsets[start], found)
            self._files.charge(len(text) // 8)
        raise Misfit

    def _text(self, level: int) -> tuple[str, list[int]]:
        if level not in self._loosened:
            lines = list(map(_LOOSENINGS[level], self._lines))
            offsets = [0]
            for line in lines:
                offsets.append(offsets[-1] + len(line) + 1)
            self._loosened[level] = "\n" + "".join(line + "\n" for line in lines), offsets
        return self._loosened[level]
