"""What the hook benchmarks share: an isolated instance, timed processes and bars."""

import contextlib
import json
import os
import shutil
import signal
import tempfile
import time
from pathlib import Path

from hdrd.daemon import control
from tests.daemon.support import outcome
from tests.support import BIN

HOOK = str(BIN / "hdr-hook")
TRUE = [shutil.which("true", path="/bin:/usr/bin")]
_PIPE_BYTES = 16_000


@contextlib.contextmanager
def instance():
    """Give this process a home, state and daemon of its own, in the scratch folder that it yields."""
    outer = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="hdr-bench-", dir="/tmp") as scratch:
        os.environ.clear()
        os.environ.update({name: outer[name] for name in ("PATH", "HDR_WATCH") if name in outer})
        os.environ.update(dict.fromkeys(("HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"), scratch))
        Path(scratch, ".gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.com\n[gc]\nauto = 0\n"
        )
        try:
            with contextlib.chdir(scratch):
                yield Path(scratch)
        finally:
            control.stop()
            os.environ.clear()
            os.environ.update(outer)


def timed(command, payload):
    """Milliseconds from spawning a process to its exit, its exit code and its output."""
    data, environment = json.dumps(payload).encode(), dict(os.environb)
    (stdin, feed), (drain, stdout) = os.pipe(), os.pipe()
    os.write(feed, data[:_PIPE_BYTES])
    actions = [(os.POSIX_SPAWN_DUP2, stdin, 0), (os.POSIX_SPAWN_DUP2, stdout, 1)]
    started = time.perf_counter()
    pid = os.posix_spawn(command[0], command, environment, file_actions=actions, setsigdef=[signal.SIGPIPE])
    os.close(stdin)
    os.close(stdout)
    if rest := data[_PIPE_BYTES:]:
        with contextlib.suppress(BrokenPipeError):
            os.write(feed, rest)
    os.close(feed)
    output = b"".join(iter(lambda: os.read(drain, 1 << 16), b""))
    _, status = os.waitpid(pid, 0)
    elapsed = 1000 * (time.perf_counter() - started)
    os.close(drain)
    return elapsed, os.waitstatus_to_exitcode(status), output


def expect(verdict, payload, harness="claude", command=None):
    """Time one hook call, which must give the verdict."""
    elapsed, code, output = timed(command or [HOOK, harness, payload["hook_event_name"]], payload)
    assert outcome(code, output) == verdict, (verdict, str(payload)[:300], output)
    return elapsed


def percentile(values, share):
    return sorted(values)[int(share * len(values))]


class Bars:
    def __init__(self):
        self.missed = 0

    def require(self, name, met):
        self.missed += not met
        print(f"  {'met   ' if met else 'MISSED'} {name}", flush=True)

    def at_most(self, name, value, limit, unit="×"):
        self.require(f"{name}: {value:.2f} {unit} (at most {limit:g})", value <= limit)

    @property
    def exit_code(self):
        return int(self.missed > 0)


def parse_with_scenarios(parser, scenarios):
    parser.add_argument("scenarios", nargs="*", help=f"any of {', '.join(scenarios)}; all by default")
    options = parser.parse_args()
    if unknown := set(options.scenarios) - set(scenarios):
        parser.error(f"no scenario {', '.join(unknown)}")
    options.scenarios = options.scenarios or list(scenarios)
    return options
