"""The process that runs ast-grep: one JSON question a line in, one JSON answer a line out.

It is run as a script, with the folders to import from as its arguments. It ends when its parent does, when
it has been idle for a while, or when a question takes more processor time than it was given.
"""

import functools
import json
import select
import signal
import sys
from typing import Any

_IDLE_SECONDS = 600


@functools.lru_cache(maxsize=2)
def _parsed(text: str, language: str) -> Any:
    """Several rules ask about one file, before and after a change."""
    from ast_grep_py import SgRoot

    return SgRoot(text, language).root()


def _answer(config: str, language: str, text: str) -> dict[str, Any]:
    try:
        root = _parsed(text, language)
    except ImportError:
        return {"failure": "ast-grep-py is missing: install hdr with Python 3.14 or earlier, or add it"}
    except BaseException as error:  # A panic in Rust is no Exception.
        return {"failure": str(error)}
    try:
        nodes = root.find_all(json.loads(config))
    except Exception as error:
        return {"fault": str(error)}
    except BaseException as error:
        return {"failure": str(error)}
    return {"lines": sorted(node.range().start.line for node in nodes)}


def _serve() -> None:
    while select.select([sys.stdin], [], [], _IDLE_SECONDS)[0] and (line := sys.stdin.buffer.readline()):
        seconds, *question = json.loads(line)
        # Python could not interrupt Rust, so the signal is left to end the process.
        signal.setitimer(signal.ITIMER_PROF, seconds)
        answer = _answer(*question)
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    sys.path[:] = sys.argv[1:]
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    _serve()
