"""Reading the decision files at a pack's origin. Nothing there is ever run.

A repository is fetched into a bare one and read from git's objects. With no checkout, no hook, filter or
submodule comes into play.
"""

import os
import re
import subprocess
import tempfile
from collections.abc import Collection
from typing import NamedTuple

from hdrd.decisions.model import DECISIONS_FOLDER
from hdrd.decisions.parse import MAX_FILE_BYTES
from hdrd.decisions.pins import SHIPPED_ORIGIN
from hdrd.decisions.sources import is_decision_name
from hdrd.errors import HdrError, reason
from hdrd.files.view import DISK, Kind, read_regular
from hdrd.packs.catalog import SHIPPED, shipped_folder
from hdrd.workspace.git import commit_id, git, git_line, git_paths

MAX_FILES = 1000
MAX_BYTES = 8 << 20
_FETCH_SECONDS = 120
# Any other transport is a program of its own, and `ext::` runs what the URL says.
_PROTOCOLS = "file:git:http:https:ssh"
_URL = re.compile(r"(?s)(?P<scheme>[A-Za-z][\w+.-]*)://(?:(?P<login>[^/]*)@)?(?P<rest>[^?#]*).*")
_SCP_LIKE = re.compile(r"[^/:]+:.+")
_INHERITED = re.compile("GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX)")
_NO_SYMLINKS = "is a symlink, and a pack holds only plain files"


class Fetched(NamedTuple):
    origin: str
    """As it is pinned."""
    commit: str
    files: dict[str, bytes]
    """By name."""


def origin_of(root: str, given: str) -> str:
    """What a person typed, as an origin. A URL still has its credentials."""
    if given in SHIPPED:
        return SHIPPED_ORIGIN + given
    if not given.isprintable():
        raise HdrError(f"{without_credentials(given)!r}: an origin holds only printable characters.")
    if given and os.path.exists(given):
        real = os.path.realpath(given)
        path = os.path.relpath(real, root)
        # One that goes all the way up would hold only for a checkout at this depth.
        is_far = os.path.isabs(given) and os.path.commonpath([real, root]) == "/"
        return real if is_far else path if path.startswith("../") else f"./{path}"
    if _is_url(given):
        return given
    raise HdrError(
        f"{given}: no such folder, and no git URL.\nThe packs that come with hdr are {', '.join(SHIPPED)}."
    )


def fetch(root: str, origin: str, ref: str = "") -> Fetched:
    """Raises HdrError, which names the origin."""
    pinned = without_credentials(origin)
    try:
        return Fetched(pinned, *_read(root, origin, ref))
    except HdrError as error:
        raise HdrError(f"{pinned}: {error}") from None
    except OSError as error:
        raise HdrError(f"{pinned}: {error.filename}: {reason(error)}") from None


def without_credentials(origin: str) -> str:
    """ssh needs its user's name. With any other scheme, a name alone can be a token."""
    if not (url := _URL.fullmatch(origin)):
        return origin
    user = (url["login"] or "").partition(":")[0] if "ssh" in url["scheme"] else ""
    return f"{url['scheme']}://{user}{'@' * bool(user)}{url['rest']}"


def _is_url(origin: str) -> bool:
    return bool(_URL.fullmatch(origin) or _SCP_LIKE.fullmatch(origin))


def _read(root: str, origin: str, ref: str) -> tuple[str, dict[str, bytes]]:
    if origin.startswith(SHIPPED_ORIGIN):
        if (name := origin.removeprefix(SHIPPED_ORIGIN)) not in SHIPPED:
            raise HdrError("this hdr has no such pack. If a newer one does, upgrade hdr.")
        if ref:
            raise HdrError("a pack that comes with hdr takes no --ref.")
        return "", _files_in(shipped_folder(name))
    if _is_url(origin):
        return _from_remote(origin, ref)
    folder = os.path.realpath(os.path.join(root, origin))
    if not os.path.isdir(folder):
        raise HdrError("no such folder.")
    if os.path.isfile(f"{folder}/HEAD") and os.path.isdir(f"{folder}/objects"):
        return _from_remote(folder, ref)
    return _from_folder(folder, ref)


def _from_folder(folder: str, ref: str) -> tuple[str, dict[str, bytes]]:
    if ref:
        if not (commit := commit_id(folder, ref)):
            raise HdrError(f"no branch, tag or commit {ref}.")
        return commit, _files_at(folder, commit)
    for step in (".hdr", DECISIONS_FOLDER):
        if DISK.kind(f"{folder}/{step}") is Kind.LINK:
            raise HdrError(f"{step} {_NO_SYMLINKS}.")
    files = _files_in(f"{folder}/{DECISIONS_FOLDER}")
    head = commit_id(folder)
    is_committed = head and not git(folder, "status", "--porcelain", "--ignored", "--", DECISIONS_FOLDER)
    return head if head and is_committed else "", files


def _files_in(folder: str) -> dict[str, bytes]:
    names = sorted(filter(is_decision_name, DISK.names(folder)))
    for name in names:
        if DISK.kind(f"{folder}/{name}") is Kind.LINK:
            raise HdrError(f"{DECISIONS_FOLDER}/{name} {_NO_SYMLINKS}.")
    _check_sizes([(name, os.lstat(f"{folder}/{name}").st_size) for name in names])
    return {name: read_regular(f"{folder}/{name}", MAX_FILE_BYTES) for name in names}


def _from_remote(url: str, ref: str) -> tuple[str, dict[str, bytes]]:
    if re.search(r"\A[-+^]|[\s:*]", ref):
        raise HdrError(f"{ref!r} is not the name of a branch, tag or commit.")
    with tempfile.TemporaryDirectory(prefix="hdr-pack-") as folder:
        bare = f"{folder}/.git"
        _run(bare, url, "init", "--quiet", "--bare", "--template=")
        fetching = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc")
        try:
            _run(bare, url, *fetching, "--depth=1", "--", url, ref or "HEAD")
            commit = commit_id(folder, "FETCH_HEAD")
        except HdrError:
            if not re.fullmatch("[0-9a-f]{7,64}", ref):
                raise
            # A server hands out no commit by a short id, and some none by any id.
            _run(bare, url, *fetching, "--", url, "refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*")
            commit = commit_id(folder, ref)
        if not commit:
            raise HdrError(f"no branch, tag or commit {ref or 'HEAD'}.")
        return commit, _files_at(folder, commit)


def _run(bare: str, url: str, *arguments: str) -> None:
    """Unlike hdr's other uses of git, this one has the network and the person's credential helpers."""
    env = {name: value for name, value in os.environ.items() if not _INHERITED.fullmatch(name)}
    try:
        done = subprocess.run(
            ["git", f"--git-dir={bare}", "-c", "core.hooksPath=/dev/null", *arguments],
            cwd=os.path.dirname(bare),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=env | {"GIT_ALLOW_PROTOCOL": _PROTOCOLS, "LC_ALL": "C"},
            timeout=_FETCH_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise HdrError(f"git did not fetch it within {_FETCH_SECONDS} seconds.") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").replace(url, without_credentials(url))
        said = re.sub(r"\w+://[^\s']+", lambda found: without_credentials(found[0]), said)
        raise HdrError(f"git cannot fetch it: {' '.join(said.split())[:400]}")


def _files_at(folder: str, commit: str) -> dict[str, bytes]:
    found: dict[str, tuple[str, int]] = {}
    for entry in git_paths(folder, "ls-tree", "-z", "--long", commit, "--", f"{DECISIONS_FOLDER}/"):
        info, _, path = entry.partition("\t")
        mode, _, blob_id, size = info.split()
        if is_decision_name(name := path.removeprefix(f"{DECISIONS_FOLDER}/")):
            if not mode.startswith("10"):
                raise HdrError(f"{path} {_NO_SYMLINKS if mode == '120000' else 'is not a file'}.")
            found[name] = blob_id, int(size) if size.isdigit() else 0
    for step in () if found else (".hdr", DECISIONS_FOLDER):
        if git_line(folder, "ls-tree", commit, "--", step).startswith("120000"):
            raise HdrError(f"{step} {_NO_SYMLINKS}.")
    _check_sizes([(name, size) for name, (_, size) in found.items()])
    return {name: git(folder, "cat-file", "blob", blob_id) or b"" for name, (blob_id, _) in found.items()}


def _check_sizes(sizes: Collection[tuple[str, int]]) -> None:
    if not sizes:
        raise HdrError(f"no decision files in {DECISIONS_FOLDER}, so it is no pack.")
    if len(sizes) > MAX_FILES:
        raise HdrError(f"too large: {len(sizes)} decision files, and the limit for a pack is {MAX_FILES}.")
    for name, size in sizes:
        if size > MAX_FILE_BYTES:
            raise HdrError(
                f"{DECISIONS_FOLDER}/{name} is larger than the limit of {MAX_FILE_BYTES >> 20} MB."
            )
    if sum(size for _, size in sizes) > MAX_BYTES:
        raise HdrError(f"too large: the limit for a pack's decision files together is {MAX_BYTES >> 20} MB.")
