"""An agent does not push a violation, nor a change that is in doubt.

What counts is the last commit of each ref that is pushed, so a history that was repaired may go out.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from hdrd.blame.breach import breaches_at, by_rule
from hdrd.blame.rows import may_undo
from hdrd.decisions.log import assemble
from hdrd.decisions.model import DECISIONS_FOLDER, Decision, Rule
from hdrd.effects.files import name_of
from hdrd.effects.git_refs import git_steps
from hdrd.effects.model import UNKNOWN_WORD, Effects
from hdrd.effects.programs import read
from hdrd.files.view import DISK
from hdrd.guard import branch_tips, messages
from hdrd.guard.judgement import Remark, Response
from hdrd.guard.moved_code import hold_copies
from hdrd.guard.work_tree import WorkTree
from hdrd.text import one_line
from hdrd.workspace.git import GitError, blob, blob_ids, git_line, git_paths
from hdrd.workspace.roots import find_root

if TYPE_CHECKING:
    from hdrd.effects.git_refs import Step
    from hdrd.guard.branch_tips import BranchTips, Held, Tip

_REPAIR = (
    "Instead: on that branch, put the files back with `hdr restore`, commit that, and push again. "
    "If the change is meant, tell the person, who can accept it there with `hdr confirm`."
)
_ASK = (
    "Instead: ask the person whether the change is theirs, and leave it as it is. If it is, they accept it "
    "with `hdr confirm`, and you can push."
)
_OWN = ("an agent's change", _REPAIR)
_INHERITED = ("a change that another session or the person made", _ASK)
_IN_DOUBT = ("a change that may be the person's or a job's", _ASK)


def refused_pushes(
    tree: WorkTree,
    effects: Effects,
    records_behind: Callable[[str], Sequence[str]] = lambda _: (),
    session: str | None = None,
) -> list[Remark]:
    """One refusal for each decision that the call's pushes would publish a breach of."""
    for command in effects.commands:
        if "push" in command and name_of(command[0]) == "git":
            break
    else:
        return []
    try:
        hold_copies(tree)  # A move of old code that is not finished by now is a copy.
        found = dict(_pushed_violations(tree, effects))
        return list(_refusals(tree, found, records_behind, session))[: messages.MAX_RULES_NAMED]
    except GitError as error:
        return [Remark(Response.REFUSE, messages.denied_without_git(str(error)))]


def _pushed_violations(tree: WorkTree, effects: Effects) -> Iterator[tuple[str, tuple[str, Held]]]:
    """By path, the ref that holds a violation and what it is."""
    tips = branch_tips.BranchTips(tree, effects)
    lines = (read(command) for command in effects.commands if name_of(command[0]) == "git")
    if not tips.may_hold_any and all(line.subcommand[:1] != ("commit",) for line in lines):
        return  # No commit holds a violation, and the call makes none.
    for step in git_steps(effects, DISK, tree.root):
        if step.line.subcommand != ("push",):
            tips.follow(step)
        # Another work tree of the repository knows its own files, and judges its own pushes.
        elif tips.is_here(step) or not find_root(step.folder):
            remote = step.pushes[0].remote if step.pushes else "".join(step.line.operands[:1]) or "*"
            for source, target, tip in _sources(tree, step, remote, tips):
                for path, held in tip.items():
                    if not _is_published(tree, path, held, remote, target):
                        yield path, (source, held)


def _sources(tree: WorkTree, step: Step, remote: str, tips: BranchTips) -> Iterator[tuple[str, str, Tip]]:
    """What is pushed: its name, the remote branch that it goes to if any, and the violations in it."""
    line = step.line
    if line.has("--delete"):
        return
    for _, source, branch in step.pushes:
        if source:
            yield source, branch, tips.at(source, step)
    # Tags and other refs that go to no branch.
    for refspec in line.operands[1:]:
        source = refspec.lstrip("+").partition(":")[0]
        is_listed = any(source.removeprefix("refs/heads/") == push.source for push in step.pushes)
        if source not in ("", "tag") and not (is_listed or source.startswith("^") or "*" in source):
            yield source, "", tips.at(source, step)
    patterns = [word.lstrip("+").partition(":")[0] for word in line.operands[1:] if "*" in word]
    patterns += ["refs/*"] * line.has("--mirror") + ["refs/tags/*"] * line.has("--tags")
    if patterns and tips.may_hold_any:
        globs = [f"--glob={pattern}" for pattern in patterns]
        unpushed = set(git_line(tree.root, "rev-list", *globs, "--not", f"--remotes={remote}").split())
        listing = git_line(tree.root, "for-each-ref", "--format=%(refname) %(objectname) %(*objectname)")
        wanted = tuple(pattern.partition("*")[0] for pattern in patterns)
        for name, *_, commit in map(str.split, listing.splitlines()):
            if commit in unpushed and name.startswith(wanted) and not name.startswith("refs/heads/"):
                yield name, "", tips.at(commit, step)
    if line.has("--tags", "--mirror"):
        for tag in tips.new_tags(step):
            yield tag, "", tips.at(tag, step)


def _is_published(tree: WorkTree, path: str, held: Held, remote: str, branch: str) -> bool:
    """Whether the remote has the change already, so that the push adds nothing to it."""
    if not held.commit:
        return False
    name = tree.name(path)
    if held.is_by_reset:
        theirs = f"refs/remotes/{remote}/{branch}"
        return not branch or blob_ids(tree.root, theirs, [name]) == blob_ids(tree.root, held.commit, [name])
    unpushed = ("rev-list", "-1", held.commit, "--not", f"--remotes={remote}", "--", name)
    return not git_line(tree.root, "--literal-pathspecs", *unpushed)


def _refusals(
    tree: WorkTree,
    found: dict[str, tuple[str, Held]],
    records_behind: Callable[[str], Sequence[str]],
    session: str | None,
) -> Iterator[Remark]:
    def words_for(held: Held) -> tuple[str, str]:
        if held.in_doubt:
            return _IN_DOUBT
        return _OWN if session is None or may_undo(session, held.makers) else _INHERITED

    for whose, instead in (_OWN, _INHERITED, _IN_DOUBT):
        alike = {path: held for path, (_, held) in found.items() if words_for(held) == (whose, instead)}
        grouped = by_rule(each for path, held in alike.items() for each in breaches_at(path, held.breaches))
        for rule_id, breaches in grouped.items():
            source, held = found[breaches[0].path]
            if rule := tree.book.by_id.get(rule_id) or _rule_in(tree, held.commit, rule_id):
                lines = (
                    f"hdr denied this push. {one_line(source.replace(UNKNOWN_WORD, '…'))} holds {whose}, "
                    f"which breaks {messages.named(rule)}: {messages.listed(breaches)}.",
                    f"Why: {one_line(rule.rationale, 600)}",
                    *(f"Record: {record}" for record in records_behind(rule_id)[:3]),
                    instead,
                )
                names = tuple(tree.name(breach.path) for breach in breaches)
                yield Remark(Response.REFUSE, "\n".join(lines), (rule_id,), names)


def _rule_in(tree: WorkTree, commit: str, rule_id: str) -> Rule | None:
    """A rule that the pushed commit has, although the branch that is checked out does not."""
    names = git_paths(tree.root, "ls-tree", "-z", "--name-only", commit or "HEAD", f"{DECISIONS_FOLDER}/")
    for name in (name for name in names if rule_id in name):
        parsed = tree.decisions.parse(f"{tree.root}/{name}", blob(tree.root, commit or "HEAD", name))
        if isinstance(parsed, Decision) and parsed.id == rule_id:
            return next(iter(assemble([parsed]).rules), None)
    return None
