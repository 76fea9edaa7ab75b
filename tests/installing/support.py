"""A machine without hdr, and a copy of hdr to install on it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
# Taken before the tests' own HOME is set: installers keep their index settings and caches there.
INSTALLER_ENVIRONMENT = dict(os.environ)


def copy_source(folder):
    """The files that a build needs, as they are now."""
    for name in ("hdrd", "hdr_client", "systemd"):
        shutil.copytree(CHECKOUT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(CHECKOUT / name, folder)
    return folder


def path_without_hdr():
    return os.pathsep.join(each for each in os.get_exec_path() if not shutil.which("hdr-hook", path=each))


def commands_in(value):
    if isinstance(value, dict) and (command := value.get("bash") or value.get("command")):
        return [command]
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [command for each in inner for command in commands_in(each)]


def run_hooks(settings, event, folder, shell="sh", **variables):
    """Run an event's commands where there is no hdr."""
    environment = os.environ | {"PATH": path_without_hdr()} | variables
    return [
        subprocess.run(
            [shell, "-c", command], cwd=folder, env=environment, input="{}", capture_output=True, text=True
        )
        for command in commands_in(json.loads(settings.read_text())["hooks"].get(event))
    ]


def required_program(name, variable=""):
    if not (program := INSTALLER_ENVIRONMENT.get(variable) or shutil.which(name)):
        reason = f"{name} is not on the PATH" + f", and {variable} is not set" * bool(variable)
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    return program


def assert_valid_workflow(path):
    done = subprocess.run([required_program("actionlint"), path], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
