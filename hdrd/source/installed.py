"""Where this copy of hdr came from, by the `direct_url.json` that its installer wrote."""

import contextlib
import importlib.metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

import msgspec
from msgspec import Struct

import hdrd
from hdrd.source.requirement import Source, pinned
from hdrd.workspace.git import GitError, commit_id, git_line


class _Commit(Struct):
    vcs: str
    commit_id: str


class _Archive(Struct):
    hashes: dict[str, str] = {}


class _Folder(Struct):
    editable: bool = False


class _DirectUrl(Struct):
    url: str
    subdirectory: str = ""
    vcs_info: _Commit | None = None
    archive_info: _Archive | None = None
    dir_info: _Folder | None = None


def installed_source() -> Source | None:
    """None unless another machine can get the same code from there."""
    try:
        text = importlib.metadata.distribution("hdrd").read_text("direct_url.json")
    except importlib.metadata.PackageNotFoundError:
        return None
    return source_from(text or "", Path(hdrd.__file__).parent)


def source_from(direct_url: str, package: Path) -> Source | None:
    with contextlib.suppress(ValueError, OSError, GitError):
        if address := _address(msgspec.json.decode(direct_url, type=_DirectUrl), package):
            source = pinned(address)
            return None if source.is_local else source
    return None


def _address(origin: _DirectUrl, package: Path) -> str | None:
    url = urlsplit(origin.url)
    folder = unquote(url.path) if url.scheme == "file" else ""
    if origin.vcs_info and origin.vcs_info.vcs == "git":
        commit = origin.vcs_info.commit_id
        remote = _remote_with(folder, commit) if folder else origin.url
        within = f"#subdirectory={origin.subdirectory}" if origin.subdirectory else ""
        return remote and f"git+{remote}@{commit}{within}"
    if origin.archive_info:
        digest = origin.archive_info.hashes.get("sha256")
        return f"{origin.url}#sha256={digest}" if digest and not url.fragment else origin.url
    if origin.dir_info and not origin.dir_info.editable and _is_at_head(folder, package):
        head = commit_id(folder)
        remote = head and _remote_with(folder, head)
        return remote and f"git+{remote}@{head}"
    return None


def _is_at_head(checkout: str, package: Path) -> bool:
    """The checkout may have had edits when hdr was installed from it, or have moved on since."""

    def modules(folder: Path) -> dict[Path, bytes]:
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.py")}

    return modules(Path(checkout, package.name)) == modules(package) and not git_line(
        checkout, "status", "--porcelain", "--untracked-files=no"
    )


def _remote_with(checkout: str, commit: str) -> str | None:
    """The URL of a remote that is known to have the commit."""
    for name in sorted(git_line(checkout, "remote").split(), key=lambda name: name != "origin"):
        if git_line(checkout, "for-each-ref", "--count=1", f"--contains={commit}", f"refs/remotes/{name}"):
            return git_line(checkout, "config", "--get", f"remote.{name}.url")
    return None
