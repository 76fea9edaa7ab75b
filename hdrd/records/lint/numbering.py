"""Rules about numbers."""

import re
from collections import defaultdict
from collections.abc import Iterator

from hdrd.records import names
from hdrd.records.habits import Habits
from hdrd.records.history import Past, past_of
from hdrd.records.lint.context import ALREADY_SAID, Context, Fault
from hdrd.records.model import Record
from hdrd.records.reader import parse_record
from hdrd.records.source import Source
from hdrd.text import some
from hdrd.workspace.git import blob, git

_DUPLICATE = re.compile(r"(?i)duplicate|colli[sd]|twice|same number|share")


def duplicate(context: Context) -> Iterator[Fault]:
    for habits in context.habits:
        sharing = defaultdict(list)
        for record in habits.records:
            if record.number is not None:
                sharing[_series(habits, record.path), record.number].append(record)
        for (series, number), group in sharing.items():
            for record in group if len(group) > 1 and not _is_acknowledged(context, group) else ():
                others = some([other.path for other in group[:7] if other is not record])
                step = f"`hdr record renumber {record.short_name}` moves the newer one"
                yield Fault(
                    record.path,
                    record.title_line,
                    f"shares number {record.label} with {others}; {step}",
                    cause=("number", habits.home, series, number),
                    also=ALREADY_SAID,
                    identity=str(number),
                )


def _is_acknowledged(context: Context, group: list[Record]) -> bool:
    """Whether an index lists all of them, and its page speaks of that number as a duplicate."""
    paths, number = {record.path for record in group}, re.compile(rf"(?<![\w.#]){group[0].label}(?!\w)")
    return any(
        paths <= {row.path for listing in index.listings for row in listing.rows}
        and any(
            _DUPLICATE.search(line) and number.search(line) and "](" not in line and "|" not in line
            for line in index.lines
        )
        for index in context.collection.indexes
    )


def reused(context: Context) -> Iterator[Fault]:
    """The number was another record's first: one that was deleted, or that is on another branch."""
    for habits in context.habits:
        others = [folder for folder in context.collection.folders if folder != habits.home]
        past = past_of(context.root, habits.home, others)
        vanished = _vanished(context, habits, past) if past else {}
        for record in habits.records:
            for path in vanished.get((_series(habits, record.path), record.number), []):
                if (
                    past
                    and _came_first(context, path, record, past)
                    and not _is_being_renamed(context, path, record, past)
                ):
                    step = f"give this one a new number with `hdr record renumber {record.slug}`"
                    message = f"reuses number {record.label}, which was {path}; {step}"
                    yield Fault(
                        record.path, record.title_line, message, cause=("reused", record.path), also=path
                    )


def mismatch(context: Context) -> Iterator[Fault]:
    for record in context.records:
        field = record.field("number")
        stated = [(field.line, field.value)] if field else []
        stated += [(record.title_line, record.title_prefix)]
        for line, text in stated:
            digits = re.search(r"[0-9]{1,9}", text)
            if digits and record.number is not None and int(digits[0]) != record.number:
                message = f"calls itself {digits[0]}, but its file is number {record.label}"
                yield Fault(record.path, line, message, cause=("own number", record.path))


def _series(habits: Habits, path: str) -> tuple[str, str]:
    """Numbers are unique within a prefix (`ADR-1` and `RFC-1`), and perhaps only within a subfolder."""
    slug = names.slug_of(path)
    prefix = re.sub("[^a-z]|adr", "", names.parse_name(slug).prefix.lower())
    return prefix, path.rpartition(slug)[0] if habits.numbers_by_subfolder else ""


def _vanished(
    context: Context, habits: Habits, past: Past
) -> dict[tuple[tuple[str, str], int | None], list[str]]:
    """The numbered records that git knows and the work tree does not have under any name."""
    present = {names.parse_name(record.slug).words for record in habits.records}
    found = defaultdict(list)
    for path in past.added:
        slug = names.slug_of(path)
        name = names.parse_name(slug)
        is_record = path.lower().endswith(names.EXTENSIONS) and name.digits and not names.is_page(slug)
        if (
            is_record
            and name.words not in present
            and path not in past.renamed
            and path not in context.files.paths
        ):
            found[_series(habits, path), name.number].append(path)
    return found


def _came_first(context: Context, path: str, record: Record, past: Past) -> bool:
    """The main branch has the right to a number, however early a draft elsewhere took it."""
    if _main_had(context, record.path) != (was_on_main := _main_had(context, path)):
        return was_on_main
    return record.path not in past.added or past.added[path] <= past.added[record.path]


def _main_had(context: Context, path: str) -> bool:
    """A draft that was dropped before its branch was merged never was on the main branch."""
    options = ("--literal-pathspecs", "rev-list", "-1", "--first-parent")
    return bool(context.main and git(context.root, *options, *context.main.values(), "--", path))


def _is_being_renamed(context: Context, path: str, record: Record, past: Past) -> bool:
    """Before the commit, git cannot tell a rename from a deletion; most lines in common can."""
    before = None if record.path in past.added else blob(context.root, "HEAD", path)
    body = parse_record(path, Source(before or b"").lines).body
    lines = [line for line in body.split("\n") if line.strip() and not line.startswith("#")]
    kept = sum(len(line) for line in lines if line in record.body)
    return kept * 2 > sum(map(len, lines))
