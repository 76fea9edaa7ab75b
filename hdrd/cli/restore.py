import typer

from hdrd.cli.common import JsonOption, RootOption, project_root, run_by_agent
from hdrd.cli.held import Targets, choose
from hdrd.cli.output import print_json, say, warn
from hdrd.cli.shapes import Shape
from hdrd.guard.access import log_command, opened_to_restore
from hdrd.guard.restoring import Restored, restorable, restore
from hdrd.guard.settling import settle
from hdrd.text import some


class RestoredJson(Shape, frozen=True):
    path: str
    displaced: str | None
    was_removed: bool
    error: str | None


class RestoreJson(Shape, frozen=True):
    restored: list[RestoredJson]
    problems: list[str]
    in_doubt: list[str]


def command(targets: Targets = None, root: RootOption = None, as_json: JsonOption = False) -> None:
    """Put back what an open violation changed. What stood there is kept under .hdr/runs/displaced."""
    with opened_to_restore(project_root(root), by_agent=run_by_agent()) as tree:
        # A person's own rewrite is undone by an agent only when it is asked for by name.
        held = restorable(tree, rewrites=bool(targets) or not run_by_agent(), in_doubt=bool(targets))
        paths = choose(tree, held, targets)
        log_command(tree, "restore", paths)
        results = restore(tree, {path: held[path] for path in paths})
        settle(tree)
        in_doubt = sorted(
            tree.name(path) for path, found in tree.states.violations.items() if found.is_in_doubt
        )
        problems = [str(problem) for problem in tree.problems()]
        gaps = tree.ledger.take_gaps()
    if as_json:
        restored = [RestoredJson(it.path, it.displaced, it.was_removed, it.error) for it in results]
        print_json(RestoreJson(restored, problems + gaps, in_doubt))
    else:
        for gap in gaps:
            warn(gap)
        for result in results:
            say(_describe(result))
        if not results:
            say("Nothing was restored." if gaps else "Nothing to restore.")
        if in_doubt:
            say(f"Left alone, as it may be a person's work: {some(in_doubt)}. Name a path to restore it.")
        for problem in problems:
            say(f"Still invalid, and to be repaired by hand: {problem}")
    if problems or gaps or any(result.error for result in results):
        raise typer.Exit(1)


def _describe(result: Restored) -> str:
    if result.error:
        return f"Could not restore {result.path}: {result.error}"
    kept = f" (what was there is kept in {result.displaced})" if result.displaced else ""
    return f"{'Removed' if result.was_removed else 'Restored'} {result.path}{kept}"
