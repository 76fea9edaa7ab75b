"""Small changes to a record that stands: its status, a correction, its invalidation."""

from hdrd.errors import HdrError
from hdrd.records.collection import Collection
from hdrd.records.dates import parse_date, today
from hdrd.records.model import Record
from hdrd.records.staleness import other_title
from hdrd.records.writing.session import Session
from hdrd.records.writing.supersede import (
    REASON_FIELD,
    change_status,
    link_records,
    mark_predecessor,
    require_unreplaced,
    unmark_predecessor,
)

_NO_EFFECT = ("proposed", "rejected")


def set_status(session: Session, record: Record, status: str, reason: str = "") -> list[Record]:
    """Returns the records that an accepted proposal now supersedes."""
    if record.status == status:
        return []
    if status == "superseded":
        raise HdrError(f"{record.path}: a superseded record names its successor.\nGive it with --by REF.")
    collection, editor = session.collection, session.edit(record)
    peers = [*collection.below(record.folder), record]
    whole = [link for link in record.superseded_by if not link.clause]
    if whole and all(link.path and collection.by_path[link.path].status in _NO_EFFECT for link in whole):
        unmark_predecessor(editor, status, peers)
        whole = []
    else:
        change_status(editor, status, peers)
    if editor.record.status != status or (whole and status in ("accepted", "proposed")):
        cause = (
            f"it is superseded by {whole[0].path or whole[0].ref}"
            if whole
            else "hdr cannot change its status"
        )
        raise HdrError(f"{record.path}: {cause}.\nWrite a new record with `hdr decide`, or edit it by hand.")
    if reason:
        editor.add_notice(f"{status.capitalize()} on {today()}: {reason}")
    elif record.status == "invalidated":  # Otherwise the line that invalidated it would stay on top.
        editor.add_notice(f"{status.capitalize()} on {today()}.")
    return _take_effect(session, record) if status == "accepted" and record.status in _NO_EFFECT else []


def _take_effect(session: Session, new: Record) -> list[Record]:
    collection, reason = session.collection, new.field(REASON_FIELD)
    ended = []
    for link in new.supersedes:
        old = collection.by_path.get(link.path)
        if old and old is not new and all(back.path != new.path for back in old.superseded_by):
            require_unreplaced(collection, old)
            mark_predecessor(collection, session.edit(old), new, link.clause, reason.value if reason else "")
            ended.append(old)
    return ended


def left_ended(collection: Collection, rejected: Record) -> list[Record]:
    """The records that name this one as their only successor."""
    return [
        old
        for old in collection.records
        if {link.path for link in old.superseded_by if link.line and not link.clause} == {rejected.path}
    ]


def supersede(session: Session, old: Record, new: Record, clause: str, reason: str) -> None:
    """Link two records that both exist, adding only the side that is missing."""
    collection = session.collection
    if old is new or (not clause and old in collection.chain(new)):
        raise HdrError(f"{new.path} cannot supersede {old.path}: that would be circular.")
    if new.status == "rejected":
        raise HdrError(f"{new.path} is rejected, so it cannot supersede {old.path}.")
    link_records(collection, session.edit(new), session.edit(old), clause, reason)


def correct(
    session: Session, record: Record, reason: str, title: str, replacement: tuple[str, str] | None
) -> None:
    editor = session.edit(record)
    if replacement:
        wrong, right = replacement
        lines = [
            number for number, line in enumerate(editor.source.lines, 1) for _ in range(line.count(wrong))
        ]
        if len(lines) != 1:
            raise HdrError(f"{record.path}: {wrong!r} occurs {len(lines)} times.\nQuote more of its line.")
        mended = editor.source.lines[lines[0] - 1].replace(wrong, right)
        editor.source.replace(lines[0], lines[0], mended.split("\n"))
    if title:
        editor.set_title(title)
        _retitle_rows(session, record, title)
    editor.add_notice(f"Corrected on {today()}: {reason}")


def invalidate(session: Session, record: Record, since: str, reason: str) -> None:
    """`invalidated_at` is when that was written down; `invalid_since` is when it stopped being true."""
    start = parse_date(since) if since else today()
    if start is None or start > today():
        raise HdrError(f"--invalid-since {since}: not a past date.\nWrite it as YYYY-MM-DD.")
    editor = session.edit(record)
    if record.status == "invalidated" and not since:
        return
    if record.status != "superseded":
        set_status(session, record, "invalidated")
    if not record.field("invalidated_at"):
        editor.set("invalidated_at", today())
    editor.set("invalid_since", start)
    editor.add_notice(f"Invalidated on {today()}: not true since {start}. {reason}".strip())


def _retitle_rows(session: Session, record: Record, title: str) -> None:
    for index in session.collection.indexes:
        for listing in index.listings:
            for row in listing.rows:
                if row.path != record.path or other_title(listing, row, record):
                    continue
                if row.place:
                    session.retitled.add(record.path)
                else:
                    lines = session.changes.edit(index.path).lines
                    lines[row.line - 1] = lines[row.line - 1].replace(
                        record.title, title.replace("|", "\\|"), 1
                    )
