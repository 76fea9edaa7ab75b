"""Rules about what one record holds."""

import re
from collections import Counter
from collections.abc import Iterator

from hdrd.records.dates import is_period, parse_date
from hdrd.records.habits import Habits, parts_of
from hdrd.records.index import pages
from hdrd.records.labels import CORE_SECTIONS
from hdrd.records.lint.context import Context, Fault
from hdrd.records.markdown import plain
from hdrd.records.model import Record, Style
from hdrd.records.names import parse_name
from hdrd.records.reader import date_field, parse_page, parse_record
from hdrd.records.source import Source
from hdrd.workspace.git import blob, blob_ids, git_paths

_MOST_SLIPS = 2
_CONFLICT = re.compile(r"(?:<{7}|>{7})(?: \S|$)")
_NO_ANSWER = re.compile(
    r"(?i)\W*(?:chosen option\W*)?(?:$|tb[dc]\b|todo\b|undecided|to be (?:decided|determined|discussed)"
    r"|(?:pending|none|open|n/a)\W*$|(?:not|nothing) (?:yet )?(?:decided|chosen)"
    r"|no (?:decision|choice|option) (?:yet|has been|was)|we have not (?:yet )?(?:decided|chosen)"
    r"|(?:title of )?option 1[\]}])"
)


def unreadable(context: Context) -> Iterator[Fault]:
    for path, reason in context.collection.unread:
        yield Fault(path, 1, reason, "warning" if context.records else "error")
    for record in context.records:
        for problem in record.problems:
            yield Fault(record.path, problem.line, problem.value)
        if (field := date_field(record)) and record.date is None and not is_period(plain(field.value)):
            stated, named = parse_date(plain(field.value)), parse_date(parse_name(record.slug).date)
            message = f"the date {field.value!r} is ambiguous or invalid; write it as YYYY-MM-DD"
            if stated and named:
                message = f"gives the date {stated}, but its file name gives {named}"
            # Dates such as 01/02/2024 are one habit, and one date that shows their order settles them all.
            is_unordered = not stated and parse_date(plain(field.value), day_first=True)
            cause = ("date order", record.folder) if is_unordered else None
            yield Fault(record.path, field.line, message, "warning", cause)


def conflict_marker(context: Context) -> Iterator[Fault]:
    """A whole conflict in a code block is an example. `=======` alone may underline a heading."""
    paths = {record.file for record in context.records}
    paths.update(path for home in context.collection.folders for path in pages(context.collection.root, home))
    for path in sorted(paths):
        lines = context.lines(path)
        marked = [number for number, line in enumerate(lines, 1) if _CONFLICT.match(line)]
        shown = parse_page(lines, path).verbatim if marked and not _is_unmerged(context, path) else set()
        for number in marked:
            if number not in shown:
                message = "has a conflict marker; finish the merge"
                yield Fault(path, number, message, cause=("conflict", path))


def _is_unmerged(context: Context, path: str) -> bool:
    return bool(git_paths(context.root, "--literal-pathspecs", "ls-files", "-z", "--unmerged", "--", path))


def missing_field(context: Context) -> Iterator[Fault]:
    for record, part, page in _missing(context):
        if part not in CORE_SECTIONS:
            message = f"has no {part} field, which {_source(page)}; add it"
            yield Fault(
                record.path, record.title_line, message, "error", ("parts", record.path), f"no {part} field"
            )


def missing_section(context: Context) -> Iterator[Fault]:
    """Where the sections are only a habit, a record with just a decision to state gets a warning."""
    for record, part, page in _missing(context):
        if part in CORE_SECTIONS:
            name = "Options or Alternatives" if part == "options" else part.capitalize()
            is_required = (
                page or record.style is Style.FENCED or (part != "options" and not _is_short_form(record))
            )
            yield Fault(
                record.path,
                record.title_line,
                f"has no {name} section, which {_source(page)}; add it",
                "error" if is_required else "warning",
                cause=("parts", record.path),
                also=f"no {name} section",
            )


def no_choice(context: Context) -> Iterator[Fault]:
    """A proposal may still be open, unless the convention says that every record chooses."""
    for habits in context.habits:
        for record in habits.records:
            options, decision = record.section("options"), record.section("decision")
            is_open = record.status in ("proposed", "other") and not _merges_only_accepted(habits, record)
            if not options or not _said(options.text) or is_open or not record.is_live:
                continue
            if _NO_ANSWER.match(_said(decision.text)) if decision else "decision" not in parts_of(record):
                line = (decision or options).line
                yield Fault(
                    record.path, line, "lists options but chooses none; state the choice under Decision"
                )


def proposed_on_main(context: Context) -> Iterator[Fault]:
    everywhere = "proposed-on-main" in context.enabled
    proposed = {
        record.path: record
        for habits in context.habits
        for record in habits.records
        if record.status == "proposed" and (everywhere or _merges_only_accepted(habits, record))
    }
    for branch, commit in context.main.items() if proposed else ():
        for path in blob_ids(context.root, commit, list(proposed)):
            if parse_record(path, Source(blob(context.root, commit, path) or b"").lines).status == "proposed":
                record = proposed.pop(path)
                field = record.field("status")
                step = f"`hdr record status {record.short_name} accepted`"
                message = f"is on {branch} and still says proposed; accept it with {step}, or reject it"
                yield Fault(path, field.line if field else 1, message)


def _missing(context: Context) -> Iterator[tuple[Record, str, str]]:
    """Each part that a record lacks, with the page that prescribes it if it is more than a habit."""
    for habits in context.habits:
        page = habits.documented_template.path if habits.documented_template else ""
        # What cannot be read may not be missing.
        readable = [each for each in habits.records if (each.title_line or each.body) and not each.problems]
        lacks = [(record, part) for record in readable for part in habits.lacked_by(record)]
        lacking = Counter(part for _, part in lacks)
        for record, part in lacks:
            if part in CORE_SECTIONS and not record.is_live:
                continue  # Nobody fills in a record that has ended.
            if part in habits.prescribed:
                yield record, part, page
            elif record.file in context.changed or not _is_settled(habits, record, part, lacking[part]):
                yield record, part, ""


def _is_settled(habits: Habits, record: Record, part: str, lacking: int) -> bool:
    """Whether a record that is not being edited goes without a habitual part by choice.

    It does if several others do too, if it states only a decision, or if it has an outline of its own.
    """
    if part == "status" or record.style is Style.FENCED:
        return False
    if lacking > _MOST_SLIPS or part not in CORE_SECTIONS:
        return lacking > _MOST_SLIPS
    top = min((section.level for section in record.sections), default=0)
    usual = {section.name for other in habits.records if other is not record for section in other.sections}
    own = [section for section in record.sections if section.level == top and section.name not in usual]
    return len(own) > 1 or _is_short_form(record)


def _is_short_form(record: Record) -> bool:
    return {*CORE_SECTIONS} & parts_of(record) == {"decision"}


def _source(page: str) -> str:
    return f"the template in {page} has" if page else "its neighbours have"


def _merges_only_accepted(habits: Habits, record: Record) -> bool:
    return record.style is Style.FENCED or habits.forbids_proposals_on_main


def _said(text: str) -> str:
    return plain(re.sub(r"(?sm)<!--.*?(?:-->|\Z)|^#+ (?:Consequences|Confirmation)\b.*", "", text))
