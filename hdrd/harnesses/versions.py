"""Asks an installed harness for its version."""

import re


def version_of(program: str) -> tuple[int, ...]:
    """Empty if it does not say."""
    import subprocess  # Only `hdr doctor` needs it.

    try:
        said = subprocess.run(
            [program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=10
        )
    except (OSError, subprocess.TimeoutExpired):
        return ()
    version = re.match(rb"(\d+)\.(\d+)\.(\d+)", said.stdout or said.stderr)
    return tuple(map(int, version.groups())) if version else ()
