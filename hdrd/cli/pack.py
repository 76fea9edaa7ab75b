"""`hdr pack`."""

import contextlib
import os
from collections.abc import Iterator
from typing import Annotated

import typer

from hdrd.checks.duty import DutyCheck
from hdrd.cli.common import JsonOption, RootOption, log_root, project_root, require_person
from hdrd.cli.output import print_json, say, warn
from hdrd.cli.rules import level_mark
from hdrd.cli.shapes import Json, Shape
from hdrd.decisions.flaws import flaws
from hdrd.decisions.log import load_log
from hdrd.decisions.model import Decision, Rule
from hdrd.decisions.pins import Pin, is_intact, pin_warnings, read_pin
from hdrd.decisions.sources import PACKS_FOLDER, Source, pack_source, pack_sources
from hdrd.errors import HdrError
from hdrd.files.view import DISK, is_within, relative_to
from hdrd.guard.access import opened, vouch
from hdrd.guard.runs import displaced_folder
from hdrd.packs import copies
from hdrd.packs.catalog import SHIPPED, suggested
from hdrd.packs.changes import changes_between
from hdrd.packs.copies import Copy
from hdrd.packs.origins import fetch, origin_of, without_credentials
from hdrd.text import counted, one_line, some

app = typer.Typer(no_args_is_help=True, add_completion=False)
Ref = Annotated[str | None, typer.Option(help="A branch, tag or commit of the origin, which updates follow.")]


class PackJson(Shape, frozen=True):
    name: str
    origin: str | None
    ref: str | None
    commit: str | None
    digest: str | None
    intact: bool
    """Whether the copy matches its digest."""
    rules: list[str]

    @classmethod
    def of(cls, root: str, pack: Source) -> "PackJson":
        pin = _pin_if_any(root, pack) or Pin(origin="", digest="")
        origin, ref, commit, digest = (part or None for part in (pin.origin, pin.ref, pin.commit, pin.digest))
        rules = [rule.id for rule in load_log(root, [pack]).rules]
        return cls(pack.name, origin, ref, commit, digest, is_intact(root, pack, pin), rules)


@app.command()
def add(
    given: Annotated[str, typer.Argument(metavar="NAME|PATH|GIT_URL")],
    name: Annotated[str | None, typer.Option(help="What its ids start with, as in NAME/HDR-004.")] = None,
    ref: Ref = None,
    root: RootOption = None,
) -> None:
    """Copy in the rules of a pack that comes with hdr, or of a folder or repository with a decision log."""
    require_person("pack add")
    top = log_root(root)
    with _all_or_nothing():
        origin = origin_of(top, given)
        name = copies.default_name(without_credentials(origin)) if name is None else name
        pack = pack_source(copies.checked_name(name))
        if DISK.names(f"{top}/{pack.folder}"):
            raise HdrError(
                f"{pack.folder}: the pack {name} is here already.\n"
                f"Run `hdr pack update {name}`, or give the new one another --name."
            )
        copy = copies.prepare(top, pack, fetch(top, origin, ref or ""), ref or "")
    rules = list(map(Rule.of, copy.decisions))
    with _persons_change(top, pack):
        copies.write(top, copy)
    say(f"Added the pack {name} from {_described(copy.pin)}, with {counted(len(rules), 'rule')}:")
    say(*(f"  {rule.id}  {one_line(rule.title)}{level_mark(rule.level)}" for rule in rules))
    if copy.left_out:
        say(f"Left out its rules on hdr's own hooks and log: {some([rule.id for rule in copy.left_out])}.")
    _say_consequences(top, copy.decisions)
    say(f"Commit {pack.folder}, so that it holds for everyone. An hdr without `hdr pack` ignores it.")


@app.command("list")
def list_packs(root: RootOption = None, as_json: JsonOption = False) -> None:
    """List this repository's packs, and those that come with hdr."""
    top = project_root(root)
    packs, warnings = pack_sources(top), list(pin_warnings(top))
    fitting = suggested(top)
    if as_json:
        shipped: list[Json] = [
            {"name": name, "summary": pack.summary, "suggested": name in fitting}
            for name, pack in SHIPPED.items()
        ]
        print_json(
            {"packs": [PackJson.of(top, pack) for pack in packs], "shipped": shipped, "warnings": warnings}
        )
        return
    for pack in packs:
        pin, count = _pin_if_any(top, pack), len(load_log(top, [pack]).rules)
        say(
            f"{pack.name:<15} {counted(count, 'rule')} from {_described(pin) if pin else 'an unknown origin'}"
        )
    if not packs:
        say("This repository has no packs.")
    if others := [name for name in SHIPPED if pack_source(name) not in packs]:
        say("", "These come with hdr. Add one with `hdr pack add NAME`.")
        say(*(f"{name:<15} {SHIPPED[name].summary}{' (suggested)' * (name in fitting)}" for name in others))
    for warning in warnings:
        warn(warning)


@app.command()
def update(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="Every pack, if none.")
    ] = None,
    ref: Ref = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would change.")] = False,
    root: RootOption = None,
) -> None:
    """Copy packs again from their origins, and show what changes."""
    require_person("pack update")
    top = log_root(root)
    with _all_or_nothing():
        packs = [_find(top, name) for name in dict.fromkeys(names)] if names else pack_sources(top)
        if ref is not None and len(packs) != 1:
            raise HdrError("--ref is for one pack.\nName it: hdr pack update NAME --ref REF")
        fresh = [_fetched_again(top, pack, ref) for pack in packs]
    if not packs:
        say("This repository has no packs. `hdr pack list` shows those that come with hdr.")
    for copy in fresh:
        _update(top, copy, dry_run=dry_run)


@app.command()
def remove(name: str, root: RootOption = None) -> None:
    """Take a pack's rules out of this repository."""
    require_person("pack remove")
    top = log_root(root)
    pack = _find(top, name)
    rules, keep_in = load_log(top, [pack]).rules, _place_for_edits(top, pack)
    with _persons_change(top, pack):
        copies.remove(top, pack, keep_in)
    say(f"Removed the pack {name}, with {counted(len(rules), 'rule')}.")
    _say_kept(top, keep_in)


def _fetched_again(root: str, pack: Source, ref: str | None) -> Copy:
    pin = read_pin(root, pack)
    ref = pin.ref if ref is None else ref
    return copies.prepare(root, pack, fetch(root, pin.origin, ref), ref)


def _update(root: str, copy: Copy, *, dry_run: bool) -> None:
    pack, old_pin = copy.pack, read_pin(root, copy.pack)
    if old_pin == copy.pin and is_intact(root, pack, old_pin):
        say(f"{pack.name} is up to date with {_described(copy.pin)}.")
        return
    lines = list(changes_between(load_log(root, [pack]).rules, list(map(Rule.of, copy.decisions))))
    keep_in = None if dry_run else _place_for_edits(root, pack)
    if not dry_run:
        with _persons_change(root, pack):
            copies.write(root, copy, keep_in)
    say(f"{'Would update' if dry_run else 'Updated'} {pack.name} from {_described(copy.pin)}:")
    say(*(f"  {line}" for line in lines or ["no rule changes"]))
    _say_kept(root, keep_in)
    _say_consequences(root, copy.decisions)


def _say_consequences(root: str, decisions: list[Decision]) -> None:
    """A pack runs nothing itself, but it can make agents run something. The person must see what."""
    rules = list(map(Rule.of, decisions))
    for rule in rules:
        for command in rule.check.settled_by.patterns if isinstance(rule.check, DutyCheck) else ():
            say(f"{rule.id} requires agents to run: {command}")
    for flaw in (flaw for decision in decisions for flaw in flaws(decision, root)):
        warn(f"at the pack's origin, {flaw}")
    with opened(root) as tree:
        in_force = {rule.id: rule.check for rule in tree.book.log.rules}
        for rule in (rule for rule in rules if in_force.get(rule.id) == rule.check):
            outcome = rule.check.evaluate(tree.files())
            if outcome.status != "PASS" and rule.level == "deny":
                warn(f"{rule.id} does not hold here yet, so `hdr check` fails: {outcome.message}")


@contextlib.contextmanager
def _persons_change(root: str, pack: Source) -> Iterator[None]:
    """Events wait meanwhile, so none sees half a pack, and no running agent is blamed."""
    folder = f"{root}/{pack.folder}"
    with opened(root, read_only=False) as tree:
        yield
        paths = {path for path in tree.ledger.accepted if is_within(path, folder)}
        vouch(
            tree, {*paths, *tree.tracker.below(folder), *(f"{folder}/{name}" for name in DISK.names(folder))}
        )


@contextlib.contextmanager
def _all_or_nothing() -> Iterator[None]:
    try:
        yield
    except HdrError as error:
        raise HdrError(f"{error}\nNothing was changed.") from None


def _place_for_edits(root: str, pack: Source) -> str | None:
    """Where to keep a copy that holds something that its origin does not."""
    pin, folder = _pin_if_any(root, pack), f"{root}/{pack.folder}"
    is_as_fetched = pin and is_intact(root, pack, pin)
    if is_as_fetched and len(DISK.names(folder)) == len(load_log(root, [pack]).decisions) + 1:
        return None
    return os.path.join(displaced_folder(root), pack.folder)


def _say_kept(root: str, keep_in: str | None) -> None:
    if keep_in:
        say(f"The copy had been changed here. It is kept in {relative_to(keep_in, root)}.")


def _find(root: str, name: str) -> Source:
    if pack_source(name) not in pack_sources(root):
        raise HdrError(f"{PACKS_FOLDER}: no pack {name}.\n`hdr pack list` shows the names.")
    return pack_source(name)


def _pin_if_any(root: str, pack: Source) -> Pin | None:
    with contextlib.suppress(HdrError):
        return read_pin(root, pack)
    return None


def _described(pin: Pin) -> str:
    version = " ".join(filter(None, (pin.ref, pin.commit[:12])))
    return f"{pin.origin} at {version}" if version else pin.origin
