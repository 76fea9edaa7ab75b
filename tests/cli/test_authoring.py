"""`hdr add` and `hdr revise` with levels, notes and examples, and the schema that they write."""

import json

import pytest

from hdrd.checks import KINDS
from tests.guard.agent import Agent, Workstation, is_calm
from tests.support import decision

WORDS = ("--title", "A rule", "--why", "A reason.")
STASH = ("command_denied", "--command", "git stash")


@pytest.fixture(autouse=True)
def stocked(repo):
    repo.stock()


def written(repo, number=6):
    return json.loads(repo.read(f".hdr/decisions/HDR-{number:03}.json"))


def extras(repo, number=6):
    last = written(repo, number)["history"][-1]
    return {name: value for name, value in last.items() if name not in ("date", "title", "check")}


@pytest.mark.parametrize(
    ("flags", "version"),
    [
        ([], 2),
        (["--level", "deny"], 2),
        (["--instead", ""], 2),
        (["--command", "uvx *@latest"], 3),
        (["--command", "HUSKY=0 git commit"], 3),
        (["--stops", "git stash -u"], 3),
        (["--level", "ask"], 3),
        (["--level", "warn"], 3),
        (["--instead", "Commit."], 3),
        (["--note", "From the review."], 3),
    ],
)
def test_schema_2_is_written_where_it_will_do(repo, flags, version):
    said = repo.hdr("add", *STASH, *flags, *WORDS).stderr
    assert written(repo)["schema_version"] == version
    assert ("must upgrade hdr" in said) == (version == 3)


def test_only_the_first_schema_3_file_says_to_upgrade(repo):
    assert "must upgrade hdr" in repo.hdr("revise", "5", "--note", "Reworded.").stderr
    assert repo.hdr("revise", "5", "--note", "Again.").stderr == ""
    assert repo.hdr("add", *STASH, "--level", "ask", *WORDS).stderr == ""


def test_a_file_is_never_lowered(repo):
    repo.rule_3("HDR-006", {"kind": "path_exists", "path": "src"})
    repo.hdr("revise", "6", "--why", "Another reason.")
    assert written(repo)["schema_version"] == 3
    repo.hdr("retire", "6", "--why", "Over.")
    assert written(repo)["schema_version"] == 3


def test_a_revision_keeps_what_is_not_given_but_the_note(repo):
    repo.hdr("add", *STASH, "--level", "ask", "--instead", "Commit.", "--note", "First.", *WORDS)
    kept = {"rationale": "A reason.", "level": "ask", "instead": "Commit."}
    repo.hdr("revise", "6", "--command", "git stash drop", "--note", "Narrower.")
    assert extras(repo) == kept | {"note": "Narrower."}
    repo.hdr("revise", "6", "--why", "Another reason.")
    assert extras(repo) == kept | {"rationale": "Another reason."}
    repo.hdr("revise", "6", "--level", "deny", "--instead", "", "--note", "Strict.")
    assert extras(repo) == {"rationale": "Another reason.", "note": "Strict."}


def test_an_empty_value_removes_an_optional_field_of_the_check(repo):
    repo.hdr("add", "agent_read_only", "--path", "src/**", "--written-by", "make", *WORDS)
    repo.hdr("revise", "6", "--written-by", "", "--why", "By hand now.")
    assert written(repo)["history"][-1]["check"] == {"kind": "agent_read_only", "paths": ["src/**"]}


def test_a_revision_needs_a_reason(repo):
    assert "--note" in repo.hdr("revise", "5", "--level", "ask", code=2).stderr
    assert "rationale: must not be empty" in repo.hdr("revise", "5", "--why", "", code=2).stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([*STASH, "--level", "block"], "level: 'block' is not one of: deny, ask, warn.\n"),
        ([*STASH, "--instead", " "], "instead: must not be empty"),
        (["command_denied", "--command", "Bash(git push:*)"], "write 'git push'"),
        (["agent_read_only", "--path", "!src"], "paths: holds only exclusions"),
        (
            ["command_required", "--command", "a", "--after", "b", "--before", "x"],
            "before: 'x' is not one of",
        ),
    ],
)
def test_add_names_the_place_and_the_cause(repo, flags, cause):
    assert cause in repo.hdr("add", *flags, *WORDS, code=2).stderr
    assert repo.git("status", "--short") == ""


def test_validate_names_a_flaw_but_the_log_stays_valid(repo):
    repo.rule_3("HDR-006", {"kind": "command_denied", "commands": ["pip"]}, examples={"stops": ["uv add"]})
    (warning,) = repo.hdr_json("validate")["warnings"]
    assert warning.startswith(".hdr/decisions/HDR-006.json: history[0].examples: ")
    assert "should stop `uv add`" in repo.hdr("revise", "6", "--note", "Same.", code=2).stderr
    repo.hdr("retire", "6", "--why", "Over.")
    assert repo.hdr_json("validate")["warnings"] == []


@pytest.mark.parametrize("old_version", [1, 2])
def test_raising_a_file_to_schema_3_is_an_append(repo, old_version):
    raised = decision("HDR-006", {"kind": "path_exists", "path": "src"}) | {"schema_version": 3}
    flat = {"schema_version": 1, "id": "HDR-006", **raised["history"][0]}
    repo.write(".hdr/decisions/HDR-006.json", flat if old_version == 1 else raised | {"schema_version": 2})
    repo.rule("HDR-007", {"kind": "append_only", "path": ".hdr/decisions"})
    base = repo.commit()
    workstation = Workstation()
    agent = Agent(workstation, repo)
    agent.start()
    repo.write(".hdr/decisions/HDR-006.json", raised)
    verdicts = [agent.look(), agent.stop()]
    workstation.guard.close()
    assert all(map(is_calm, verdicts))
    repo.hdr("check", "--base", base)


def test_the_help_lists_every_kind_in_a_line(repo):
    lines = [line.split(None, 1) for line in repo.hdr("add", "--help").stdout.splitlines()]
    assert all([name, kind.__doc__.strip().splitlines()[0]] in lines for name, kind in KINDS.items())


@pytest.mark.parametrize("words", [["add", "tool_denied"], ["add", "--kind", "tool-denied", "--title", "T"]])
def test_a_kinds_help_has_only_its_flags_and_an_example(repo, words):
    said = repo.hdr(*words, "--help").stdout
    assert "--tool" in said and "--level" in said and "--path" not in said
    assert f"hdr add tool_denied {KINDS['tool_denied'].example} --title" in said


def test_a_rule_must_pass_its_own_examples(repo):
    rule = ("add", "agent_read_only", "--path", "src/**", *WORDS)
    assert "should stop `docs/a.md`, but allows it" in repo.hdr(*rule, "--stops", "docs/a.md", code=2).stderr
    assert "should allow `src/a.py`, but stops it" in repo.hdr(*rule, "--allows", "src/a.py", code=2).stderr
    repo.hdr(*rule, "--stops", "src/a.py", "--allows", "docs/a.md")
    assert "`src/a.py`" in repo.hdr("revise", "6", "--path", "lib/**", "--note", "Moved.", code=2).stderr
    repo.hdr("revise", "6", "--path", "lib/**", "--stops", "", "--note", "Moved.")
    assert extras(repo)["examples"] == {"allows": ["docs/a.md"]}
