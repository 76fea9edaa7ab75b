"""The installation that this process belongs to."""

import os
import re
import sys
import sysconfig


def scripts_folder() -> str:
    """The folder that holds `hdr`, `hdrd` and `hdr-hook`."""
    folder, name = os.path.split(os.path.realpath(sys.argv[0]))
    return folder if name in ("hdr", "hdrd") else sysconfig.get_path("scripts")


def client_path() -> str:
    return os.path.join(scripts_folder(), "hdr-hook")


def installed_build() -> str:
    """The stamp in the client on disk now; a later build's sorts after an earlier one's."""
    try:
        with open(client_path(), "rb") as client:
            found = re.search(rb"hdr-build:([\d.]+)", client.read())
    except OSError:
        return ""
    return found[1].decode() if found else ""
