"""One run of `hdr try`."""

from collections.abc import Sequence

from hdrd.checks.duty import DutyCheck
from hdrd.decisions.model import Rule
from hdrd.hindsight.commits import replay_commits
from hdrd.hindsight.findings import Findings
from hdrd.hindsight.sessions import Progress, replay_sessions
from hdrd.hindsight.tried_rules import TriedRules
from hdrd.places import Places


def try_rules(
    root: str, rules: Sequence[Rule], transcripts: Sequence[str], commits: int, keep: int, progress: Progress
) -> Findings:
    """`keep` is how many examples to keep of each finding. Raises HdrError."""
    tried, findings = TriedRules(root, rules, Places.of()), Findings(rules, keep)
    for found in findings.by_rule.values():
        if isinstance(found.rule.check, DutyCheck):
            found.limit = "sessions, since a transcript does not show all that was changed and done"
    replay_sessions(tried, transcripts, findings, progress)
    replay_commits(tried, commits, findings, progress)
    return findings
