"""Where the daemon's files are. The clients decide the socket's place, so the rule is theirs."""

import os

from hdr_client.hook import is_own_folder, socket_path
from hdrd.errors import HdrError, reason
from hdrd.files.folders import state_folder

__all__ = ["log_path", "private_folder", "socket_path"]


def log_path() -> str:
    return os.path.join(state_folder(), "daemon.log")


def private_folder() -> str:
    """The socket's folder, made if need be, which only this user can enter."""
    folder = os.path.dirname(socket_path())
    try:
        os.mkdir(folder, 0o700)
    except FileExistsError:
        pass
    except OSError as error:
        raise HdrError(f"{folder}: {reason(error)}.\nSet XDG_RUNTIME_DIR to a folder of your own.") from None
    if not is_own_folder(folder):
        raise HdrError(f"{folder}: not a folder of yours.\nSet XDG_RUNTIME_DIR to a folder of your own.")
    os.chmod(folder, 0o700)
    return folder
