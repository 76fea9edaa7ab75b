"""Rules about the tests that a live record, or its row in the index, names as its proof."""

import re
from collections.abc import Iterator

from hdrd.records.lint.context import Context, Fault
from hdrd.records.model import Mention, Record, split_test
from hdrd.text import some


def missing(context: Context) -> Iterator[Fault]:
    for record, test, files in _guard_tests(context):
        place = (test.source or record.path, test.line)
        name = split_test(test.value)[1].rpartition("::")[2].partition("[")[0]
        if not files:
            yield Fault(
                *place,
                f"the guard test {test.value} of {record.label} does not exist; write it, or mend the path",
                cause=("missing", split_test(test.value)[0]),
            )
        elif name and not any(name in _text(context, path) for path in files):
            yield Fault(*place, f"the guard test {name} of {record.label} does not exist in {some(files)}")


def unlinked(context: Context) -> Iterator[Fault]:
    """Of the files that a glob matches, one has to mention the record."""
    for record, test, files in _guard_tests(context):
        mention = _mention(record)
        if files and not any(mention.search(_text(context, path)) for path in files):
            name = record.slug if record.number is None else f"ADR-{record.short_name}"
            message = (
                f"the guard test {test.value} does not mention the record; name {name} in its doc comment"
            )
            yield Fault(test.source or record.path, test.line, message)


def _guard_tests(context: Context) -> Iterator[tuple[Record, Mention, list[str]]]:
    """A proposal's tests may not be written yet."""
    for record in context.live:
        for test in record.guard_tests if record.status != "proposed" else ():
            path = split_test(test.value)[0]
            is_file = context.read(path) is not None
            yield record, test, [path] if is_file else context.files.matching(path, record)


def _mention(record: Record) -> re.Pattern[str]:
    forms = [re.escape(record.slug)] if not record.slug.isdigit() else []
    if record.number is not None:
        forms.append(rf"(?:adr|record|decision)s?[-_ #/]{{0,2}}0*{record.number}(?!\d)")
    if record.short_name != record.label:
        forms.append(rf"{re.escape(record.short_name)}(?!\d)")
    if record.label.startswith("0"):
        forms.append(rf"(?<![\w.]){record.label}(?!\d)")
    return re.compile("|".join(forms), re.IGNORECASE)


def _text(context: Context, path: str) -> str:
    return (context.read(path) or b"").decode(errors="replace")
