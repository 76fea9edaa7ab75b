"""Copying a record from a vault outside the repository. The vault is never changed."""

import os
import re
from collections.abc import Iterable
from urllib.parse import unquote

from hdrd.errors import HdrError
from hdrd.records.collection import Collection, load_collection
from hdrd.records.config import load_config
from hdrd.records.discovery import join
from hdrd.records.formats import MARKDOWN, format_of
from hdrd.records.model import Record, Supersession
from hdrd.records.names import parse_name, slug_of
from hdrd.records.reader import parse_record, read_record, view_of
from hdrd.records.source import Source
from hdrd.records.writing.convention import preset_like
from hdrd.records.writing.decide import compose, default_folder
from hdrd.records.writing.draft import parse_draft
from hdrd.records.writing.filling import Request
from hdrd.records.writing.session import Session
from hdrd.records.writing.supersede import link_records
from hdrd.records.writing.wording import href

_PAGE_LINK = re.compile(
    r"(?<!!)\[\[(?P<page>[^\[\]|#]+)(?:#[^\[\]|]*)?(?:\|(?P<alias>[^\[\]]*))?\]\]"
    r"|\[(?P<text>[^\[\]]*)\]\((?P<file>[^():#\s]+\.md)(?:#[^()]*)?\)"
)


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
    if record.is_in_log:
        raise HdrError(
            f"{record.file}: an entry of a log cannot be promoted.\nGive its text to `hdr decide`."
        )
    return record, Source.read(f"{vault}/{record.path}")


def promote(collection: Collection, folder: str | None, record: Record, source: Source) -> str:
    """Returns the copy's path. It is exact if it fits in as it is, and else takes the folder's convention."""
    if copy := _copy_of(collection, record.slug, record.title):
        raise HdrError(
            f"{record.slug} is already in the repository, as {copy.path}.\nEdit that copy instead."
        )
    folder = default_folder(collection) if folder is None else folder
    neighbours = collection.below(folder)
    text = _out_of_the_vault(collection, folder, record, source)
    fits = all(each.number is None and each.style is record.style for each in neighbours)
    fits = fits and all(format_of(each.path) is MARKDOWN for each in (record, *neighbours))
    stands_alone = text == source.text and not (record.supersedes or record.superseded_by)
    session = Session(collection)
    if fits and stands_alone and not parse_name(record.slug).digits:
        path = session.create(join(folder, f"{record.slug}.md"), source.encode()).path
    else:
        request = _request(collection, record, text)
        request.preset = None if neighbours else preset_like(record)
        editor = compose(session, folder, request).editor
        for successor, clause in _copies(collection, record.superseded_by):
            link_records(collection, session.edit(successor), editor, clause)
        path = editor.path
    session.commit()
    return path


def _request(collection: Collection, record: Record, text: str) -> Request:
    """A predecessor or successor that is only in the vault is named in a `vault_` field."""
    draft = parse_draft(text)
    fields = {"promoted_from": record.slug}
    for name, links in (("supersedes", record.supersedes), ("superseded_by", record.superseded_by)):
        left = [slug_of(link.path or link.ref) for link in links if not _copies(collection, [link])]
        if left:
            fields[f"vault_{name}"] = ", ".join(dict.fromkeys(left))
    return Request(
        title=record.title,
        draft=draft._replace(fields=[field for field in draft.fields if field.name != "superseded_by"]),
        status=record.status if record.status and record.status != "other" else "proposed",
        date=record.date,
        supersedes=[
            f"{old.path}:{clause}".rstrip(":")
            for old, clause in _copies(collection, record.supersedes)
            if not collection.chain(old)
        ],
        fields=fields,
    )


def _out_of_the_vault(collection: Collection, folder: str, record: Record, source: Source) -> str:
    """The text, with each link to a page of the vault led to that page's copy, or else made plain."""

    def relinked(link: re.Match[str]) -> str:
        target = link["page"] or link["file"]
        copy = _copy_of(collection, unquote(target))
        if link["page"]:
            return link[0].replace(target, copy.slug, 1) if copy else link["alias"] or target
        return link[0].replace(f"]({target}", f"]({href(copy, folder)}") if copy else link["text"]

    lines = list(view_of(source.lines, record.path).lines)
    for line in {link.line for link in (*record.links, *record.wikilinks)}:
        lines[line - 1] = _PAGE_LINK.sub(relinked, lines[line - 1])
    # The copy states its own supersession, so what the prose said of the vault's is only a remark.
    as_written = parse_record(record.path, source.lines)  # A collection keeps one link of several.
    stated = {link.line for link in (*as_written.supersedes, *as_written.superseded_by)}
    for line in stated.difference(field.line for field in record.fields):
        lines[line - 1] = re.sub(r"^[\s>]*(?:[-*+] )?", r"\g<0>(In the vault) ", lines[line - 1], count=1)
    return "\n".join(lines)


def _copies(collection: Collection, links: Iterable[Supersession]) -> list[tuple[Record, str]]:
    """Of the linked records, those that were promoted, each with the clause."""
    found = ((_copy_of(collection, link.path or link.ref), link.clause) for link in links)
    return [(copy, clause) for copy, clause in found if copy]


def _copy_of(collection: Collection, slug: str, title: str = "") -> Record | None:
    for record in collection.records:
        origin = record.field("promoted_from")
        if slug_of(slug) == (origin.value if origin else record.slug) and title in ("", record.title):
            return record
    return None
