"""Which commands have surely run, and which have surely succeeded, at each point of a call.

The interpreter takes an ordinary program to succeed. A proof takes nothing for granted: it keeps what is
certain if the last status is 0, and what is certain if it is not. Where two ways meet, only what holds on
both is kept. Facts are the bits of an integer, two for each command (see `Command.bit`).
"""

from collections.abc import Callable

from hdrd.effects.model import IMPOSSIBLE
from hdrd.effects.shell.status import FAILED, OK, ExitStatus

Facts = tuple[int, int]
"""What holds if the last status is 0, and what holds if it is not."""


class Proof:
    def __init__(self) -> None:
        self.if_ok = 0
        self.if_failed = IMPOSSIBLE
        self.jumps: list[tuple[str, Facts]] = []
        """The facts at each `exit`, `return`, `break` and `continue` that has not landed yet."""

    @property
    def facts(self) -> Facts:
        return self.if_ok, self.if_failed

    @facts.setter
    def facts(self, facts: Facts) -> None:
        self.if_ok, self.if_failed = facts

    def ends(self, status: ExitStatus) -> None:
        """A new status replaces the last one."""
        certain = self.if_ok & self.if_failed
        self.if_ok = IMPOSSIBLE if status is FAILED else certain
        self.if_failed = IMPOSSIBLE if status is OK else certain

    def join(self, other: Facts) -> None:
        self.if_ok &= other[0]
        self.if_failed &= other[1]

    def only_after(self, success: bool, body: Callable[[], ExitStatus]) -> ExitStatus:
        """Run `body` as the step after `&&` (on success) or `||`."""
        skipped = (IMPOSSIBLE, self.if_failed) if success else (self.if_ok, IMPOSSIBLE)
        self.assume(success)
        try:
            return body()
        finally:
            self.join(skipped)

    def assume(self, success: bool) -> None:
        if success:
            self.if_failed = IMPOSSIBLE
        else:
            self.if_ok = IMPOSSIBLE

    def jump(self, kind: str) -> None:
        self.jumps.append((kind, self.facts))
        self.if_ok = self.if_failed = IMPOSSIBLE

    def exit_on_failure(self) -> None:
        self.jumps.append(("exit", (IMPOSSIBLE, self.if_failed)))
        self.if_failed = IMPOSSIBLE

    def land(self, kinds: tuple[str, ...], since: int) -> None:
        jumps, self.jumps = self.jumps[since:], self.jumps[:since]
        for kind, facts in jumps:
            if kind in kinds or "exit" in kinds:
                self.join(facts)
            else:
                self.jumps.append((kind, facts))

    def piped(self, stages: list[Facts], *, pipefail: bool) -> None:
        """Every stage has run, each starting from the same facts."""
        ran, all_ok = 0, 0
        for if_ok, if_failed in stages:
            ran |= if_ok & if_failed
            all_ok |= if_ok
        self.facts = (all_ok, ran) if pipefail else (ran | stages[-1][0], ran | stages[-1][1])


class Fork:
    """Branches that exclude each other. Leaving the `with` block joins them."""

    def __init__(self, proof: Proof) -> None:
        self._proof = proof
        self._start = proof.if_ok, proof.if_failed
        self._if_ok = self._if_failed = IMPOSSIBLE

    def __enter__(self) -> "Fork":
        return self

    def __exit__(self, *_: object) -> None:
        self._proof.facts = self._if_ok, self._if_failed

    def run(self, body: Callable[[], ExitStatus], success: bool | None = None) -> ExitStatus:
        """`success` is the last status under which this branch is taken, if that decides it."""
        proof = self._proof
        proof.if_ok, proof.if_failed = self._start
        if success is not None:
            proof.assume(success)
        try:
            return body()
        finally:
            self._if_ok &= proof.if_ok
            self._if_failed &= proof.if_failed
