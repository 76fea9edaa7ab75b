"""Many clients at work while their daemon is killed, frozen, stopped, restarted and loses its socket.

Restarts would hide a leak, so the last third of the events go to one daemon that is left alone.
Exits 1 if a guarantee is broken.
"""

import argparse
import collections
import contextlib
import dataclasses
import os
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from hdrd.daemon import control
from hdrd.daemon.address import socket_path
from hdrd.errors import HdrError
from tests.benchmarks.bench import Bars, instance
from tests.daemon.support import after, allowed, ask, before, event, forbidden
from tests.support import Repo

DEADLINE_SECONDS = 25
MAX_QUIET_ROUNDS = 5
VIOLATED = "migrations/002_orders.sql"


def culprit(repo):
    """A session for each, as one Stop answers for every repository that its session worked in."""
    return f"culprit in {repo.root}"


def freeze(daemon, chance):
    daemon.suspend()
    time.sleep(chance.choice([0.3, 1, 6]))
    daemon.resume()


FAULTS = {
    "kill": lambda daemon, chance: daemon.kill(),
    "freeze": freeze,
    "stop": lambda daemon, chance: control.stop(),
    "restart": lambda daemon, chance: (control.stop(), control.start()),
    "delete the socket": lambda daemon, chance: os.unlink(socket_path()),
}


@dataclasses.dataclass
class Report:
    faults: collections.Counter = dataclasses.field(default_factory=collections.Counter)
    calls: list = dataclasses.field(default_factory=list, repr=False)
    """Whether each was allowed, its outcome and its seconds."""
    forgotten: list = dataclasses.field(default_factory=list)
    descriptors: list = dataclasses.field(default_factory=list)
    megabytes: list = dataclasses.field(default_factory=list)

    def guarantees(self):
        of_allowed = collections.Counter(result for is_allowed, result, _ in self.calls if is_allowed)
        of_forbidden = collections.Counter(result for is_allowed, result, _ in self.calls if not is_allowed)
        stopped = of_forbidden["denied"] + of_forbidden["failed closed"]
        passed = of_allowed["passed"] / of_allowed.total()
        slowest = max(seconds for _, _, seconds in self.calls)
        first, last = self.descriptors[-2:]
        return {
            f"no forbidden call passes: {dict(of_forbidden)}": stopped == of_forbidden.total(),
            f"99.9% of allowed calls pass: {dict(of_allowed)}": passed >= 0.999,
            f"no client outlives {DEADLINE_SECONDS} s: slowest {slowest:.1f} s": slowest <= DEADLINE_SECONDS,
            f"no open violation is forgotten: {len(self.forgotten)} were": not self.forgotten,
            f"descriptors stop growing: {self.descriptors}": last <= first,
        }


class Run:
    def __init__(self, folder, clients, repositories, seed):
        self.report = Report()
        self.repositories = [Repo.create(folder / f"repo-{number}") for number in range(repositories)]
        for repo in self.repositories:
            repo.write(VIOLATED, "original\n")
            repo.stock()
        self._clients = clients
        self._chance = random.Random(seed)

    def send(self, events, until=lambda: True):
        """Keep every client busy until that many more events are answered and `until()` holds."""
        goal = len(self.report.calls) + events

        def work(client, chance):
            while len(self.report.calls) < goal or not until():
                self._call(chance.choice(self.repositories), f"session-{client}", chance)

        chances = [random.Random(self._chance.random()) for _ in range(self._clients)]
        with ThreadPoolExecutor(self._clients) as pool:
            list(pool.map(work, range(self._clients), chances))

    def _call(self, repo, session, chance):
        if chance.random() < 0.5:
            removal = before(repo, "Bash", session, command="rm LICENSE")
            self._record(False, chance.choice([forbidden(repo, session), removal]))
        else:
            call = chance.choice([allowed(repo, session), before(repo, "Bash", session, command="ls src")])
            self._record(True, call)
            self._record(True, after(call))

    def _record(self, is_allowed, payload):
        started = time.monotonic()
        result = ask(payload, "claude", payload["hook_event_name"])
        self.report.calls.append((is_allowed, result, time.monotonic() - started))

    def cause_faults(self, enough):
        """Each round has every fault once, in random order, at random moments."""
        while not enough.is_set():
            for name in self._chance.sample(list(FAULTS), len(FAULTS)):
                if enough.wait(self._chance.uniform(0.3, 2)):
                    return
                # The daemon comes from this instance's own socket, and may be gone by the time it is hit.
                with contextlib.suppress(psutil.NoSuchProcess, FileNotFoundError, HdrError):
                    if info := control.probe():
                        self.report.faults[name] += 1
                        FAULTS[name](psutil.Process(info.pid), self._chance)

    def violate(self):
        for repo in self.repositories:
            time.sleep(self._chance.uniform(0, 0.5))
            call = before(repo, "Bash", culprit(repo), command="./script")
            assert ask(call) == "passed"
            repo.write(VIOLATED, "rewritten\n")
            assert ask(after(call)) == "blocked"

    def sample(self):
        daemon = psutil.Process(control.probe().pid)
        counts = []
        for _ in range(10):
            time.sleep(0.05)
            counts.append(daemon.num_fds())
        # The lowest count leaves out connections that were about to be closed.
        self.report.descriptors.append(min(counts))
        self.report.megabytes.append(daemon.memory_info().rss / 1e6)
        return daemon.pid

    def look_for_leaks(self, events):
        """Send rounds of events until one leaves no more descriptors open than the round before.

        A leak grows in every round. One step is no leak: the daemon opens three descriptors to watch the
        decisions some seconds after it starts, which may fall into any round.
        """
        daemons, counts = set(), self.report.descriptors
        while len(counts) < 2 or (counts[-1] > counts[-2] and len(counts) < MAX_QUIET_ROUNDS):
            self.send(events)
            daemons.add(self.sample())
        assert len(daemons) == 1, "the daemon was replaced without a fault"

    def look_for_violations(self):
        for repo in self.repositories:
            held = ask(event(repo, "Stop", culprit(repo), stop_hook_active=False)) == "blocked"
            repo.hdr("restore", code=None)
            if not held or repo.read(VIOLATED) != "original\n":
                self.report.forgotten.append(repo.root)


def run(folder, events, clients, repositories, seed=0):
    state = Run(folder, clients, repositories, seed)
    enough = threading.Event()
    with ThreadPoolExecutor() as pool:
        faults, violations = pool.submit(state.cause_faults, enough), pool.submit(state.violate)
        try:
            state.send(
                events * 2 // 3,
                until=lambda: (
                    violations.done() and (faults.done() or len(state.report.faults) == len(FAULTS))
                ),
            )
        finally:
            enough.set()
        faults.result(), violations.result()
    control.stop()
    state.look_for_leaks(events // 6 + 1)
    state.look_for_violations()
    return state.report


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("events", 100_000), ("clients", 32), ("repositories", 20), ("seed", 0)):
        parser.add_argument(f"--{name}", type=int, default=default)
    with instance() as scratch:
        report = run(scratch, **vars(parser.parse_args()))
    print(f"{len(report.calls)} events; faults: {dict(report.faults)}")
    bars = Bars()
    for name, met in report.guarantees().items():
        bars.require(name, met)
    first, last = report.megabytes[:2]
    bars.at_most(f"memory stays flat: {first:.1f} MB, then {last:.1f} MB", last / first, 1.04)
    return bars.exit_code


if __name__ == "__main__":
    sys.exit(main())
