"""Whole `hdr status`, `list` and `why` processes, beside `python -c pass`. Exits 1 if a bar is missed."""

import argparse
import collections
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from hdrd.daemon import control
from tests.benchmarks import projects
from tests.benchmarks.bench import Bars, expect, instance, percentile, timed
from tests.daemon.support import forbidden
from tests.support import BIN

YARDSTICK = "python -c pass"
QUERIES = {
    "status": (0, b"  enforced  Migrations are final  (1 denied)"),
    "list": (0, b"  active      Migrations are final"),
    "why LICENSE": (1, b"change: DENY, by HDR-003"),
}
SIZES = {
    "small": ("10 decisions, 100 protected files", projects.sized),
    "medium": ("100 decisions, 1,000 protected files", lambda folder: projects.sized(folder, 100, 1000)),
    "large": ("1,000 decisions, 10,000 protected files", lambda folder: projects.sized(folder, 1000, 10_000)),
    "monorepo": ("14 decisions, 100,000 searched files", lambda folder: projects.monorepo(folder, 100_000)),
}


def install(folder):
    """A wheel in a bare environment. Here, the development tools slow the start of the yardstick too."""
    uv, project = BIN / "uv", Path(__file__).parents[2]
    subprocess.run([uv, "venv", "-q", "--python", sys.executable, folder], check=True)
    subprocess.run(
        [uv, "pip", "install", "-q", "--compile-bytecode", "--python", folder, project], check=True
    )
    return folder / "bin"


def measure(programs, rounds):
    """The median milliseconds of each query and of the yardstick, which take turns."""
    times = collections.defaultdict(list)
    for _ in range(rounds):
        for query, (code, text) in QUERIES.items():
            times[YARDSTICK].append(timed([str(programs / "python"), "-c", "pass"], {})[0])
            elapsed, ended, output = timed([str(programs / "hdr"), *query.split()], {})
            assert ended == code and text in output, (query, ended, output[:2000])
            times[query].append(elapsed)
    return {name: percentile(values, 0.5) for name, values in times.items()}


def report(state, times, bars):
    print(f"  {state}; {YARDSTICK} takes {times[YARDSTICK]:.1f} ms")
    for query in QUERIES:
        bars.at_most(f"hdr {query}, {times[query]:.0f} ms", times[query] / times[YARDSTICK], 10)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--size", choices=SIZES, action="append", help="small by default")
    parser.add_argument("--editable", action="store_true", help="time this environment, and build no wheel")
    options, bars = parser.parse_args(), Bars()
    with tempfile.TemporaryDirectory(prefix="hdr-wheel-") as temporary:
        programs = BIN if options.editable else install(Path(temporary, "venv"))
        for size in options.size or ["small"]:
            description, make = SIZES[size]
            print(f"{size}: {description}", flush=True)
            with instance() as scratch:
                os.environ["PATH"] = f"{programs}:{os.environ['PATH']}"
                repo = make(scratch / "repo")
                os.chdir(repo.path)
                subprocess.run(
                    [programs / "hdr", "install", "claude", "--project"],
                    check=True,
                    stdout=subprocess.DEVNULL,
                )
                expect("denied", forbidden(repo), command=[str(programs / "hdr-hook"), "claude"])
                daemon = psutil.Process(control.probe().pid)
                while daemon.cpu_percent(0.5) > 5:
                    pass  # It is still searching for old matches.
                before = daemon.memory_info().rss
                report("with the daemon", measure(programs, options.rounds), bars)
                after = daemon.memory_info().rss
                print(f"  the daemon held {before >> 20} MB before the queries, and {after >> 20} MB after")
                control.stop()
                report("without it", measure(programs, options.rounds), bars)
    return bars.exit_code


if __name__ == "__main__":
    sys.exit(main())
