"""Old matches that an agent moves from one place to another.

A match is known by its line together with a neighbouring one. An agent may write it in the new place before
it removes the old one, so such a copy is accepted and noted. If there are then more matches at Stop than
there were, the copy becomes a violation after all.
"""

import collections
import hashlib
import re
import time
from collections.abc import Collection, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from hdrd.blame import observations as seen
from hdrd.blame.breach import Breach
from hdrd.blame.calls import Suspicion
from hdrd.checks.base import Files, Unsearchable
from hdrd.checks.text import text_at
from hdrd.decisions.model import Rule
from hdrd.guard.old_matches import Pair
from hdrd.guard.rulebook import counts_matches, file_check
from hdrd.guard.work_tree import WorkTree
from hdrd.store.file_rows import Copy, Moves
from hdrd.store.taints import Taint
from hdrd.text import some
from hdrd.workspace.git import commit_id
from hdrd.workspace.provenance import Provenance
from hdrd.workspace.versions import Versions

_NEIGHBOUR_DISTANCE = 5
_SAYS_SOMETHING = re.compile(rb"[\w\x80-\xff]")
_MAX_MOVED_MATCHES = 1000


class _Match(NamedTuple):
    """Its line and the nearest ones that are more than brackets, without their indentation."""

    above: bytes
    line: bytes
    below: bytes

    @property
    def sides(self) -> list[Pair]:
        """One side is enough: the first or last line of what moves gets another neighbour."""
        return [side for side in ((self.above, self.line), (self.line, self.below)) if all(side)]

    @property
    def marks(self) -> set[str]:
        return set(map(_mark, self.sides))


def _mark(side: Pair) -> str:
    return hashlib.sha256(b"\n".join(side)).hexdigest()[:16]


def is_moved(tree: WorkTree, rule: Rule, path: str, before: Files, after: Files) -> bool:
    """Whether the matches that the file gains are old ones from elsewhere."""
    moves = tree.ledger.moves.find(rule.id) or Moves()
    if path in moves.copies and moves.copies[path].is_held:
        gain = len(_matches(rule, path, after)) - len(_matches(rule, path, tree.files()))
        return _tally(tree, rule, moves, path)[0] + gain <= 0
    if not _origins(tree, rule, path, _matches(rule, path, before), _matches(rule, path, after)):
        return False
    # What was a violation once is not deferred again.
    taints = tree.taints().by_name.get(tree.name(path), ())
    return not any(rule.id in each for each in (_open_breaches(tree, path), *(t.breaches for t in taints)))


def note_moves(tree: WorkTree, history: Provenance, path: str, suspicion: Suspicion | None) -> None:
    """Call it before the baseline follows a change. Without a suspicion, a person or git made it."""
    if not (tree.book.patterns and (suspicion or tree.ledger.moves)):
        return
    if tree.tracker.state(path) == tree.baseline.state(path):
        return
    before, after = tree.files([path]), tree.files()
    rules = tree.book.searching(tree.rules_at(path))
    if len(rules) > 1 and not any(tree.book.has_occurrences(text_at(path, it)) for it in (after, before)):
        return
    for rule in rules:
        moves = tree.ledger.moves.find(rule.id) or Moves()
        if not (suspicion or path in moves.counts):
            continue
        old, new = _matches(rule, path, before), _matches(rule, path, after)
        is_release = len(new) > len(old) and path in moves.copies and rule.id in _open_breaches(tree, path)
        if tree.old_matches.shared_work and not is_release:
            tree.old_matches.shared_work.tallies.clear()
        if len(new) < len(old):
            tree.ledger.moves.put(rule.id, _after_loss(moves, path, old, new))
            tree.pending.update(copy for copy in moves.copies if copy in tree.states.violations)
        elif is_release:
            tree.ledger.moves.put(rule.id, _after_release(tree, rule, moves, path))
        elif len(new) > len(old):
            tree.ledger.moves.put(rule.id, _after_gain(tree, history, rule, moves, path, suspicion, old, new))


def hold_copies(tree: WorkTree) -> list[Breach]:
    """At Stop: make a violation of each copy whose original is still there. Returns what only warns."""
    warnings = []
    for rule_id, moves in list(tree.ledger.moves.items()):
        rule = tree.book.by_id.get(rule_id)
        breaches = _copies_too_many(tree, rule, moves) if rule and counts_matches(rule) else []
        warnings += [breach for breach in breaches if not tree.book.binding([breach])]
        _hold(tree, tree.book.binding(breaches), moves)
        # A violation ends when its original goes, so its note stays.
        held = {path for path in moves.copies if rule_id in _open_breaches(tree, path)}
        kept = _group(moves, *held)
        counts = {path: count for path, count in moves.counts.items() if path in kept}
        copies = {
            path: replace(copy, is_held=path in held) for path, copy in moves.copies.items() if path in kept
        }
        tree.ledger.moves.put(rule_id, Moves(counts, {}, copies) if kept else None)
    return warnings


def moved_on_branch(rule: Rule, paths: Iterable[str], before: Files, after: Files) -> set[str]:
    """Those of the changed `paths` whose gained matches were lost by the others."""
    if not counts_matches(rule):
        return set()
    versions = {path: (_matches(rule, path, before), _matches(rule, path, after)) for path in paths}
    lost = [match for old, new in versions.values() for match in _lost(old, new)][:_MAX_MOVED_MATCHES]
    left, moved = [match.marks for match in lost], set()
    for path, (old, new) in versions.items():
        taken = []
        for match in _unpaired(new, old)[:_MAX_MOVED_MATCHES] if len(new) > len(old) else ():
            marks = match.marks
            if origin := next((each for each in left if each & marks), None):
                left.remove(origin)
                taken.append(match)
        if taken and _explains(taken, old, new):
            moved.add(path)
    return moved


def _matches(rule: Rule, path: str, files: Files) -> list[_Match]:
    try:
        found = file_check(rule).matching_lines(path, files)
    except Unsearchable:
        return []  # That is a breach by itself, and without matches nothing excuses it.
    lines = [line.strip() for line in text_at(path, files).split(b"\n")] if found else []

    def nearest(candidates: Iterable[bytes]) -> bytes:
        return next(filter(_SAYS_SOMETHING.search, candidates), b"")

    by_line = {
        at: _Match(
            nearest(reversed(lines[max(at - _NEIGHBOUR_DISTANCE, 0) : at])),
            lines[at],
            nearest(lines[at + 1 : at + 1 + _NEIGHBOUR_DISTANCE]),
        )
        for at in set(found)
        if at < len(lines)
    }
    return [by_line[at] for at in found if at in by_line]


def _unpaired(matches: list[_Match], others: list[_Match]) -> list[_Match]:
    return list((collections.Counter(matches) - collections.Counter(others)).elements())


def _lost(old: list[_Match], new: list[_Match]) -> list[_Match]:
    """No more than the file's count fell by: a match that was only reworded is still there."""
    fewer = _line_counts(old) - _line_counts(new)
    return [match for match in _unpaired(old, new) if match.line in fewer][: max(len(old) - len(new), 0)]


def _line_counts(matches: Iterable[_Match]) -> collections.Counter[bytes]:
    return collections.Counter(match.line for match in matches)


def _explains(moved: Iterable[_Match], old: list[_Match], new: list[_Match]) -> bool:
    """Whether the moved matches make up all that the file gained."""
    return (_line_counts(moved) & (_line_counts(new) - _line_counts(old))).total() >= len(new) - len(old)


def _origins(tree: WorkTree, rule: Rule, path: str, old: list[_Match], new: list[_Match]) -> list[str]:
    """The files that the gained matches come from. Empty unless every one of them is old."""
    if not 0 < len(new) - len(old) <= _MAX_MOVED_MATCHES:
        return []
    gained = _unpaired(new, old)
    marks = {match: match.marks for match in set(gained[: 2 * _MAX_MOVED_MATCHES])}
    wanted = set[str]().union(*marks.values())
    if not wanted:
        return []
    cuts = (tree.ledger.moves.find(rule.id) or Moves()).cut
    origins = {origin for origin, cut in cuts.items() if not wanted.isdisjoint(cut)}
    known = set[str]().union(*map(cuts.__getitem__, origins))
    for (_, side), holders in _holders(tree, rule, marks).items():
        if others := holders - {path}:
            origins |= others
            known.add(_mark(side))
    # Within one file both neighbours must agree, or a line written twice would pass for moved code.
    own = {match for match in marks.keys() & old if match.above or match.below}
    moved = [match for match in gained if match in own or known & marks.get(match, set())]
    return sorted(origins | ({path} if own else set())) if _explains(moved, old, new) else []


def _holders(tree: WorkTree, rule: Rule, matches: Iterable[_Match]) -> dict[tuple[bytes, Pair], set[str]]:
    """For each match's line with one neighbour, the files whose baseline has such a match."""
    shared = tree.old_matches.shared_work
    found = shared.holders.setdefault(rule.id, {}) if shared else {}
    asked = {(match.line, side) for match in matches for side in match.sides}
    if new := {key: set[str]() for key in asked if key not in found}:
        baseline = tree.files(tree.ledger.accepted)
        for other in tree.old_matches.files_with(tree.book, {side for _, side in new}):
            for match in _matches(rule, other, baseline) if rule in tree.rules_at(other) else ():
                for side in match.sides:
                    new.get((match.line, side), set()).add(other)
        found |= new
    return {key: found[key] for key in asked}


def _after_loss(moves: Moves, path: str, old: list[_Match], new: list[_Match]) -> Moves:
    lost = _unpaired(old, new)[:_MAX_MOVED_MATCHES]
    cut = set(moves.cut.get(path, ())).union(*(match.marks for match in lost))
    return replace(moves, counts={path: len(old)} | moves.counts, cut=moves.cut | {path: tuple(cut)})


def _after_release(tree: WorkTree, rule: Rule, moves: Moves, path: str) -> Moves:
    """The original is gone, or a person confirmed the copy. The commits that hold it are innocent too."""
    taints, name = tree.taints(), tree.name(path)
    if all(taint.breaches.keys() == {rule.id} for taint in taints.by_name.get(name, ())):
        taints.forgive([name])
    tally = _tally(tree, rule, moves, path)
    confirmed = max(tally[0], 0)
    tally[0] -= confirmed
    return replace(
        moves,
        counts=moves.counts | {path: moves.counts[path] + confirmed},
        copies=moves.copies | {path: replace(moves.copies[path], is_held=False)},
    )


def _after_gain(
    tree: WorkTree,
    history: Provenance,
    rule: Rule,
    moves: Moves,
    path: str,
    suspicion: Suspicion | None,
    old: list[_Match],
    new: list[_Match],
) -> Moves | None:
    origins = _origins(tree, rule, path, old, new) if suspicion else []
    # Putting a file back to HEAD undoes a cleanup of an earlier turn.
    if origins and path not in moves.counts and not history.git_acted and history.matching("HEAD", [path]):
        origins = []
    if not (suspicion and origins):
        # The gain was allowed for another reason, so it does not count against a move.
        if path in moves.counts and (suspicion or path not in moves.copies):
            return replace(moves, counts=moves.counts | {path: moves.counts[path] + len(new) - len(old)})
        return moves if moves.counts else None
    concerned = {path, *origins} - moves.counts.keys()
    counts = {each: len(_matches(rule, each, tree.files(concerned))) for each in concerned}
    copy = moves.copies.get(path) or Copy((), tree.baseline.find(path), suspicion)
    joined = tuple(sorted({*copy.origins, *origins}))
    # Naming a copy that has the same origins joins the same files, and is short however many they are.
    twin = next((other for other, it in moves.copies.items() if it.origins == joined and other != path), None)
    copy = replace(copy, origins=(twin,) if twin and not copy.origins else joined)
    return replace(moves, counts=moves.counts | counts, copies=moves.copies | {path: copy})


def _group(moves: Moves, *paths: str) -> set[str]:
    """The files that copying connects with these."""
    group, size = set(paths), 0
    while size < (size := len(group)):
        for copy, found in moves.copies.items():
            if copy in group or not group.isdisjoint(found.origins):
                group.update((copy, *found.origins))
    return group


def _surplus(rule: Rule, moves: Moves, paths: Collection[str], files: Files) -> int:
    return sum(len(_matches(rule, path, files)) - moves.counts.get(path, 0) for path in paths)


def _tally(tree: WorkTree, rule: Rule, moves: Moves, path: str) -> list[int]:
    """The surplus on disk of the path's group, in a list that all of its files share for this round."""
    tallies = tree.old_matches.shared_work.tallies if tree.old_matches.shared_work else {}
    if (rule.id, path) not in tallies:
        group = _group(moves, path)
        tally = [_surplus(rule, moves, group, tree.files())]
        tallies.update(((rule.id, each), tally) for each in group)
    return tallies[rule.id, path]


def _copies_too_many(tree: WorkTree, rule: Rule, moves: Moves) -> list[Breach]:
    files, breaches, done = tree.files(), [], set[str]()
    for first in moves.copies:
        if first in done:
            continue
        done |= (group := _group(moves, first))
        surplus = _surplus(rule, moves, group, files)
        copies = [path for path in moves.copies if path in group]
        # The originals are named first.
        ordered = sorted(group, key=lambda path: (path in moves.copies, path)) if surplus > 0 else []
        holding = [tree.name(path) for path in ordered if _matches(rule, path, files)]
        for path in sorted(copies, key=lambda path: rule.id not in _open_breaches(tree, path)):
            if surplus > 0 and (gain := _surplus(rule, moves, [path], files)) > 0:
                surplus -= gain
                name = tree.name(path)
                place = some([other for other in holding if other != name]) or "it"
                text = f"{name} has a copy of banned code whose original is still in {place}"
                breaches.append(Breach(rule.id, path, text))
    return breaches


def _open_breaches(tree: WorkTree, path: str) -> dict[str, str]:
    held = tree.states.violations.get(path)
    return held.breaches if held else {}


def _hold(tree: WorkTree, breaches: list[Breach], moves: Moves) -> None:
    new = {
        tree.name(each.path): each for each in breaches if each.rule not in _open_breaches(tree, each.path)
    }
    head = commit_id(tree.root) if new and tree.reflog.git_folder else None
    versions = Versions(tree.root)
    for name in versions.each(new):
        path, copy = new[name].path, moves.copies[new[name].path]
        tree.baseline.set(path, copy.baseline)
        texts = _open_breaches(tree, path) | {new[name].rule: new[name].text}
        tree.observe(path, seen.Breaking(tree.look(path), texts, copy.suspicion, time.time(), {}))
        if head and versions.matching(head, [name]):
            good = tree.baseline.version(path, versions)
            tree.taints().add(name, Taint(head, good, texts, in_doubt=copy.suspicion.by == "job"))
