"""Changes that git makes without a trace in its logs, and commits that leave no trace on disk."""

import functools
import time
from collections.abc import Collection, Mapping

from hdrd.blame.breach import Breach, texts_of
from hdrd.blame.calls import Suspicion
from hdrd.blame.observations import Breaking
from hdrd.files.view import is_within
from hdrd.guard.innocent_versions import InnocentVersions
from hdrd.guard.judge import breaches_between
from hdrd.guard.rulebook import traits
from hdrd.guard.work_tree import SuspectedChange, WorkTree
from hdrd.store.taints import Taint
from hdrd.workspace.git import git_line
from hdrd.workspace.provenance import Provenance
from hdrd.workspace.sparse import was_ever_sparse
from hdrd.workspace.tracker import ABSENT


def without_gits_own(
    tree: WorkTree, history: Provenance, found: Mapping[str, list[Breach]]
) -> dict[str, list[Breach]]:
    """The breaches that remain of files that are back at an untainted HEAD, as after `git restore`.

    A rule on who may write a file is not broken by that. Neither is a rule against new text, whose matches
    HEAD had all along. Rules that catching up with a remote brings are the team's, as after a pull.
    """
    if not any(found.values()):
        return {}

    @functools.cache
    def is_reset_to_remote() -> bool:
        if not (history.moves and (last := history.moves[-1]).is_reset and last.old != last.new):
            return False
        # Only forwards: a reset that drops commits could drop a person's rule.
        options = (f"--points-at={last.new}", f"--contains={last.old}")
        return bool(git_line(tree.root, "for-each-ref", *options, "refs/remotes"))

    def is_excusable(breach: Breach) -> bool:
        is_rule = tree.is_decision(breach.path) or is_within(breach.path, tree.tracker.scopes.packs_folder)
        if is_rule and is_reset_to_remote():
            return True
        kind = traits(tree.book.by_id[breach.rule])
        is_old_match = kind.follows_moves and not (history.git_acted or breach.path in tree.states.violations)
        return is_old_match or not kind.binds_people

    candidates = [
        path
        for path, breaches in found.items()
        if any(map(is_excusable, breaches))
        if not ((held := tree.states.violations.get(path)) and held.state == tree.tracker.state(path))
    ]
    if not (at_head := history.back_at_head(candidates) if candidates else ()):
        return {}
    versions = InnocentVersions(tree, history)
    return {
        path: [breach for breach in found[path] if not is_excusable(breach)]
        for path in history.each(at_head)
        if tree.name(path) not in versions.taints.by_name or not versions.of("HEAD", path)[1]
    }


def left_out_by_sparse_checkout(tree: WorkTree, history: Provenance, differing: Collection[str]) -> set[str]:
    """Leaving out a decision is never ordinary, because that would switch its rule off."""
    absent = [path for path in differing if tree.tracker.state(path) == ABSENT and not tree.is_decision(path)]
    return history.left_out(absent)


def hooks_left_out(tree: WorkTree, left_out: Collection[str]) -> list[str]:
    """What the person is told when a sparse checkout takes away the settings that make hdr run."""
    return [
        f"hdr: the sparse checkout leaves out {tree.name(path)}, so hooks that it registers will not run. "
        f"Run `git sparse-checkout add {tree.name(path).partition('/')[0]}`."
        for path in sorted(left_out)
        if any(traits(rule).holds_hooks for rule in tree.rules_at(path))
    ]


def recall_left_out(tree: WorkTree, history: Provenance, paths: Collection[str]) -> None:
    """A file that a sparse checkout left out is not new when it appears: its baseline is the commit's."""
    if not was_ever_sparse(history.git_folder):
        return
    appeared = [path for path in paths if path not in tree.baseline and tree.tracker.state(path) != ABSENT]
    revision = next((move.old for move in history.moves[:1] if move.old.strip("0")), "HEAD")
    known = history.committed(set(appeared) - tree.states.violations.keys(), revision)
    if not known:
        return
    versions, unchanged = InnocentVersions(tree, history), history.matching(revision, known)
    for path in history.each(known):
        if path in unchanged and tree.name(path) not in versions.taints.by_name:
            tree.baseline.follow_disk(path)
        else:
            tree.baseline.set_version(path, versions.of(revision, path)[0])


def hold_commit(tree: WorkTree, path: str, taint: Taint, suspicion: Suspicion) -> None:
    """An agent committed a violation straight from the index, so the file on disk is as it should be."""
    where = f" in a commit, though not on disk (`git add` {tree.name(path)} and commit again to repair that)"
    texts = {rule_id: text + where for rule_id, text in taint.breaches.items()}
    tree.observe(path, Breaking(tree.look(path), texts, suspicion, time.time(), {}))


def judge_commits_aside(tree: WorkTree, history: Provenance, since: float, suspicion: Suspicion) -> None:
    """Taint and report what a call committed to a branch that is not checked out, with `git commit-tree`."""
    versions = InnocentVersions(tree, history)
    for move in history.made_aside(since):
        for path in history.each(filter(tree.tracker.scopes.at, history.differing(move.old, move.new))):
            good = versions.of(move.old, path)[0]
            if breaches := breaches_between(tree, path, good, versions.raw(move.new, path)):
                versions.add_taint(path, Taint(move.new, good, texts_of(breaches), makers=suspicion.sessions))
                where = f" in commit {move.new[:7]}, on a branch that is not checked out"
                found = [breach._replace(text=breach.text + where) for breach in breaches]
                tree.edits.append(SuspectedChange(path, suspicion, found))


def still_committed(tree: WorkTree, history: Provenance, unchanged: Collection[str]) -> set[str]:
    """Those of the `unchanged` paths whose violation is only in a commit, and which HEAD still holds."""
    violations = tree.states.violations
    held = [path for path in unchanged if path in violations]
    held = [path for path in held if violations[path].state == tree.tracker.state(path)]
    if not (held and history.git_folder):
        return set()
    versions = InnocentVersions(tree, history)
    return {path for path in history.each(held) if versions.of("HEAD", path)[1]}
