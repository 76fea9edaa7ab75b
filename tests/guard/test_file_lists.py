"""Exclusions, `paths`, `unless` and required text, as an agent meets them."""

import pytest

from tests.checks.schema_3 import add_rule
from tests.guard.agent import Agent, is_calm

RULE = "HDR-001"


@pytest.fixture
def under(workstation, repo):
    def start(kind, files, **fields):
        for name, content in {".gitignore": "node_modules/\n__pycache__/\ndist/\n", **files}.items():
            repo.write(name, content)
        add_rule(repo, {"kind": kind, **fields})
        repo.commit()
        agent = Agent(workstation, repo)
        agent.start()
        return agent

    return start


def touch(name):
    return f"mkdir -p $(dirname {name}) && touch {name}"


@pytest.mark.parametrize(
    ("paths", "stopped", "allowed"),
    [
        (["old/**"], "old/a/new.py", "old/a/__pycache__/a.pyc"),
        (["old", "!**/*.test.ts"], "old/b/a.ts", "old/b/a.test.ts"),
        (["**/node_modules", "!web/**"], "api/node_modules/a/b.js", "web/node_modules/a/b.js"),
        (["dist/**", "!**/*.js"], "dist/a/b.map", "dist/a/b.js"),
        (["build", "**/.DS_Store"], "src/.DS_Store", "src/build.py"),
    ],
)
def test_only_new_paths_count(under, repo, paths, stopped, allowed):
    agent = under("path_absent", {"old/a/a.py": ""}, paths=paths)
    assert is_calm(agent.shell(f"echo more >> old/a/a.py; {touch(allowed)}"))
    repo.hdr("check", "--base", "HEAD")
    assert RULE in agent.denies(touch(stopped))
    assert RULE in agent.script(touch(stopped)).decisions
    repo.hdr("restore")
    assert not (repo / stopped).exists() and is_calm(agent.stop())


def test_an_exclusion_holds_behind_a_symlink(under, repo):
    (repo / "db").symlink_to("real")
    agent = under("append_only", {"real/1.sql": "", "real/meta/a.json": ""}, paths=["db", "!db/meta"])
    assert RULE in agent.denies("echo a > real/1.sql")
    assert is_calm(agent.shell("echo a > real/meta/a.json"))


def test_a_mark_excuses_its_line_and_the_next_and_may_not_be_removed(under):
    files = {"a.py": "# ok: cycle\nimport a\n"}
    agent = under("text_absent", files, paths=["*.py"], pattern=r"^\s*import", unless="^# ok|ok$")
    assert is_calm(agent.write("b.py", "\n\n\nimport b  # ok\r\n"))
    assert RULE in agent.write("c.py", "# ok\n\nimport c\n").decisions
    assert RULE in agent.edit("a.py", "# ok: cycle\n", "").decisions


def test_required_text_binds_new_files_and_those_that_have_it(under, repo, workstation):
    agent = under(
        "text_present", {"a.py": "# MIT\na\n", "old.py": "old\n" * 9}, paths=["*.py"], pattern="^# MIT$"
    )
    workstation.restart()
    assert is_calm(agent.script("echo more >> old.py")) and is_calm(agent.shell("git mv old.py older.py"))
    assert is_calm(agent.script("printf 'a\\0' > binary.py"))
    repo.hdr("check", "--base", "HEAD")
    assert RULE in agent.denies("touch new.py") and RULE in agent.edit("a.py", "MIT", "GPL").decisions
    assert RULE in agent.script("sed -i 1d a.py").decisions
    repo.hdr("restore")
    assert repo.read("a.py") == "# MIT\na\n"
