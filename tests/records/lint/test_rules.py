import json

import pytest

from hdrd.records.lint import lint
from hdrd.trust.structure import affected_paths
from tests.records.samples import BODY, FIRST, INDEX, SECOND, faults, records, rules, text

THIRD = "docs/adr/0003-third.md"
RULE = {"kind": "path_exists", "path": "docs"}


@pytest.fixture(autouse=True)
def two_records(repo):
    repo.write(FIRST, text(1))
    repo.write(SECOND, text(2))
    repo.commit()


@pytest.mark.parametrize(
    ("content", "rule", "line"),
    [
        ("", "unreadable", 1),
        (text(4), "number-mismatch", 1),
        (text(3).replace("- **Status:** Accepted\n", ""), "missing-field", 1),
        (text(3).replace("- **Date:** 2024-03-03\n", ""), "missing-field", 1),
        (text(3).replace("2024-03-03", "01/02/2024"), "unreadable", 4),
        (text(3).replace("## Consequences", "## Misc"), "missing-section", 1),
        (text(3).replace("We queue them.", "TBD"), "no-choice", 10),
        (text(3).replace("We queue them.", "<!-- choose -->"), "no-choice", 10),
        (text(3, supersedes="0001"), "one-sided-supersession", 5),
        (text(3, status="Superseded by 0002"), "one-sided-supersession", 3),
        (text(3, status="Accepted; one clause superseded by 0002"), "one-sided-supersession", 3),
        (text(3, status="Superseded by 0042"), "dangling-supersession", 3),
        (text(3, status="Superseded"), "dangling-supersession", 3),
        (text(3, status="Superseded by 0003"), "circular-supersession", 3),
        (text(3, see="[x](0009-x.md)"), "broken-link", 5),
        (text(3, see="[[nowhere]]"), "broken-link", 5),
        (text(3, guard_test="`tests/adr_0003_*_test.go`"), "guard-test-missing", 5),
        (text(3, enforced_by="HDR-009"), "enforced-by", 5),
        (text(3, see="[ADR-0001](0002-cache-in-redis.md#context)"), "mislabelled-link", 5),
        (text(3, see="[x](/img/gone.png)"), "broken-link", 5),
        (text(3, see="[x](a/b.md), [y](a/c.md), [z](a/b.md)"), "broken-link", 5),
        (text(3, status="Superseded by [0009](0009-x.md)"), "dangling-supersession", 3),
        (text(3, body="## Context\n\nA.\n"), "missing-section", 1),
    ],
)
def test_one_fault_gives_one_finding_with_its_line(repo, content, rule, line):
    repo.write(THIRD, content)
    assert faults(repo) == [(rule, THIRD, line)]
    assert rule not in [each.rule for each in lint(records(repo), disabled=[rule])]


@pytest.mark.parametrize(
    "content",
    [
        text(
            3, see="[a](0001-use-mysql.html#x), [b](../../../issues/3), [c](https://a.example), [[use-mysql]]"
        ),
        text(3, see="`[a](nowhere.md)`, `src/gone.py:400`"),
        text(3, guard_test="none"),
        text(3).replace("## Consequences", "## Consequence"),
        text(3, see="[ADR-1 and ADR-2](0002-cache-in-redis.md), [ADR 2](0002-cache-in-redis.md), [[1]](#a)"),
        text(3, see="[a](/guide/start), [b](../0001-use-mysql/), [c](./use-mysql)"),
        text(3, body=BODY + "```\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n```\n"),
        text(3, status="Proposed").replace("We queue them.", "TBD"),
        text(3, status="Deprecated", guard_test="`tests/gone.py`", enforced_by="HDR-009"),
        text(3, see="[x](gone.md)", body=BODY + "<!-- hdr-lint-disable broken-link -->\n"),
    ],
)
def test_what_is_no_fault(repo, content):
    repo.write(THIRD, content)
    repo.commit()
    assert faults(repo) == []


def test_new_records_make_no_habit_for_an_older_one(repo):
    repo.write(FIRST, "# A title\n\n## Context\n\nA.\n\n## Decision\n\nB.\n")
    repo.write(THIRD, text(3))
    assert faults(repo) == []
    repo.write(FIRST, text(1).replace("- **Status:** Accepted\n", ""))
    assert faults(repo) == [("missing-field", FIRST, 1)]


def test_a_circle_is_one_finding(repo):
    repo.write(FIRST, text(1, status="Superseded by 0002", supersedes="0002"))
    repo.write(SECOND, text(2, status="Superseded by 0001", supersedes="0001"))
    assert faults(repo) == [("circular-supersession", FIRST, 3)]


def test_numbers_collide_within_a_folder_but_not_between_folders(repo):
    repo.write("packages/api/docs/adr/0001-own.md", text(1))
    assert faults(repo) == []
    repo.write("docs/adr/0002-again.md", text(2))
    assert faults(repo) == [("duplicate-number", "docs/adr/0002-again.md", 1)]


def test_a_deleted_records_number_is_reused_but_a_renamed_ones_is_not(repo):
    (repo / FIRST).rename(repo / "docs/adr/0001-better-name.md")
    assert faults(repo) == []
    repo.commit()
    (repo / SECOND).unlink()
    repo.commit()
    repo.write("docs/adr/0002-another.md", text(2))
    assert faults(repo) == [("reused-number", "docs/adr/0002-another.md", 1)]


def test_a_number_on_another_branch_is_taken(repo):
    repo.git("switch", "-qc", "other")
    repo.write("docs/adr/0003-theirs.md", text(3))
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.write(THIRD, text(3))
    assert rules(repo) == ["reused-number"]
    repo.commit()
    assert rules(repo) == []
    repo.git("switch", "-q", "other")
    assert faults(repo) == [("reused-number", "docs/adr/0003-theirs.md", 1)]


def test_a_proposal_is_a_fault_only_once_it_is_on_main(repo):
    repo.git("switch", "-qc", "feature")
    repo.write(THIRD, text(3, style="fenced").replace("accepted", "proposed"))
    repo.commit()
    assert faults(repo) == []
    repo.git("branch", "-f", "main")
    assert faults(repo) == [("proposed-on-main", THIRD, 5)]


def test_the_config_switches_rules_on_and_off(repo):
    repo.write(THIRD, text(3, status="Proposed", see="[x](gone.md)"))
    repo.write(".hdr/config.toml", '[lint]\nenable = ["proposed-on-main"]\ndisable = ["broken-link"]\n')
    repo.commit()
    assert rules(repo) == ["proposed-on-main"]


def test_a_documented_template_binds_every_record(repo):
    repo.write(
        INDEX,
        "```markdown\n# T\n\n## Context\n\n## Decision\n\n## Consequences\n\n## Options (optional)\n```\n",
    )
    for number, path in enumerate((FIRST, SECOND), 1):
        repo.write(path, text(number, body="## Context\n\nA.\n\n## Decision\n\nB.\n"))
    assert faults(repo) == [("missing-section", FIRST, 1), ("missing-section", SECOND, 1)]


def test_a_stale_index_and_the_guard_tests_in_it(repo):
    rows = (
        "| [0001](0001-use-mysql.md) | A title | Proposed | `t/a_*.py` |\n"
        "| [0007](0007-x.md) | X | Accepted | none |\n"
    )
    repo.write(INDEX, f"| ADR | Title | Status | Guard test |\n|-|-|-|-|\n{rows}")
    stale = [("stale-index", INDEX, line) for line in (1, 3, 4)]
    assert sorted(faults(repo)) == [("guard-test-missing", INDEX, 3), *stale]
    repo.write("t/a_one.py", "# ADR-0010\nassert 1\n")
    assert sorted(faults(repo)) == [("guard-test-unlinked", INDEX, 3), *stale]
    repo.write("t/a_two.py", "# Guards ADR-0001.\n")
    assert faults(repo) == stale


def pin(repo, reference):
    repo.write("src/app.py", "one\ntwo\nthree\n")
    repo.write(THIRD, text(3, code=repo.commit()[:7], see=f"`{reference}`"))


@pytest.mark.parametrize("reference", ["src/app.py:4", "app.py:2-9", "src/gone.py:1"])
def test_a_reference_that_was_never_right(repo, reference):
    pin(repo, reference)
    assert faults(repo) == [("code-reference-wrong", THIRD, 6)]


def test_an_address_is_no_reference(repo):
    pin(repo, "redis.cache:6379")
    assert faults(repo) == []


@pytest.mark.parametrize(
    ("now", "fate"),
    [
        ("zero\none\ntwo\nthree\n", "has moved to line 3"),
        ("one\n2\nthree\n", "has changed"),
        (None, "deleted"),
    ],
)
def test_a_reference_that_has_moved(repo, now, fate):
    pin(repo, "app.py:2-3")
    repo.write("src/app.py", "1\r\ntwo\r\nthree\r\nfour\r\n")
    assert faults(repo) == []
    repo.write("src/app.py", now) if now else (repo / "src/app.py").unlink()
    (finding,) = lint(records(repo))
    assert (finding.rule, fate in finding.message) == ("code-reference-moved", True)


@pytest.mark.parametrize("base", [None, "main"])
@pytest.mark.parametrize(
    ("entry", "lasting"),
    [
        ({"title": "T", "rationale": "R.", "check": RULE}, []),
        ({"status": "retired", "rationale": "R."}, ["enforced-by"]),
    ],
)
def test_a_rule_changes_only_with_its_record(repo, base, entry, lasting):
    path = repo.rule("HDR-001", RULE)
    repo.write(THIRD, text(3, enforced_by="HDR-001"))
    repo.commit()
    repo.git("switch", "-qc", "feature")
    assert faults(repo, base) == []
    decision = json.loads(path.read_text())
    decision["history"].append(entry)
    repo.write(path, decision)
    repo.commit()
    assert rules(repo, base) == [*lasting, "rule-changed"]
    repo.write(THIRD, repo.read(THIRD) + "\nThe rule changed.\n")
    assert rules(repo, base) == lasting
    repo.commit()
    assert rules(repo, base) == lasting


@pytest.mark.parametrize(
    "field",
    [
        {"see": "`src/app.py`"},
        {"see": "app.py:1"},
        {"affected_paths": "`src/**`"},
        {"affected_paths": "src"},
        {"applies_to": "src/*.py"},
    ],
)
def test_changed_code_is_a_warning_with_a_base(repo, field):
    repo.write("src/app.py", "one\n")
    repo.write(THIRD, text(3, **field))
    base = repo.commit()
    repo.write("src/app.py", "two\n")
    repo.commit()
    assert faults(repo) == []
    found = json.loads(repo.hdr("lint", "--base", base, "--json").stdout)["findings"]
    assert [(each["rule"], each["severity"]) for each in found] == [("code-changed", "warning")]
    repo.write(THIRD, repo.read(THIRD) + "\nStill so.\n")
    assert lint(records(repo), base, affected=affected_paths) == []


def test_the_command_prints_text_json_and_annotations(repo):
    assert repo.hdr("lint").stdout == "2 records: 0 errors, 0 warnings\n"
    repo.write("docs/adr/0003-a,b.md", text(3, see="[x](100%25.md)"))
    assert repo.hdr("lint", code=1).stdout.startswith("docs/adr/0003-a,b.md:5: error: links to 100%.md")
    assert repo.hdr_json("lint", code=1)["findings"][0]["rule"] == "broken-link"
    annotated = repo.hdr("lint", code=1, env={"GITHUB_ACTIONS": "true"}).stdout
    assert annotated.startswith(
        "::error file=docs/adr/0003-a%2Cb.md,line=5,title=broken-link::links to 100%25.md"
    )
    assert "no such lint rule" in repo.hdr("lint", "--disable", "links", code=2).stderr
    assert "no such commit" in repo.hdr("lint", "--base", "nowhere", code=2).stderr


@pytest.mark.parametrize(("fields", "severity"), [({}, "warning"), ({"supersedes": "NNNN"}, "error")])
def test_a_silent_successor_is_an_error_unless_the_template_has_no_place_for_it(repo, fields, severity):
    repo.write(INDEX, f"# Decisions\n\n```markdown\n{text(1, **fields)}```\n")
    repo.write(FIRST, text(1, "Use MySQL", status="Superseded by 0002"))
    repo.write(SECOND, text(2, "Cache in Redis"))
    assert [(each.rule, each.severity) for each in lint(records(repo))] == [
        ("one-sided-supersession", severity)
    ]


def test_a_notice_of_supersession_makes_no_habit_of_a_status_field(repo):
    repo.write(FIRST, f"# Use MySQL\n\nThis ADR has been superseded by ADR-0002.\n\n{BODY}")
    repo.write(SECOND, f"# Use Postgres\n\nSupersedes ADR-0001.\n\n{BODY}")
    assert faults(repo) == []


@pytest.mark.parametrize("folder", ["public", "website/static", "docs/.vuepress/public"])
def test_a_link_from_the_sites_root_may_be_in_its_assets(repo, folder):
    repo.write(THIRD, text(3, see="![a](/img/a.png)"))
    repo.write(f"{folder}/img/a.png", "")
    assert faults(repo) == []


def test_a_missing_file_is_one_finding_however_often_it_is_named(repo):
    for path, number in ((FIRST, 1), (SECOND, 2)):
        repo.write(path, text(number, body=BODY + "\n[a](../guide.md#a)\n" * 41))
    (finding,) = lint(records(repo))
    assert "76 more" in finding.message


def test_a_record_that_a_rejected_one_supersedes(repo):
    repo.write(THIRD, text(3, status="Rejected", supersedes="0001"))
    assert faults(repo) == []
    repo.write(FIRST, text(1, status="Superseded by 0003"))
    assert faults(repo) == [("superseded-by-rejected", FIRST, 3)]


def test_what_is_not_read_is_no_clean_run(repo):
    for number, path in enumerate((FIRST, SECOND), 1):
        (repo / path).rename(repo / f"docs/adr/000{number}-a-title.org")
    assert {(each.rule, each.severity) for each in lint(records(repo))} == {("unreadable", "error")}
