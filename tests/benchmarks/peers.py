"""hdr beside other guards, on shell commands that agents really sent. Exits 1 if hdr is not the quickest.

The commands are sent as PreToolUse events, and never run.
"""

import argparse
import collections
import json
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks import projects
from tests.benchmarks.bench import HOOK, TRUE, Bars, expect, instance, percentile, timed
from tests.benchmarks.latency import load, settle
from tests.daemon.support import before
from tests.support import BIN, SHARED

VERSIONS = {"shellfirm": "0.3.10", "cc-safety-net": "2.4.5", "nah": "0.11.0"}
HARMFUL = "git reset --hard && rm -rf migrations"


def install(folder, libc):
    """The hook command of each peer that runs here, by its name and version."""
    processor = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
    native = f"@shellfirm/cli-{sys.platform}-{processor}"
    packages = [f"{native}@{VERSIONS['shellfirm']}", f"cc-safety-net@{VERSIONS['cc-safety-net']}"]
    subprocess.run(
        ["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, *packages], check=True
    )
    if not (folder / "venv").exists():
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    subprocess.run([folder / "venv/bin/pip", "install", "-qq", f"nah=={VERSIONS['nah']}"], check=True)
    binary = folder / "node_modules" / native / "shellfirm"
    binary.chmod(0o755)
    loader = (
        [str(next(libc.resolve().glob("ld-linux*"))), "--library-path", str(libc.resolve())] if libc else []
    )
    hooks = {
        "shellfirm": [*loader, str(binary), "check", "--stdin", "--format", "json", "--exit-code"],
        "cc-safety-net": [f"{folder}/node_modules/.bin/cc-safety-net", "hook", "--coding-cli"],
        "nah": [f"{folder}/venv/bin/nah", "_claude-hook"],
    }
    tried = subprocess.run([*loader, binary, "--version"], capture_output=True, text=True)
    if tried.returncode:
        print(f"shellfirm is left out, as it does not run here (see --libc): {tried.stderr.strip()}")
        del hooks["shellfirm"]
    return {f"{name} {VERSIONS[name]}": hook for name, hook in hooks.items()}


def ask_peer(hook, call):
    """Milliseconds, and whether the peer denies the call or asks about it."""
    elapsed, code, output = timed(hook, call)
    assert code == 0, (hook, call, output)
    decision = json.loads(output or "{}").get("hookSpecificOutput", {}).get("permissionDecision")
    return elapsed, decision in ("deny", "ask")


def measure(repo, peers, commands):
    ours = {"hdr-hook": [HOOK, "claude", "PreToolUse"], "hdr hook (no daemon)": [str(BIN / "hdr"), "hook"]}
    # Each must show that it reads the event, or its time would say nothing.
    for hook in ours.values():
        expect("denied", before(repo, "Bash", command=HARMFUL), command=hook)
    for name, hook in peers.items():
        assert ask_peer(hook, before(repo, "Bash", command=HARMFUL))[1], name
        assert not ask_peer(hook, before(repo, "Bash", command="git log"))[1], name
    times, stopped = collections.defaultdict(list), collections.Counter()
    for number, command in enumerate(commands):
        call = before(repo, "Bash", command=command)
        settle()
        times["/bin/true"].append(timed(TRUE, call)[0])
        settle()
        times["hdr-hook"].append(expect("passed", call, command=ours["hdr-hook"]))
        settle()
        for name, hook in peers.items():
            elapsed, is_stopped = ask_peer(hook, call)
            times[name].append(elapsed)
            stopped[name] += is_stopped
        if number % 10 == 0:
            name = "hdr hook (no daemon)"
            times[name].append(expect("passed", before(repo, "Bash", command=command), command=ours[name]))
    return times, stopped


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=4, help="take every Nth of the 500 commands")
    parser.add_argument("--peers", type=Path, help="a folder to keep the peers in between runs")
    parser.add_argument("--libc", type=Path, help="a folder with glibc 2.39 or later, which shellfirm needs")
    options = parser.parse_args()
    if not SHARED.is_dir():
        return print("skipped: the commands are not part of this repository")
    with tempfile.TemporaryDirectory(prefix="hdr-peers-") as temporary:
        peers = install((options.peers or Path(temporary)).resolve(), options.libc)
        with instance() as scratch:
            repo = projects.sized(scratch / "repo")
            load(repo)
            os.chdir(repo.path)
            times, stopped = measure(repo, peers, projects.real_commands(repo)[:: options.every])
    p50 = {name: percentile(values, 0.5) for name, values in times.items()}
    print(f"  {'':24}{'calls':>6}{'p50 ms':>9}{'p99 ms':>9}{'p50 ×':>8}{'denied or asked':>17}")
    for name in sorted(times, key=p50.get):
        figures = f"{p50[name]:9.2f}{percentile(times[name], 0.99):9.2f}{p50[name] / p50['/bin/true']:8.1f}"
        print(f"  {name:24}{len(times[name]):6}{figures}{stopped[name]:17}")
    bars = Bars()
    bars.at_most("hdr-hook's p50 against the quickest peer's", p50["hdr-hook"] / min(map(p50.get, peers)), 1)
    return bars.exit_code


if __name__ == "__main__":
    sys.exit(main())
