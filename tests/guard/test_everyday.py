"""Monorepos, background jobs, restarts and editors."""

import pytest

from hdrd.effects.model import Shell
from tests.guard.agent import RETIRE, Agent, is_calm
from tests.guard.situations import (
    MIGRATION,
    RULE,
    config,
    lockfile_rule,
    no_requests,
    on_branch,
    with_long_config,
)
from tests.support import Repo


@pytest.fixture
def agent(agent):
    return with_long_config(agent)


@pytest.fixture
def package(workstation, repo):
    """An agent in a monorepo's package that has its own .hdr."""
    (repo / "api").mkdir()
    agent = Agent(workstation, Repo(repo / "api").stock(), "inner")
    agent.start()
    return agent


def test_a_session_at_the_top_of_a_monorepo_is_watched(package, workstation, repo):
    top = Agent(workstation, repo, "top")
    top.start()
    said = [top.script(f"cd api && {RETIRE}"), top.stop()]
    assert not package.may_fetch(), said


def test_another_sessions_generator_is_no_licence(agent, repo):
    lockfile_rule(agent)
    agent.ask("Bash", Shell("uv lock", True))
    agent.stop()
    assert agent.other("later").script("echo by hand > uv.lock").objections


def test_a_jobs_new_file_is_a_draft(agent, repo):
    agent.ask("Bash", Shell("make migration", True))
    repo.write("migrations/002.sql", "a")
    agent.look()
    assert is_calm(agent.write("migrations/002.sql", "b"))


def test_restore_after_a_subfolders_hdr_is_deleted(package):
    assert "hdr restore" in package.script("rm -rf .hdr").objections[0]
    said = package.repo.hdr("restore").stdout
    assert (package.repo / RULE).exists(), said


def test_check_after_hdr_is_deleted(agent, repo):
    agent.script("rm -rf .hdr")
    done = repo.hdr("check", code=None)
    assert "hdr restore" in done.stdout + done.stderr, done.stderr


def test_restore_keeps_what_a_pull_brought(agent, repo):
    on_branch(repo, "side", {"config.json": config(port=81)})
    assert agent.script("sed -i s/strict/lax/ config.json && git commit -qam Lax").objections
    agent.shell("git pull -q --rebase . side")
    said = repo.hdr("restore").stdout
    assert repo.read("config.json") == config(port=81), said


def test_restore_of_an_uncommitted_source_file(workstation, repo):
    repo.stock().rule("HDR-006", {"kind": "text_absent", "paths": ["src/**"], "pattern": "import requests"})
    repo.commit()
    repo.write("src/new.py", "mine = 1\n")
    agent = Agent(workstation, repo)
    agent.start()
    assert agent.script("echo import requests > src/new.py").objections
    repo.hdr("restore")
    assert repo.read("src/new.py") == "mine = 1\n"


def test_a_call_into_another_repository_survives_a_restart(agent, tmp_path):
    other = Repo.create(tmp_path / "other").stock()
    command = f"cd {other.root} && python3 -c \"open('{MIGRATION}', 'w')\""
    assert not agent.before("Bash", Shell(command)).objections
    agent.run(command)
    agent.workstation.restart()
    assert agent.after().objections or agent.stop().objections


def test_a_harmless_call_is_not_blamed_after_a_restart(agent, repo):
    agent.before("Bash", Shell("cat README.md"))
    repo.write(MIGRATION, "-- the person's edit\n")
    agent.workstation.restart()
    assert not agent.after().objections


@pytest.mark.parametrize("command", ["git checkout main", "git bisect reset", "git pull"])
def test_leaving_a_commit_with_an_invalid_log(agent, repo, command):
    repo.git("switch", "-qc", "bad")
    repo.write(RULE, "{")
    repo.commit()
    assert not agent.ask("Bash", Shell(command)).objections


def test_a_text_rule_does_not_trip_over_its_own_file(repo):
    repo.stock().hdr("add", "text_absent", "--path", "**", "--pattern", "FIXME", "--title", "T", "--why", "W")
    repo.hdr("check")


def test_discarding_a_cleanup_brings_back_only_old_occurrences(agent, repo):
    repo.write("src/legacy.py", "import requests\n")
    no_requests(agent)
    agent.write("src/legacy.py", "import httpx\n")
    verdict = agent.script("git checkout -- src/legacy.py")
    assert is_calm(verdict)


def test_a_moved_and_edited_file_keeps_its_old_occurrences(agent, repo):
    repo.write("src/legacy.py", "import requests\n")
    no_requests(agent)
    assert is_calm(agent.script("git mv src/legacy.py src/old.py && echo 'y = 1' >> src/old.py"))


def test_a_file_added_before_its_rule_is_a_draft(agent, repo):
    agent.write("docs/a.md", "a")
    agent.shell("hdr add append_only --path docs --title T --why W")
    assert is_calm(agent.write("docs/a.md", "b"))


@pytest.mark.parametrize("name", ["001_init.sql___jb_tmp___", ".goutputstream-AB12CD", "002.sql.tmp.123.456"])
def test_editors_temporary_files_come_and_go(agent, repo, name):
    path = repo.write("migrations/" + name, "x")
    agent.before("Bash", Shell("make test"))
    path.unlink()
    verdict = agent.after()
    assert is_calm(verdict)


def test_a_person_renames_a_decision_file(agent, repo):
    repo.git("mv", RULE, ".hdr/decisions/HDR-005-no-fetch.json")
    assert is_calm(agent.look())
