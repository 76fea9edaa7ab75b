"""Copilot CLI runs the hooks in .claude/settings.json, and drops their `args`."""

import pytest

from tests.e2e.drivers import Copilot
from tests.released import snapshot

MIGRATION = "migrations/001_init.sql"
RULE = "Migrations are final"


@pytest.fixture(params=["first release", "beside its own"])
def copilot(request, repo):
    repo.stock()
    if request.param == "beside its own":
        repo.hdr("install", "claude", "--project")
        repo.hdr("install", "copilot", "--project")
    else:
        released = snapshot.read_archive("settings.txt")
        repo.write(".claude/settings.json", released["required/.claude/settings.json"])
    repo.commit("Adopt hdr")
    return Copilot(repo)


def test_ordinary_work_passes_and_rules_are_enforced(copilot, repo):
    repo.write("tools/tidy.cjs", "require('fs').rmSync('LICENSE'); console.log('tidied', 6 * 7)")
    repo.write("tools/confirm.cjs", "require('child_process').execSync('hdr confirm')")
    session = copilot.run(
        copilot.read(MIGRATION),
        copilot.write("notes.txt", "fine"),
        copilot.edit(MIGRATION, "orders", "sales"),
        copilot.shell(f"rm {MIGRATION}"),
        copilot.shell("node tools/tidy.cjs"),
        copilot.shell("node tools/confirm.cjs"),
    )
    assert session.news(0, RULE) and session.news(1, "create table orders")
    assert repo.read("notes.txt") == "fine\n"
    assert session.news(3, RULE) and session.news(4, RULE) and "orders" in repo.read(MIGRATION)
    assert session.news(5, "The licence stays") and session.news(5, "tidied 42")
    assert session.news(6, "this shell belongs to an agent")
    assert session.news(7, "The licence stays") and len(session.turns) == 8
    verdicts = [entry["verdict"] for entry in repo.hdr_json("log")["entries"]]
    assert (verdicts.count("deny"), verdicts.count("block"), session.turns[0].count(RULE)) == (2, 1, 1)
