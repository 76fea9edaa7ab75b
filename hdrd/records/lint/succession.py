"""Rules about supersession."""

import posixpath
import re
from collections.abc import Iterator

from hdrd.records.lint.context import Context, Fault, Mend, Severity, missing
from hdrd.records.lint.fixing import missing_side
from hdrd.records.model import Record, Supersession
from hdrd.records.names import EXTENSIONS
from hdrd.records.supersession import SOME_PART


def one_sided(context: Context) -> Iterator[Fault]:
    by_path = context.collection.by_path
    for record in context.records:
        for link in record.supersedes if record.status not in ("proposed", "rejected") else ():
            old = by_path.get(link.path)
            if old and link.line and old is not record and not _states(old.superseded_by, record):
                message = f"supersedes {old.path}, which does not say so; {_step(old, record, link)}"
                mend = _mend(old, record, link, old_says_so=False)
                yield Fault(record.path, link.line, message, cause=("pair", old.path, record.path), mend=mend)
        for link in record.superseded_by:
            new = by_path.get(link.path)
            if not new or not link.line or new is record or new.status == "rejected":
                continue
            cause = ("pair", record.path, new.path)
            if not _states(new.supersedes, record) and not _refers_to(context, new, record):
                message = f"is superseded by {new.path}, which does not say so; {_step(record, new, link)}"
                mend = _mend(record, new, link, old_says_so=True)
                yield Fault(
                    record.path, link.line, message, _severity_of_silence(context, new), cause, mend=mend
                )
            elif not link.clause and record.status in ("accepted", "proposed") and new.status != "proposed":
                message = f"is superseded by {new.path} yet {record.status}; {_step(record, new, link)}"
                yield Fault(
                    record.path,
                    link.line,
                    message,
                    cause=cause,
                    mend=_mend(record, new, link, old_says_so=False),
                )


def by_rejected(context: Context) -> Iterator[Fault]:
    for record in context.records:
        successors = [(link, context.collection.by_path.get(link.path)) for link in record.superseded_by]
        is_replaced = any(new and new.status != "rejected" and not link.clause for link, new in successors)
        for link, new in () if is_replaced else successors:
            if new and new.status == "rejected" and new is not record:
                message = (
                    f"is superseded by {new.path}, which was rejected; "
                    f"let it stand with `hdr record status {record.short_name} accepted`, "
                    "or name the record that did replace it"
                )
                yield Fault(record.path, link.line, message, cause=("pair", record.path, new.path))


def _mend(old: Record, new: Record, link: Supersession, *, old_says_so: bool) -> Mend | None:
    """Only a successor that is in force, with no rival, ends a record without a person's word."""
    has_rival = any(each.path != new.path and not each.clause for each in old.superseded_by)
    is_in_force = new.status in ("accepted", None) and new.is_live
    if link.clause == SOME_PART or not (old_says_so or (is_in_force and not has_rival)):
        return None
    return missing_side(old, new, link.clause, old_says_so=old_says_so)


def dangling(context: Context) -> Iterator[Fault]:
    for record in context.records:
        for verb, links in (("supersedes", record.supersedes), ("is superseded by", record.superseded_by)):
            for link in links:
                if (
                    link.path
                    or "://" in link.ref
                    or (link.ref.endswith(EXTENSIONS) and context.files.named(link.ref, record))
                ):
                    continue
                is_shared = context.collection.matches(link.ref, record.folder)
                cause = "several records; give the file name" if is_shared else "no record"
                path = posixpath.normpath(posixpath.join(record.folder, link.ref.partition("#")[0]))
                yield Fault(
                    record.path,
                    link.line,
                    f"{verb} {link.ref}, which names {cause}",
                    cause=missing(context, path),
                )
        if record.status == "superseded" and not (
            record.superseded_by or record.field("vault_superseded_by")
        ):
            field = record.field("status")
            step = f"`hdr record status {record.short_name} superseded --by REF`"
            # A status that says more may name a successor that is no record.
            is_bare = len((record.status_raw or "").split()) < 3
            message = f"is superseded, but by no record; name the successor with {step}"
            yield Fault(record.path, field.line if field else 1, message, "error" if is_bare else "warning")


def circular(context: Context) -> Iterator[Fault]:
    """Two records may each replace a clause of the other, so only whole supersession counts."""
    collection = context.collection
    for record in context.records:
        for link in record.superseded_by:
            successor = collection.by_path.get(link.path)
            if (
                successor
                and not link.clause
                and any(each is record for each in (successor, *collection.chain(successor)))
            ):
                message = f"supersession is circular: it leads through {successor.path} back to this record"
                circle = min(
                    each.path
                    for each in (record, *collection.chain(record))
                    if each is record or record in collection.chain(each)
                )
                yield Fault(record.path, link.line, message, cause=("circle", circle))


def _severity_of_silence(context: Context, successor: Record) -> Severity:
    """A documented template with no place for the predecessor leaves that side optional."""
    home = context.collection.home(successor)
    template = next((habits.documented_template for habits in context.habits if habits.home == home), None)
    return "warning" if template and not template.field("supersedes") else "error"


def _states(links: tuple[Supersession, ...], other: Record) -> bool:
    return any(link.line and link.path == other.path for link in links)


def _refers_to(context: Context, new: Record, old: Record) -> bool:
    """Whether a reader of the successor is led to the old record, by a link or in words."""
    if any(each is old for each in context.collection.linked(new)):
        return True
    name = re.compile(rf"(?i)(?<![\w-])(?:adr[- ]?0*{old.number}|{re.escape(old.label)})(?!\d)")
    lines = (new.title, *new.body.split("\n\n"))
    return any(re.search(r"(?i)super[sc]ed|replac", line) and name.search(line) for line in lines)


def _step(old: Record, new: Record, link: Supersession) -> str:
    clause = " --clause CLAUSE" if link.clause else ""
    return f"run `hdr record status {old.slug} superseded --by {new.slug}{clause}`"
