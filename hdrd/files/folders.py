"""Where hdr keeps what is not in a repository."""

import os


def state_folder() -> str:
    base = os.environ.get("XDG_STATE_HOME", "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser("~/.local/state"), "hdr")
