"""Decision files taken together, from one source or several."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence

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
from hdrd.decisions.pins import PIN_FILE, pin_warnings
from hdrd.decisions.sources import (
    OWN,
    PACKS_FOLDER,
    PERSONAL,
    Source,
    all_sources,
    is_own,
    is_pack_name,
    is_personal,
    pack_sources,
    plain_id,
    source_name,
)
from hdrd.decisions.sources import is_decision_name as is_decision_name
from hdrd.errors import HdrError, reason
from hdrd.files.view import DISK, Remembering, View, is_within, read_regular, relative_to, resolve
from hdrd.places import Places

MAX_DECISIONS = 20_000
_LOOKS_LIKE_RULE = re.compile(r"(?i)[^.#].*\.(json[c5]?|json\.txt|ya?ml|toml)|HDR-[0-9]+")


class Log(Struct):
    decisions: list[Decision]
    """Every file that parses, by id: the repository's own, then packs', then the person's."""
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
            place = f"{DECISIONS_FOLDER}: " if is_own(wanted) else ""
            raise HdrError(f"{place}no decision {wanted}.\n`hdr list` shows the ids.")
        return found[0]

    def standing(self, decision: Decision) -> str:
        if decision.id in self.superseded_by:
            return "superseded"
        return "retired" if isinstance(decision.history[-1], Retirement) else "active"

    def free_id(self, also_taken: Iterable[str] = (), source: Source = OWN) -> str:
        broken = (problem.source for problem in self.problems if source.folder in problem.source)
        named = (found for name in broken for found in re.findall("HDR-[0-9]+", name))
        ids = (*(decision.id for decision in self.decisions), *also_taken)
        taken = [*named, *(each for each in ids if source_name(each) == source.name)]
        return source.qualified(f"HDR-{max(map(id_number, taken), default=0) + 1:03}")


def is_meant(rule_id: str, wanted: str) -> bool:
    """An id may be given as a bare number, or in any letter case. Its source is never left out."""
    if source_name(rule_id) != source_name(wanted).lower():
        return False
    rule_id, wanted = plain_id(rule_id), plain_id(wanted)
    number = re.fullmatch(r"(?i)(?:HDR-?)?([0-9]{1,100})", wanted)
    if number and rule_id.startswith("HDR-"):
        return id_number(rule_id) == int(number[1])
    return rule_id == wanted.upper()


def assemble(decisions: Iterable[Decision], problems: Iterable[Problem] = ()) -> Log:
    """Apply the rules that span files: unique ids and schema 1 supersession."""
    ordered = sorted(decisions, key=_order)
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


def _order(decision: Decision) -> tuple[bool, str, int, str]:
    return is_personal(decision.id), source_name(decision.id), id_number(decision.id), decision.source


def escapes(decision: Decision, root: str, view: View = DISK) -> Iterator[Problem]:
    """The paths, in any entry, that symlinks lead out of the repository.

    A personal rule has none: it was not written for this repository, and must not lock agents out of it.
    """
    for number, entry in enumerate(() if is_personal(decision.id) else decision.history):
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


def load_all(root: str, places: Places) -> Log:
    """The repository's own log, its packs and the person's rules."""
    return load_log(root, all_sources(root, places))


def load_log(root: str, sources: Sequence[Source] = (OWN,)) -> Log:
    """Read the sources from disk, with every problem in them. `root` is a real path."""
    files, decisions, problems = [], [], list[Problem]()
    for source in sources:
        folder = os.path.join(root, source.folder)
        try:
            names = sorted(filter(is_decision_name, os.listdir(folder)))
            files += [(f"{folder}/{name}", source) for name in names]
        except OSError as error:
            if not isinstance(error, FileNotFoundError) and (source == OWN or os.path.isdir(folder)):
                problems.append(Problem(source.folder, "", reason(error)))
    if len(files) > MAX_DECISIONS:
        return assemble([], [too_many(len(files))])
    view = Remembering(DISK)
    for path, source in files:
        name = os.path.join(source.folder, os.path.basename(path))
        try:
            decisions.append(parse_decision(read_regular(path, MAX_FILE_BYTES), name, source.name))
            problems += escapes(decisions[-1], root, view)
        except OSError as error:
            problems.append(Problem(name, "", reason(error)))
        except InvalidDecision as error:
            problems += error.problems
    log = assemble(decisions, problems)
    log.warnings = strays(root) if OWN in sources else []
    log.warnings += (text for each in sources if each.name == PERSONAL for text in _strays_in(root, each))
    return log


def strays(root: str) -> list[str]:
    """A warning for each file that looks meant as a rule but is not loaded, and for each altered pack."""
    loose = [f"{root}/.hdr/{name}" for name in DISK.names(f"{root}/.hdr") if name.upper().startswith("HDR-")]
    found = _strays_in(root, OWN, loose)
    for pack in pack_sources(root):
        found += _strays_in(root, pack)
    found += (
        f"{PACKS_FOLDER}/{name} is not in force: no pack can have that name."
        for name in sorted(DISK.names(f"{root}/{PACKS_FOLDER}"))
        if not is_pack_name(name) and os.path.isdir(f"{root}/{PACKS_FOLDER}/{name}")
    )
    return [*found, *pin_warnings(root)]


def _strays_in(root: str, source: Source, others: Iterable[str] = ()) -> list[str]:
    folder = os.path.join(root, source.folder)
    paths = [
        f"{parent}/{name}"
        for parent, _, names in os.walk(folder)
        for name in names
        if _LOOKS_LIKE_RULE.fullmatch(name) and not (parent == folder and is_decision_name(name))
        if name != PIN_FILE or source == OWN
    ]
    return [
        f"{relative_to(path, root)} is not in force: only {source.folder}/*.json is loaded."
        for path in sorted([*paths, *others])
    ]
