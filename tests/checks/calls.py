"""Asks one kind's gate about a call, in a real repository."""

import subprocess

import msgspec

from hdrd.checks import KINDS
from hdrd.checks.base import Files, ToolUse
from hdrd.effects.model import Shell
from hdrd.effects.predict import predict_roughly
from hdrd.files.view import DISK


def run(folder, script):
    return subprocess.run(
        ["bash", "-ec", script], cwd=folder, check=True, capture_output=True, text=True
    ).stdout


def check_of(kind, **fields):
    return msgspec.convert({"kind": kind, **fields}, KINDS[kind])


def breaches(check, root, call, view=DISK):
    action = Shell(call) if isinstance(call, str) else call
    effects = predict_roughly(action, str(root), DISK, f"{root}/../home")
    gate = type(check).gate({"HDR-001": check})
    return [text for _, text in gate(ToolUse("Bash", effects, Files(str(root), view, [])))]


def cases(denied, passed):
    """One command a line, with ⏎ for a line break in it."""
    return [
        (line.replace("⏎", "\n"), text is denied)
        for text in (denied, passed)
        for line in text.strip().split("\n")
    ]
