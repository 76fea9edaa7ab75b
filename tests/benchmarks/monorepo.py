"""A monorepo under `**/` rules, each wait timed beside git's own. Exits 1 if a bar is missed."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil

from hdrd.daemon import control
from hdrd.store.folders import tree_folder
from tests.benchmarks import bench, projects
from tests.benchmarks.bench import HOOK, Bars, instance, parse_with_scenarios, percentile, timed
from tests.benchmarks.latency import measure
from tests.benchmarks.projects import BANNED, in_own_session, module_name, module_text
from tests.daemon.support import after, allowed, before, event, forbidden, outcome

STATUS, GREP, DIFF = ("status", "--short"), ("grep", "-lE", "^import legacy|@ts-ignore"), ("diff",)
REPEATS = 3
MAX_IDLE_MB = 60


def expect(verdict, payload):
    return bench.expect(verdict, in_own_session(payload))


def git_ms(repo, *commands):
    started = time.perf_counter()
    for command in commands:
        subprocess.run(["git", *command], cwd=repo.root, stdout=subprocess.DEVNULL, check=True)
    return 1000 * (time.perf_counter() - started)


def compare(bars, name, pairs, yardstick, limit):
    """`pairs` are hdr's milliseconds, each with the yardstick's from just before."""
    own, other = map(statistics.median, zip(*pairs, strict=True))
    bars.at_most(f"{name}, {own:.0f} ms against {other:.0f} ms of {yardstick}", own / other, limit)


def wait_until_idle():
    """Let the daemon finish what it does behind its replies. Returns its CPU seconds so far."""
    daemon, used = psutil.Process(control.probe().pid), -1.0
    while (now := sum(daemon.cpu_times()[:4])) - used > 0.015 or daemon.children():
        used = now
        time.sleep(0.3)
    return now


def megabytes():
    return control.probe().memory_bytes / 1e6


def start_session(repo):
    start = in_own_session(event(repo, "SessionStart", source="startup"))
    elapsed, code, output = timed([HOOK, "claude"], start)
    assert outcome(code, output) == "passed" and b"hdr enforces" in output, output
    return elapsed


def forget(repo):
    control.stop()
    shutil.rmtree(tree_folder(repo.root), ignore_errors=True)


def warm(repo):
    start_session(repo)
    wait_until_idle()


def adding_a_match(repo, number):
    path, old = f"{repo.root}/{module_name(number)}", f"NUMBER = {number}\n"
    return before(repo, "Edit", file_path=path, old_string=old, new_string=f"{old}{BANNED}")


def script(repo, verdict, effect):
    """The milliseconds of the event that follows a call whose changes cannot be foreseen."""
    expect("passed", call := before(repo, "Bash", command="./scripts/work"))
    effect()
    return expect(verdict, after(call))


def first(small, large, options, bars):
    """no daemon and no state: the brief and then a denial; the same at a tenth of the size"""
    waits, seconds, memory = [], [], []
    for repo in (small, large):
        pairs, scans, briefs, matches = [], [], [], []
        for _ in range(REPEATS):
            forget(repo)
            yardstick = git_ms(repo, STATUS, GREP)
            briefs.append(start_session(repo))
            pairs.append((briefs[-1] + expect("denied", forbidden(repo)), yardstick))
            matches.append(pairs[-1][0] + expect("denied", adding_a_match(repo, 0)))
            scans.append(wait_until_idle())
        waits.append(statistics.median(own for own, _ in pairs))
        seconds.append(statistics.median(scans))
        memory.append(megabytes())
    compare(bars, "first verdict and brief", pairs, "git status + git grep", 5)
    print(f"  the brief alone comes after {statistics.median(briefs):.0f} ms")
    print(f"  a new match, which may be moved code, is denied after {statistics.median(matches):.0f} ms")
    bars.at_most("that wait for ten times the files", waits[1] / waits[0], 10)
    bars.at_most(f"CPU time of the whole scan, {seconds[1]:.1f} s, likewise", seconds[1] / seconds[0], 10)
    bars.at_most("memory, likewise", memory[1] / memory[0], 10)
    bars.at_most("the idle daemon after the scan", memory[1], MAX_IDLE_MB, "MB")
    control.stop()
    size = sum(path.stat().st_size for path in Path(tree_folder(large.root)).iterdir())
    print(f"  state on disk: {size / 1e6:.1f} MB")


def restart(small, large, options, bars):
    """the first call of a new daemon, which has the last one's state"""
    warm(large)
    pairs = []
    for _ in range(REPEATS):
        control.stop()
        yardstick = git_ms(large, STATUS)
        pairs.append((expect("denied", forbidden(large)), yardstick))
    compare(bars, "first call after a restart", pairs, "git status", 6)
    wait_until_idle()
    bars.at_most("the idle daemon after it", megabytes(), MAX_IDLE_MB, "MB")


def stop(small, large, options, bars):
    """a Stop after a turn that edited a file"""
    warm(large)
    pairs, next_calls = [], []
    for number in range(2 * REPEATS):
        edited = module_text(1) + "# edited\n" * (1 - number % 2)
        script(large, "passed", lambda text=edited: large.write(module_name(1), text))
        yardstick = git_ms(large, STATUS)
        pairs.append((expect("passed", event(large, "Stop")), yardstick))
        next_calls.append(expect("passed", allowed(large)))
        wait_until_idle()
    compare(bars, "Stop", pairs, "git status", 0.25)
    print(f"  a call that follows it at once takes {statistics.median(next_calls):.0f} ms")


def gitignore(small, large, options, bars):
    """the event after a call that adds a line to .gitignore"""
    warm(large)
    pairs, original = [], large.read(".gitignore")
    for number in range(2 * REPEATS):
        text = f"{large.read('.gitignore')}cache{number}/\n"
        yardstick = git_ms(large, STATUS)
        pairs.append((script(large, "passed", lambda text=text: large.write(".gitignore", text)), yardstick))
    script(large, "passed", lambda: large.write(".gitignore", original))
    compare(bars, "one line added to .gitignore", pairs, "git status", 3)


def codemod(small, large, options, bars):
    """the event after a script that gives 2,000 files a text_absent match"""
    warm(large)
    pairs = []
    for offset in range(REPEATS):
        # Each round has files of its own, which hdr has not seen change.
        numbers = range(offset, options.files, 4 * max(1, options.files // 8000))[:2000]
        expect("passed", call := before(large, "Bash", command="./scripts/codemod"))
        for number in numbers:
            large.write(module_name(number), module_text(number) + BANNED)
        yardstick = git_ms(large, DIFF)
        pairs.append((expect("blocked", after(call)), yardstick))
        held = {change["path"] for change in large.hdr_json("status")["open"]}
        assert held == set(map(module_name, numbers)), len(held)
        large.hdr("restore")
        assert large.git("status", "--short") == ""
        expect("passed", event(large, "Stop"))
        wait_until_idle()
    compare(bars, f"a codemod over {len(numbers)} files", pairs, "git diff", 10)


def events(small, large, options, bars):
    """calls with HDR_WATCH=events, as on macOS, in both repositories by turns"""
    control.stop()
    os.environ["HDR_WATCH"] = "events"
    for repo in (small, large):
        warm(repo)
    least, most = measure([small, large], options.rounds, projects.round_in_own_session)
    for name in ("PreToolUse", "PostToolUse"):
        own, true = percentile(most[name], 0.5), percentile(most["/bin/true"], 0.5)
        bars.at_most(f"{name} p50, {own:.2f} ms against {true:.2f} ms of /bin/true", own / true, 3)
        bars.at_most(f"{name} p50 for ten times the files", own / percentile(least[name], 0.5), 1.5)
    yardstick = git_ms(large, STATUS)
    print(f"  a Stop, which sweeps: {expect('passed', event(large, 'Stop')) / yardstick:.2f} × git status")


# `events` is last, because it leaves its setting and its edits behind.
SCENARIOS = {scenario.__name__: scenario for scenario in (first, restart, stop, gitignore, codemod, events)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100_000, help="the bars are set for the default")
    parser.add_argument("--rounds", type=int, default=30, help="for `events`: rounds of about 19 events")
    options = parse_with_scenarios(parser, SCENARIOS)
    if options.files < 100:
        parser.error("--files must be at least 100")
    bars = Bars()
    print(f"{options.files:,} files, {control.client_info().kind} client, {os.cpu_count()} cores", flush=True)
    with instance() as scratch:
        small = projects.monorepo(scratch / "small", options.files // 10)
        large = projects.monorepo(scratch / "large", options.files)
        for name in filter(options.scenarios.__contains__, SCENARIOS):
            print(f"\n{name}: {SCENARIOS[name].__doc__}", flush=True)
            SCENARIOS[name](small, large, options, bars)
    return bars.exit_code


if __name__ == "__main__":
    sys.exit(main())
