import pytest

from hdrd.errors import HdrError
from hdrd.records.discovery import record_paths
from tests.records.samples import FIRST, SECOND, records, stock, text


def test_records_are_found_wherever_they_are_kept(repo):
    wanted = [
        ".tool/adr/0001-a.md",
        "docs/adr/0001-a.md",
        "docs/adr/0002-email-template.md",
        "docs/adr/0003-own-folder/README.md",
        "docs/adr/backend/0004-d.md",
        "handbook/why/0001-a.md",
        "packages/api/docs/decisions/no-number.md",
    ]
    unwanted = ["README.md", "0000-template.md", "adr-template.md", "0003-own-folder/notes.md", ".#0001-a.md"]
    for path in (
        *wanted,
        *(f"docs/adr/{name}" for name in unwanted),
        "node_modules/x/adr/0001-a.md",
        "tests/adr/0001-a.md",
    ):
        repo.write(path, text(1))
    repo.write("docs/adr/glossary.md", "# Words\n")
    repo.write("blog/2024-01-02-hello.md", "---\nstatus: draft\n---\n# Hello\n")
    repo.write("guide/01-install.md", "# Install\n\n## Context\n")
    assert record_paths(repo.root) == wanted


def test_the_option_wins_over_the_config_which_wins_over_the_search(repo):
    for folder in ("a", "b", "c"):
        repo.write(f"{folder}/0001-x.md", "# X\n")
    repo.write(".adr-dir", "\ufeffa\r\n")
    assert record_paths(repo.root) == ["a/0001-x.md"]
    repo.write(".hdr/config.toml", '[records]\ndir = "b"\n')
    assert record_paths(repo.root) == ["b/0001-x.md"]
    assert record_paths(repo.root, "c") == ["c/0001-x.md"]


@pytest.mark.parametrize(
    ("path", "content"),
    [
        (".hdr/config.toml", "[records"),
        (".hdr/config.toml", "[records]\ndri = 'a'"),
        (".adr-dir", "../elsewhere"),
    ],
)
def test_bad_settings_name_their_file(repo, path, content):
    repo.write(path, content)
    with pytest.raises(HdrError, match=path):
        record_paths(repo.root)


@pytest.mark.parametrize(
    "ref", ["1", "0001", "ADR-1", "0001-use-mysql", "0001-use-mysql.md", "use-mysql", FIRST]
)
def test_a_record_is_found_by_any_of_its_names(repo, ref):
    stock(repo)
    assert records(repo).find(ref).path == FIRST


def test_a_shared_number_is_refused_with_both_paths(repo):
    stock(repo)
    repo.write("docs/adr/0001-other.md", text(1))
    with pytest.raises(HdrError, match=r"0001-other\.md, .*0001-use-mysql\.md"):
        records(repo).find("1")


@pytest.mark.parametrize(("status", "live"), [("Accepted", False), ("Proposed", True)])
def test_only_an_accepted_successor_ends_a_record_that_does_not_say_so(repo, status, live):
    stock(repo)
    repo.write(SECOND, text(2, status=status, supersedes="0001"))
    assert records(repo).find("1").is_live == live


def test_neighbours_settle_the_order_of_day_and_month(repo):
    repo.write(FIRST, "# A\n\nDate: 01/02/2024\n")
    assert records(repo).find("1").date is None
    repo.write(SECOND, "# B\n\nDate: 25/02/2024\n")
    assert records(repo).find("1").date == "2024-02-01"


@pytest.mark.parametrize(
    "command", [("recall", "redis"), ("lint",), ("record", "list"), ("record", "show", "1")]
)
def test_a_folder_to_read_has_to_exist(repo, command):
    assert "no such folder" in repo.hdr(*command, "--dir", "docs/typo", code=2).stderr
