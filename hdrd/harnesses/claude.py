"""Claude Code."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct, field

from hdrd.harnesses import hook_tools
from hdrd.harnesses.base import Fault
from hdrd.harnesses.payload import Payload, decode
from hdrd.harnesses.settings import commands
from hdrd.harnesses.settings.hook_table import HookTableHarness
from hdrd.harnesses.settings.model import EVENTS, InstallPaths, Registration
from hdrd.harnesses.settings.reader import Document, Reader, parse_json
from hdrd.places import Places

__all__ = ["parse", "reply"]
_FAILS_CLOSED_SINCE = (2, 1, 295)


class _Payload(Payload):
    permission_mode: Any = None
    # Claude Code sends none of these. Each marks another program that may run the same hook.
    timestamp: Any = None
    conversation_id: Any = None
    turn_id: Any = None


class Claude(HookTableHarness):
    name = "claude"
    title = "Claude Code"
    set_up_by_default = True

    agent_markers = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID")
    folder_variable = "CLAUDE_CONFIG_DIR"
    project_variable = "CLAUDE_PROJECT_DIR"

    asks = True
    lists_jobs = True
    tools = hook_tools.TOOLS

    events = (*EVENTS, "PostToolUseFailure", "ConfigChange")
    settings_file = "settings.json"
    next_step = "Start a new session; to start one in a subfolder, hdr must be installed with --user."
    takes_args = True
    off_switch = "disableAllHooks"
    runs_identical_hooks_once = True

    def decode(self, payload: bytes) -> Payload:
        return decode(payload, _Payload)

    def is_sender(self, sent: Payload) -> bool:
        """Other programs read .claude/settings.json too, and some of them run a call that hdr asked about."""
        assert isinstance(sent, _Payload)
        if (sent.timestamp, sent.conversation_id, sent.turn_id) != (None, None, None):
            return False
        return not sent.tool_name or bool(sent.tool_use_id and sent.permission_mode)

    def user(self, places: Places) -> InstallPaths:
        return super().user(places)._replace(skills=f"{self.user_folder(places)}/skills")

    def project(self, root: str) -> InstallPaths:
        return super().project(root)._replace(skills=f"{root}/.claude/skills")

    def files(self, root: str, places: Places) -> tuple[str, ...]:
        return *super().files(root, places), f"{root}/.claude/settings.local.json"

    def read_settings(self, reader: Reader, path: str) -> Document:
        return reader.parsed(path, _parse_settings)

    def hooks_enabled(self, document: Document) -> bool | None:
        disabled = document.get("disableAllHooks")
        return None if disabled is None else not disabled

    def launch(self, event: str, optional: bool) -> Document:
        """With `args` there is no shell to wait for. SessionStart needs one, to say when hdr is missing."""
        if event == "SessionStart":
            return super().launch(event, optional)
        return {"command": commands.CLIENT, "args": [self.name, event]}

    def examine(self, program: str, root: str, registration: Registration) -> Iterator[Fault | str]:
        import subprocess  # Only `hdr doctor` needs it.

        try:
            said = subprocess.run(
                [program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=10
            )
        except (OSError, subprocess.TimeoutExpired):
            return
        version = re.match(rb"(\d+)\.(\d+)\.(\d+)", said.stdout)
        if version and tuple(map(int, version.groups())) < _FAILS_CLOSED_SINCE:
            message = f"Claude Code {version[0].decode()} lets a tool call go ahead when its hook fails."
            yield Fault(message, "Run `claude update`.")


class _Handler(Struct):
    type: str
    command: str | None = None
    timeout: float = 0

    def __post_init__(self) -> None:
        if self.type == "command" and self.command is None:
            raise ValueError("Object missing required field `command`")


class _Group(Struct):
    hooks: list[_Handler]
    matcher: str = ""


class _Hooks(Struct, rename="pascal"):
    """A malformed entry under any other event is dropped by itself."""

    pre_tool_use: list[_Group] = field(default_factory=list)


class _Permissions(Struct):
    allow: list[Any] = field(default_factory=list)
    ask: list[Any] = field(default_factory=list)
    deny: list[Any] = field(default_factory=list)


class _Settings(Struct, rename="camel"):
    """Claude Code skips a whole file, hooks included, for one value of the wrong type.

    Its real schema is far larger. These are the fields that people and agents commonly edit.
    """

    hooks: _Hooks = field(default_factory=_Hooks)
    permissions: _Permissions = field(default_factory=_Permissions)
    env: dict[str, Any] = field(default_factory=dict)
    model: str = ""
    disable_all_hooks: bool = False


def _parse_settings(content: bytes) -> Document:
    document = parse_json(content)
    try:
        msgspec.convert(document, _Settings)
    except msgspec.ValidationError as error:
        raise ValueError(f"Claude Code skips the whole file for this mistake: {error}") from None
    return document


HARNESS = Claude()
parse, reply = HARNESS.parse, HARNESS.reply
