"""What a search can find."""

from typing import Literal

from msgspec import Struct

Relation = Literal["superseded_by", "supersedes", "enforced_by", "enforces", "links_to", "linked_from"]
OPPOSITE: dict[Relation, Relation] = {
    "superseded_by": "supersedes",
    "enforced_by": "enforces",
    "links_to": "linked_from",
}


class Entry(Struct, frozen=True):
    """A record or a rule."""

    kind: Literal["record", "rule"]
    path: str
    label: str
    """What people call it: a record's number or slug, a rule's id."""
    number: int | None
    slug: str
    title: str
    status: str | None
    live: bool
    date: str | None
    summary: str


class Neighbour(Struct, frozen=True):
    relation: Relation
    clause: str
    """The part that is superseded; empty for the whole, and for the other relations."""
    path: str
    label: str
    title: str
    status: str | None
