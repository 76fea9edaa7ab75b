"""Search at scale, against `hdr --help`: python -m tests.benchmarks.recall [--records N] [--rounds N]"""

import argparse
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import time

from tests.benchmarks.bench import Bars, instance
from tests.support import BIN, Repo

RULES = 200
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]


class Writer:
    """Records of about 350 invented words, as unevenly frequent as the words of a language."""

    def __init__(self):
        self.random = random.Random(1)
        self.words = ["".join(self.random.choices(_SYLLABLES, k=3)) for _ in range(20_000)]
        self.weights = list(itertools.accumulate(1 / (rank + 10) for rank in range(len(self.words))))

    def text(self, count):
        return " ".join(self.random.choices(self.words, cum_weights=self.weights, k=count))

    def body(self):
        sections = {"Context": 150, "Decision": 100, "Consequences": 100}
        return "".join(f"## {name}\n\n{self.text(count)}.\n\n" for name, count in sections.items())

    def record(self, number):
        status = f"Superseded by ADR-{number + 1:04}" if number % 10 == 5 else "Accepted"
        link = f"See [[{self.random.randint(1, number):04}-record]].\n"
        head = f"# {self.text(6)}\n\n- **Status:** {status}\n- **Date:** 2025-01-01\n\n"
        return head + self.body() + link


def run(arguments, stdin=""):
    """Milliseconds of wall time, and the output."""
    started = time.perf_counter()
    done = subprocess.run([BIN / "hdr", *arguments], input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return 1000 * (time.perf_counter() - started), done.stdout


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=11)
    options = parser.parse_args()
    writer, bars = Writer(), Bars()
    with instance() as scratch:
        repo = Repo.create(scratch / "repo")
        os.chdir(repo.root)
        for number in range(1, options.records + 1):
            repo.write(f"docs/adr/{number:04}-record.md", writer.record(number))
        for number in range(1, RULES + 1):
            repo.rule(
                f"HDR-{number:03}", {"kind": "path_exists", "path": "docs"}, writer.text(6), writer.text(30)
            )
        commands = {
            "--help": (["--help"], ""),
            "recall, rare words": (["recall", "--json", *writer.words[3000:3002]], ""),
            "recall, the commonest words": (["recall", "--json", *writer.words[:5]], ""),
            "decide --check-only": (["decide", "--check-only", "--title", writer.text(6)], writer.body()),
        }
        print(f"{options.records} records and {RULES} rules")
        print(f"  first search: {run(['recall', writer.words[0]])[0] / 1000:.1f} s")
        times = {name: [] for name in commands}
        for _, (name, command) in itertools.product(range(options.rounds), commands.items()):
            elapsed, output = run(*command)
            times[name].append(elapsed)
            if name != "--help":
                answer = json.loads(output)
                assert answer.get("results") or answer.get("candidates"), output
        medians = {name: statistics.median(values) for name, values in times.items()}
        baseline = medians.pop("--help")
        print(f"  hdr --help: {baseline:.0f} ms")
        for name, median in medians.items():
            bars.at_most(f"{name}, {median:.0f} ms", median / baseline, 2)
        repo.write("docs/adr/0001-record.md", writer.record(1))
        print(f"  first search after an edit: {run(['recall', writer.words[0]])[0]:.0f} ms")
    sys.exit(bars.exit_code)


if __name__ == "__main__":
    main()
