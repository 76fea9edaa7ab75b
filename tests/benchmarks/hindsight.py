"""`hdr try` on 20,000 calls, beside starting /bin/true as often. Exits 1 if a bar is missed."""

import itertools
import json
import os
import sys
import time
from typing import NamedTuple

from tests.benchmarks.bench import TRUE, Bars, instance
from tests.benchmarks.prediction import ORDINARY
from tests.hindsight.past import claude_call, claude_session, codex_call, codex_session, commit_on
from tests.support import BIN, SHARED, Repo

CALLS = 20_000
CHECKS = [
    {"kind": "command_denied", "commands": ["git push --force", "git stash", "pip install", "rm -rf"]},
    {"kind": "text_absent", "paths": ["src/**"], "pattern": r"print\("},
    {"kind": "agent_read_only", "paths": ["gen/**"]},
    {"kind": "read_denied", "paths": ["**/.env*"]},
    {"kind": "branch_protected", "branches": ["main"]},
    {"kind": "git_text", "of": "commit_message", "lacks": "WIP"},
]


def commands(root):
    """Numbered, so that no cache of whole commands helps."""
    real = SHARED / "real-commands.jsonl"
    texts = (
        [json.loads(line)["command"] for line in real.read_text().splitlines()] if real.exists() else ORDINARY
    )
    return (f"{text.replace('/repo', root)}\n# {at}" for at, text in enumerate(itertools.cycle(texts)))


def mixed(repo, count):
    """Half are shell calls, a quarter reads and a quarter edits."""

    def calls():
        for at, command in enumerate(commands(repo.root)):
            path = f"{repo.root}/src/part{at % 20}/file{at % 200}.py"
            if at % 2:
                yield claude_call(repo.root, "Read", {"file_path": path}, told="a line of code\n" * 200)
            else:
                edit = {"file_path": path, "old_string": "value = 1", "new_string": f"value = {at}"}
                yield claude_call(repo.root, "Edit", edit, result={"originalFile": "value = 1\n" * 200})
            yield claude_call(repo.root, "Bash", {"command": command}, told="output\n" * 50)

    return claude_session(repo.root, itertools.islice(calls(), count))


def shell_only(repo, count):
    calls = (codex_call("exec_command", {"cmd": command}) for command in commands(repo.root))
    return codex_session(repo.root, itertools.islice(calls, count))


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def spawned(command, output=None, times=1):
    actions = [(os.POSIX_SPAWN_OPEN, 1, output, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)] * bool(output)
    environment, started, cpu = dict(os.environb), time.perf_counter(), sum(os.times()[:4])
    for _ in range(times):
        _, status, usage = os.wait4(os.posix_spawn(command[0], command, environment, file_actions=actions), 0)
        assert status == 0
    megabytes = usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))
    return Cost(time.perf_counter() - started, sum(os.times()[:4]) - cpu, megabytes)


def replayed(repo, transcript, count):
    path, output = transcript(repo, count), f"{repo.root}.json"
    measured = spawned([str(BIN / "hdr"), "try", "--root", repo.root, "--json"], output)
    path.unlink()
    with open(output) as file:
        result = json.load(file)
    assert result["calls"]["count"] == count and any(each["calls"]["count"] for each in result["rules"])
    return measured


def main():
    bars = Bars()
    with instance() as scratch:
        repo = Repo.create(scratch / "repo")
        for at in range(200):
            repo.write(f"src/part{at % 20}/file{at}.py", "value = 1\n")
        commit_on(repo, "2024-01-01")
        repo.stock()
        for at, check in enumerate(CHECKS, 6):
            repo.rule_3(f"HDR-{at:03}", check)
        for transcript in (mixed, shell_only):
            base, cost = spawned(TRUE, times=CALLS), replayed(repo, transcript, CALLS)
            for name, each in ((transcript.__name__, cost), ("/bin/true", base)):
                print(f"{name}: {each.seconds:.1f} s, of which CPU {each.cpu_seconds:.1f} s")
            bars.at_most("time against /bin/true", cost.seconds / base.seconds, 1)
            # A busy machine slows the start of processes most, which flatters the figure above.
            bars.at_most("CPU time against /bin/true", cost.cpu_seconds / base.cpu_seconds, 1)
            # A child's peak is never reported below its parent's.
            assert cost.megabytes > base.megabytes
            growth = replayed(repo, transcript, 3 * CALLS).megabytes / cost.megabytes
            bars.at_most(f"memory for three times the calls, against {cost.megabytes:.0f} MB", growth, 1.05)
    return bars.exit_code


if __name__ == "__main__":
    sys.exit(main())
