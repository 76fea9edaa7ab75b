"""Turns what a person or an installer calls hdr's source into a requirement that is safe to commit."""

import contextlib
import os
import re
import subprocess
from typing import NamedTuple
from urllib.parse import urlsplit

from hdrd.errors import HdrError
from hdrd.files.strict_json import decode_text
from hdrd.harnesses.settings.notice import SOURCE_PATTERN

EXAMPLE = "git+https://HOST/OWNER/hdr.git@TAG"
_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_SHORT_COMMIT = re.compile(r"[0-9a-f]{7,}")
_SCP_ADDRESS = re.compile(r"([\w.-]+@[\w.-]+):(?!//)/?(.+)")
_VERSION = re.compile(r"hdrd==[0-9][0-9a-z.+]*")
_GIT_SCHEMES = ("https", "http", "ssh", "git", "file")
_ARCHIVES = (".whl", ".tar.gz", ".zip")
_SECONDS_FOR_REMOTE = 20


class Source(NamedTuple):
    requirement: str
    """The one argument of `uv tool install`, `pipx install` or `pip install`."""
    warnings: tuple[str, ...] = ()

    @property
    def is_local(self) -> bool:
        return self.requirement.startswith("git+file:")


def pinned(given: str) -> Source:
    """The source without credentials, and with a commit in place of a branch or tag.

    Raises ValueError. No message repeats `given`, which may hold a secret.
    """
    text = re.sub(r"\Ahdrd\s*@\s*", "", given.strip())
    if _VERSION.fullmatch(text):
        return Source(text, ("hdr is not on PyPI: this source is safe only with an index of your own.",))
    if address := _SCP_ADDRESS.fullmatch(text.removeprefix("git+")):
        text = f"ssh://{address[1]}/{address[2]}"
    url = urlsplit(text)
    scheme = url.scheme.removeprefix("git+")
    if url.scheme in ("", "file"):
        raise ValueError("a local path, or a name without a version, is of no use on another machine")
    if scheme not in _GIT_SCHEMES or not (url.hostname or scheme == "file"):
        raise ValueError("it is neither a git URL nor the URL of a wheel or source archive")
    if url.query:
        raise ValueError("its query string could hold a credential")
    # Over SSH the user is a name such as `git`. Elsewhere it may be a token.
    user = f"{url.username}@" if scheme == "ssh" and url.username else ""
    host = user + url.netloc.rpartition("@")[2]
    warnings = ["The credential in the source was left out."] if host != url.netloc else []
    fragment = f"#{url.fragment}" if url.fragment else ""
    if not re.fullmatch(r"(#(sha\d+|subdirectory|egg)=[^&]+)?", fragment):
        raise ValueError("only one of #sha256= and #subdirectory= may follow the URL")
    if url.scheme in ("https", "http") and url.path.endswith(_ARCHIVES):
        return Source(_checked(f"{scheme}://{host}{url.path}{fragment}"), tuple(warnings))
    path, _, ref = url.path.partition("@")
    repository = f"{scheme}://{host}{path}"
    _checked(repository + ref + fragment)
    if not (commit := _commit_at(repository, ref)):
        warnings.append(f"{repository} did not answer, so {ref} is recorded in place of its commit.")
    if scheme == "file":
        warnings.append("A git+file URL works only on machines that have that folder.")
    return Source(_checked(f"git+{repository}@{commit or ref}{fragment}"), tuple(warnings))


def recorded(content: bytes) -> str:
    """The requirement in a source file, read as the hooks read it. Raises ValueError."""
    lines = (line.strip(" \t\r") for line in decode_text(content).split("\n"))
    found = [line for line in lines if line and not line.startswith("#")]
    if len(found) != 1:
        raise ValueError("it must hold one requirement, on a line of its own")
    return _checked(found[0])


def _checked(requirement: str) -> str:
    if not re.fullmatch(SOURCE_PATTERN, requirement):
        raise ValueError("it has a character that is not safe in a command; write that one as %XX")
    return requirement


def _commit_at(repository: str, ref: str) -> str | None:
    """None if the repository cannot be reached, and `ref` will have to do."""
    if _COMMIT.fullmatch(ref):
        return ref
    names = [f"refs/tags/{ref}^{{}}", f"refs/tags/{ref}", f"refs/heads/{ref}", ref] if ref else ["HEAD"]
    if (listed := _remote_refs(repository, names)) is None:
        if ref in ("", "HEAD"):
            raise ValueError(f"{repository} did not answer, so its commit is unknown; end the URL in @COMMIT")
        return None
    if commit := next((listed[name] for name in names if name in listed), None):
        return commit
    if _SHORT_COMMIT.fullmatch(ref):
        return ref
    raise ValueError(f"{repository} has no branch or tag {ref or 'HEAD'}")


def _remote_refs(repository: str, names: list[str]) -> dict[str, str] | None:
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        listing = subprocess.run(
            ["git", "ls-remote", "--", repository, *names],
            env=os.environ | {"GIT_TERMINAL_PROMPT": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=_SECONDS_FOR_REMOTE,
        )
        rows = (line.partition("\t") for line in os.fsdecode(listing.stdout).splitlines())
        return {name: commit for commit, _, name in rows}
    return None


def from_option(given: str) -> Source:
    try:
        return pinned(given)
    except ValueError as error:
        raise HdrError(f"--source: {error}.\nNothing was changed. A source looks like {EXAMPLE}.") from None
