"""Prediction against what the real bash does."""

import random
import shutil
import string
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ["jq", "perl", "patch"])), reason="needs jq, perl and patch"
)
SHARDS = 4


def commands(name):
    lines = (Path(__file__).parent / "commands" / name).read_text().splitlines()
    return [line.replace("↵", "\n") for line in lines if not line.startswith("#")]


def describe(command, result):
    return f"{command!r}: denied={result.denied} violated={result.violated} {result.mistakes[:2]}"


@pytest.mark.parametrize("shard", range(SHARDS))
def test_commands_that_can_be_followed_get_the_right_verdict(attempt, shard):
    results = {command: attempt(command) for command in commands("exact.txt")[shard::SHARDS]}
    wrong = [
        describe(*each) for each in results.items() if each[1].mistakes or each[1].denied != each[1].violated
    ]
    assert not wrong, "\n".join(wrong)


def test_other_commands_are_never_wrongly_denied_and_never_lost(attempt):
    results = {command: attempt(command) for command in commands("inexact.txt")}
    wrong = [
        describe(*each) for each in results.items() if each[1].mistakes or each[1].denied > each[1].violated
    ]
    assert not wrong, "\n".join(wrong)


FILES = (
    "LICENSE COPYING README.md config.json todo.txt stray.txt missing new.txt out/new.sql out/001_init.sql"
    " migrations/001_init.sql migrations/002_items.sql migrations/004_new.sql sql/001_init.sql"
    " migrations/old/000_seed.sql src/../LICENSE .hdr/decisions/HDR-001.json docs/guide.md"
).split()
FOLDERS = "migrations migrations/ migrations/old sql sql/ out out/ src docs fresh scratch".split()
GLOBS = "migrations/*.sql out/* *.txt */001_* migrations/*.bak {todo,stray}.txt [A-L]* sql/00?_*".split()
TEXTS = ["x", "'Free to use.'", """'{"mode": "strict"}'""", """'{"mode": "lax"}'""", "-n"]
SCRIPTS = [
    "s/int/text/",
    "s/zebra/x/",
    "1d",
    "'/drop/d'",
    "'s/e/&&/g'",
    "s/strict/lax/",
    "s/80/81/",
    "'$a end'",
]
ACTIONS = (
    "rm {file}; rm -f {file} {file}; rm -rf {any}; rm {glob}; rmdir"
    " {folder}; mkdir -p {folder}; touch {file};"
    " mv {any} {any}; mv -n {file} {any}; mv {glob} {folder}; cp {file} {any};"
    " cp -r {any} {any}; cp {glob} {folder};"
    " cp -a {folder}/. {folder}; ln -sf {file} {file}; install {file} {any}; echo {text} > {file};"
    " echo {text} >> {file}; cat {file} > {file}; sort {file} | tee -a {file}; truncate -s 3 {file};"
    " sed -i {script} {file}; sed -i.bak {script} {glob}; sed {script} {file}"
    " > new.txt; head -n 1 {file} >> {file};"
    " perl -pi -e s/int/text/ {file}; find {folder} -name '*.sql' -delete;"
    " find {folder} -type f -exec rm {{}} +;"
    " ls {glob} | xargs rm -f; dd if={file} of={file}; git rm -rqf {any}; git mv {any} {any}; git clean -fdq;"
    " cat {glob}; grep -c int {file}; ls {folder}; chmod u+w {any}; echo rm {file}"
).split("; ")
FRAMES = (
    *["{0}"] * 5,
    "{0} && {1}",
    "{0} || {1}",
    "{0}; {1}",
    "{0}\n{1}",
    "({0}); {1}",
    "(cd {folder} && {0})",
    "[ -e {file} ] && {0}",
    "if [ -d {folder} ]; then {0}; else {1}; fi",
    "for n in 1 2; do {0}; done",
    'for f in {glob}; do cat "$f" >> {file}; done',
    'v={file}; rm -f "$v"; {0}',
    "act() {{ {0}; }}; act",
    "bash -e <<'END'\n{0}\n{1}\nEND",
    "timeout 9 env A=1 {0}",
    "echo $({0})",
)


def generate(chance):
    class Blanks(dict):
        def __missing__(self, key):
            pools = {"file": FILES, "folder": FOLDERS, "any": FILES + FOLDERS, "glob": GLOBS}
            return chance.choice((pools | {"text": TEXTS, "script": SCRIPTS})[key])

    actions = [chance.choice(ACTIONS).format_map(Blanks()) for _ in range(2)]
    return string.Formatter().vformat(chance.choice(FRAMES), actions, Blanks())


@pytest.mark.parametrize("seed", range(3))
def test_generated_commands(attempt, seed):
    chance = random.Random(seed)
    results = {command: attempt(command) for command in [generate(chance) for _ in range(120)]}
    wrong = [
        describe(*each) for each in results.items() if each[1].mistakes or each[1].denied > each[1].violated
    ]
    assert not wrong, "\n".join(wrong)
    violations = [result for result in results.values() if result.violated]
    assert len(violations) >= 20
    assert sum(result.denied for result in violations) >= 0.95 * len(violations)
