"""The files that tell a teammate, and a cloud agent, how to get hdr."""

from collections.abc import Callable, Iterable
from importlib.resources import files

from hdrd.errors import HdrError, reason
from hdrd.files.view import read_regular
from hdrd.harnesses import CLOUD_SETUPS
from hdrd.harnesses.settings.notice import INSTALL_SCRIPT, SOURCE_FILE
from hdrd.harnesses.settings.writing import FileChange
from hdrd.source.requirement import recorded


def recorded_source(root: str) -> str | None:
    if not (content := _read(f"{root}/{SOURCE_FILE}")):
        return None
    try:
        return recorded(content)
    except ValueError as error:
        raise HdrError(f"{SOURCE_FILE}: {error}.\nNothing was changed. Replace it with --source.") from None


def plan_source(root: str, requirement: str) -> list[FileChange]:
    return _plan(f"{root}/{SOURCE_FILE}", lambda _: f"{requirement}\n".encode())


def plan_script(root: str) -> list[FileChange]:
    """A script that is there may have been adapted, so it stays."""
    shipped = (files("hdrd.harnesses.settings") / "install.sh").read_bytes()
    return _plan(f"{root}/{INSTALL_SCRIPT}", lambda content: content or shipped)


def plan_cloud_setup(root: str, harness: str, optional: bool) -> Iterable[FileChange]:
    if harness not in CLOUD_SETUPS:
        return ()
    name, with_install = CLOUD_SETUPS[harness]
    try:
        return _plan(f"{root}/{name}", lambda content: with_install(content, optional))
    except ValueError as error:
        raise HdrError(
            f"{name}: {error}.\nNothing was changed. Correct the file, or make it run "
            f"`sh {INSTALL_SCRIPT}` yourself, and try again."
        ) from None


def _plan(path: str, change: Callable[[bytes], bytes]) -> list[FileChange]:
    before = _read(path)
    after = change(before)
    return [] if after == before else [FileChange(path, before, after)]


def _read(path: str) -> bytes:
    try:
        return read_regular(path)
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise HdrError(
            f"{path}: {reason(error)}.\nNothing was changed. Correct that and try again."
        ) from None
