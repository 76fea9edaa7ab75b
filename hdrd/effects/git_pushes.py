"""Which remote branches a `git push` updates, by its refspecs or by git's settings."""

from collections.abc import Iterator
from typing import NamedTuple

from hdrd.effects.git_repository import HEADS, REMOTES, Checkout, Repository
from hdrd.effects.programs import Line


class Push(NamedTuple):
    """Any part may hold UNKNOWN_WORD."""

    remote: str
    source: str
    """A local branch's name, or a revision as written. Empty if the remote branch is deleted."""
    branch: str


def pushes(line: Line, checkout: Checkout) -> list[Push]:
    repository, current = checkout.repository, checkout.branch
    remote = "".join(line.operands[:1]) or line.value("--repo") or _default_remote(repository, current)
    is_mirror = line.has("--mirror") or repository.is_on(f"remote.{remote}.mirror")
    refspecs = _without_tags(line.operands[1:])
    if line.has("--delete") and not any(":" in refspec for refspec in refspecs):
        refspecs = [f":{refspec}" for refspec in refspecs]
    elif is_mirror or line.has("--all"):
        refspecs = [f"{HEADS}*:{HEADS}*"]
    elif not (line.operands[1:] or line.has("--tags")):
        refspecs = repository.values(f"remote.{remote}.push") or _default_refspecs(repository, current)
    left_out = [branch_in(refspec[1:]) or "" for refspec in refspecs if refspec.startswith("^")]
    return [
        Push(remote, source, branch)
        for refspec in dict.fromkeys(refspecs)
        if not refspec.startswith("^")
        for source, branch in _pairs(refspec.lstrip("+"), checkout, remote, is_mirror or line.has("--prune"))
        if branch and not any(_mapped(source, pattern, pattern) for pattern in left_out)
    ]


def branch_in(ref: str) -> str | None:
    """The branch that a refspec's side names. None for a tag or any other ref."""
    if ref.startswith((HEADS, "heads/")):
        return ref.partition("heads/")[2]
    return None if ref.startswith(("refs/", "tags/")) else ref


def _default_remote(repository: Repository, current: str | None) -> str:
    keys = f"branch.{current}.pushremote", "remote.pushdefault", f"branch.{current}.remote"
    remotes = repository.remotes
    return next(filter(None, map(repository.value, keys)), remotes[0] if len(remotes) == 1 else "origin")


def _default_refspecs(repository: Repository, current: str | None) -> list[str]:
    mode = repository.value("push.default")
    if mode == "matching":
        return [":"]
    return [HEADS + current] if current and mode != "nothing" else []


def _without_tags(words: list[str]) -> list[str]:
    """`tag v1` is short for `refs/tags/v1`."""
    return [word for at, word in enumerate(words) if "tag" not in words[max(at - 1, 0) : at + 1]]


def _pairs(refspec: str, checkout: Checkout, remote: str, prunes: bool) -> Iterator[tuple[str, str | None]]:
    repository = checkout.repository
    source, colon, target = refspec.rpartition(":") if ":" in refspec else (refspec, "", refspec)
    if refspec == ":":
        theirs = set(repository.names_below(f"{REMOTES}{remote}/"))
        yield from ((name, name) for name in repository.names_below(HEADS) if name in theirs)
    elif "*" in source:
        for name in repository.names_below("refs/"):
            if mapped := _mapped(f"refs/{name}", source, target):
                yield branch_in(f"refs/{name}") or f"refs/{name}", branch_in(mapped)
        for name in repository.names_below(f"{REMOTES}{remote}/") if prunes else ():
            if (ours := _mapped(HEADS + name, target, source)) and not repository.ref(ours):
                yield "", name
    elif source in ("HEAD", "@"):
        yield checkout.branch or "HEAD", branch_in(target) if colon else checkout.branch
    elif colon:
        is_tag = _is_tag(repository, source or target) and not target.startswith(HEADS)
        if not is_tag or repository.has_branch(target) or repository.remotes_with(target):
            yield branch_in(source) or source, branch_in(target)
    elif (local := branch_in(source)) and not _is_tag(repository, source):
        yield local, _configured_target(repository, remote, local)


def _is_tag(repository: Repository, name: str) -> bool:
    return bool(repository.ref(f"refs/tags/{name}")) and not repository.has_branch(name)


def _configured_target(repository: Repository, remote: str, local: str) -> str | None:
    """Where a branch goes when its refspec does not say."""
    for refspec in repository.values(f"remote.{remote}.push"):
        source, _, target = refspec.lstrip("+").partition(":")
        if target and (mapped := _mapped(HEADS + local, source, target)):
            return branch_in(mapped)
    is_to_upstream = repository.value("push.default") in ("upstream", "tracking")
    return (is_to_upstream and repository.upstream(local)[1]) or local


def _mapped(name: str, source: str, target: str) -> str | None:
    """`name` under the refspec `source:target`, where each side may have one `*`."""
    start, star, end = source.partition("*")
    if not star:
        return target if name == source else None
    fits = name.startswith(start) and name[len(start) :].endswith(end)
    return target.replace("*", name[len(start) : len(name) - len(end)], 1) if fits else None
