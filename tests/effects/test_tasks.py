"""What each kind of task file runs. make and npm are compared with the real programs."""

import json
import os
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdrd.effects.model import Shell
from hdrd.effects.predict import predict
from hdrd.effects.tasks.following import Follower
from hdrd.files.view import DISK

MAKEFILE = """\
# A comment
include more.mk
-include missing.mk
TOOL ?= tool
FLAGS := -a
FLAGS += -b  # why
NAMES = x y
export MODE = fast
ifeq ($(KIND),full)
LEVEL = 2
else ifdef OTHER
LEVEL = 1
else
LEVEL = 0
endif
define twice
$(TOOL) $(1)
$(TOOL) $(1) again
endef
.DEFAULT_GOAL := all
first: ; tool first
.PHONY: all lint
all: lint $(NAMES:%=make-%) | included
\t@$(TOOL) all $(FLAGS) \\
\t  $(LEVEL) $$MODE
lint: FLAGS = -c
lint:
\t-cd sub && ${TOOL} $@ $(FLAGS)
make-%:
\t$(call twice,$*)
nested:
\t$(MAKE) -C sub inner
\t$(foreach name,$(NAMES),tool $(addprefix -,$(name));)
"""
SCRIPTS = {
    "pretest": "tool before",
    "test": "tool test && npm run lint -- --fix",
    "posttest": "tool after",
    "lint": "tool lint",
}
JUSTFILE = """\
set shell := ["bash", "-c"]
program := "to" + "ol"
alias l := lint

# Everything
all: lint (build "fast") && last
    @{{program}} all

[group('x')]
lint *flags:
    -tool lint {{ flags }}

build mode="slow":
    #!/usr/bin/env bash
    if true; then
      tool build {{mode}}
    fi

last:
    tool last
"""
MISE = """\
[vars]
program = "tool"
[tasks]
lint = "{{vars.program}} lint"
[tasks.all]
alias = "a"
depends = ["li*", "db:seed"]
run = ["tool one", "tool two"]
"""
FILES = {
    "Makefile": MAKEFILE,
    "more.mk": "included:\n\ttool included\n",
    "sub/Makefile": "inner:\n\ttool inner $(KIND)\n",
    "package.json": json.dumps({"name": "top", "scripts": SCRIPTS, "workspaces": ["apps/*"]}),
    "apps/web/package.json": json.dumps({"name": "@a/web", "scripts": {"lint": "tool web"}}),
    "justfile": JUSTFILE,
    "mise.toml": MISE,
    "mise-tasks/db/seed": "#!/bin/sh\ntool seed\n",
    "sub/run.sh": '#!/bin/bash\ncd "$(dirname "${BASH_SOURCE[0]}")"\nmake inner KIND="$1"\n',
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)


def followed(folder, line, is_teams=True):
    effects = predict(Shell(line), str(folder), DISK, "/home")
    return Follower(DISK, lambda part: is_teams, lambda commands: []).follow(effects)


def tool_runs(folder, line):
    return [" ".join(each[1:]) for each in followed(folder, line).team_commands if each[0] == "tool"]


@pytest.mark.parametrize(
    "line",
    [
        "make",
        "make first lint",
        "make -j 1 all KIND=full FLAGS=-z",
        "OTHER=1 make all",
        "make nested KIND=full",
        "make -C sub",
        "cd sub; make -f ../more.mk",
        "make -n",
        "sub/run.sh quick",
        "npm test",
        "npm t --ignore-scripts",
        "cd sub && npm run-script --silent lint -- -x",
        "npm run lint -w @a/web",
        "npm --prefix apps/web run lint",
        "npm run lint --workspaces",
    ],
)
def test_the_same_runs_as_under_the_real_program(tmp_path, line):
    if not shutil.which("npm" if "npm" in line else "make"):
        pytest.skip("the program is not installed")
    write(tmp_path, FILES | {"bin/tool": f'#!/bin/sh\necho "$*" >> {tmp_path}/log\n', "log": ""})
    predicted = tool_runs(tmp_path, line)
    env = os.environ | {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "npm_config_update_notifier": "false"}
    subprocess.run(["bash", "-c", line], cwd=tmp_path, env=env, check=True, capture_output=True)
    assert predicted == (tmp_path / "log").read_text().splitlines()


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(
    ("line", "runs"),
    [
        ("make first", "first"),
        ("just", "lint, build fast, all, last"),
        ("cd sub; just l -x -y", "lint -x -y"),
        ("just build quick last", "build quick, last"),
        ("just --list", ""),
        ("mise run a", "lint, seed, one, two"),
        ("mise lint -- -x ::: db:seed", "lint -x, seed"),
        ("pnpm lint -x", "lint -x"),
        ("pnpm --filter web run lint", "web"),
        ("yarn workspace @a/web lint", "web"),
        ("bun run lint", "lint"),
        ("bun test", ""),
        ("node --run lint", "lint"),
        ("npx run-s 'l*'", "lint"),
        ("npx concurrently -n a npm:lint", "lint"),
    ],
)
def test_other_runners(tmp_path, saved, line, runs):
    write(tmp_path, {name: saved(text) for name, text in FILES.items()})
    assert ", ".join(tool_runs(tmp_path, line)) == runs


HUSKY = {".git/config": "[core]\n\thooksPath = .husky/_\n", ".husky/_/pre-commit": '. "$(dirname "$0")/h"'}


@pytest.mark.parametrize(
    "files",
    [
        {".git/hooks/pre-commit": "#!/bin/sh\ntool fix\n"},
        HUSKY
        | {".husky/pre-commit": "npx lint-staged", "package.json": '{"lint-staged": {"*": "tool fix"}}'},
        HUSKY
        | {".husky/pre-commit": "pnpm lint-staged", ".lintstagedrc.js": "export default {'*': ['tool fix']}"},
        {
            ".git/hooks/pre-commit": "# File generated by pre-commit: https://pre-commit.com",
            ".pre-commit-config.yaml": "repos:\n- repo: local\n  hooks:\n  - id: a\n    entry: tool fix\n",
        },
        {
            ".git/hooks/pre-commit": 'call_lefthook run "pre-commit" "$@"',
            "lefthook.yml": "pre-commit:\n  jobs:\n  - run: tool fix\npre-push:\n  jobs:\n  - run: tool",
        },
    ],
)
def test_commit_hooks(tmp_path, files):
    write(tmp_path, files)
    assert tool_runs(tmp_path, "git commit -m x") == ["fix"]
    assert tool_runs(tmp_path, "git commit -nm x") == tool_runs(tmp_path, "git push") == []


@pytest.mark.parametrize(
    ("recipe", "line", "certain"),
    [
        ("a\n\tlint", "make check && git commit", "sure decides needed"),
        ("lint\n\ta", "make check; git commit", "sure"),
        ("a\n\tlint", "make check | tail && git commit", ""),
        ("-lint", "make check && git commit", "sure"),
        ("lint || true", "make check && git commit", "sure"),
        ("a || lint", "make check && git commit", ""),
        ("lint", "touch check; make check && git commit", ""),
    ],
)
def test_what_is_certain_of_a_command_in_a_task(tmp_path, recipe, line, certain):
    write(tmp_path, {"Makefile": f"check:\n\t{recipe}\n"})
    effects = followed(tmp_path, line)
    lint = next(each for each in effects.team_commands if each == ("lint",))
    found = {
        "sure": lint.is_sure,
        "decides": lint.decides_status,
        "needed": lint in effects.commands[-1].needs,
    }
    assert [name for name, holds in found.items() if holds] == certain.split()


@pytest.mark.parametrize(
    "makefile",
    [
        "a: b\n\tlint\nb: a\n",
        "X = $(X)$(Y)\nY = $(X)$(X)\na:\n\tlint $(X)\n",
        "a:\n\tlint\n\t$(MAKE) a N=x$(N)\n",
        "a: t0\n\tlint\n" + "".join(f"t{n}: t{n + 1} u{n + 1}\nu{n}: t{n + 1} u{n + 1}\n" for n in range(40)),
        "a:\n" + "\ttrue\n" * 3000 + "\tlint\n",
        "v0 = xxxxxxxx\n"
        + "".join(f"v{n + 1} = $(v{n})$(v{n})\n" for n in range(35))
        + "a:\n\tlint $(v35)\n",
    ],
    ids=["cycle", "recursive", "endless", "diamonds", "long", "doubling"],
)
def test_no_limit_hides_an_agents_command(tmp_path, makefile):
    write(tmp_path, {"Makefile": makefile})
    effects = followed(tmp_path, "make a", is_teams=False)
    assert effects.unreadable or any(each[0] == "lint" for each in effects.commands)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(["Makefile", "justfile", "mise.toml", "package.json"]), st.data())
def test_a_damaged_file_raises_nothing(tmp_path_factory, name, data):
    folder, text = tmp_path_factory.mktemp("damaged"), FILES[name]
    for _ in range(3):
        at = data.draw(st.integers(0, len(text)))
        text = text[:at] + data.draw(st.text("$(){}[]:=,'\"`\\\n\t %#@*", max_size=3)) + text[at + 1 :]
    write(folder, {name: text})
    effects = followed(folder, "make; just; mise run a; npm test", is_teams=False)
    assert "hdr failed" not in effects.unreadable


def test_a_large_build_that_an_agent_changed_stays_readable(tmp_path):
    objects = " ".join(f"part{number}.o" for number in range(2000))
    write(tmp_path, {"Makefile": f"all: {objects}\n\tlink\n%.o: %.c\n\tcompile $<\n"})
    effects = followed(tmp_path, "make", is_teams=False)
    assert not effects.unreadable
    assert {("compile", "part0.c"), ("link",)} <= {*effects.commands}
