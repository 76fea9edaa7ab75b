"""Asks an installation of hdr for its facts: one line each, as `subject: fact`."""

import contextlib
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from unittest import mock

from tests.released import snapshot
from tests.support import BIN

SCRIPTS = Path(os.environ.get("HDR_TEST_SCRIPTS") or BIN)
"""Set the variable to another installation's `bin` to run these tests against it."""
TOPICS = ("options", "python", "hooks", "outputs")
PROJECT_SETTINGS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "opencode": ".opencode/plugins/hdr.ts",
    "pi": ".pi/extensions/hdr.ts",
}


@contextlib.contextmanager
def instance(top):
    """An environment whose home, state and daemon are its own."""
    home = top / "home"
    home.mkdir(parents=True, exist_ok=True)
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
    with tempfile.TemporaryDirectory(prefix="hdr-") as runtime:
        variables = {
            "HOME": str(home),
            "XDG_STATE_HOME": str(home / "state"),
            "XDG_RUNTIME_DIR": runtime,
            "PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        with mock.patch.dict(os.environ, variables, clear=True):
            try:
                yield
            finally:
                if os.listdir(runtime):
                    subprocess.run(["hdr", "daemon", "stop"], capture_output=True, timeout=60)


def facts(topic, top):
    with instance(top):
        folder = snapshot.unpack(top).path if topic == "outputs" else top
        command = [SCRIPTS / "python", Path(__file__).with_name("describe.py"), topic]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return list(dict.fromkeys(done.stdout.splitlines()))


def broken_promises(released, present):
    """Every released fact must still hold, and nothing released may need more than it did."""
    subjects = {line.partition(": ")[0] for line in released}
    # A field that was null may gain a value.
    present = [*present, *(re.sub(r" is an? \w+$", " is null", line) for line in present)]
    lost = [f"lost: {line}" for line in released if ": needs " not in line and line not in present]
    demands = [line for line in present if ": needs " in line and line.partition(": ")[0] in subjects]
    return lost + [f"new: {line}" for line in dict.fromkeys(demands) if line not in released]


def hdr_json(repo, *arguments, code=0, under=()):
    command = [*under, "hdr", *arguments, "--json"]
    done = subprocess.run(command, cwd=repo.path, capture_output=True, text=True, timeout=120)
    assert done.returncode == code, done.stdout + done.stderr
    return json.loads(done.stdout)
