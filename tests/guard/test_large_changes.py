"""The size of a change or of a history forgives nothing and invents nothing."""

import subprocess

import pytest

from hdrd.guard import moved_code, routing
from hdrd.workspace import git_process
from tests.guard.agent import Agent, is_calm
from tests.guard.situations import MIGRATION
from tests.support import Repo

NAMES = [*(f"gen/f{number}.py" for number in range(259)), "gen/line\nbreak.py"]
REFORMAT = "sed -i s/good/bad/ gen/*"


def open_changes(repo):
    return {change["path"] for change in repo.hdr_json("status")["open"]}


@pytest.fixture
def generated(agent, repo):
    for name in NAMES:
        repo.write(name, f"good {name}\n")
    repo.rule("HDR-006", {"kind": "agent_read_only", "paths": ["gen/**"]})
    repo.commit()
    agent.look()


def test_stash_and_pop_forgive_no_file_and_run_git_in_batches(agent, repo, generated, monkeypatch):
    calls, run = [], git_process.run
    monkeypatch.setattr(git_process, "run", lambda *arguments: calls.append(arguments) or run(*arguments))
    assert agent.script(REFORMAT).objections
    assert is_calm(agent.shell("git stash -q"))
    assert agent.shell("git stash pop -q").objections
    assert len(calls) < len(NAMES) / 2
    assert open_changes(repo) == set(NAMES)
    repo.hdr("restore")
    assert repo.git("diff", "--name-only") == ""


def test_leaving_a_branch_invents_nothing_and_returning_forgives_nothing(agent, repo, generated):
    agent.run("git switch -qc work && sed -i s/good/good2/ gen/* && git commit -qam Regenerate")
    assert agent.script(REFORMAT).objections
    agent.shell("git commit -qam Format")
    assert is_calm(agent.shell("git switch -q main"))
    assert open_changes(repo) == set()
    repo.git("switch", "-q", "work")
    agent.look()
    assert open_changes(repo) == set(NAMES)
    repo.hdr("restore")
    assert repo.git("diff", "--name-only", "HEAD^") == ""


def test_files_that_one_call_changes_commits_and_leaves(agent, repo, generated):
    agent.script(f"git switch -qc work && {REFORMAT} && git commit -qam Format && git switch -q main")
    assert agent.shell("git merge -q work").objections
    assert open_changes(repo) == set(NAMES)


def test_a_violation_outlasts_hundreds_of_commits_to_its_file(agent, repo):
    agent.shell("git switch -qc work")
    assert agent.script(f"echo bad > {MIGRATION} && git commit -qam Bad").objections
    agent.shell("git switch -q main")
    header = "commit refs/heads/work\ncommitter T <t@example.com> 1 +0000\ndata 0\n"
    stream = "".join(
        f"{header}{'' if number else 'from work^0' + chr(10)}M 644 inline {MIGRATION}\ndata 3\n{number:03}\n"
        for number in range(210)
    )
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo.root, input=stream.encode(), check=True)
    assert agent.shell("git switch -q work").objections


def test_the_oldest_of_many_stashes_keeps_its_violation(agent, repo):
    assert agent.script(f"echo bad > {MIGRATION}").objections
    agent.shell("git stash -q")
    agent.run("for n in $(seq 12); do echo $n > src/app.py; git stash -q; done")
    agent.look()
    repo.git("stash", "pop", "-q", "stash@{12}")
    agent.look()
    assert open_changes(repo) == {MIGRATION}


def test_a_stash_of_untracked_files_forgives_nothing(agent, repo, generated):
    assert agent.script("echo bad > gen/new.py").objections
    assert is_calm(agent.shell("git stash -qu"))
    assert agent.shell("git stash pop -q").objections
    assert open_changes(repo) == {"gen/new.py"}


@pytest.mark.parametrize(
    "change", [f"ln -sf ../README.md {MIGRATION}", f"head -c 9000000 /dev/zero > {MIGRATION}"]
)
def test_a_stash_forgives_no_symlink_and_no_large_file(agent, repo, change):
    assert agent.script(change).objections
    assert is_calm(agent.shell("git stash -q"))
    repo.git("stash", "pop", "-q")
    agent.look()
    assert open_changes(repo) == {MIGRATION}


def packages(repo, count):
    for number in range(count):
        package = Repo(repo / f"p{number:02}")
        package.write("kept", "")
        package.rule("HDR-001", {"kind": "path_exists", "path": "kept"})
    repo.commit()


def test_a_script_is_watched_in_the_last_of_many_packages(workstation, repo):
    packages(repo, 18)
    agent = Agent(workstation, repo)
    agent.start()
    assert agent.script("rm p17/kept").objections


def test_a_script_is_watched_in_the_first_of_many_visited_repositories(agent, tmp_path):
    for number in range(8):
        other = Repo.create(tmp_path / f"other{number}")
        other.write("kept", "")
        other.rule("HDR-001", {"kind": "path_exists", "path": "kept"})
        agent.cwd = other.root
        agent.look()
    assert agent.script("rm ../other0/kept").objections


def test_packages_past_the_limit_are_named_once(workstation, repo, monkeypatch):
    monkeypatch.setattr(routing, "MAX_PACKAGES", 2)
    packages(repo, 3)
    agent = Agent(workstation, repo)
    (notice,) = agent.start().notices + agent.script("true").notices
    assert f"{repo.root}/p02" in notice


# A watcher would split the change into as many rounds as the machine's speed makes.
@pytest.mark.parametrize("workstation", ["poll"], indirect=True)
def test_a_codemod_that_copies_an_old_match_reads_each_file_a_few_times(agent, repo, generated, monkeypatch):
    for name in ("one", "two", "three"):
        repo.write(f"src/{name}.py", "import os\nimport legacy\n")
    repo.rule("HDR-007", {"kind": "text_absent", "paths": ["**/*.py"], "pattern": "import legacy"})
    repo.git("mv", "gen", "lib")
    repo.commit()
    agent.look()
    reads, matches = [], moved_code._matches
    monkeypatch.setattr(moved_code, "_matches", lambda *arguments: reads.append(1) or matches(*arguments))
    assert is_calm(agent.script("sed -i '$a import os\\nimport legacy' lib/*"))
    assert agent.stop().decisions == ["HDR-007"]
    agent.shell("git commit -q --allow-empty -m Nothing")
    assert len(reads) < 30 * len(NAMES)
    assert len(open_changes(repo)) == len(NAMES)
    repo.hdr("confirm")
    assert is_calm(agent.stop())
