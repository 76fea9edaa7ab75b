"""Rules about supersession."""

import re
from collections.abc import Iterator

from hdrd.records.lint.context import Context, Fault, Severity
from hdrd.records.model import Record, Supersession


def one_sided(context: Context) -> Iterator[Fault]:
    by_path = context.collection.by_path
    for record in context.records:
        for link in record.supersedes if record.status not in ("proposed", "rejected") else ():
            old = by_path.get(link.path)
            if old and link.line and old is not record and not _states(old.superseded_by, record):
                yield Fault(
                    record.path,
                    link.line,
                    f"supersedes {old.path}, which does not say so; {_step(old, record, link)}",
                )
        for link in record.superseded_by:
            new = by_path.get(link.path)
            if not new or not link.line or new is record:
                continue
            if not _states(new.supersedes, record) and not _says_in_prose(new, record):
                message = f"is superseded by {new.path}, which does not say so; {_step(record, new, link)}"
                yield Fault(record.path, link.line, message, _severity_of_silence(context, new))
            elif not link.clause and record.status in ("accepted", "proposed"):
                message = f"is superseded by {new.path} yet {record.status}; {_step(record, new, link)}"
                yield Fault(record.path, link.line, message)


def dangling(context: Context) -> Iterator[Fault]:
    for record in context.records:
        for verb, links in (("supersedes", record.supersedes), ("is superseded by", record.superseded_by)):
            for link in links:
                if (
                    link.path
                    or "://" in link.ref
                    or (link.ref.endswith(".md") and context.files.named(link.ref, record))
                ):
                    continue
                is_shared = context.collection.matches(link.ref, record.folder)
                cause = "several records; give the file name" if is_shared else "no record"
                yield Fault(record.path, link.line, f"{verb} {link.ref}, which names {cause}")
        if record.status == "superseded" and not (
            record.superseded_by or record.field("vault_superseded_by")
        ):
            field = record.field("status")
            step = f"`hdr record status {record.label} superseded --by REF`"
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
                yield Fault(record.path, link.line, message)


def _severity_of_silence(context: Context, successor: Record) -> Severity:
    """A documented template with no place for the predecessor leaves that side optional."""
    home = context.collection.home(successor)
    template = next((habits.documented_template for habits in context.habits if habits.home == home), None)
    return "warning" if template and not template.field("supersedes") else "error"


def _states(links: tuple[Supersession, ...], other: Record) -> bool:
    return any(link.line and link.path == other.path for link in links)


def _says_in_prose(new: Record, old: Record) -> bool:
    name = re.compile(rf"(?i)(?<![\w-])(?:adr[- ]?0*{old.number}|{re.escape(old.label)})(?!\d)")
    lines = (new.title, *new.body.split("\n\n"))
    return any(re.search(r"(?i)super[sc]ed|replac", line) and name.search(line) for line in lines)


def _step(old: Record, new: Record, link: Supersession) -> str:
    clause = " --clause CLAUSE" if link.clause else ""
    return f"run `hdr record status {old.slug} superseded --by {new.slug}{clause}`"
