"""The texts that an agent is shown, cut to their budgets."""

from hdrd.text import counted, one_line, printable
from hdrd.trust.scan import Concern
from hdrd.trust.subjects import Subject

MAX_TEXT_CHARS = 1200
_LEAST_DECISION_CHARS = 300
_DUE_LINE_CHARS = 260
_DUE_HEADING = "Decisions due for verification, worst first (`hdr verify scan` gives each next step):"


def briefing(record: Subject) -> str:
    """The record's decision and invariants in at most MAX_TEXT_CHARS. The invariants get the room first."""
    status = f", {record.status}" if record.status and record.status != "accepted" else ""
    name = f"{record.id} " if record.id != record.path else ""
    lines = [
        _fit(
            f'Decision record {name}"{one_line(record.title, 150)}" ({record.path}{status}) applies here.',
            450,
        )
    ]
    if record.replaced_parts:
        lines.append(_fit(f"Superseded in part: {'; '.join(record.replaced_parts)}", 150))
    room = MAX_TEXT_CHARS - sum(len(line) + 1 for line in lines)
    decision = f"Decision: {record.structure.decision}" if record.structure.decision else ""
    invariants = [_fit(f"- {text}", 240) for text in record.structure.invariants]
    listed = (
        _within(room - min(len(decision), _LEAST_DECISION_CHARS) - 1, "Invariants:", invariants)
        if invariants
        else ""
    )
    return "\n".join(filter(None, [*lines, _fit(decision, room - len(listed) - 1), listed]))


def due_list(lines: list[str], budget: int) -> str:
    return _within(budget, _DUE_HEADING, lines) if lines else ""


def due_line(concern: Concern) -> str:
    about = f'{concern.id} "{one_line(concern.title, 60)}": ' if concern.id else ""
    return _fit(f"- {about}{concern.message}", _DUE_LINE_CHARS)


def _fit(text: str, limit: int) -> str:
    return one_line(printable(text[: limit * 2]), limit)


def _within(budget: int, heading: str, lines: list[str]) -> str:
    """The heading, as many lines as fit, and a count of the rest."""
    whole = "\n".join([heading, *lines])
    if len(whole) <= budget:
        return whole
    kept = [heading]
    room = budget - len(heading) - len(f"\n…and {len(lines)} more items.")
    for line in lines:
        room -= len(line) + 1
        if room < 0:
            break
        kept.append(line)
    return "\n".join([*kept, f"…and {counted(len(lines) + 1 - len(kept), 'more item')}."])[: max(budget, 0)]
