"""The result of one examination."""

from hdrd.guard.findings import Finding
from hdrd.harnesses.base import Fault

__all__ = ["Fault", "findings"]


def findings(subject: str, faults: list[Fault], all_well: str) -> list[Finding]:
    """One failure for each fault, or else one pass."""
    failures = [Finding(subject, "FAIL", fault.message, fault.source, [], fault.repair) for fault in faults]
    return failures or [Finding(subject, "PASS", all_well, "", [])]
