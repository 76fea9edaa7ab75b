"""A rough prediction spares work, and loses nothing that a verdict needs."""

import gc
import random

import pytest

from hdrd.effects.model import Shell
from hdrd.effects.predict import predict_roughly
from hdrd.files.view import DISK, Removed
from tests.effects.test_against_bash import commands, generate


class Unreadable:
    def __init__(self):
        self.kind, self.target = DISK.kind, DISK.target

    def __getattr__(self, name):
        pytest.fail(f"the view's {name} was used")


@pytest.mark.parametrize(
    "command",
    [
        "grep -rn int . | sort | head -20 > found.txt",
        "grep -r int migrations > found.txt && wc -l found.txt",
        "grep -r int . | tee found.txt",
        "find . -name '*.sql' > found.txt",
        'echo "$(find . -type f | wc -l) files, $(grep -rc int . | wc -l) searched"',
        "git ls-files > found.txt",
        "ls migrations > found.txt",
        "cat todo.txt list.txt > found.txt",
        "sed -n 1,2p todo.txt > found.txt",
        "jq .port config.json > found.txt",
    ],
)
def test_output_that_is_only_saved_or_shown_is_not_worked_out(project, command):
    effects = predict_roughly(Shell(command), str(project), Unreadable(), "/home")
    assert effects.is_rough and not effects.opaque
    assert list(effects.changes) == [f"{project}/found.txt"] * ("found.txt" in command)


def test_it_is_exact_or_names_every_path_and_command(project, isolated, effects_of):
    chance = random.Random(0)
    rough_ones = 0
    for command in commands("exact.txt") + commands("inexact.txt") + [generate(chance) for _ in range(500)]:
        rough, exact = predict_roughly(Shell(command), str(project), DISK, str(isolated)), effects_of(command)
        if not rough.is_rough:
            assert rough == exact, command
            continue
        rough_ones += 1
        assert not exact.opaque and exact.changes.keys() <= rough.changes.keys(), command
        assert {words for words in exact.commands if words[0] not in ("echo", "printf")} <= {*rough.commands}
    assert rough_ones > 30


def test_a_loop_that_only_waits_is_not_gone_through_round_by_round(effects_of):
    effects = effects_of(
        'for i in $(seq 60); do curl -s x | grep -q up && break; echo "try $i"; sleep 1; done'
    )
    assert 2 <= effects.commands.count(("curl", "-s", "x")) < 10


@pytest.mark.parametrize(
    ("body", "command"),
    [
        ("cat log$i", ("cat", "log17")),
        ("cat log$((i / 10))", ("cat", "log1")),
        ("n=$i; cat log$((n / 10))", ("cat", "log1")),
        ("N=$((i / 10)) make", ("make",)),
        ("[[ $i == 17 ]] && cat log$i", ("cat", "log17")),
        ("echo $i | xargs cat", ("xargs", "cat")),
    ],
)
def test_a_loop_whose_counter_matters_is_gone_through_whole(effects_of, body, command):
    commands = effects_of(f"for i in $(seq 20); do {body}; done").commands
    assert command in commands and len(commands) >= 20


def test_a_late_round_that_changes_a_file_is_foreseen(project, effects_of):
    effects = effects_of("for i in $(seq 20); do (( i == 17 )) && rm todo.txt; done")
    assert effects.changes == {f"{project}/todo.txt": Removed()}


def test_every_round_counts_when_the_output_is_used(project, effects_of):
    loop = "for i in $(seq 20); do echo log$i; done"
    assert f"{project}/log17" in effects_of(f"cat $({loop})").reads
    assert f"{project}/log17" in effects_of(f"{loop} | while read name; do cat $name; done").reads
    written = effects_of(f"{loop} > names").changes[f"{project}/names"]
    assert written.content == b"".join(b"log%d\n" % number for number in range(1, 21))


@pytest.mark.parametrize(
    "command",
    [
        "for i in 1 2 3; do curl x && break; done",
        "for i in 1 2; do for j in 1 2; do [ $a ] || continue 2; exit; done; done",
        "f() { if [ $a ]; then return; else exit 1; fi; }; f; make || exit 1",
    ],
)
def test_jumps_leave_nothing_for_the_collector(effects_of, command):
    effects_of(command)
    gc.collect()
    gc.disable()
    try:
        effects_of(command)
        assert gc.collect() == 0
    finally:
        gc.enable()
