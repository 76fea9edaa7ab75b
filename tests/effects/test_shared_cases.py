import json
import subprocess

import pytest

from hdrd.effects.command_patterns import PatternSet
from tests.effects.oracle import trial
from tests.support import SHARED


def cases(name):
    if not (SHARED / name).exists():
        pytest.skip(f"{name} is not available")
    return [json.loads(line) for line in (SHARED / name).read_text().splitlines()]


def test_shell_cases(tmp_path):
    labelled = cases("shell-cases.jsonl")
    template = tmp_path / "template"
    template.mkdir()
    subprocess.run(["sh", SHARED / "shell-fixture.sh"], cwd=template, check=True)
    wrong = []
    for case in labelled:
        result = trial(template, tmp_path, case["command"])
        denial_is_right = result.denied == case["violates"] or case.get("direct") is False
        if result.mistakes or not denial_is_right or result.violated != case["violates"]:
            wrong.append((case["command"], result.denied, result.mistakes))
    assert wrong == []


def test_command_cases(effects_of):
    def denied(case):
        patterns = PatternSet(case["commands"])
        return any(map(patterns.matching, effects_of(case["command"]).commands))

    assert [case["command"] for case in cases("command-cases.jsonl") if denied(case) != case["denied"]] == []
