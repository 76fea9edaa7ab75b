"""Writes that either happen whole or not at all."""

import contextlib
import os
import stat
from collections.abc import Iterator

StrPath = str | os.PathLike[str]


def write(path: StrPath, content: bytes, mode: int | None = None) -> None:
    """Replace the file that `path` leads to, keeping symlinks and, unless `mode` is given, permissions."""
    target = os.path.realpath(path)
    if mode is None:
        with contextlib.suppress(FileNotFoundError):
            mode = stat.S_IMODE(os.stat(target).st_mode)
    with _staged(target, content, mode) as staged:
        os.replace(staged, target)


def create(path: StrPath, content: bytes) -> None:
    """Write a new file; raise FileExistsError if the name is taken, even by a concurrent writer."""
    with _staged(os.fspath(path), content, None) as staged:
        try:
            os.link(staged, path)
        except FileExistsError:
            raise
        except OSError:
            # Some file systems have no hard links: claim the name, then fill it.
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o666))
            os.replace(staged, path)


@contextlib.contextmanager
def _staged(target: str, content: bytes, mode: int | None) -> Iterator[str]:
    folder = os.path.dirname(target) or "."
    os.makedirs(folder, exist_ok=True)
    staged = os.path.join(folder, f".hdr-{os.urandom(6).hex()}.tmp")
    try:
        with open(staged, "xb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        yield staged
    except OSError as error:
        error.filename = target
        raise
    finally:
        with contextlib.suppress(OSError):
            os.unlink(staged)
