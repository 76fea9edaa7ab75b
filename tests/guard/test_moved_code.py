"""Old matches may move, in either order. A copy is reported at Stop."""

import pytest

from tests.checks.schema_3 import add_rule
from tests.guard.agent import SILENT, Agent, is_calm

RULE = "HDR-001"
POLL = "def poll():\n    ask()\n    sleep(1)\n    return read()\n"
PATTERNS = {"text_absent": r"sleep\(", "code_absent": "sleep($$$)"}


def started(workstation, repo, kind="text_absent", **fields):
    repo.write("src/old.py", f"import time\n\n{POLL}")
    repo.write("src/other.py", "def other():\n    return 1\n")
    repo.write(".hdr/.gitignore", "runs/\n")
    add_rule(repo, {"kind": kind, "paths": ["src/**"], "pattern": PATTERNS[kind]}, **fields)
    repo.commit()
    repo.git("branch", "base")
    agent = Agent(workstation, repo)
    agent.start()
    return agent


@pytest.fixture
def agent(workstation, repo):
    return started(workstation, repo)


@pytest.mark.parametrize("kind", PATTERNS)
@pytest.mark.parametrize("order", [1, -1])
def test_code_moves_in_either_order_and_passes_the_branch_check(workstation, repo, kind, order):
    agent = started(workstation, repo, kind)
    indented = "".join(f"    {line}\n" for line in POLL.splitlines())
    steps = [("src/other.py", f"class Device:\n{indented}"), ("src/old.py", "import time\n")]
    for name, content in steps[::order]:
        assert is_calm(agent.write(name, content))
        workstation.restart()
    assert is_calm(agent.stop())
    for command in ("git commit -qam Move", "git switch -q base", "git switch -q -"):
        assert is_calm(agent.shell(command))
    assert is_calm(agent.stop())
    repo.hdr("check", "--base", "base")


@pytest.mark.parametrize(
    "content",
    [
        "sleep(1)\n",
        "def wait():\n    sleep(1)\n    done()\n",
        POLL + "sleep(2)\n",
        POLL.replace("(1)", "(2)"),
    ],
)
def test_a_new_match_is_no_move(agent, content):
    assert RULE in agent.write("src/new.py", content).decisions
    assert not (agent.repo / "src/new.py").exists()


def test_within_a_file_code_moves_but_a_line_is_not_doubled(agent):
    assert RULE in agent.edit("src/old.py", "    sleep(1)\n", "    sleep(1)\n" * 2).decisions
    assert is_calm(agent.write("src/old.py", f"{POLL}import time\n\n{POLL}"))
    assert RULE in agent.stop().decisions
    assert is_calm(agent.write("src/old.py", f"{POLL}import time\n"))
    assert is_calm(agent.stop())


@pytest.mark.parametrize(
    "repair", ["echo pass > src/old.py", "rm src/old.py", "rm src/twin.py", "hdr restore"]
)
def test_a_copy_refuses_one_stop_and_stays_open_until_repaired(agent, repair):
    assert is_calm(agent.shell("cp src/old.py src/twin.py"))
    assert "still in src/old.py" in "".join(agent.stop().objections)
    again = agent.stop()
    assert again.objections == [] and "src/twin.py" in "".join(again.notices)
    assert is_calm(agent.shell(repair))
    assert agent.stop() == SILENT


@pytest.mark.parametrize(
    "step",
    [
        "mv src/twin.py src/third.py",
        "mv src/old.py src/third.py",
        "cp src/old.py src/third.py; rm src/old.py",
        "sed -i s/1/2/ src/twin.py",
        "git add -A; git commit -qm Copy",
    ],
)
def test_nothing_hides_a_copy_from_the_stop(agent, step):
    agent.shell("cp src/old.py src/twin.py")
    assert is_calm(agent.shell(step))
    assert RULE in agent.stop().decisions


def test_one_cut_pays_for_one_paste(agent):
    agent.shell("echo pass > src/old.py")
    assert is_calm(agent.write("src/a.py", POLL)) and is_calm(agent.write("src/b.py", POLL))
    assert RULE in agent.stop().decisions
    agent.repo.hdr("check", "--base", "base", code=1)


def test_a_committed_copy_comes_back_with_its_branch_until_the_original_goes(agent):
    agent.shell("cp src/old.py src/twin.py; git add -A; git commit -qm Copy")
    assert RULE in agent.stop().decisions
    agent.shell("git switch -q base")
    assert RULE in agent.shell("git switch -q -").decisions
    for command in ("git rm -q src/old.py; git commit -qm Move", "git switch -q base", "git switch -q -"):
        assert is_calm(agent.shell(command))
    assert is_calm(agent.stop())


def test_a_person_confirms_a_copy(agent):
    agent.shell("cp src/old.py src/twin.py")
    agent.stop()
    agent.repo.hdr("confirm", RULE)
    assert is_calm(agent.look()) and is_calm(agent.stop())


def test_a_rule_that_warns_does_so_at_stop_and_holds_nothing(workstation, repo):
    agent = started(workstation, repo, "text_absent", level="warn")
    agent.shell("cp src/old.py src/twin.py")
    verdict = agent.stop()
    assert verdict.objections == [] and "src/twin.py" in "".join(verdict.notices)
    assert agent.stop().notices == []
