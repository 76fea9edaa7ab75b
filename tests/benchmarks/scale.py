"""Cold start, idle cost, throughput, and growth with the size of a repository. Exits 1 if a bar is missed."""

import argparse
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from hdrd.daemon import control
from tests.benchmarks import projects
from tests.benchmarks.bench import Bars, expect, instance, parse_with_scenarios, percentile
from tests.benchmarks.latency import load, measure, settle
from tests.benchmarks.monorepo import megabytes
from tests.daemon.support import after, allowed, forbidden


def cold(scratch, options, bars):
    """the first call, which starts the daemon"""
    repo = projects.sized(scratch / "repo")
    times = []
    for _ in range(11):
        control.stop()
        times.append(expect("denied", forbidden(repo)))
    print(f"  {times[0]:.0f} ms in a new repository; p50 {percentile(times[1:], 0.5):.0f} ms in a known one")


def idle(scratch, options, bars):
    """a daemon that has served one repository, left alone"""
    repo = projects.sized(scratch / "repo")
    load(repo)
    measure([repo], 5)
    daemon = psutil.Process(control.probe().pid)
    time.sleep(5)
    used = sum(daemon.cpu_times()[:2])
    time.sleep(options.seconds)
    bars.at_most("CPU", 100 * (sum(daemon.cpu_times()[:2]) - used) / options.seconds, 0.1, "% of a core")
    bars.at_most("memory", megabytes(), 60, "MB")


def throughput(scratch, options, bars):
    """whole hook processes from 8 clients over 4 repositories"""
    repositories = [projects.sized(scratch / str(number)) for number in range(4)]
    for repo in repositories:
        load(repo)

    def work(client):
        repo, session = repositories[client % 4], f"session-{client}"
        for _ in range(400):
            expect("passed", call := allowed(repo, session))
            expect("passed", after(call))
            expect("denied", forbidden(repo, session))

    started = time.perf_counter()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    print(f"  {8 * 400 * 3 / (time.perf_counter() - started):.0f} events a second, in {megabytes():.0f} MB")


def neighbour(scratch, options, bars):
    """calls in a small repository during the first scan of 1,000 decisions and 10,000 files"""
    quiet, busy = projects.sized(scratch / "quiet"), projects.sized(scratch / "busy", 1000, 10_000)
    load(quiet, "neighbour")
    scan = threading.Thread(target=expect, args=["denied", forbidden(busy)])
    scan.start()
    times = []
    while scan.is_alive():
        settle()
        times.append(expect("denied", forbidden(quiet, "neighbour")))
    p50, p99 = percentile(times, 0.5), percentile(times, 0.99)
    print(f"  {len(times)} calls: p50 {p50:.1f} ms, p99 {p99:.1f} ms, slowest {max(times):.1f} ms")


def growth(scratch, options, bars):
    """from 10 decisions and 100 files to 10,000 decisions and 100,000 files"""
    sizes = (10, 1000, 10_000)
    repositories = {size: projects.sized(scratch / str(size), size, 10 * size) for size in sizes}
    seconds, memory = {}, {}
    for size, repo in repositories.items():
        control.stop()
        empty = control.start().memory_bytes / 1e6
        # A large tree's brief comes before its scan, which the first verdict waits for.
        seconds[size] = load(repo, repo.root) + expect("denied", forbidden(repo, repo.root)) / 1000
        memory[size] = megabytes() - empty
        print(f"  {size:6} decisions: loaded in {seconds[size]:.2f} s and {memory[size]:.1f} MB")
    bars.at_most("load time for ten times the input", seconds[10_000] / seconds[1000], 10)
    bars.at_most("memory for ten times the input", memory[10_000] / memory[1000], 10)
    load(repositories[10], repositories[10].root)
    least, most = measure(
        [repositories[10], repositories[10_000]], options.rounds, projects.round_in_own_session
    )
    for name in ("PreToolUse", "PostToolUse"):
        ratio = percentile(most[name], 0.5) / percentile(least[name], 0.5)
        bars.at_most(f"warm {name} p50 against the small case", ratio, 1.5)


SCENARIOS = {scenario.__name__: scenario for scenario in (cold, idle, throughput, neighbour, growth)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=50, help="rounds of about 19 events")
    parser.add_argument("--seconds", type=int, default=60, help="how long to watch the idle daemon")
    options = parse_with_scenarios(parser, SCENARIOS)
    bars = Bars()
    for name in options.scenarios:
        print(f"\n{name}: {SCENARIOS[name].__doc__}", flush=True)
        with instance() as scratch:
            SCENARIOS[name](scratch, options, bars)
    return bars.exit_code


if __name__ == "__main__":
    sys.exit(main())
