"""Whole hook processes, each timed beside a run of /bin/true. Exits 1 if a bar is missed."""

import argparse
import collections
import os
import sys
import time

import psutil

from hdrd.daemon import control
from tests.benchmarks import projects
from tests.benchmarks.bench import HOOK, TRUE, Bars, expect, instance, parse_with_scenarios, percentile, timed
from tests.daemon.support import after, before, event, outcome
from tests.support import SHARED

WARM_UP_ROUNDS = 3


def settle():
    """Let the daemon finish an event's bookkeeping, as it can while a model thinks or a tool runs."""
    time.sleep(0.002)


def load(repo, session="session"):
    """Start a session, and return the seconds until the first verdict. A first scan can outlast a call."""
    started = time.perf_counter()
    for _ in range(20):
        if (
            outcome(*timed([HOOK, "claude"], event(repo, "SessionStart", session, source="startup"))[1:])
            == "passed"
        ):
            return time.perf_counter() - started
    raise AssertionError(f"{repo.root} does not load")


def play(repo, calls, times):
    """Add each event's milliseconds to `times`, by event and by kind of call."""

    def send(call, verdict, payload):
        settle()
        times["/bin/true"].append(timed(TRUE, payload)[0])
        settle()
        elapsed = expect(verdict, payload, call.harness)
        name = payload["hook_event_name"]
        times[name].append(elapsed)
        times[f"{name}: {call.kind}"].append(elapsed)

    for call in calls:
        send(call, call.verdict, call.payload)
        if call.verdict == "passed":
            call.effect()
            send(call, call.verdict_after, after(call.payload))


def measure(repositories, rounds, calls=projects.round_of_calls):
    """The times in each repository, taking turns."""
    results = [collections.defaultdict(list) for _ in repositories]
    for number in range(WARM_UP_ROUNDS + rounds):
        for repo, times in zip(repositories, results, strict=True):
            if number == WARM_UP_ROUNDS:
                times.clear()
            play(repo, calls(repo, number), times)
    return results


def print_table(times):
    base = percentile(times["/bin/true"], 0.5)
    print(f"  {'':36}{'calls':>6}{'p50 ms':>9}{'p99 ms':>9}{'p50 ×':>8}")
    for name, values in sorted(times.items()):
        p50, p99 = percentile(values, 0.5), percentile(values, 0.99)
        print(f"  {name:36}{len(values):6}{p50:9.2f}{p99:9.2f}{p50 / base:8.2f}")


def hold_to_bars(repo, rounds, bars, calls=projects.round_of_calls):
    print(f"  first event, with the daemon's start: {load(repo):.2f} s")
    [times] = measure([repo], rounds, calls)
    print_table(times)
    for name in ("PreToolUse", "PostToolUse"):
        for label, share, limit in (("p50", 0.5, 2), ("p99", 0.99, 5)):
            ratio = percentile(times[name], share) / percentile(times["/bin/true"], share)
            bars.at_most(f"{name} {label} against /bin/true", ratio, limit)


def small(folder, options, bars):
    """10 decisions, 100 protected files"""
    hold_to_bars(projects.sized(folder), options.rounds, bars)


def large(folder, options, bars):
    """1,000 decisions, 10,000 protected files"""
    hold_to_bars(projects.sized(folder, 1000, 10_000), options.rounds, bars)


def records(folder, options, bars):
    """1,000 records with globs; every round touches a path that another record governs"""
    repo = projects.with_records(folder)
    hold_to_bars(repo, options.rounds, bars)
    first_touch = before(repo, "Read", "another", file_path=f"{repo.root}/src/module2/work.py")
    assert b"Only module 2 writes them" in timed([HOOK, "claude"], first_touch)[2]


def bans(folder, options, bars):
    """100 command_denied and 20 text_absent rules over 50,000 files"""
    hold_to_bars(projects.with_bans(folder), options.rounds, bars, projects.round_with_bans)


def kinds(folder, options, bars):
    """100 rules of the seven kinds that schema 3 adds"""
    hold_to_bars(projects.with_new_kinds(folder), options.rounds, bars)


def code(folder, options, bars):
    """an Edit to a file of 330 lines under 14 code_absent rules; it has no bar"""
    repo = projects.with_new_kinds(folder)
    load(repo)
    print_table(measure([repo], options.rounds, projects.edits_of_code)[0])


def real(folder, options, bars):
    """500 shell commands that agents really sent, twice, under 10 decisions; they are never run"""
    if not SHARED.is_dir():
        return print("  skipped: the commands are not part of this repository")
    repo = projects.sized(folder)
    load(repo)
    commands = projects.real_commands(repo)
    [times] = measure([repo], 0, lambda *_: [])
    for _ in range(2):
        play(repo, [projects.Call("shell", before(repo, "Bash", command=each)) for each in commands], times)
    print_table(times)
    base = percentile(times["/bin/true"], 0.5)
    for name, share, limit in (("PreToolUse", 0.5, 1.4), ("PreToolUse", 0.99, 3), ("PostToolUse", 0.5, 1.1)):
        bars.at_most(
            f"{name} p{share * 100:.0f} against /bin/true's p50", percentile(times[name], share) / base, limit
        )
    slowest = max(times["PreToolUse"] + times["PostToolUse"])
    return bars.at_most("the slowest call against /bin/true's p50", slowest / base, 15)


def heredoc(folder, options, bars):
    """a heredoc of 100 kB and of 1 MB, followed by a forbidden command"""
    repo = projects.sized(folder)
    load(repo)
    times = collections.defaultdict(list)
    for number in range(max(5, options.rounds // 5)):
        for name, lines in (("100 kB", 2000), ("1 MB", 20_000)):
            body = "".join(f"row {number:04} {line:040}\n" for line in range(lines))
            call = before(
                repo, "Bash", command=f"cat > data.txt <<EOF\n{body}EOF\nrm migrations/001_init.sql"
            )
            times["/bin/true"].append(timed(TRUE, {})[0])
            times[name].append(expect("denied", call))
    print_table(times)
    growth = percentile(times["1 MB"], 0.5) / percentile(times["100 kB"], 0.5)
    bars.at_most("time for ten times the text, with a fifth for noise", growth, 12)


SCENARIOS = {
    scenario.__name__: scenario for scenario in (small, large, records, bans, kinds, code, real, heredoc)
}


def stolen_seconds():
    """How long a virtual machine's host has kept the processors from it. That shows in every p99."""
    return getattr(psutil.cpu_times(), "steal", 0.0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100, help="rounds of about 19 events")
    options = parse_with_scenarios(parser, SCENARIOS)
    bars = Bars()
    print(f"{control.client_info().kind} client, {os.cpu_count()} cores")
    for name in options.scenarios:
        print(f"\n{name}: {SCENARIOS[name].__doc__}", flush=True)
        stolen = stolen_seconds()
        with instance() as scratch:
            SCENARIOS[name](scratch / "repo", options, bars)
        print(f"  steal time: {stolen_seconds() - stolen:.2f} s")
    return bars.exit_code


if __name__ == "__main__":
    sys.exit(main())
