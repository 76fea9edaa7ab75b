"""Folders outside the repository that the environment decides."""

import os
from collections.abc import Mapping
from typing import NamedTuple, Self


class Places(NamedTuple):
    """Where one session's harnesses keep their user settings. Sessions can differ; the daemon is shared."""

    home: str
    claude: str
    codex: str
    config: str
    pi: str

    @classmethod
    def of(cls, env: Mapping[str, str] = os.environ) -> Self:
        home = env.get("HOME") or os.path.expanduser("~")
        return cls(
            home,
            env.get("CLAUDE_CONFIG_DIR") or f"{home}/.claude",
            env.get("CODEX_HOME") or f"{home}/.codex",
            env.get("XDG_CONFIG_HOME") or f"{home}/.config",
            env.get("PI_CODING_AGENT_DIR") or f"{home}/.pi/agent",
        )
