"""A record's or a rule's file, read into what the cache keeps of it."""

import re
from typing import NamedTuple

import msgspec
from msgspec import Struct

from hdrd.decisions.model import DECISIONS_FOLDER, InvalidDecision, Ruling
from hdrd.decisions.parse import MAX_FILE_BYTES, parse_decision
from hdrd.errors import reason
from hdrd.files.view import read_regular
from hdrd.records.collection import is_local
from hdrd.records.markdown import plain
from hdrd.records.model import Record
from hdrd.records.reader import date_field, read_record
from hdrd.records.search.model import Entry
from hdrd.records.search.prose import MAX_CHARACTERS
from hdrd.records.search.similarity import Profile
from hdrd.records.search.terms import storable, terms
from hdrd.text import one_line

_CAMEL_CASE = re.compile(r"\b[A-Za-z]{0,40}[a-z][A-Z][A-Za-z]{0,60}")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_NOT_A_SUMMARY = re.compile(r"(?ms)<!--.*?(?:-->|\Z)|^(?:#|```|~~~|---)[^\n]*")


class Outline(Struct):
    """What it takes to link a document to the others."""

    record: Record | None = None
    supersedes_rules: tuple[str, ...] = ()


class Document(NamedTuple):
    entry: Entry
    outline: Outline
    profile: Profile | None
    texts: tuple[str, str, str]
    """The terms of its name, title and body."""


def read_document(root: str, path: str) -> tuple[Document | None, str]:
    """The document, and why it is missing or incomplete."""
    if not (path.startswith(f"{DECISIONS_FOLDER}/") and path.endswith(".json")):
        record = read_record(root, path)
        unread = "" if record.body or not record.problems else f"{path}: {record.problems[0].value}"
        return _of_record(record), unread
    try:
        return _of_rule(root, path), ""
    except OSError as error:
        return None, f"{path}: {reason(error)}"
    except InvalidDecision as error:
        return None, str(error.problems[0])


def _of_record(record: Record) -> Document:
    path, slug, title = map(storable, (record.path, record.slug, record.title))
    decision = record.section("decision")
    summary = _summary(decision.text if decision else "") or _summary(record.body)
    label = storable(record.short_name)
    entry = Entry(
        "record", path, label, record.number, slug, title, record.status, True, record.date, summary
    )
    dated = date_field(record)
    outline = Record(
        path=path,
        number=record.number,
        slug=slug,
        title=title,
        status=record.status,
        date=record.date,
        fields=(dated,) if dated else (),
        supersedes=record.supersedes,
        superseded_by=record.superseded_by,
        links=tuple(link for link in record.links if is_local(link.value)),
        wikilinks=record.wikilinks,
        enforced_by=record.enforced_by,
    )
    fields = " ".join(field.value for field in record.fields if field.name not in ("status", "date", "title"))
    name = f"{slug} {'' if record.number is None else record.number}"
    texts = _searchable(name), _searchable(title), _searchable(f"{fields}\n{record.body}")
    return Document(entry, Outline(outline), Profile.of(title, record.body), texts)


def _of_rule(root: str, path: str) -> Document:
    rule = parse_decision(read_regular(f"{root}/{path}", MAX_FILE_BYTES), path)
    ruling, last = rule.last_ruling, rule.history[-1]
    live = isinstance(last, Ruling)
    status = "active" if live else "retired"
    title, summary = storable(ruling.title), storable(one_line(last.rationale))
    entry = Entry("rule", storable(path), rule.id, None, rule.id, title, status, live, last.date, summary)
    body = [ruling.rationale, "" if live else last.rationale, ruling.check.kind]
    body += map(str, msgspec.structs.astuple(ruling.check))
    texts = _searchable(rule.id), _searchable(title), _searchable(" ".join(body))
    return Document(entry, Outline(supersedes_rules=rule.supersedes), None, texts)


def _summary(markdown: str) -> str:
    return one_line(plain(" ".join(_NOT_A_SUMMARY.sub("", markdown[:2000]).split())[:400]))


def _searchable(text: str) -> str:
    """`CommandRouter` is found by `router` too."""
    text = text[:MAX_CHARACTERS]
    humps = _HUMP.sub(" ", " ".join(_CAMEL_CASE.findall(text)))
    return " ".join(terms(f"{text} {humps}"))
