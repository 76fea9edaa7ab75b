import pytest

from tests.workspace.git_faults import CAUSES, broken_git, marking_filter

EXISTS = {"kind": "path_exists", "path": "src"}


@pytest.fixture(autouse=True)
def on_a_branch(repo):
    repo.stock().write("src/legacy.py", "import requests\n")
    repo.rule("HDR-006", {"kind": "text_absent", "paths": ["src/**"], "pattern": "import requests"})
    repo.commit()
    repo.git("switch", "-qc", "work")


def failures(repo):
    repo.commit()
    findings = repo.hdr_json("check", "--base", "main", code=None)["findings"]
    return {finding["id"]: finding["message"] for finding in findings if finding["status"] != "PASS"}


def on_main(repo, change):
    repo.git("switch", "-q", "main")
    change()
    repo.commit()
    repo.git("switch", "-q", "work")


def test_growth_passes_whatever_the_base_gained_meanwhile(repo):
    on_main(repo, lambda: repo.write("migrations/002.sql", "theirs"))
    repo.write("migrations/003.sql", "ours")
    repo.hdr("retire", "HDR-005", "--why", "Online now.")
    repo.git("mv", "src/legacy.py", "src/old.py")
    assert failures(repo) == {}


@pytest.mark.parametrize(
    ("change", "failing", "cause"),
    [
        (lambda repo: repo.write("migrations/001_init.sql", "x"), "HDR-001", "is changed since main"),
        (lambda repo: repo.git("mv", "migrations/001_init.sql", "migrations/1.sql"), "HDR-001", "is removed"),
        (lambda repo: repo.rule("HDR-005", EXISTS), "LOG-INTEGRITY", "HDR-005 is rewritten"),
        (lambda repo: repo.git("rm", ".hdr/decisions/HDR-001.json"), "LOG-INTEGRITY", "HDR-001 is removed"),
        (lambda repo: repo.write("src/new.py", "\nimport requests"), "HDR-006", "src/new.py:2"),
    ],
)
def test_anything_else_fails(repo, change, failing, cause):
    change(repo)
    ((found, message),) = failures(repo).items()
    assert found == failing
    assert cause in message


def test_two_branches_took_one_id(repo):
    on_main(repo, lambda: repo.rule("HDR-007", EXISTS, "Theirs"))
    repo.rule("HDR-007", EXISTS, "Ours")
    assert "both branches took HDR-007 (HDR-008 is free)" in failures(repo)["LOG-INTEGRITY"]


def test_changes_to_what_agents_only_read_are_listed(repo):
    repo.rule("HDR-007", {"kind": "agent_read_only", "paths": ["gen/**"]})
    repo.write("gen/api.py", "")
    assert repo.hdr_json("check", "--base", "main")["findings"][-1]["paths"] == ["gen/api.py"]


def test_an_unknown_base(repo):
    assert "no such commit" in repo.hdr("check", "--base", "--output=x", code=2).stderr


@pytest.mark.parametrize(("target", "failing"), [("src", ["HDR-001"]), ("moved", [])])
def test_a_symlink_in_a_folders_place_must_lead_to_the_same_files(repo, target, failing):
    repo.git("mv", "migrations", "moved")
    (repo / "migrations").symlink_to(target)
    assert list(failures(repo)) == failing


@pytest.mark.parametrize("how", ["ownership", "exit 128", "missing"])
def test_a_failing_git_is_not_a_missing_base(repo, how):
    with broken_git(how):
        error = repo.hdr("check", "--base", "main", code=2).stderr
    assert CAUSES[how] in error
    assert "etch" not in error


def test_filtered_files_are_compared_without_running_the_filter(repo):
    mark = marking_filter(repo, "*.sql")
    repo.git("add", "--renormalize", ".")
    repo.commit()
    repo.git("branch", "-f", "main")
    assert failures(repo) == {}
    repo.write("migrations/001_init.sql", "changed")
    assert list(failures(repo)) == ["HDR-001"]
    assert not mark.exists()
