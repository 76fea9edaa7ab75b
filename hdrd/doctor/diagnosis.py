"""The result of one examination."""

from typing import NamedTuple

from hdrd.guard.findings import Finding


class Fault(NamedTuple):
    message: str
    repair: str
    source: str = ""


def findings(subject: str, faults: list[Fault], all_well: str) -> list[Finding]:
    """One failure for each fault, or else one pass."""
    failures = [Finding(subject, "FAIL", fault.message, fault.source, [], fault.repair) for fault in faults]
    return failures or [Finding(subject, "PASS", all_well, "", [])]
