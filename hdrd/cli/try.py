import datetime
import gc
import sys
import time
from collections.abc import Iterator
from typing import Annotated, Any

import typer
from msgspec.structs import replace

from hdrd.checks import KINDS
from hdrd.cli import check_flags as flags
from hdrd.cli.common import JsonOption, RootOption, UserOption, hdr_root, project_root
from hdrd.cli.output import print_json, say
from hdrd.cli.rules import valid_log
from hdrd.cli.shapes import as_in_file
from hdrd.cli.shapes.adopting import (
    OccurrenceJson,
    TallyJson,
    TrialJson,
    TriedRuleJson,
    UnjudgedJson,
    UnreadJson,
)
from hdrd.decisions import authoring
from hdrd.decisions.authoring import unwritten
from hdrd.decisions.log import load_log
from hdrd.decisions.model import Rule
from hdrd.decisions.sources import PERSONAL, Source, is_own, pack_source, pack_sources, source_name
from hdrd.errors import HdrError
from hdrd.hindsight.findings import Findings, RuleFindings, Tally
from hdrd.hindsight.trial import try_rules
from hdrd.packs.catalog import SHIPPED, shipped_folder
from hdrd.text import counted

COMMAND_CLASS = flags.CommandWithKinds
_OUTCOMES = {"deny": "stopped", "ask": "asked about", "warn": "warned of"}
_MAX_UNREAD = 20


@flags.takes_check_flags
def command(
    target: Annotated[
        str | None, typer.Argument(metavar="[ID|PACK|KIND]", help="A rule, a pack, or a new rule's kind.")
    ] = None,
    transcript: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="A transcript, or a folder of them, in place of the usual ones."),
    ] = None,
    commits: Annotated[int, typer.Option(min=0, max=100_000, help="How many recent commits to read.")] = 100,
    show: Annotated[int, typer.Option(min=0, help="How many examples of each finding to show.")] = 5,
    title: Annotated[str | None, typer.Option(help="As for `hdr add`, but optional.")] = None,
    rationale: Annotated[str | None, typer.Option("--rationale", "--why", help="Likewise.")] = None,
    kind: flags.Kind = None,
    level: flags.Level = None,
    instead: flags.Instead = None,
    note: flags.Note = None,
    stops: flags.Stops = None,
    allows: flags.Allows = None,
    user: UserOption = False,
    root: RootOption = None,
    as_json: JsonOption = False,
    **options: Any,
) -> None:
    """Show what rules would have done to past agent sessions and recent commits.

    Give a rule's id, a pack's name, the arguments of `hdr add`, or nothing for all rules. An id with flags
    tries a revision. Nothing is run and nothing is stored.
    """
    extras = authoring.Extras(level, instead, note, stops, allows)
    has_flags = any(value not in (None, []) for value in (kind, *extras, *options.values()))
    is_id = target is not None and target[-1:].isdigit() and target.replace("-", "_") not in KINDS
    packed = _pack_rules(project_root(root), target) if target and not has_flags else []
    needs_log = not (packed or user) and (is_id or not (target or has_flags))
    top = hdr_root(root) if needs_log else project_root(root)
    earlier = None
    if target and is_id and not packed:
        earlier = valid_log(top).find(f"{PERSONAL}/{target}" if user and is_own(target) else target)
    if packed:
        rules = packed
    elif has_flags or (target and not is_id):
        last = earlier.last_ruling if earlier else None
        check = flags.check_from(
            top, kind or (None if is_id else target), options, last.check if last else None
        )
        entry = authoring.ruling(title or "Untitled", rationale or "On trial.", check, **extras.fields(last))
        rule = Rule.of(unwritten(top, entry))
        rules = [replace(rule, id=earlier.id if earlier else "", title=title or rule.check.summary())]
    else:
        rules = [Rule.of(earlier)] if earlier else valid_log(top, only_personal=user).rules
    if not rules:
        raise HdrError(
            "no rule is in force.\nGive one as for `hdr add`: `hdr try KIND --help` explains a kind."
        )
    # No collection during the replay need look at what is loaded so far.
    gc.freeze()
    gc.set_threshold(5000)
    progress = _ProgressLine()
    try:
        findings = try_rules(top, rules, transcript or [], commits, show, progress.show)
    finally:
        progress.clear()
    if as_json:
        print_json(_as_json(findings))
    else:
        say(*_report(findings))


def _pack_rules(root: str, name: str) -> list[Rule]:
    """Those of the repository's pack, or else of the one that comes with hdr. Empty if there is neither."""
    if pack_source(name) in pack_sources(root):
        return [rule for rule in valid_log(root).rules if source_name(rule.id) == name]
    return load_log(root, [Source(name, shipped_folder(name))]).rules if name in SHIPPED else []


class _ProgressLine:
    def __init__(self) -> None:
        self._is_wanted = sys.stderr.isatty()
        self._shown_at: float | None = None

    def show(self, doing: str, share: float) -> None:
        if self._is_wanted and (self._shown_at is None or time.monotonic() > self._shown_at + 0.1):
            self._shown_at = time.monotonic()
            print(f"\r\x1b[K{doing}: {min(share, 1):.0%}", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._shown_at is not None:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def _report(findings: Findings) -> Iterator[str]:
    sources = " and ".join(
        counted(count, f"{name} transcript") for name, count in findings.transcripts.items()
    )
    calls = f"{_counted(findings.calls, 'call')} from {sources}" if sources else "no transcript"
    yield f"Read {calls}, and {_counted(findings.commits, 'commit')}."
    if not sources:
        yield "No session of this repository was found. Name one with --transcript PATH."
    yield from findings.notes
    quiet = []
    for found in findings.by_rule.values():
        if found.calls.count or found.commits.count or found.unjudged or found.limit:
            yield ""
            yield from _rule_report(found)
        else:
            quiet.append(f"  {found.rule.id or 'New rule'}  {found.rule.title}")
    if quiet:
        yield from ("", "Nothing found for:", *quiet)
    if findings.unjudged or findings.unread:
        yield ""
    for cause, tally in findings.unjudged.items():
        yield f"Not judged in full: {_counted(tally, 'call')}, where {cause}."
    for source, cause in findings.unread[:_MAX_UNREAD]:
        yield f"Could not read {source}: {cause}."
    if (rest := len(findings.unread) - _MAX_UNREAD) > 0:
        yield f"Could not read {rest} more, which --json lists."


def _rule_report(found: RuleFindings) -> Iterator[str]:
    yield f"{found.rule.id or 'New rule'}  {found.rule.title}"
    for tally, noun in ((found.calls, "call"), (found.commits, "commit")):
        if tally.count:
            yield f"  Would have {_OUTCOMES[found.rule.level]} {_counted(tally, noun)}"
            yield from _examples(tally)
    for cause, tally in found.unjudged.items():
        yield f"  Cannot judge {tally.count}{_span(tally)}: {cause}"
        yield from _examples(tally)
    if found.limit:
        yield f"  Cannot judge {found.limit}."


def _examples(tally: Tally) -> Iterator[str]:
    shown = tally.newest()
    for each in shown:
        commit = "" if ":" in each.where else f"{each.where} "
        yield f"    {_day(each.time)}  {commit}{each.what}  ({each.detail})"
    if shown and tally.count > len(shown):
        yield f"    and {tally.count - len(shown)} more; --show {tally.count} lists all"


def _counted(tally: Tally, noun: str) -> str:
    return counted(tally.count, noun) + _span(tally)


def _span(tally: Tally) -> str:
    days = dict.fromkeys(_day(each) for each in (tally.first, tally.last) if each is not None)
    return f" ({' to '.join(days)})" if days else ""


def _day(moment: float | None) -> str:
    return (_stamp(moment) or "undated   ")[:10]


def _stamp(moment: float | None) -> str | None:
    try:
        return datetime.datetime.fromtimestamp(int(moment)).astimezone().isoformat() if moment else None
    except (ValueError, OverflowError, OSError):
        return None


def _as_json(findings: Findings) -> TrialJson:
    rules = [
        TriedRuleJson(
            each.rule.id or None,
            each.rule.title,
            each.rule.level,
            as_in_file(each.rule.check),
            _tally_json(each.calls),
            _tally_json(each.commits),
            _unjudged_json(each.unjudged),
            each.limit or None,
        )
        for each in findings.by_rule.values()
    ]
    return TrialJson(
        dict(findings.transcripts),
        _tally_json(findings.calls),
        _tally_json(findings.commits),
        rules,
        _unjudged_json(findings.unjudged),
        [UnreadJson(*each) for each in findings.unread],
        findings.notes,
    )


def _tally_json(tally: Tally) -> TallyJson:
    examples = [
        OccurrenceJson(_stamp(each.time), each.what, each.detail, each.where) for each in tally.newest()
    ]
    return TallyJson(tally.count, _stamp(tally.first), _stamp(tally.last), examples)


def _unjudged_json(by_cause: dict[str, Tally]) -> list[UnjudgedJson]:
    tallies = {cause: _tally_json(tally) for cause, tally in by_cause.items()}
    return [UnjudgedJson(it.count, it.first, it.last, it.examples, cause) for cause, it in tallies.items()]
