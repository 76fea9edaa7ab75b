"""A repository's decision files taken together."""

import os
import re
from collections.abc import Iterable, Iterator

from msgspec import Struct, field

from hdrd.decisions.model import (
    DECISIONS_FOLDER,
    Decision,
    InvalidDecision,
    Problem,
    Retirement,
    Rule,
    Ruling,
    id_number,
)
from hdrd.decisions.parse import MAX_FILE_BYTES, parse_decision
from hdrd.errors import HdrError, reason
from hdrd.files.view import DISK, View, is_within, read_regular, resolve

MAX_DECISIONS = 20_000
_LOOKS_LIKE_RULE = re.compile(r"(?i)[^.#].*\.(json[c5]?|json\.txt|ya?ml|toml)|HDR-[0-9]+")


class Log(Struct):
    decisions: list[Decision]
    """Every file that parses, by id."""
    rules: list[Rule]
    """The decisions in force, by id."""
    superseded_by: dict[str, str]
    """Ids that a schema 1 record retires."""
    problems: list[Problem]
    warnings: list[str] = field(default_factory=list)

    @property
    def needs_upgrade(self) -> bool:
        """Whether a newer hdr may have written one of the files that do not load."""
        return any(problem.needs_upgrade for problem in self.problems)

    def find(self, wanted: str) -> Decision:
        """The decision whose id a person typed. Raises HdrError."""
        found = [decision for decision in self.decisions if decision.id == wanted]
        found = found or [decision for decision in self.decisions if is_meant(decision.id, wanted)]
        if len(found) != 1:
            raise HdrError(f"{DECISIONS_FOLDER}: no decision {wanted}.\n`hdr list` shows the ids.")
        return found[0]

    def standing(self, decision: Decision) -> str:
        if decision.id in self.superseded_by:
            return "superseded"
        return "retired" if isinstance(decision.history[-1], Retirement) else "active"

    def free_id(self, also_taken: Iterable[str] = ()) -> str:
        named = (found for problem in self.problems for found in re.findall("HDR-[0-9]+", problem.source))
        taken = [*(decision.id for decision in self.decisions), *named, *also_taken]
        return f"HDR-{max(map(id_number, taken), default=0) + 1:03}"


def is_meant(rule_id: str, wanted: str) -> bool:
    """An id may be given as a bare number, or in lower case."""
    number = re.fullmatch(r"(?i)(?:HDR-?)?([0-9]{1,100})", wanted)
    if number and rule_id.startswith("HDR-"):
        return id_number(rule_id) == int(number[1])
    return rule_id == wanted.upper()


def is_decision_name(name: str) -> bool:
    """Editors' lock files (`.#x.json`) and macOS's sidecars (`._x.json`) are not decisions."""
    return name.endswith(".json") and not name.startswith((".#", "._"))


def assemble(decisions: Iterable[Decision], problems: Iterable[Problem] = ()) -> Log:
    """Apply the rules that span files: unique ids and schema 1 supersession."""
    ordered = sorted(decisions, key=lambda decision: (id_number(decision.id), decision.source))
    found = list(problems)
    first: dict[str, Decision] = {}
    for decision in ordered:
        if (other := first.setdefault(decision.id, decision)) is not decision:
            cause = f"{decision.id} is also the id of {other.source}; give one of them a free id"
            found.append(Problem(decision.source, "id", cause))
    superseded_by = {}
    for decision in ordered:
        for old in decision.supersedes:
            if old == decision.id or old not in first:
                found.append(Problem(decision.source, "supersedes", f"{old} is not another decision's id"))
            else:
                superseded_by[old] = decision.id
    rules = [
        Rule.of(decision)
        for decision in ordered
        if isinstance(decision.history[-1], Ruling) and decision.id not in superseded_by
    ]
    return Log(ordered, rules, superseded_by, found)


def escapes(decision: Decision, root: str, view: View = DISK) -> Iterator[Problem]:
    """The paths, in any entry, that symlinks lead out of the repository."""
    for number, entry in enumerate(decision.history):
        for path in entry.check.named_paths if isinstance(entry, Ruling) else ():
            try:
                real = resolve(view, path, start=root)
            except OSError:
                continue  # A loop leads nowhere; the check itself reports it.
            if not is_within(real, root):
                place = f"history[{number}].check" if decision.schema_version > 1 else "check"
                yield Problem(
                    decision.source, place, f"{path!r} leads out of the repository through a symlink"
                )


def too_many(count: int) -> Problem:
    return Problem(DECISIONS_FOLDER, "", f"{count} decision files; the limit is {MAX_DECISIONS}")


def load_log(root: str) -> Log:
    """Read the log from disk, with every problem in it. `root` is a real path."""
    folder = f"{root}/{DECISIONS_FOLDER}"
    try:
        names = sorted(filter(is_decision_name, os.listdir(folder)))
    except FileNotFoundError:
        names = []
    except OSError as error:
        return assemble([], [Problem(DECISIONS_FOLDER, "", reason(error))])
    if len(names) > MAX_DECISIONS:
        return assemble([], [too_many(len(names))])
    decisions, problems = [], list[Problem]()
    for name in names:
        source = f"{DECISIONS_FOLDER}/{name}"
        try:
            decisions.append(parse_decision(read_regular(f"{folder}/{name}", MAX_FILE_BYTES), source))
            problems += escapes(decisions[-1], root)
        except OSError as error:
            problems.append(Problem(source, "", reason(error)))
        except InvalidDecision as error:
            problems += error.problems
    log = assemble(decisions, problems)
    log.warnings = strays(root)
    return log


def strays(root: str) -> list[str]:
    """A warning for each file that looks meant as a rule but is not loaded."""
    folder = f"{root}/{DECISIONS_FOLDER}"
    paths = [
        f"{parent}/{name}"
        for parent, _, names in os.walk(folder)
        for name in names
        if _LOOKS_LIKE_RULE.fullmatch(name) and not (parent == folder and is_decision_name(name))
    ]
    paths += [f"{root}/.hdr/{name}" for name in DISK.names(f"{root}/.hdr") if name.upper().startswith("HDR-")]
    return [
        f"{os.path.relpath(path, root)} is not in force: only {DECISIONS_FOLDER}/*.json is loaded."
        for path in sorted(paths)
    ]
