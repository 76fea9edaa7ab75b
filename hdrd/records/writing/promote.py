"""Copying a record from a vault outside the repository. The vault is never changed."""

import os

from hdrd.errors import HdrError
from hdrd.records.collection import Collection, load_collection
from hdrd.records.config import load_config
from hdrd.records.discovery import join
from hdrd.records.model import Record
from hdrd.records.names import parse_name, slug_of
from hdrd.records.reader import read_record
from hdrd.records.source import Source
from hdrd.records.writing.decide import Request, decide, default_folder
from hdrd.records.writing.draft import parse_draft
from hdrd.records.writing.session import Session


def find_in_vault(root: str, ref: str, vault: str | None) -> tuple[Record, Source]:
    """`ref` is a file, or names a record in the vault."""
    configured = load_config(root).records.vault
    vault = vault or (configured and os.path.join(root, os.path.expanduser(configured)))
    if os.path.isfile(ref):
        folder, name = os.path.split(os.path.abspath(ref))
        return read_record(folder, name), Source.read(ref)
    if not vault:
        raise HdrError(f"{ref}: no such file.\nGive the record's path, or its vault with --vault.")
    if not os.path.isdir(vault):
        raise HdrError(f"{vault}: no such folder.\nGive the folder that holds the vault's records.")
    vault = os.path.realpath(vault)
    record = load_collection(vault, vault).find(ref)
    return record, Source.read(f"{vault}/{record.path}")


def promote(collection: Collection, folder: str | None, record: Record, source: Source) -> str:
    """Returns the copy's path. It is exact if it fits in as it is, and else takes the folder's convention."""
    if copy := _copy_of(collection, record.slug, record.title):
        raise HdrError(
            f"{record.slug} is already in the repository, as {copy.path}.\nEdit that copy instead."
        )
    folder = default_folder(collection) if folder is None else folder
    if not parse_name(record.slug).digits and all(
        each.number is None and each.style is record.style for each in collection.below(folder)
    ):
        session = Session(collection)
        path = session.create(join(folder, f"{record.slug}.md"), source.encode()).path
        session.commit()
        return path
    draft = parse_draft(source.text)
    fields = {"promoted_from": record.slug}
    for name, links in (("supersedes", record.supersedes), ("superseded_by", record.superseded_by)):
        if links:
            fields[f"vault_{name}"] = ", ".join(dict.fromkeys(link.ref for link in links))
    kept = [field for field in draft.fields if field.name != "superseded_by"]
    promoted = ((_copy_of(collection, link.ref), link.clause) for link in record.supersedes)
    request = Request(
        title=record.title,
        draft=draft._replace(fields=kept),
        status=record.status if record.status and record.status != "other" else "proposed",
        date=record.date,
        supersedes=[f"{old.path}:{clause}".rstrip(":") for old, clause in promoted if old and old.is_live],
        fields=fields,
    )
    return decide(collection, folder, request).record.path


def _copy_of(collection: Collection, slug: str, title: str = "") -> Record | None:
    for record in collection.records:
        origin = record.field("promoted_from")
        if slug_of(slug) == (origin.value if origin else record.slug) and title in ("", record.title):
            return record
    return None
