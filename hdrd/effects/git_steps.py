"""What one git or gh command does to branches: a function for each subcommand."""

import re
from collections.abc import Callable

from msgspec import Struct, field

from hdrd.effects.git_pushes import Push, branch_in, pushes
from hdrd.effects.git_repository import HEADS, REMOTES, Checkout
from hdrd.effects.model import UNKNOWN_WORD, Command
from hdrd.effects.programs import Line

_HEAD = re.compile(r"(?:HEAD|@)(?:[~^]0|@\{0\})?")
_EARLIER = re.compile(r"-|@\{-(\d{1,4})\}")
_UPSTREAM = re.compile(r"(.*)@\{(?:u|upstream|push)\}", re.IGNORECASE)
_REVISION = re.compile(r"[0-9a-f]{4,64}|[A-Z_]*HEAD|[^~^]+[~^][0-9~^]*|.*@\{.*")
_FOR_MERGE = re.compile(r"^\w+\t\t(?:branch )?'(.*?)' of ", re.MULTILINE)
_REF_ENDPOINT = re.compile(r"/git/refs/heads/(.+)")
_NOT_CREATING = (
    "--list --remotes --all --show-current --contains --no-contains --merged --no-merged --points-at"
    " --unset-upstream --edit-description"
).split()


class Step(Struct):
    """One git or gh command of a call. A branch's name may hold UNKNOWN_WORD."""

    command: Command
    line: Line
    checkout: Checkout
    folder: str
    """Where it runs, after `-C`."""
    branch: str | None
    """The current branch when it starts. None if HEAD is detached or unknown."""
    commits: bool = False
    """It may make a commit, other than by pulling."""
    moves: list[str] = field(default_factory=list)
    """Local branches, without one that gets the repository's first commit or catches up with its remote."""
    deletes: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    """The new branch names that it makes up: those that neither the repository nor a remote had."""
    pushes: list[Push] = field(default_factory=list)
    may_fail: bool = False
    """It is a switch that git will probably refuse: to an unknown branch, or to a new one that exists."""

    def move(self, branch: str | None) -> None:
        if branch:
            self.moves.append(branch)
            self.checkout.repository.set_ref(HEADS + branch)

    def delete(self, branch: str | None) -> None:
        if branch:
            self.deletes.append(branch)
            self.checkout.repository.set_ref(HEADS + branch, None)

    def create(self, branch: str, start: str = "", *, force: bool = False) -> bool:
        """False if git refuses, because the branch exists."""
        repository = self.checkout.repository
        exists = repository.has_branch(branch)
        if exists and not force:
            return False
        if not (exists or repository.remotes_with(branch) or self.is_copy(start, branch)):
            self.names.append(branch)
        if force:
            self.reset(branch, start or "HEAD")
        if not repository.has_branch(branch):
            repository.set_ref(HEADS + branch)
        if start and not self.line.has("--no-track"):
            repository.set_upstream(branch, start)
        return True

    def reset(self, branch: str | None, revision: str) -> None:
        if branch and self.named(revision) != branch:
            is_catching_up = self.is_copy(revision, branch) and self.checkout.repository.is_published(branch)
            self.move(None if is_catching_up else branch)

    def named(self, word: str) -> str:
        """The word, with `HEAD`, `-` and `@{-1}` replaced by the branch that they stand for."""
        if _HEAD.fullmatch(word):
            return self.checkout.branch or "HEAD"
        if earlier := _EARLIER.fullmatch(word):
            return self.checkout.earlier_branch(int(earlier[1] or 1)) or UNKNOWN_WORD
        return word

    def is_copy(self, revision: str, branch: str) -> bool:
        """Whether the revision is the branch itself as a remote has it."""
        checkout, repository = self.checkout, self.checkout.repository
        if upstream := _UPSTREAM.fullmatch(revision):
            return self.named(upstream[1] or "HEAD") == branch
        if revision == "FETCH_HEAD":
            fetched = (
                _FOR_MERGE.findall(checkout.text(revision))
                if checkout.fetched is None
                else [checkout.fetched]
            )
            own = branch, repository.upstream(branch)[1] or branch
            return all((name or checkout.branch) in own for name in fetched or [""])
        if not revision:
            return False
        copies = repository.copies_of(branch)
        pointer = repository.ref(f"{REMOTES}{revision.removesuffix('/HEAD')}/HEAD") or ""
        spellings = revision, f"refs/{revision}", REMOTES + revision, pointer.removeprefix("ref: ")
        return any(copy in spellings or repository.ref(copy) == revision for copy in copies)


def _commit(step: Step) -> None:
    repository, branch = step.checkout.repository, step.branch
    step.commits = True
    if branch and not repository.has_branch(branch) and not repository.names_below(HEADS):
        repository.set_ref(HEADS + branch)
    elif branch and not step.is_copy(step.checkout.text("MERGE_HEAD").strip(), branch):
        step.move(branch)


def _pick(step: Step) -> None:
    if not step.line.has("--abort", "--quit", "--no-commit", "--show-current-patch"):
        _commit(step)


def _merge(step: Step) -> None:
    line, branch = step.line, step.branch or ""
    if line.has("--continue"):
        _commit(step)
    elif line.has("--abort", "--quit", "--squash") or (line.has("--no-commit") and line.has("--no-ff")):
        return
    elif any(step.named(word) != branch and not step.is_copy(word, branch) for word in line.operands):
        step.commits = not line.has("--ff-only", "--no-commit")
        step.move(branch)


def _rebase(step: Step) -> None:
    line, checkout = step.line, step.checkout
    if line.has("--abort", "--quit", "--continue", "--skip"):
        for folder in ("rebase-merge", "rebase-apply"):
            if (name := checkout.text(f"{folder}/head-name").strip()).startswith(HEADS):
                branch = name.removeprefix(HEADS)
                checkout.branch = None if line.has("--quit") else branch
                is_pull = step.is_copy(checkout.text(f"{folder}/onto").strip(), branch)
                step.move(None if is_pull or line.has("--abort", "--quit") else branch)
    elif not line.has("--edit-todo", "--show-current-patch"):
        base, *rest = ["", *line.operands] if line.has("--root") else line.operands or ["@{u}"]
        if rest:
            _go_to(step, rest[0])
        branch = checkout.branch or ""
        is_plain = not line.has("--interactive", "--onto", "--root", "--exec", "--force-rebase", "--signoff")
        if not (is_plain and (step.is_copy(base, branch) or step.named(base) == branch)):
            step.move(branch)


def _reset(step: Step) -> None:
    line, repository = step.line, step.checkout.repository
    if len(line.operands) != 1 or line.after_dashes or line.has("--patch", "--pathspec-from-file"):
        return
    word = line.operands[0]
    is_revision = (
        line.dashes_at or line.has("--soft", "--hard", "--merge", "--keep") or repository.full_name(word)
    )
    if is_revision or (_REVISION.fullmatch(word) and not repository.view.kind(f"{step.folder}/{word}")):
        step.reset(step.branch, word)


def _switch(step: Step) -> None:
    line, checkout = step.line, step.checkout
    start = "".join(line.operands[:1])
    forced = line.value("-B") or line.value("--force-create")
    new = forced or line.value("-b") or line.value("--create") or line.value("--orphan")
    if not new and line.has("--track", "--no-track"):
        new = start.removeprefix("refs/").removeprefix("remotes/").partition("/")[2]
    if new:
        step.may_fail = not step.create(new, start, force=bool(forced))
        checkout.switch(new)
    elif line.has("--detach"):
        checkout.switch(None)
    elif line.subcommand == ("switch",) or not (
        line.after_dashes or line.has("--patch", "--pathspec-from-file")
    ):
        _go_to(step, start or "HEAD")


def _go_to(step: Step, word: str) -> None:
    """Check out a branch or a commit. A word that names a file instead changes no branch."""
    checkout, repository, name = step.checkout, step.checkout.repository, step.named(word)
    if name == checkout.branch:
        return
    if repository.has_branch(name):
        checkout.switch(name)
    elif UNKNOWN_WORD in name or repository.full_name(name) or _REVISION.fullmatch(name):
        checkout.switch(None)
    elif remotes := repository.remotes_with(name):
        step.create(name, f"{remotes[0]}/{name}")
        checkout.switch(name)
    elif step.line.subcommand == ("switch",) or not _is_path(step, name):
        step.may_fail = True
        checkout.switch(name)


def _is_path(step: Step, word: str) -> bool:
    is_on_disk = step.checkout.repository.view.kind(f"{step.folder}/{word}") is not None
    return is_on_disk or "*" in word or (step.checkout.fetched is None and step.checkout.may_track(word))


def _branch(step: Step) -> None:
    line, checkout, repository = step.line, step.checkout, step.checkout.repository
    names = [step.named(word) for word in line.operands]
    if line.has("--delete"):
        for name in () if line.has("--remotes") else names:
            step.delete(name)
    elif line.has("--move", "--copy") and names:
        old, new = [step.branch, *names][-2:]
        if (
            new
            and old != new
            and step.create(new, old or "", force=line.has("--force") and repository.has_branch(new))
        ) and line.has("--move"):
            step.delete(old if old and repository.has_branch(old) else None)
            checkout.branch = new if old == checkout.branch else checkout.branch
    elif line.has("--set-upstream-to"):
        repository.set_upstream("".join(names[:1]) or step.branch or "", line.value("--set-upstream-to"))
    elif names and not line.has(*_NOT_CREATING):
        step.create(names[0], "".join(line.operands[1:2]), force=line.has("--force"))


def _stash_branch(step: Step) -> None:
    if step.line.operands and step.create(step.line.operands[0]):
        step.checkout.switch(step.line.operands[0])


def _update_ref(step: Step) -> None:
    line = step.line
    orders = [["delete" if line.has("-d") else "update", *line.operands]]
    if line.has("--stdin"):
        orders = [order.split() for order in (step.command.stdin or "").splitlines()]
    for verb, ref, *values in (order for order in orders if len(order) > 1):
        is_head = ref == "HEAD" and not line.has("--no-deref")
        branch = step.branch if is_head else ref.removeprefix(HEADS) if ref.startswith(HEADS) else None
        if verb == "delete":
            step.delete(branch)
        elif branch and values and verb in ("update", "create"):
            step.create(branch, values[0], force=True)


def _symbolic_ref(step: Step) -> None:
    match step.line.operands:
        case ["HEAD", target]:
            step.checkout.switch(branch_in(target))
        case [ref, _] if ref.startswith(HEADS):
            step.move(branch_in(ref))


def _fetch(step: Step) -> None:
    """Also `git pull`, which then merges what it fetched."""
    line, repository = step.line, step.checkout.repository
    remote, *refspecs = line.operands if line.operands and not line.has("--multiple") else [""]

    def is_own(source: str, branch: str) -> bool:
        if remote == ".":
            return step.named(source) == branch or step.is_copy(source, branch)
        default = repository.default_branch() if source == "HEAD" else None
        return (default or branch_in(source)) in (branch, repository.upstream(branch)[1])

    sources = [refspec.lstrip("+").partition(":")[0] for refspec in refspecs]
    step.checkout.fetched = branch_in(sources[0]) or sources[0] if sources else ""
    for source, refspec in zip(sources, refspecs, strict=True):
        if (branch := branch_in(refspec.partition(":")[2])) and "*" not in branch:
            if is_own(source, branch):
                is_forced = refspec.startswith("+") or line.has("--force")
                step.move(branch if is_forced and not repository.is_published(branch) else None)
            else:
                step.create(branch, source if remote == "." else "FETCH_HEAD", force=True)
    merged = sources if line.subcommand == ("pull",) and not line.has("--squash") else []
    if any(UNKNOWN_WORD not in source and not is_own(source, step.branch or "") for source in merged):
        step.move(step.branch)


def _push(step: Step) -> None:
    repository = step.checkout.repository
    step.pushes = pushes(step.line, step.checkout)
    given = {branch_in(word.partition(":")[2]) for word in step.line.operands[1:]}
    for _, source, branch in step.pushes:
        if (
            source
            and branch in given
            and not (repository.has_branch(branch) or repository.remotes_with(branch))
        ):
            step.names.append(branch)


def _rewrite_history(step: Step) -> None:
    line, branches = step.line, step.checkout.repository.names_below(HEADS)
    named = [name for word in line.operands if (name := step.named(word.rpartition("..")[2])) in branches]
    if not line.has("--analyze", "--version"):
        is_all = "--all" in step.command or (line.subcommand == ("filter-repo",) and not line.has("--refs"))
        for branch in branches if is_all else named or [step.branch or ""]:
            step.move(branch)


def _check_out_pull_request(step: Step) -> None:
    selector = "".join(step.line.operands[:1])
    if new := step.line.value("--branch"):
        step.create(new)
    if not step.line.has("--worktree"):
        step.checkout.switch(new or (selector if step.checkout.repository.has_branch(selector) else None))


def _end_pull_request(step: Step) -> None:
    """The server merges, which is the way into a protected branch. Only the clean-up is the agent's doing."""
    repository = step.checkout.repository
    head = "".join(step.line.operands[:1]) or step.branch
    if step.line.has("--delete-branch") and head and repository.has_branch(head):
        if head == step.branch and head == repository.default_branch():
            return
        step.delete(head)
        if head == step.branch:
            step.checkout.switch(repository.default_branch())


def _api(step: Step) -> None:
    method = step.line.value("--method").upper()
    if method in ("DELETE", "PATCH") and (found := _REF_ENDPOINT.search("".join(step.line.operands[:1]))):
        step.pushes.append(Push(UNKNOWN_WORD, "" if method == "DELETE" else UNKNOWN_WORD, found[1]))


def _nothing(step: Step) -> None:
    """For commands that are listed only for the texts that they are given."""


FOLLOWED: dict[str, Callable[[Step], None]] = {
    "git commit": _commit,
    **dict.fromkeys(("git cherry-pick", "git revert", "git am"), _pick),
    "git merge": _merge,
    "git rebase": _rebase,
    "git reset": _reset,
    **dict.fromkeys(("git switch", "git checkout"), _switch),
    "git branch": _branch,
    "git stash branch": _stash_branch,
    "git update-ref": _update_ref,
    "git symbolic-ref": _symbolic_ref,
    **dict.fromkeys(("git fetch", "git pull"), _fetch),
    "git push": _push,
    **dict.fromkeys(("git filter-branch", "git filter-repo"), _rewrite_history),
    "gh pr checkout": _check_out_pull_request,
    **dict.fromkeys(("gh pr merge", "gh pr close"), _end_pull_request),
    "gh api": _api,
    **dict.fromkeys(("git commit-tree", "gh pr create", "gh pr edit"), _nothing),
}
