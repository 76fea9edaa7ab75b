"""Rules about the link from a record to the rules that enforce it."""

from collections.abc import Iterator

from hdrd.decisions.model import Decision, InvalidDecision, Retirement, id_number
from hdrd.decisions.parse import parse_decision
from hdrd.records.lint.context import Context, Fault, Severity
from hdrd.records.model import Mention, Record
from hdrd.workspace.git import blob, git


def not_in_force(context: Context) -> Iterator[Fault]:
    for record, mention, decision in _enforcing(context):
        if decision is None:
            cause = "which is no valid rule; see `hdr list` and `hdr validate`"
        elif all(rule.id != decision.id for rule in context.log.rules):
            cause = "which is retired; name the rule that took over, or supersede the record"
        else:
            continue
        # A proposal's rule may not be written yet.
        severity: Severity = "warning" if decision is None and record.status == "proposed" else "error"
        message = f"enforced_by names {mention.value}, {cause}"
        yield Fault(record.path, mention.line, message, severity, ("rule", mention.value))


def rule_changed(context: Context) -> Iterator[Fault]:
    """Since the base or, without one, since the record's last commit."""
    for record, mention, decision in _enforcing(context):
        if (
            not decision
            or len(decision.history) < 2
            or record.status not in ("accepted", None)
            or record.file in context.changed
        ):
            continue
        since = context.base or _commits(context, record.file, "-1")
        earlier = since and (_version(context, decision, since) or _first_version(context, decision))
        if earlier and len(earlier.history) < len(decision.history):
            verb = "retired" if isinstance(decision.history[-1], Retirement) else "revised"
            step = "say why in the record (`hdr record correct`), or supersede it"
            yield Fault(
                record.path,
                mention.line,
                f"{decision.id} was {verb} while this record stayed the same; {step}",
            )


def _enforcing(context: Context) -> Iterator[tuple[Record, Mention, Decision | None]]:
    mentions = [(record, mention) for record in context.live for mention in record.enforced_by]
    decisions = {id_number(decision.id): decision for decision in context.log.decisions} if mentions else {}
    return ((record, mention, decisions.get(id_number(mention.value))) for record, mention in mentions)


def _commits(context: Context, path: str, *options: str) -> str:
    return (
        (git(context.root, "--literal-pathspecs", "rev-list", *options, "HEAD", "--", path) or b"")
        .decode()
        .strip()
    )


def _first_version(context: Context, decision: Decision) -> Decision | None:
    commits = _commits(context, decision.source).split()
    return _version(context, decision, commits[-1]) if commits and not context.base else None


def _version(context: Context, decision: Decision, commit: str) -> Decision | None:
    try:
        return parse_decision(blob(context.root, commit, decision.source) or b"", decision.source)
    except InvalidDecision:
        return None
