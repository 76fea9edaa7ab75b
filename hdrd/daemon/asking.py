"""Handing a query to a running daemon, which has everything imported. So this module imports little.

request  the folder, the circumstances and the command's words, with a NUL between them
reply    the exit code, then each line after a NUL and the number of its stream
"""

import os
import sys
import time

from hdr_client import hook as client
from hdrd.daemon.installation import scripts_folder

QUERY = "\0query"
"""In place of a harness's name. No argument of `hdr-hook` can spell it."""
OUTPUT, ASIDE = "1", "2"
_DECISIVE = ("HOME=", "XDG_STATE_HOME=", "XDG_CONFIG_HOME=", "TZ=", "GIT_")
# These concern writing, the network and the terminal, of which a query asks git nothing.
_IDLE = (
    *("GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "GIT_MERGE_", "GIT_PAGER"),
    *("GIT_ASKPASS", "GIT_SSH", "GIT_SSL_", "GIT_TERMINAL_", "GIT_PS1_", "GIT_OPTIONAL_LOCKS"),
)


def circumstances() -> str:
    """What else an answer depends on. The daemon answers only if its own are the same."""
    variables = (f"{name}={value}" for name, value in os.environ.items())
    decisive = [each for each in variables if each.startswith(_DECISIVE) and not each.startswith(_IDLE)]
    gits = (f"{folder}/git" for folder in os.environ.get("PATH", "").split(":"))
    git = next((os.path.realpath(path) for path in gits if os.access(path, os.X_OK)), "")
    return ascii([__file__, scripts_folder(), sys.getfilesystemencoding(), git, *sorted(decisive)])


def ask(words: list[str]) -> int | None:
    """Print the daemon's answer and return its exit code. None if the command must do the work itself."""
    try:
        fields = (os.getcwd(), circumstances(), *words)
    except OSError:
        return None
    request = client.encode_request("", QUERY, os.fsencode("\0".join(fields)))
    deadline = time.monotonic() + client.DEADLINE
    kind, body = client.exchange(client.connect_to_daemon(), request, client.PATIENCE, deadline)
    if kind != client.ANSWER:
        return None
    code, *lines = body.decode().split("\0")
    for line in lines:
        print(line[1:], file=sys.stderr if line[0] == ASIDE else sys.stdout)
    return int(code)
