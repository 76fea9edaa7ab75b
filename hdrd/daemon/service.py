"""Running the daemon under the user's service manager."""

import os
import plistlib
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from hdrd.daemon.installation import scripts_folder
from hdrd.errors import HdrError, reason
from hdrd.files import atomic
from hdrd.places import Places
from hdrd.text import one_line

_MARK = "Written by `hdr service install`."
_LABEL = "dev.hdr.hdrd"
Command = tuple[str, ...]


class Service(NamedTuple):
    files: dict[Path, bytes]
    stop: Command
    start: tuple[Command, ...]


def for_this_system() -> Service:
    program = os.path.join(scripts_folder(), "hdrd")
    return launchd(program) if sys.platform == "darwin" else systemd(program)


def systemd(program: str) -> Service:
    if re.search(r"""["'\\\x00-\x1f]""", program):
        raise HdrError(f"{program}: systemd cannot run a path with such characters.\nInstall hdr elsewhere.")
    settings = [f"Environment={_quoted(f'{name}={value}')}" for name, value in _environment().items()]
    start = "\n".join([f"ExecStart={_quoted(program)}", *settings])
    files = {}
    for name in ("hdrd.socket", "hdrd.service"):
        unit = Path(scripts_folder()).parent.joinpath("share/hdr/systemd", name).read_text()
        unit = re.sub(r"(?m)^#.*\nExecStart=.*", lambda _: start, unit)
        files[Path(Places.of().config, "systemd/user", name)] = os.fsencode(f"# {_MARK}\n{unit}")
    control = ("systemctl", "--user")
    return Service(
        files,
        stop=(*control, "disable", "--now", "hdrd.socket", "hdrd.service"),
        start=((*control, "daemon-reload"), (*control, "enable", "--now", "hdrd.socket")),
    )


def launchd(program: str) -> Service:
    agent = {
        "Label": _LABEL,
        "Comment": _MARK,
        "ProgramArguments": [program, "--on-demand"],
        "EnvironmentVariables": _environment("XDG_RUNTIME_DIR"),
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ProcessType": "Interactive",
    }
    path = Path(Places.of().home, "Library/LaunchAgents", f"{_LABEL}.plist")
    domain = f"gui/{os.getuid()}"
    return Service(
        {path: plistlib.dumps(agent)},
        stop=("launchctl", "bootout", f"{domain}/{_LABEL}"),
        start=(("launchctl", "bootstrap", domain, str(path)),),
    )


def keep_if_different(path: Path, content: bytes) -> Path | None:
    """Keep a copy of a file that differs from what hdr would write, and return its name."""
    if not path.is_file() or (found := path.read_bytes()) == content:
        return None
    number = 1
    while (copy := path.with_name(f"{path.name}.{number}.bak")).exists():
        number += 1
    atomic.create(copy, found)
    return copy


def run(command: Command) -> str:
    """What went wrong, or ""."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=30)
    except OSError as error:
        return f"{command[0]}: {reason(error)}"
    except subprocess.TimeoutExpired:
        return f"{command[0]} did not finish"
    return "" if done.returncode == 0 else one_line(done.stderr) or f"{command[0]} failed"


def _environment(*more: str) -> dict[str, str]:
    """A service does not inherit the shell's settings, and must use the same state as the shell's hooks."""
    return {name: os.environ[name] for name in ("XDG_STATE_HOME", "HDR_WATCH", *more) if os.environ.get(name)}


def _quoted(text: str) -> str:
    escaped = re.sub(r'["\\\x00-\x1f]', lambda found: f"\\x{ord(found[0]):02x}", text)
    return f'"{escaped.replace("%", "%%")}"'
