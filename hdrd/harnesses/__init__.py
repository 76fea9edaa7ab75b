"""One adapter per harness: its payloads become events, and verdicts become its replies."""

from collections.abc import Mapping
from typing import Protocol

from hdrd.events import Event, Verdict
from hdrd.harnesses import claude, codex, opencode, pi


class Adapter(Protocol):
    def parse(self, payload: bytes, env: Mapping[str, str]) -> Event:
        """Raises HdrError."""

    def reply(self, event: Event, verdict: Verdict) -> bytes: ...


HARNESSES: dict[str, Adapter] = {"claude": claude, "codex": codex, "opencode": opencode, "pi": pi}
