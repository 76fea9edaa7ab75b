"""Generated days of two agents, their servers and a person, through the guard and real git.

Exits 1 if an agent is told to restore a person's change made outside its own call, if nobody is told of an
agent's change, or if the guard and the model of the blame table disagree.
"""

import argparse
import collections
import random
import sys
import time

from hdrd.errors import HdrError
from hdrd.events import Moment
from tests.benchmarks.bench import Bars, instance
from tests.guard.workday import EVENING, PERSON, STEPS, prepare, workday

FALSE_ALARMS = "changes of a person's that an agent was told to restore, outside its own call"
MISSES = "changes of an agent's that nobody was told of"
DISAGREEMENTS = "days on which the guard and the model disagree"
DURING_CALL = "changes of a person's during an agent's call, which that session was told to restore"
REPORTED = "changes of an agent's that somebody was told of"
FAULTS = (FALSE_ALARMS, MISSES, DISAGREEMENTS)


class Witness:
    """Knows who really made each change, and hears every verdict."""

    def __init__(self, model):
        self.model = model
        self.found = collections.defaultdict(set)
        self._on_disk = dict(model.disk)
        self._mentioned = set()

    def __call__(self, session, moment, answer):
        for name, version in self.model.disk.items():
            if version is not self._on_disk[name]:
                self._mentioned.discard(version)
            if name in answer.to_restore | answer.to_leave | answer.person_asked_about:
                self._mentioned.add(version)
            if version.author == PERSON:
                if name in answer.to_restore:
                    self.found[DURING_CALL if session in version.callers else FALSE_ALARMS].add(version)
            elif version in self._mentioned:
                self.found[REPORTED].add(version)
            elif version.is_open and moment is Moment.STOP and not answer.objected_to:
                self.found[MISSES].add(version)
        self._on_disk = dict(self.model.disk)


def steps_of(seed, length):
    chance = random.Random(seed)
    names = chance.choices(list(STEPS), [weight for weight, _ in STEPS.values()], k=length)
    return [(name, *map(chance.choice, STEPS[name][1])) for name in names] + EVENING


def play(prepared, folder, steps):
    """The day's counts, and its disagreements with the model."""
    with workday(prepared, folder) as day:
        witness = Witness(day.model)
        day.listeners.append(witness)
        try:
            for name, *arguments in steps:
                day.take(name, *arguments)
        except (AssertionError, HdrError) as error:
            day.disagreements.append(f"{name} could not go on: {error}")
    counts = collections.Counter({kind: len(versions) for kind, versions in witness.found.items()})
    counts[DISAGREEMENTS] = int(bool(day.disagreements))
    return counts, day.disagreements


def shortened(prepared, folder, steps, fault):
    """Without the steps that the fault does not need."""
    size = len(steps) // 2
    while size:
        for start in reversed(range(0, len(steps), size)):
            fewer = steps[:start] + steps[start + size :]
            if play(prepared, folder, fewer)[0][fault]:
                steps = fewer
        size //= 2
    return steps


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0, help="of the first run")
    parser.add_argument("--steps", type=int, default=50, help="in each run")
    parser.add_argument("--shorten", action="store_true", help="print the steps that each fault needs")
    options = parser.parse_args()
    total, started = collections.Counter(), time.monotonic()
    with instance() as scratch:
        prepared, folder = prepare(scratch / "prepared"), scratch / "day"
        for seed in range(options.seed, options.seed + options.runs):
            steps = steps_of(seed, options.steps)
            counts, disagreements = play(prepared, folder, steps)
            total += counts
            if (done := seed + 1 - options.seed) % 100 == 0:
                print(f"{done} days so far", file=sys.stderr, flush=True)
            if faults := [fault for fault in FAULTS if counts[fault]]:
                print(f"seed {seed}: {'; '.join(faults)}", *disagreements[:1], sep="\n  ", flush=True)
                if options.shorten:
                    print(" ", shortened(prepared, folder, steps, faults[0]), flush=True)
    print(f"{options.runs} days of {options.steps} steps in {time.monotonic() - started:.0f} s")
    for kind in (REPORTED, DURING_CALL):
        print(f"  {total[kind]} {kind}")
    bars = Bars()
    for fault in FAULTS:
        bars.require(f"no {fault}: {total[fault]}", not total[fault])
    return bars.exit_code


if __name__ == "__main__":
    sys.exit(main())
