"""A rule that is tried or shown before anything is written."""

from hdrd.decisions.authoring import RawEntry
from hdrd.decisions.flaws import flaws
from hdrd.decisions.log import escapes
from hdrd.decisions.model import Decision, InvalidDecision
from hdrd.decisions.parse import NEWEST_SCHEMA, UPGRADE_HINT, parse_decision, render_decision
from hdrd.errors import HdrError

_NO_ID = "HDR-000"


def unwritten(root: str, entry: RawEntry) -> Decision:
    """Raises HdrError for whatever `hdr add` would refuse."""
    try:
        decision = parse_decision(render_decision(_NO_ID, (entry,), NEWEST_SCHEMA), "")
        problems = [*escapes(decision, root)] or [*flaws(decision, root)]
    except InvalidDecision as error:
        problems = list(error.problems)
    if problems:
        causes = (f"{each.place.rpartition('.')[2]}: {each.cause}" for each in problems)
        raise HdrError("\n".join(cause.removesuffix(UPGRADE_HINT) for cause in causes))
    return decision
