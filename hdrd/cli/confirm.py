from hdrd.cli.common import JsonOption, RootOption, print_json, project_root, require_person, say
from hdrd.cli.held import Targets, choose
from hdrd.errors import HdrError
from hdrd.guard.access import confirm, end_background_jobs, opened
from hdrd.store.folders import is_known


def command(targets: Targets = None, root: RootOption = None, as_json: JsonOption = False) -> None:
    """Accept changes that hdr holds against an agent as your own.

    With no argument it accepts them all, and takes agents' background jobs to have ended.
    """
    require_person("confirm")
    top = project_root(root)
    with opened(top, read_only=False) as tree:
        breaches = {path: found.breaches for path, found in tree.states.rewrites.items()}
        breaches |= {path: found.breaches for path, found in tree.states.violations.items()}
        paths = choose(tree, breaches, targets)
        confirm(tree, paths)
        if not targets:
            end_background_jobs(tree)
    if paths and is_known(top) and tree.ledger.database.is_failing:
        raise HdrError(
            f"{tree.ledger.database.path}: cannot be written, so nothing is confirmed.\nRun `hdr doctor`."
        )
    confirmed = [{"path": tree.name(path), "decisions": list(breaches[path])} for path in paths]
    if as_json:
        print_json({"confirmed": confirmed})
        return
    for path in paths:
        say(f"Confirmed {', '.join(breaches[path])}: {'; '.join(breaches[path].values())}")
    if not paths:
        say("Nothing to confirm.")
