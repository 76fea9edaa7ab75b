"""The text of an index's rows and cells, in the form that its other rows have."""

import re
from urllib.parse import unquote

from hdrd.records import names
from hdrd.records.collection import Collection
from hdrd.records.formats import MARKDOWN, format_of
from hdrd.records.formats.base import AS_IS, Like
from hdrd.records.index import Index, Listing, Row
from hdrd.records.markdown import cells, plain
from hdrd.records.model import Record
from hdrd.records.reader import view_of
from hdrd.records.staleness import names_record
from hdrd.records.statuses import normalise_status
from hdrd.records.writing.wording import href, spell_status

_LINK = re.compile(r"\[((?:[^\[\]\\]|\\.)*)\]\([^()]*\)")
_LEGEND_ENTRY = re.compile(r"[-*+] (?P<mark>[^\x00-\x7f\w]{1,4}) (?P<word>\w+)\s*")


class RowWriter:
    def __init__(self, collection: Collection, index: Index, listing: Listing) -> None:
        self._collection = collection
        self._index = index
        self._listing = listing
        self.rows = [(row, collection.by_path[row.path]) for row in listing.rows if row.path]
        self._statuses = [cell.text for row in listing.rows if (cell := listing.cell(row, "status"))]
        entries = filter(None, map(_LEGEND_ENTRY.fullmatch, index.lines))
        self._legend = {normalise_status(each["word"]): each["mark"] for each in entries}
        top = index.lines[listing.block.line - 1 : listing.block.line + 2]
        self._is_aligned = len(top) == 3 and len(set(map(len, top))) == 1 and not listing.is_translated
        # The best row to imitate is the last that shows its record's title.
        ranked = sorted(self.rows, key=lambda pair: pair[1].title in row_text(index.lines, pair[0]))
        self._sample = ranked[-1] if ranked else None

    def new(self, record: Record) -> str:
        if format_of(self._index.path) is not MARKDOWN and self._sample and not self._listing.columns:
            return self._new_entry(record, *self._sample)
        if not self._listing.columns:
            return self._marked(self._new_item(record), record)
        values = []
        for at, column in enumerate(self._listing.columns):
            like = self._listing.cell(self._sample[0], column) if self._sample else None
            value = self._own_link(at, record) or self._new_cell(column, record, like.text if like else "")
            values.append(value.ljust(like.end - like.start - 2) if like and self._is_aligned else value)
        return f"| {' | '.join(values)} |"

    def updated(self, text: str, record: Record, columns: set[str]) -> str:
        if not self._listing.columns:
            return self._marked(text, record)
        for column, cell in reversed(list(zip(self._listing.columns, cells(text), strict=False))):
            if column in columns:
                value = self._status(record, cell.text) if column == "status" else self._value(column, record)
                if column == "title" and _LINK.search(cell.text):
                    value = self._link(value, record)
                padded = f" {value} ".ljust(cell.end - cell.start if self._is_aligned else 0)
                text = text[: cell.start] + padded + text[cell.end :]
        return text

    def relinked(self, row: Row, record: Record) -> str:
        text = row_text(self._index.lines, row)
        old = names.parse_name(slug := names.slug_of(row.ref))

        def relink(link: re.Match[str]) -> str:
            label = link[1].replace(slug, record.slug) if slug in link[1] else link[1]
            if old.digits and slug not in link[1]:
                label = label.replace(old.digits, record.label, 1)
            return self._link(label, record) if slug in unquote(link[0]) else link[0]

        return _LINK.sub(relink, text) if _LINK.search(text) else text.replace(slug, record.slug)

    def _link(self, text: str, record: Record) -> str:
        return f"[{text}]({href(record, self._index.folder)})"

    def _marked(self, item: str, record: Record) -> str:
        """A list item whose symbol the page explains (`- ✅ Accepted`) gets that of the record's status."""
        opening, bracket, rest = item.partition("[")
        present = next((mark for mark in self._legend.values() if f"{mark} " in opening), None)
        if present is None or record.status in (None, "other"):
            return item
        mark = self._legend.get(record.status or "")
        return opening.replace(f"{present} ", f"{mark} " if mark else "") + bracket + rest

    def _new_entry(self, record: Record, row: Row, sample: Record) -> str:
        """In another format: a list item, an entry of a toctree, or an `include::` with a line above it."""
        index = self._index
        own = index.lines[row.line - 1]
        if bullet := re.match(r"\s*[-*+#.\d]+ ", own):
            item = self._new_item(record).lstrip().partition(" ")[2]
            return bullet[0] + format_of(index.path).inline(item, Like(index.path, index.lines))
        if "<" in own and sample.title not in own:
            own = re.sub(r"\S.*<(.*)>", r"\1", own)
        return "\n" * own.startswith("include::") + self._imitation(own, record)

    def _new_item(self, record: Record) -> str:
        """A list item like the sample's, without the remark that may follow its link and title."""
        shown = view_of(self._index.lines, self._index.path).lines
        line = shown[self._sample[0].line - 1] if self._sample else "- ["
        if not self._sample or self._sample[1].title not in line:
            return line.partition("[")[0] + self._link(record.title, record)
        title, link = self._sample[1].title, _LINK.search(line)
        return self._imitation(
            line[: max(link.end() if link else len(line), line.find(title) + len(title))], record
        )

    def _own_link(self, column: int, record: Record) -> str:
        """A cell that links to the record, spelled as the sample's is in a table that is not Markdown."""
        if not self._sample or not self._listing.is_translated:
            return ""
        (row, sample), index = self._sample, self._index
        link = next((_LINK.match(cell.text) for cell in row.cells[column : column + 1]), None)
        if not link or row.ref not in link[0]:
            return ""
        label = link[1].replace(sample.title, "").replace(row.ref.removeprefix("ref://"), "")
        words = [word for word in re.findall(r"[^\W\d]+", label) if word.upper() != "ADR"]
        if len(words) > (self._listing.columns[column] != "title"):
            return ""  # The label is in the author's own words.
        rows = dict(view_of(index.lines, index.path).tables)[self._listing.block]
        line, cell = rows[row.place][column]
        own = index.lines[line - 1][cell.start : cell.end].strip()
        like, form = Like(index.path, index.lines), format_of(index.path)
        is_whole = own.endswith(("]", "`", "_", ">>")) and link[1].count(sample.title) <= own.count(
            sample.title
        )
        titled = self._imitation(own, record).replace(record.title, form.inline(record.title, like))
        return AS_IS + _escaped(titled) if is_whole else ""

    def _new_cell(self, column: str, record: Record, like: str) -> str:
        if self._sample:
            sample = self._sample[1]
            is_own_link = sample.slug in like and column not in ("title", "status")
            if column == "id" or is_own_link or (column == "title" and sample.title in like):
                return _escaped(self._imitation(like, record))
        value = self._value(column, record)
        is_linked = column == "title" and (_LINK.search(like) or "id" not in self._listing.columns)
        return self._link(value, record) if is_linked else value

    def _imitation(self, text: str, record: Record) -> str:
        """`text`, which is about the sample, reworded to be about `record`."""
        if self._sample is None:
            return text
        row, sample = self._sample
        swaps = {str(sample.number): str(record.number or record.label), sample.label: record.label}
        swaps |= {sample.title: record.title, sample.slug: record.slug}
        if row.ref.endswith(names.EXTENSIONS) and "://" not in row.ref and not row.ref.startswith("/"):
            swaps[row.ref] = "./" * row.ref.startswith("./") + href(record, self._index.folder)
        pattern = "|".join(map(re.escape, sorted(swaps, key=len, reverse=True)))
        return re.sub(rf"(?<!\d)(?:{pattern})(?!\d)", lambda found: swaps[found[0]], text)

    def _value(self, column: str, record: Record) -> str:
        if column == "id":
            return self._link(record.label, record)
        if column in ("supersedes", "superseded_by"):
            return ", ".join(map(self._collection.label_of, getattr(record, column)))
        if column == "guard_tests":
            return ", ".join(f"`{test.value}`" for test in record.guard_tests) or "none"
        if column == "status":
            return self._status(record)
        field = record.field(column)
        own = {"title": record.title, "date": record.date or ""}
        return _escaped(own.get(column, field.value if field else ""))

    def _status(self, record: Record, present: str = "") -> str:
        """A `present` cell that is right as far as it goes keeps its wording."""
        if record.status is None or record.status == "other":
            return _escaped(plain(record.status_raw or ""))
        word = spell_status(record.status, self._statuses or [record.status_raw or ""])
        links = () if "superseded_by" in self._listing.columns else record.superseded_by
        label = self._collection.label_of
        if record.is_live and record.superseded_by:
            is_kept = present != word and normalise_status(present) == record.status
            opening = present if is_kept else f"{word} in part"
            untold = (link for link in links if not names_record(opening, label(link)))
            return _escaped(
                "; ".join([opening, *(f"{link.clause} superseded by {label(link)}" for link in untold)])
            )
        whole = [label(link) for link in links if not link.clause]
        return _escaped(f"{word} by {', '.join(whole)}" if whole and record.status == "superseded" else word)


def row_text(lines: list[str], row: Row) -> str:
    """The row as one line. That of a table in another format is given as Markdown."""
    return (
        f"| {' | '.join(_escaped(cell.text) for cell in row.cells)} |" if row.place else lines[row.line - 1]
    )


def _escaped(text: str) -> str:
    return re.sub(r"(?<!\\)\|", r"\\|", " ".join(text.split()))
