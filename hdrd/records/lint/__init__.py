"""What is wrong or stale in the records. A rule is a function from the context to its faults."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from hdrd.errors import HdrError
from hdrd.records.collection import Collection
from hdrd.records.config import load_config
from hdrd.records.lint import code, content, enforcement, guard_tests, indexes, links, numbering, succession
from hdrd.records.lint.context import ALREADY_SAID, Affected, Context, Fault, Mend, Severity, Unwritten
from hdrd.records.lint.earlier import at_commit
from hdrd.records.names import file_of
from hdrd.text import some

RULES: dict[str, Callable[[Context], Iterator[Fault]]] = {
    "unreadable": content.unreadable,
    "conflict-marker": content.conflict_marker,
    "duplicate-number": numbering.duplicate,
    "reused-number": numbering.reused,
    "number-mismatch": numbering.mismatch,
    "missing-field": content.missing_field,
    "missing-section": content.missing_section,
    "no-choice": content.no_choice,
    "proposed-on-main": content.proposed_on_main,
    "one-sided-supersession": succession.one_sided,
    "dangling-supersession": succession.dangling,
    "superseded-by-rejected": succession.by_rejected,
    "circular-supersession": succession.circular,
    "broken-link": links.broken,
    "mislabelled-link": links.mislabelled,
    "stale-index": indexes.stale,
    "guard-test-missing": guard_tests.missing,
    "guard-test-unlinked": guard_tests.unlinked,
    "code-reference-wrong": code.wrong,
    "code-reference-moved": code.moved,
    "enforced-by": enforcement.not_in_force,
    "rule-changed": enforcement.rule_changed,
    "code-changed": code.changed,
}
# What a new record's author can get wrong. The rest of it is written by hdr.
_ABOUT_THE_TEXT = {"conflict-marker", "no-choice", "broken-link", "mislabelled-link", "enforced-by"}
_ABOUT_THE_TEXT |= {
    "guard-test-missing",
    "code-reference-wrong",
    "dangling-supersession",
    "one-sided-supersession",
}
_FOR_LATER = "guard-test-unlinked"
"""A test cannot name a record before that has its number."""
_ABOUT_CHANGES = {"rule-changed", "code-changed"}
# These compare records with each other. A file that the branch left alone is not the one at fault.
_AT_THE_NEWCOMER = {"missing-field", "missing-section", "duplicate-number"}
_EXEMPTION = re.compile(r"<!--\s*hdr-lint-disable\s([\w\s,-]*?)-->")


class Finding(Struct, frozen=True, order=True):
    path: str
    line: int
    rule: str
    severity: Severity
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.severity}: {self.message} [{self.rule}]"


class Review(NamedTuple):
    findings: list[Finding]
    older: int
    """How many more findings there are that the base had too."""
    mends: list[Mend]


class _Found(NamedTuple):
    rule: str
    fault: Fault


def lint(
    collection: Collection,
    base: str | None = None,
    disabled: Iterable[str] = (),
    affected: Affected = lambda *_: (),
) -> list[Finding]:
    return review(collection, base, disabled, affected).findings


def review(collection: Collection, base: str | None, disabled: Iterable[str], affected: Affected) -> Review:
    settings = load_config(collection.root).lint
    off = {*disabled, *settings.disable}
    if unknown := sorted(off.union(settings.enable).difference(RULES)):
        raise HdrError(f"{unknown[0]}: no such lint rule.\nThe rules are {', '.join(RULES)}.")
    context = Context(collection, base, settings.enable, affected)
    found, older = _faults(context, off), list[_Found]()
    # Half-merged text is not edited, and it may be what makes another file look wrong.
    can_mend = all(rule != "conflict-marker" for rule, _ in found)
    if context.base and found:
        found, older = _split_by_age(context, context.base, found, off)
    mends = [fault.mend for _, fault in found if fault.mend and can_mend]
    return Review(_by_cause(found), len(_by_cause(older)), mends)


def require_clean(collection: Collection, path: str, lines: list[str]) -> list[str]:
    """Refuse a new record in which lint would find an error. `collection` is as it will be with it.

    Returns what is left to do in other files.
    """
    settings = load_config(collection.root).lint
    context = Unwritten(collection, settings.enable, path, lines)
    found = _faults(context, {*settings.disable, *RULES.keys() - _ABOUT_THE_TEXT - {_FOR_LATER}})
    later = [fault.message for rule, fault in found if rule == _FOR_LATER]
    found = [each for each in found if each.rule != _FOR_LATER]
    if errors := _by_cause(
        [each for each in found if each.fault.path == path and each.fault.severity == "error"]
    ):
        listed = "".join(f"  {error.message} [{error.rule}]\n" for error in errors)
        raise HdrError(
            f"Nothing was written, because `hdr lint` would reject the record:\n{listed}"
            "Mend the body. To keep it as it is, add <!-- hdr-lint-disable RULE --> to it."
        )
    return later


def _faults(context: Context, off: set[str]) -> list[_Found]:
    exempt = {
        (record.path, name)
        for record in context.records
        for names in _EXEMPTION.findall(record.body)
        for name in names.replace(",", " ").split()
    }
    found = [
        _Found(name, fault._replace(path=file_of(fault.path), line=max(fault.line, 1)))
        for name, rule in RULES.items()
        if name not in off
        for fault in rule(context)
        if (fault.path, name) not in exempt
    ]
    conflicted = {fault.path for rule, fault in found if rule == "conflict-marker"}
    found = [each for each in found if each.rule == "conflict-marker" or each.fault.path not in conflicted]
    return list({(each.rule, *each.fault[:3]): each for each in found}.values())


def _split_by_age(
    context: Context, base: str, found: list[_Found], off: set[str]
) -> tuple[list[_Found], list[_Found]]:
    """The faults that the branch brought in, and those that it did not."""
    with at_commit(context, base) as earlier:
        known = Counter(
            (rule, earlier.renamed.get(fault.path, fault.path), _identity(fault, earlier.renamed))
            for rule, fault in _faults(earlier, off | _ABOUT_CHANGES)
        )
    new, older = list[_Found](), list[_Found]()
    for each in found:
        key = (each.rule, each.fault.path, _identity(each.fault, {}))
        is_old = known[key] > 0 or (each.rule in _AT_THE_NEWCOMER and each.fault.path not in context.changed)
        known[key] -= 1
        (older if is_old else new).append(each)
    return new, older


def _identity(fault: Fault, renamed: dict[str, str]) -> str:
    """Without the advice, which names records by their slugs."""
    text = fault.identity or fault.message.partition("; ")[0]
    return re.sub(r"[^\s,]+", lambda word: renamed.get(word[0], word[0]), text)


def _by_cause(found: list[_Found]) -> list[Finding]:
    groups: dict[Hashable, list[_Found]] = defaultdict(list)
    for at, each in enumerate(found):
        groups[each.fault.cause or at].append(each)
    findings = []
    for group in groups.values():
        (rule, first), *rest = sorted(group, key=lambda each: (each.fault.severity, *each.fault[:2]))
        also = dict.fromkeys(fault.also or f"{fault.path}:{fault.line}" for _, fault in rest)
        listed = [
            each for each in also if each not in (ALREADY_SAID, first.also, f"{first.path}:{first.line}")
        ]
        message = f"{first.message} (also {some(listed)})" if listed else first.message
        findings.append(Finding(first.path, first.line, rule, first.severity, message))
    return sorted(findings)
