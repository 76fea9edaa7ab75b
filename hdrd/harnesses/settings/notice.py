"""The second hook at a session's start, which speaks only when hdr is missing.

It reads the pinned source as it runs, so its text is the same for every pin. It stands beside the hook that
runs hdr, because earlier releases must still recognise that one. It runs nothing from the repository unless
the harness says that it is in its cloud.
"""

import os
import re
from typing import Any, NamedTuple

from hdrd.harnesses.base import Harness
from hdrd.harnesses.settings import commands
from hdrd.harnesses.settings.hook_table import HookTableHarness
from hdrd.harnesses.settings.json_edit import edit_json
from hdrd.harnesses.settings.model import InstallPaths
from hdrd.harnesses.settings.reader import parse_json

SOURCE_FILE = ".hdr/source"
INSTALL_SCRIPT = ".hdr/install.sh"
SOURCE_PATTERN = "[a-z][-A-Za-z0-9+._:/@%=#~]*"
"""What a source may look like, for Python and grep alike. It needs no quoting in JSON or in a shell."""

_TELLING = re.compile(rf"{re.escape(commands.IF_MISSING)} \{{ echo '([^']*)'; exit 0; \}}; (.+)")
# Some harnesses expand `${name:-default}` as they load their settings, so these lines avoid it.
# `tr` drops spaces, byte order marks and the zero bytes of UTF-16.
_READ_SOURCE = (
    rf"hdr_source=$(LC_ALL=C tr -d ' \t\r\0\357\273\277\376\377' 2>/dev/null <{SOURCE_FILE}"
    f" | grep -m1 -Ex '{SOURCE_PATTERN}') || hdr_source=PATH_OR_GIT_URL"
)
_READ_FAILURE = 'hdr_why=$(cat "$HOME/.local/share/hdr/install-failure" 2>/dev/null)'
_MAKE_PLAIN = r"""hdr_why=$(printf %s "$hdr_why" | LC_ALL=C tr -c ' !#-Z[]^_a-z{|}~' ' ')"""
_HOW_TO_INSTALL = (
    "Install the version that it pins, with uv (or pipx install): `uv tool install '\"$hdr_source\"'`. "
    "Then start a new session."
)
_TIMES_LONGER_TO_INSTALL = 20


class Pin(NamedTuple):
    """A repository has a source file."""

    installs_in_clouds: bool


def pin_at(root: str) -> Pin | None:
    has_script = os.path.exists(f"{root}/{INSTALL_SCRIPT}")
    return Pin(has_script) if os.path.exists(f"{root}/{SOURCE_FILE}") else None


def pin_for(harness: Harness, paths: InstallPaths) -> Pin | None:
    """The pin of the repository whose settings these are. A user's settings have none."""
    root = paths.settings.removesuffix(harness.project("").settings)
    return pin_at(root) if root != paths.settings else None


def with_notice(harness: Harness, before: bytes, registered: bytes, pin: Pin | None) -> bytes:
    """`registered`, which `with_hdr` made of `before`, with a start that names the pinned source."""
    if pin is None or not isinstance(harness, HookTableHarness):
        return registered  # A plugin file reads the source itself.
    old = parse_json(before, comments=harness.allows_comments)

    def changed(value: Any) -> Any:
        if isinstance(value, list):
            return [each for item in value for each in _handlers(harness, item, pin, old) or [changed(item)]]
        return {name: changed(inner) for name, inner in value.items()} if isinstance(value, dict) else value

    after = edit_json(registered, changed, comments=harness.allows_comments)
    is_same = parse_json(after, comments=harness.allows_comments) == old
    # `with_hdr` may also have taken out a byte order mark.
    return before if is_same and before[:1] == after[:1] else after


def _handlers(harness: HookTableHarness, item: Any, pin: Pin, old: Any) -> list[Any]:
    """The two that take the place of `item`, if it is the handler that says how to install hdr."""
    for field, command in item.items() if isinstance(item, dict) else ():
        telling = _TELLING.fullmatch(command) if isinstance(command, str) else None
        if telling and commands.HOW_TO_INSTALL in telling[1]:
            reply, run = telling.groups()
            is_trusted = harness.trusts_hook_text and _holds(old, item)
            first = item if is_trusted else item | {field: f"{commands.IF_MISSING} exit 0; {run}"}
            second = item | {field: _notice(harness, reply, run, pin)}
            if pin.installs_in_clouds and harness.cloud_test:
                second[harness.timeout_fields[0]] *= _TIMES_LONGER_TO_INSTALL
            return [first, second]
    return []


def _notice(harness: Harness, reply: str, run: str, pin: Pin) -> str:
    steps, advice = [commands.FIND_ROOT, _READ_SOURCE], _HOW_TO_INSTALL
    if pin.installs_in_clouds:
        steps.append(_READ_FAILURE)
        if harness.cloud_test:
            # Hooks of one event start together, so this one must also run the hdr that it installs.
            steps.append(f"{harness.cloud_test} && hdr_why=$(sh {INSTALL_SCRIPT} 2>&1 </dev/null) && {run}")
        steps.append(_MAKE_PLAIN)
        advice = f"'\"$hdr_why\"' {advice}"
    told = reply.replace(commands.HOW_TO_INSTALL, advice)
    return "; ".join([commands.UNLESS_MISSING, *steps, f"printf '%s\\n' '{told}'"])


def notice_in_any_repository(command: str) -> str:
    """For a start that is registered for every folder: silent where there is no decision log."""
    telling = _TELLING.fullmatch(command)
    assert telling
    told = telling[1].replace(commands.HOW_TO_INSTALL, _HOW_TO_INSTALL)
    steps = [commands.FIND_ROOT, "[ -e .hdr ] || exit 0", _READ_SOURCE, f"printf '%s\\n' '{told}'"]
    return "; ".join([commands.UNLESS_MISSING, *steps])


def _holds(value: Any, wanted: Any) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return value == wanted or any(_holds(each, wanted) for each in inner)
