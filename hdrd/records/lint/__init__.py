"""What is wrong or stale in the records. A rule is a function from the context to its faults."""

import re
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from hdrd.errors import HdrError
from hdrd.records.collection import Collection
from hdrd.records.config import load_config
from hdrd.records.lint import code, content, enforcement, guard_tests, indexes, links, numbering, succession
from hdrd.records.lint.context import Affected, Context, Fault, Severity

RULES: dict[str, Callable[[Context], Iterator[Fault]]] = {
    "unreadable": content.unreadable,
    "duplicate-number": numbering.duplicate,
    "reused-number": numbering.reused,
    "number-mismatch": numbering.mismatch,
    "missing-field": content.missing_field,
    "missing-section": content.missing_section,
    "no-choice": content.no_choice,
    "proposed-on-main": content.proposed_on_main,
    "one-sided-supersession": succession.one_sided,
    "dangling-supersession": succession.dangling,
    "circular-supersession": succession.circular,
    "broken-link": links.broken,
    "stale-index": indexes.stale,
    "guard-test-missing": guard_tests.missing,
    "guard-test-unlinked": guard_tests.unlinked,
    "code-reference-wrong": code.wrong,
    "code-reference-moved": code.moved,
    "enforced-by": enforcement.not_in_force,
    "rule-changed": enforcement.rule_changed,
    "code-changed": code.changed,
}
_EXEMPTION = re.compile(r"<!--\s*hdr-lint-disable\s([\w\s,-]*?)-->")


class Finding(Struct, frozen=True, order=True):
    path: str
    line: int
    rule: str
    severity: Severity
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.severity}: {self.message} [{self.rule}]"


def lint(
    collection: Collection,
    base: str | None = None,
    disabled: Iterable[str] = (),
    affected: Affected = lambda *_: (),
) -> list[Finding]:
    settings = load_config(collection.root).lint
    off = {*disabled, *settings.disable}
    if unknown := sorted(off.union(settings.enable).difference(RULES)):
        raise HdrError(f"{unknown[0]}: no such lint rule.\nThe rules are {', '.join(RULES)}.")
    context = Context(collection, base, settings.enable, affected)
    exempt = {
        (record.path, name)
        for record in collection.records
        for names in _EXEMPTION.findall(record.body)
        for name in names.replace(",", " ").split()
    }
    return sorted(
        {
            Finding(fault.path, max(fault.line, 1), name, fault.severity, fault.message)
            for name, rule in RULES.items()
            if name not in off
            for fault in rule(context)
            if (fault.path, name) not in exempt
        }
    )
