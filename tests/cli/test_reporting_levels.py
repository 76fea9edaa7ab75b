"""What `hdr check`, `status`, `why`, `list`, `show`, the report and the brief say of levels and duties."""

import json

import pytest

from hdrd.guard.brief import RULES_BUDGET
from tests.guard.agent import Agent, Workstation, is_calm

RULE = "HDR-010"
NO_TODO = {"kind": "text_absent", "paths": ["src/**"], "pattern": r"TO\s*DO"}
READ_ONLY = {"kind": "agent_read_only", "paths": ["src/**"]}
LINT = {"kind": "command_required", "commands": ["make lint"], "after": ["src/**"], "must_pass": True}


@pytest.fixture
def agent(repo):
    repo.stock()
    workstation = Workstation()
    yield Agent(workstation, repo)
    workstation.guard.close()


def adopt(agent, check, **fields):
    agent.repo.rule_3(RULE, check, **fields)
    base = agent.repo.commit()
    agent.start()
    return base


def row(rows):
    return next(each for each in rows if each["id"] == RULE)


def report(repo):
    repo.hdr("explain", "--no-open")
    return repo.read(".hdr/runs/report.html")


@pytest.mark.parametrize("level", ["ask", "warn"])
@pytest.mark.parametrize("check", [NO_TODO, READ_ONLY, {"kind": "path_absent", "path": "src/new.py"}])
def test_check_lists_what_only_asks_or_warns_and_passes(repo, agent, level, check):
    base = adopt(agent, check, level=level, instead="File an issue.")
    repo.write("src/new.py", "# TODO\n")
    repo.commit()
    found = row(repo.hdr_json("check", "--base", base)["findings"])
    assert (found["status"], found["passed_by"], found["paths"]) == ("PASS", level, ["src/new.py"])
    assert "src/new.py" in found["message"] and found["repair"] == "File an issue."


def test_a_change_held_under_an_asking_rule_is_listed_and_passes(repo, agent):
    adopt(agent, READ_ONLY, level="ask")
    assert RULE in agent.script("echo x >> src/app.py").decisions
    found = row(repo.hdr_json("check")["findings"])
    assert found["paths"] == ["src/app.py"] and "hdr restore" in found["repair"]
    assert row(repo.hdr_json("status")["decisions"])["state"] == "ASK"


def test_instead_replaces_the_generated_advice(repo, agent):
    base = adopt(agent, NO_TODO, instead="File an issue.")
    repo.write("src/app.py", "# TODO\n")
    for flags in ([], ["--base", base]):
        assert row(repo.hdr_json("check", *flags, code=1)["findings"])["repair"] == "File an issue."


def test_old_matches_are_a_count_to_work_down(repo, agent):
    for name in "ab":
        repo.write(f"src/{name}.py", "# TODO\n")
    repo.commit()
    added = repo.hdr("add", "text_absent", "--path", "src", "--pattern", "TODO", "--title", "T", "--why", "W")
    assert "2 to work down" in added.stdout and added.stderr == ""
    repo.commit()
    now = repo.hdr_json("status")["decisions"][-1]
    assert (now["state"], now["backlog"]) == ("PASS", 2)
    assert "2 to work down" in repo.hdr("status").stdout and "2 to work down" in report(repo)
    assert "PASS HDR-006: 2 to work down" in repo.hdr("doctor", code=None).stdout
    repo.hdr("check", code=1)
    assert json.loads(next((repo / ".hdr/runs").glob("2*.json")).read_text())["format"] == 1

    agent.start()
    agent.script("echo TODO > src/c.py")
    now = repo.hdr_json("status")["decisions"][-1]
    assert (now["state"], now["backlog"]) == ("FAIL", 0) and "src/c.py" in now["message"]
    assert "FAIL HDR-006" in repo.hdr("doctor", code=None).stdout


@pytest.mark.parametrize(("level", "code"), [("deny", 1), ("ask", 0), ("warn", 0)])
def test_why_gives_the_level(repo, agent, level, code):
    adopt(agent, READ_ONLY, level=level, instead="Propose it.")
    said = repo.hdr("why", "--", "rm src/app.py", code=code).stdout
    assert said.startswith(level.upper()) and "Propose it." in said
    verdict = repo.hdr_json("why", "src/app.py", code=code)
    assert (verdict["verdict"], verdict["rules"][0]["level"]) == (level, level)
    assert {deed: each["verdict"] for deed, each in verdict["deeds"].items()} == {
        "change": level,
        "remove": level,
        "read": "pass",
    }


def test_why_promises_no_second_look_for_a_command_rule(repo):
    repo.hdr("init", "--harness", "claude")
    repo.rule(RULE, {"kind": "command_denied", "commands": ["rm"]})
    repo.write("notes.txt", "")
    repo.commit()
    said = repo.hdr("why", "--", "./script").stdout
    assert "afterwards" not in said and RULE in said
    assert json.loads(repo.hdr("why", "--json", "--", "./script").stdout)["checked_afterwards"] is False
    assert "remove: PASS" in repo.hdr("why", "notes.txt").stdout


def test_why_names_the_duties_that_a_change_calls_for(repo, agent):
    adopt(agent, {"kind": "changed_together", "when": ["src/**"], "then": ["README.md"]})
    assert repo.hdr_json("why", "src/app.py")["duties"] == [RULE]
    assert "duty: a branch that changes src/**" in repo.hdr("why", "src").stdout
    assert repo.hdr_json("why", "README.md", code=1)["duties"] == []


def test_every_view_shows_the_new_fields(repo, agent):
    examples = {"stops": ["src/<a>.py"], "allows": ["docs/b.md"]}
    adopt(agent, READ_ONLY, level="ask", instead="Propose it.", note="From the review.", examples=examples)
    page = report(repo)
    assert "<a>.py" not in page
    for said in (repo.hdr("list").stdout, repo.hdr("show", RULE).stdout, page):
        assert all(text in said for text in ("ask", "Propose it.", "From the review.", "docs/b.md"))
    for now in (row(repo.hdr_json("status")["decisions"]), repo.hdr_json("show", RULE)):
        assert (now["level"], now["instead"], now["examples"]) == ("ask", "Propose it.", examples)


def test_warnings_are_shown_but_not_counted_as_stopped(repo, agent):
    adopt(agent, NO_TODO, level="warn")
    agent.shell("echo TODO >> src/app.py")
    agent.workstation.restart()
    assert [each["verdict"] for each in repo.hdr_json("status")["recent_others"]] == ["warn"]
    page = report(repo)
    assert "<b>1</b> warned" in page and "<b>0</b> stopped" in page


def test_a_change_in_doubt_is_shown_as_such(repo, agent):
    agent.start()
    agent.start_job()
    repo.write("LICENSE", "Other terms.\n")
    agent.look()
    assert [each["in_doubt"] for each in repo.hdr_json("status")["open"]] == [True]
    assert "In doubt" in repo.hdr("status").stdout and "Changes in doubt" in report(repo)
    assert "hdr restore HDR-003" in repo.hdr("check", code=1).stdout


@pytest.mark.parametrize("targets", [[], ["10"]])
def test_a_person_takes_on_what_an_agent_owes(repo, agent, targets):
    adopt(agent, LINT)
    agent.shell("echo x >> src/app.py")
    agent.workstation.restart()
    assert "make lint" in row(repo.hdr_json("status")["owed"])["message"]
    assert repo.hdr_json("confirm", *targets)["duties"] == [RULE]
    assert repo.hdr_json("status")["owed"] == [] and is_calm(agent.stop())
    assert repo.hdr_json("log", "--verdict", "confirm")["entries"][0]["decisions"] == [RULE]


def test_the_brief_gives_levels_and_no_raw_pattern(repo, agent):
    repo.rule_3(RULE, NO_TODO, level="warn", instead="File an issue.")
    brief = "\n".join(agent.start().context)
    assert "only a warning) Instead: File an issue." in brief and NO_TODO["pattern"] not in brief


def test_duties_come_first_in_a_brief_that_is_cut_short(repo, agent):
    for number in range(10, 100):
        repo.rule(f"HDR-0{number}", {"kind": "path_exists", "path": "src"}, "A long title " * 5)
    repo.rule_3("HDR-100", LINT)
    lines = [line for line in agent.start().context[0].splitlines() if line.startswith("- ")]
    assert "run `make lint` and see it pass before you stop" in lines[0]
    assert "more: see `hdr list`" in lines[-1] and len("\n".join(lines[:-1])) <= RULES_BUDGET
