"""Adds and retires notes, and finds those that repeat a decision's title or another note."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Literal, NamedTuple, Self

from msgspec import Struct

from hdrd.errors import HdrError
from hdrd.trust.entries import Note, RetiredNote
from hdrd.trust.evidence_folder import EvidenceFolder
from hdrd.trust.subjects import Subject
from hdrd.trust.words import words

REJECT_ABOVE = Fraction(70, 100)
WARN_FROM = Fraction(50, 100)
MAX_NOTE_CHARS = 2000


class Statement(NamedTuple):
    """Something already said: a decision's title, or a note."""

    kind: str
    id: str
    text: str
    words: frozenset[str]

    @classmethod
    def of(cls, said: Subject | Note) -> Self:
        kind, text = ("note", said.text) if isinstance(said, Note) else (said.kind, said.title)
        return cls(kind, said.id, text, frozenset(words(text)))


class Overlap(Struct, frozen=True):
    kind: str
    id: str
    text: str
    containment: float
    level: Literal["duplicate", "warning"]

    def __str__(self) -> str:
        return f'{self.containment:.0%} of its words are in {self.kind} {self.id}, "{self.text}"'


def active_notes(ledger: EvidenceFolder) -> list[Note]:
    retired = {entry.note for entry in ledger.entries if isinstance(entry, RetiredNote)}
    return [entry for entry in ledger.entries if isinstance(entry, Note) and entry.id not in retired]


def add(ledger: EvidenceFolder, subjects: Iterable[Subject], text: str) -> tuple[Note | None, list[Overlap]]:
    """The new note, or None if it is a duplicate, and what it overlaps."""
    if len(text) > MAX_NOTE_CHARS:
        raise HdrError(f"The note has {len(text)} characters; the limit is {MAX_NOTE_CHARS}.\nShorten it.")
    if not words(text):
        raise HdrError("The note holds no words.\nSay what you observed.")
    found = _overlaps(text, [*_titles(subjects), *map(Statement.of, active_notes(ledger))])
    is_duplicate = any(overlap.level == "duplicate" for overlap in found)
    return None if is_duplicate else ledger.add(Note, text=text.strip()), found


def retire(ledger: EvidenceFolder, note_id: str) -> None:
    if all(note.id != note_id for note in active_notes(ledger)):
        raise HdrError(f"--retire {note_id}: no such active note.\n`hdr note --list` gives the ids.")
    ledger.add(RetiredNote, note=note_id)


def reconcile(subjects: Iterable[Subject], notes: list[Note]) -> Iterator[tuple[Note, Overlap]]:
    """Each overlap of a note with a live decision's title or with an earlier note."""
    said = _titles(subjects)
    for note in notes:
        yield from ((note, overlap) for overlap in _overlaps(note.text, said))
        said.append(Statement.of(note))


def _titles(subjects: Iterable[Subject]) -> list[Statement]:
    return [Statement.of(subject) for subject in subjects if subject.is_live]


def _overlaps(text: str, others: Iterable[Statement]) -> list[Overlap]:
    """The statements that contain at least half of the text's distinct words, most first."""
    own = frozenset(words(text))
    found = []
    for other in others:
        shared = len(own & other.words)
        if shared and (share := Fraction(shared, len(own))) >= WARN_FROM:
            level: Literal["duplicate", "warning"] = "duplicate" if share > REJECT_ABOVE else "warning"
            found.append(Overlap(other.kind, other.id, other.text, float(share), level))
    return sorted(found, key=lambda overlap: -overlap.containment)
