"""Verdicts in the reply format that Claude Code, Codex and hdr's plugins all read."""

import msgspec

from hdrd.events import Event, Moment, Verdict
from hdrd.text import printable

NO_OBJECTION = b"{}"
MAX_CHARACTERS = 9_800  # Harnesses cut a text at 10,000, after adding a few words of their own.
_CUT = "\n[Cut short. `hdr status` shows the rest.]"
_BLOCKABLE = {Moment.AFTER_TOOL, Moment.STOP, Moment.CONFIG_CHANGE}
_TAKES_CONTEXT = {Moment.SESSION_START, Moment.BEFORE_TOOL, Moment.AFTER_TOOL, Moment.AFTER_FAILED_TOOL}


def reply(event: Event, verdict: Verdict) -> bytes:
    """Never says `allow`, which would skip the harness's own permission prompt."""
    objections, context, notices = verdict.objections, verdict.context, verdict.notices
    if not (objections or context or notices):
        return NO_OBJECTION
    answer: dict[str, object] = {}
    specific = {}
    if objections and event.moment is Moment.BEFORE_TOOL:
        specific = {"permissionDecision": "deny", "permissionDecisionReason": _joined(objections)}
    elif objections and event.moment in _BLOCKABLE:
        answer = {"decision": "block", "reason": _joined(objections)}
    else:
        context = objections + context
    if context and event.moment in _TAKES_CONTEXT:
        specific["additionalContext"] = _joined(context)
    if specific:
        answer["hookSpecificOutput"] = {"hookEventName": event.moment.value, **specific}
    if notices:
        answer["systemMessage"] = _joined(notices)
    return msgspec.json.encode(answer)


def _joined(texts: list[str]) -> str:
    whole = printable("\n\n".join(texts)[: MAX_CHARACTERS + 1])
    return whole if len(whole) <= MAX_CHARACTERS else whole[: MAX_CHARACTERS - len(_CUT)] + _CUT
