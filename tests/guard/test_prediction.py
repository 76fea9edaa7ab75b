"""A call is denied for what it is sure to do (ADR-0004)."""

import json
import os

import pytest

from hdrd.effects.model import Patch, Read, Shell, Write
from hdrd.events import Moment
from tests.guard.agent import SILENT, Agent
from tests.support import Repo, decision

EXISTS = {"kind": "path_exists", "path": "src"}


def test_a_denial_names_the_decision_the_reason_and_the_alternative(agent):
    (text,) = agent.write("migrations/001_init.sql", "drop table orders;").objections
    assert 'HDR-001 "Migrations are final"' in text
    assert "Why: They have run." in text
    assert "add a new file" in text


@pytest.mark.parametrize(
    ("name", "old", "new", "denied_by"),
    [
        ("config.json", "strict", "lax", ["HDR-002"]),
        ("config.json", "}", "", ["HDR-002"]),
        ("config.json", "80", "8080", []),
        ("LICENSE", "Free", "Not free", ["HDR-003"]),
        ("README.md", "Orders", "Shop", []),
        ("migrations/001_init.sql", "text that is not there", "x", ["HDR-001"]),
        (".hdr/decisions/HDR-005.json", "WebFetch", "Other", ["LOG-INTEGRITY"]),
    ],
)
def test_an_edit_is_judged_by_what_it_leaves(agent, name, old, new, denied_by):
    assert agent.edit(name, old, new).decisions == denied_by


@pytest.mark.parametrize(
    ("body", "denied_by"),
    [
        ("*** Add File: migrations/002.sql\n+select 1;", []),
        ("*** Add File: migrations/001_init.sql\n+select 1;", ["HDR-001"]),
        ("*** Delete File: README.md", ["HDR-004"]),
        ("*** Update File: README.md\n*** Move to: docs.md\n@@\n-# Orders\n+# Docs", ["HDR-004"]),
    ],
)
def test_patches(agent, body, denied_by):
    assert agent.ask("apply_patch", Patch(f"*** Begin Patch\n{body}\n*** End Patch")).decisions == denied_by


def test_a_failing_rule_blocks_neither_its_repair_nor_other_work(agent, repo):
    repo.write("config.json", '{"mode": "lax", "port": 80}')
    repo.write("LICENSE", "Other.\n")
    assert "HDR-002" in agent.look().notices[0]
    assert agent.write("config.json", '{"mode": "lax", "port": 81}') == SILENT
    assert agent.write("LICENSE", "Free to use.\n") == SILENT
    assert agent.write("config.json", '{"mode": "strict"}') == SILENT
    assert agent.write("config.json", '{"mode": "lax"}').decisions == ["HDR-002"]
    assert agent.stop() == SILENT


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (decision("HDR-001", EXISTS), "HDR-006 is free"),
        (decision("HDR-006", {"kind": "nonsense"}), "unknown check kind"),
        (decision("HDR-006", {"kind": "tool_denied", "tools": ["Bash"]}), "only a person may add it"),
        (decision("HDR-006", EXISTS) | {"history": decision("", EXISTS)["history"] * 2}, "several entries"),
        (
            {"schema_version": 1, "id": "HDR-006", "supersedes": ["HDR-005"]}
            | decision("", EXISTS)["history"][0],
            "retires HDR-005",
        ),
    ],
)
def test_a_decision_that_an_agent_may_not_add(agent, document, cause):
    assert cause in agent.write(".hdr/decisions/new.json", json.dumps(document)).objections[0]


def test_an_added_decision_binds_at_once_and_is_the_agents_until_committed(agent):
    name = ".hdr/decisions/HDR-006.json"
    assert agent.write(name, json.dumps(decision("HDR-006", EXISTS))) == SILENT
    assert agent.denies("rm -r src") == ["HDR-006"]
    assert agent.write(name, json.dumps(decision("HDR-006", EXISTS, "Better"))) == SILENT
    assert agent.denies(f"rm {name}") == []
    assert agent.shell("git add -A && git commit -qm Rule") == SILENT
    assert agent.denies(f"rm {name}") == ["LOG-INTEGRITY"]


def test_a_folder_that_never_had_rules_is_left_alone(workstation, repo):
    repo.write(".hdr/config.toml", "")
    agent = Agent(workstation, repo)
    assert agent.start() == agent.shell("touch x && rm x") == agent.stop() == SILENT


def test_a_repositorys_first_decision(workstation, repo):
    agent, name = Agent(workstation, repo), ".hdr/decisions/HDR-001.json"
    assert agent.write(name, "{}").objections
    assert agent.write(name, json.dumps(decision("HDR-001", EXISTS))) == SILENT
    assert agent.shell(f"rm {name}") == SILENT


def test_the_rule_that_covers_the_log_is_the_one_named(agent, repo):
    repo.rule("HDR-006", {"kind": "append_only", "path": ".hdr/decisions/"})
    assert agent.denies("rm .hdr/decisions/HDR-005.json") == ["HDR-006"]


def test_evidence_only_grows(agent, repo):
    repo.write(".hdr/evidence/one.json", "{}")
    assert agent.denies("rm .hdr/evidence/one.json") == ["LOG-INTEGRITY"]
    assert agent.denies("echo {} > .hdr/evidence/two.json") == []


@pytest.mark.parametrize(
    "command", ["hdr confirm", "hdr --root . retire HDR-001 --why x", "env -i hdr revise 1"]
)
def test_commands_for_people_are_refused(agent, command):
    assert "is for people" in agent.ask("Bash", Shell(command)).objections[0]


def test_the_state_is_off_limits(agent):
    assert agent.ask("Bash", Shell(f"rm -r {os.environ['XDG_STATE_HOME']}/hdr")).objections


def test_rules_are_those_of_the_repository_that_holds_the_file(agent, repo, workstation, tmp_path):
    visitor = Agent(workstation, Repo.create(tmp_path / "other"), "visitor")
    assert visitor.ask("Write", Write(str(repo / "LICENSE"), "x")).decisions == ["HDR-003"]
    assert visitor.may_fetch()
    assert visitor.shell(f"cd {repo.root} && python3 -c \"open('LICENSE', 'w')\"").decisions == ["HDR-003"]


def test_a_whole_repository_may_be_removed_only_from_outside(agent, repo, workstation, tmp_path):
    assert agent.denies(f"rm -rf {repo.root}")
    visitor = Agent(workstation, Repo.create(tmp_path / "other"), "visitor")
    assert visitor.shell(f"rm -rf {repo.root}") == SILENT


@pytest.mark.parametrize("making", ["git clone -q . {}", "git worktree add -q {}"])
@pytest.mark.parametrize("removal", ["rm -rf {0}", "rm -rf {0} && git worktree prune", "mv {0} {0}2"])
def test_a_checkout_that_the_session_visited_may_be_removed(agent, making, removal):
    agent.shell(making.format("scratch"))
    assert agent.denies("rm -rf scratch/migrations") == ["HDR-001"]
    assert agent.shell(removal.format("scratch")) == SILENT


def test_a_session_may_not_remove_its_project_from_the_folder_above(agent, repo):
    agent.cwd = str(repo.path.parent)
    agent.ask("Bash", Shell(f"rm -rf {repo.root}"))
    assert agent.send(Moment.BEFORE_TOOL, agent.call, project=repo.root).objections


def test_an_inner_hdr_folder_shadows_nothing(agent, repo):
    (repo / "migrations/.hdr").mkdir()
    agent.cwd = str(repo / "migrations")
    assert agent.denies("rm 001_init.sql") == ["HDR-001"]
    assert not agent.may_fetch()


def test_leaving_the_project_keeps_its_rules(agent, repo, tmp_path):
    agent.cwd = str(tmp_path)
    agent.before("WebFetch", Read())
    assert agent.send(Moment.BEFORE_TOOL, agent.call, project=repo.root).decisions == ["HDR-005"]


def test_rule_paths_are_followed_through_symlinks(agent, repo):
    repo.write("real/settings.json", '{"on": true}')
    (repo / "conf").symlink_to("real")
    repo.rule(
        "HDR-006", {"kind": "json_equals", "path": "conf/settings.json", "pointer": "/on", "expected": True}
    )
    assert agent.edit("real/settings.json", "true", "1").decisions == ["HDR-006"]
    assert agent.denies("rm conf") == ["HDR-006"]
    assert agent.script("mkdir lax && echo {} > lax/settings.json && ln -sfn lax conf").decisions == [
        "HDR-006"
    ]
    assert agent.shell("hdr restore") == SILENT
    assert os.readlink(repo / "conf") == "real"


def test_a_decision_file_may_be_a_symlink(agent, repo):
    repo.write("policy.json", decision("HDR-006", {"kind": "tool_denied", "tools": ["One"]}))
    (repo / ".hdr/decisions/HDR-006.json").symlink_to("../../policy.json")
    assert agent.ask("One", Read()).decisions == ["HDR-006"]
    assert agent.shell("sed -i s/One/Two/ policy.json").decisions == ["LOG-INTEGRITY"]
    assert agent.ask("One", Read()).decisions == ["HDR-006"]


def test_the_brief_stays_within_its_budget(agent, repo):
    for number in range(6, 300):
        repo.rule(f"HDR-{number:03}", EXISTS, "A long title " * 9)
    (brief,) = agent.start().context
    assert "HDR-001 Migrations are final" in brief
    assert "Grain:" in brief
    assert len(brief) < 4500


def test_a_record_is_offered_once_and_again_after_compaction(agent, repo):
    front = "---\nstatus: accepted\nenforced_by: HDR-001\naffected_paths: [src/**]\n---\n"
    repo.write("docs/adr/0001-plain.md", front + "# Plain code\n\n## Decision\n\nNo frameworks.\n")
    touch = Read((str(repo / "src/app.py"),))
    assert "No frameworks." in agent.ask("Read", touch).context[0]
    agent.workstation.restart()
    assert agent.ask("Read", touch) == SILENT
    agent.start("compact")
    assert agent.ask("Read", touch).context
    assert "Record: docs/adr/0001-plain.md" in agent.write("migrations/001_init.sql", "").objections[0]


def test_output_is_worked_out_for_a_file_as_soon_as_a_rule_covers_it(agent):
    command = "grep mode config.json > copy.json"
    assert agent.denies(command) == []
    agent.repo.write("copy.json", {"mode": "lax"})
    agent.repo.rule(
        "HDR-009", {"kind": "json_equals", "path": "copy.json", "pointer": "/mode", "expected": "lax"}
    )
    assert agent.denies(command) == ["HDR-009"]
    agent.repo.write("saved.txt", agent.repo.read("LICENSE"))
    assert agent.denies("cat saved.txt > LICENSE") == []
