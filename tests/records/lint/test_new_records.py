"""A record that lint would reject is refused before it is written."""

import pytest

from hdrd.errors import HdrError
from hdrd.records.lint import lint, require_clean
from tests.records.samples import BODY, read, records, stock, text


def check(repo, content):
    stock(repo)
    record = read(content, "0003-third.md")
    return require_clean(records(repo).with_records([record]), record.path, content.split("\n"))


@pytest.mark.parametrize(
    ("content", "rule"),
    [
        (text(3).replace("We queue them.", "TBD"), "no-choice"),
        (text(3, see="[x](gone.md)"), "broken-link"),
        (text(3, see="[ADR-2](0001-use-mysql.md)"), "mislabelled-link"),
        (text(3, guard_test="`tests/gone.py`"), "guard-test-missing"),
        (text(3, enforced_by="HDR-009"), "enforced-by"),
        (text(3, body=BODY + "\n<<<<<<< HEAD\n"), "conflict-marker"),
    ],
)
def test_an_error_is_refused_unless_the_record_exempts_it(repo, content, rule):
    with pytest.raises(HdrError, match=rf"\[{rule}\]"):
        check(repo, content)
    repo.write("another", "")
    check(repo, f"{content}\n<!-- hdr-lint-disable {rule} -->\n")


def test_a_proposal_may_name_a_rule_and_tests_that_are_not_written_yet(repo):
    content = text(3, status="Proposed", enforced_by="HDR-009", guard_test="`tests/later.py`")
    check(repo, content)
    repo.write("docs/adr/0003-third.md", content)
    found = lint(records(repo), disabled=["stale-index"])
    assert [(each.rule, each.severity) for each in found] == [("enforced-by", "warning")]


@pytest.mark.parametrize(("successor", "rule"), [("ADR-0099", "dangling"), ("ADR-0002", "one-sided")])
def test_a_successor_that_is_missing_or_silent_is_refused(repo, successor, rule):
    with pytest.raises(HdrError, match=rf"\[{rule}-supersession\]"):
        check(repo, text(3, superseded_by=successor))


def test_a_guard_test_that_cannot_know_the_number_yet_is_named(repo):
    repo.write("tests/test_a.py", "")
    (step,) = check(repo, text(3, guard_test="`tests/test_a.py`"))
    assert "name ADR-0003" in step
