from hdrd.cli.common import JsonOption, RootOption, project_root, require_person
from hdrd.cli.held import Targets, choose
from hdrd.cli.output import print_json, say
from hdrd.cli.shapes import Shape
from hdrd.guard.access import confirm, end_background_jobs, opened
from hdrd.workspace.roots import has_hdr


class ConfirmedJson(Shape, frozen=True):
    path: str
    decisions: list[str]


class ConfirmJson(Shape, frozen=True):
    confirmed: list[ConfirmedJson]


def command(targets: Targets = None, root: RootOption = None, as_json: JsonOption = False) -> None:
    """Accept changes that hdr holds against an agent as your own.

    With no argument it accepts them all, and takes agents' background jobs to have ended.
    """
    require_person("confirm")
    top = project_root(root)
    with opened(top, read_only=False, create=has_hdr(top)) as tree:
        breaches = {path: found.breaches for path, found in tree.states.rewrites.items()}
        breaches |= {path: found.breaches for path, found in tree.states.violations.items()}
        paths = choose(tree, breaches, targets)
        confirm(tree, paths)
        if not targets:
            end_background_jobs(tree)
    if as_json:
        print_json(ConfirmJson([ConfirmedJson(tree.name(path), list(breaches[path])) for path in paths]))
        return
    for path in paths:
        say(f"Confirmed {', '.join(breaches[path])}: {'; '.join(breaches[path].values())}")
    if not paths:
        say("Nothing to confirm.")
