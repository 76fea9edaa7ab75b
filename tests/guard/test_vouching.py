"""In a large tree, git vouches for clean files. They are unread, and as well guarded as any other."""

import fnmatch
import os
import shutil
from unittest import mock

import pytest

from hdrd.cli.overview import overview
from hdrd.effects.model import Shell
from hdrd.events import Event, Moment
from hdrd.files import view
from hdrd.guard import first_sight, pool, slot, work_tree
from hdrd.guard.access import opened
from hdrd.places import Places
from hdrd.store.ledger import Ledger
from hdrd.workspace import clean_files
from hdrd.workspace.git import GitError
from tests.daemon.support import eventually
from tests.guard.agent import Agent, is_calm
from tests.guard.situations import MIGRATION
from tests.guard.watching import let_git_vouch
from tests.support import Repo
from tests.workspace.git_faults import broken_git, marking_filter

OLD = "def fetch():\n    import legacy\n    return 1\n"
SQL = "create table orders (id int);\n"
PRUNE = "git reflog expire --expire=now --all && git gc -q --prune=now"
REASONS = ("--title", "No prints", "--rationale", "They are noise.")


@pytest.fixture
def start(workstation, repo, monkeypatch):
    """Commit what the test has added to a stock repository, and start a session there."""
    let_git_vouch(monkeypatch)
    repo.write("src/old.py", OLD)
    repo.write("src/deep/plain.py", "print(1)\n")
    repo.write("migrations/002_more.sql", "select 2;\n")
    repo.rule("HDR-006", {"kind": "text_absent", "paths": ["**/*.py"], "pattern": "import legacy"})

    def start(after_commit="true"):
        agent = Agent(workstation, repo.stock())
        # Git takes a file that is as new as its index for possibly changed.
        agent.run("find . -path ./.git -prune -o -type f -exec touch -t 202001010000 {} +")
        agent.run(f"git update-index -q --refresh; {after_commit}")
        assert is_calm(agent.start())
        return agent

    return start


@pytest.fixture
def no_search_behind(monkeypatch):
    monkeypatch.setattr(slot.Slot, "_scan", lambda _: None)


def vouched(repo):
    with opened(repo.root) as tree:
        clean = tree.tracker.clean
        return {tree.name(f"{folder}/{name}") for folder in clean.folders for name in clean.names(folder)}


def stored(repo):
    """The names that have a row of their own, and the kept contents."""
    ledger = Ledger(repo.root, read_only=True)
    ledger.begin()
    kept = {content.decode() for (content,) in ledger.kept.database.rows("SELECT content FROM kept")}
    ledger.close()
    return {os.path.relpath(path, repo.root) for path in ledger.accepted}, kept


def test_of_clean_files_only_those_with_old_matches_are_stored(start, repo):
    start()
    eventually(lambda: "src/old.py" in stored(repo)[0])
    names, kept = stored(repo)
    assert vouched(repo) == {MIGRATION, "migrations/002_more.sql", "src/app.py", "src/deep/plain.py"}
    assert not names & vouched(repo)
    assert OLD in kept and not {SQL, "print(1)\n"} & kept


def test_a_few_protected_files_are_copied_among_many_searched_ones(start, repo, monkeypatch):
    monkeypatch.setattr(work_tree, "MAX_ALWAYS_READ", 2)
    agent = start()
    assert {name.partition("/")[0] for name in vouched(repo)} == {"src"}
    assert agent.script(f"rm -rf .git {MIGRATION}").decisions == ["HDR-001"]
    repo.hdr("restore")
    assert repo.read(MIGRATION) == SQL


@pytest.mark.parametrize(
    "change",
    [
        f"echo bad > {MIGRATION}",
        f"cp -p {MIGRATION} ../was && tr a-z A-Z < ../was > {MIGRATION} && touch -r ../was {MIGRATION}",
        f"git update-index --assume-unchanged {MIGRATION} && echo bad > {MIGRATION}",
        f"echo bad > {MIGRATION} && git commit -qam Bad",
        f"echo bad > {MIGRATION} && git replace HEAD:{MIGRATION} $(git hash-object -w {MIGRATION})",
        "rm -r migrations",
        "mv migrations elsewhere && mkdir migrations",
    ],
)
def test_a_change_is_found_and_restored(start, repo, change):
    agent = start()
    assert MIGRATION in vouched(repo)
    assert agent.script(change).decisions == ["HDR-001"]
    agent.run(f"git commit -qa --amend --allow-empty -m Rewritten && {PRUNE}")
    repo.hdr("restore")
    assert repo.read(MIGRATION) == SQL


def test_calls_are_denied_beforehand_and_a_touch_is_no_change(start):
    agent = start()
    assert agent.denies("rm -r migrations") == agent.denies(f"echo 1 >> {MIGRATION}") == ["HDR-001"]
    assert is_calm(agent.script(f"touch migrations/* && chmod +x {MIGRATION} && mv src lib"))
    assert is_calm(agent.stop())


def test_changes_are_found_after_a_restart_and_after_a_move(start, repo, workstation, tmp_path):
    agent = start()
    agent.before("Bash", Shell("./script"))
    workstation.guard.close()
    repo.write("src/deep/plain.py", "import legacy\n")
    workstation.start()
    assert agent.after().decisions == ["HDR-006"]
    workstation.guard.close()
    moved = Repo(shutil.move(repo.path, tmp_path / "moved"))
    workstation.start()
    agent = Agent(workstation, moved)
    agent.start()
    assert MIGRATION in vouched(moved)
    assert agent.script("rm -r migrations").decisions == ["HDR-001"]


def test_a_write_through_a_hard_link_is_found_by_the_sweep(start, repo):
    agent = start(f"ln {MIGRATION} ../link && git update-index -q --refresh")
    assert MIGRATION in vouched(repo)
    agent.run("echo bad > ../link")
    agent.stop()
    assert any("HDR-001" in notice for notice in agent.stop().notices)


def test_what_git_does_not_store_as_it_is_gets_copied(start, repo):
    names = ["filtered", "ident", "skipped", "assumed", "untracked"]
    for name in names[:-1]:
        repo.write(f"migrations/{name}", f"{name} $Id$\n")
    mark = marking_filter(repo, "filtered")
    repo.write("migrations/.gitattributes", "ident ident\n")
    agent = start(
        "cd migrations && git update-index --skip-worktree skipped"
        " && git update-index --assume-unchanged assumed"
        " && for name in skipped assumed untracked; do echo local > $name; done"
        " && cd .. && echo '# mine' | tee -a src/app.py >> src/old.py && git add src/old.py"
    )
    clean = {"migrations/.gitattributes", "migrations/002_more.sql", "src/deep/plain.py"}
    assert vouched(repo) == {MIGRATION, *clean}
    contents = {name: repo.read(f"migrations/{name}") for name in names}
    assert agent.script("rm migrations/*").decisions == ["HDR-001"]
    repo.hdr("restore")
    assert {name: repo.read(f"migrations/{name}") for name in names} == contents
    assert not mark.exists()


def test_line_ends_are_restored_as_they_were_on_disk(start, repo):
    contents = {"crlf": "a\r\nb\r\n", "lf": "a\nb\n", "mixed": "a\r\nb\n"}
    for name, content in contents.items():
        repo.write(f"migrations/{name}", content)
    repo.write(".gitattributes", "migrations/* text eol=crlf\n")
    agent = start()
    assert {f"migrations/{name}" for name in contents} < vouched(repo)
    assert is_calm(agent.script("touch migrations/mixed"))
    assert agent.script("rm migrations/*").decisions == ["HDR-001"]
    repo.hdr("restore")
    assert {name: repo.read(f"migrations/{name}") for name in contents} == contents


@pytest.mark.parametrize(
    "rewrite",
    [
        f"git rm -q --cached {MIGRATION} && git commit -q --amend -m Less",
        f"git rm -q --cached {MIGRATION} && git commit -q --amend -m Less && {PRUNE}",
        "rm -rf .git && git init -q",
    ],
)
def test_a_file_that_head_ceases_to_hold_is_copied(start, repo, rewrite):
    agent = start()
    agent.script(rewrite)
    assert agent.script(f"{PRUNE} && echo bad > {MIGRATION}").decisions == ["HDR-001"]
    repo.hdr("restore")
    assert repo.read(MIGRATION) == SQL


def test_content_that_one_call_changes_and_prunes_stays_a_violation_until_it_is_back(start, repo):
    agent = start()
    assert agent.script(f"echo bad > {MIGRATION} && git commit -qa --amend -m Bad && {PRUNE}").objections
    agent.workstation.restart()
    done = repo.hdr("restore", code=None)
    assert done.returncode and "no copy" in done.stdout + done.stderr
    assert agent.stop().decisions == ["HDR-001"]
    agent.script(f"printf '{SQL}' > {MIGRATION}")
    assert repo.hdr_json("status")["open"] == []


def test_a_failing_git_forgives_nothing(start, repo):
    agent = start()
    agent.before("Bash", Shell("./script"))
    repo.write(MIGRATION, "bad")
    with broken_git("exit 128"):
        assert agent.after().notices
    assert agent.stop().decisions == ["HDR-001"]


@pytest.mark.usefixtures("no_search_behind")
def test_old_matches_count_before_the_search_has_found_them(start, repo):
    repo.write("src/other.py", "a = 1\nimport legacy\n")
    agent = start()
    assert {"src/old.py", "src/other.py"} < vouched(repo)
    assert is_calm(agent.script("echo 'b = 2' >> src/other.py"))
    assert "src/old.py" in vouched(repo)
    assert is_calm(agent.write("src/new.py", OLD))
    assert is_calm(agent.script("rm src/old.py"))
    assert agent.write("src/more.py", "c = 3\nimport legacy\n").decisions == ["HDR-006"]
    assert is_calm(agent.stop())


def backlogs(repo):
    """By rule, as `hdr status` counts them, and the Python files that it read for that."""
    with mock.patch.object(view, "read_regular", wraps=view.read_regular) as reading:
        rows = overview(repo.root).decisions
    read = {os.path.relpath(call.args[0], repo.root) for call in reading.call_args_list}
    return {row["id"]: row["backlog"] for row in rows if row["backlog"]}, set(fnmatch.filter(read, "*.py"))


def test_status_reads_no_file_that_the_search_has_cleared(start, repo):
    start()
    eventually(lambda: backlogs(repo) == ({"HDR-006": 1}, {"src/old.py"}))
    repo.write("src/deep/plain.py", "import legacy\n")
    assert backlogs(repo) == ({"HDR-006": 2}, {"src/old.py", "src/deep/plain.py"})


def test_status_searches_for_a_new_pattern_and_a_required_one(start, repo):
    start()
    eventually(lambda: backlogs(repo)[1] == {"src/old.py"})
    repo.rule_3("HDR-007", {"kind": "text_present", "paths": ["**/*.py"], "pattern": "legacy"})
    assert backlogs(repo)[0] == {"HDR-006": 1, "HDR-007": 2}
    repo.rule("HDR-008", {"kind": "text_absent", "paths": ["**/*.py"], "pattern": r"print\(1"})
    assert backlogs(repo)[0] == {"HDR-006": 1, "HDR-007": 2, "HDR-008": 1}


def test_a_pattern_that_quotes_to_its_end_hides_no_other_from_the_search(start, repo):
    for number, pattern in enumerate([r"\Qprint(1", r"\Qreturn 1\E"], 7):
        repo.rule(f"HDR-00{number}", {"kind": "text_absent", "paths": ["**/*.py"], "pattern": pattern})
    start()
    eventually(lambda: "src/app.py" not in backlogs(repo)[1])
    assert backlogs(repo)[0] == {"HDR-006": 1, "HDR-007": 1, "HDR-008": 1}


@pytest.mark.usefixtures("no_search_behind")
def test_status_counts_old_matches_before_the_search_has_found_them(start, repo):
    start()
    assert "src/old.py" in vouched(repo) and backlogs(repo)[0] == {"HDR-006": 1}


def test_a_new_pattern_is_searched_for_and_a_retired_rule_frees_its_files(start, repo):
    repo.write("src/prints.py", "a = 1\nprint(a)\n")
    agent = start()
    repo.hdr("add", "text_absent", "--path", "**/*.py", "--pattern", r"print\(a", *REASONS)
    assert is_calm(agent.script("mv src/prints.py src/moved.py && echo 'b = 2' >> src/moved.py"))
    assert is_calm(agent.stop())
    assert "src/old.py" in repo.hdr("check", code=1).stdout
    repo.hdr("retire", "HDR-001", "--rationale", "Done.")
    assert is_calm(agent.script(f"rm {MIGRATION}"))
    assert vouched(repo) == {"src/app.py", "src/deep/plain.py"}


def test_a_file_that_another_process_took_out_is_still_guarded(start, repo):
    agent = start()
    with opened(repo.root, read_only=False) as tree:
        assert tree.baseline.kept_version(f"{repo.root}/{MIGRATION}") == SQL.encode()
    assert is_calm(agent.script("true"))
    assert agent.script(f"echo bad > {MIGRATION}").decisions == ["HDR-001"]


def test_a_folder_of_several_parts_with_odd_names(start, repo, monkeypatch):
    monkeypatch.setattr(clean_files, "_PART_FILES", 2)
    names = {f"migrations/{name}" for name in ("a", "aa", "a b", "line\nbreak", "é", "tab\t", '"', "*")}
    for name in names:
        repo.write(name, name)
    agent = start()
    assert names < vouched(repo)
    assert agent.script("rm migrations/a migrations/line*").objections
    assert {each["path"] for each in repo.hdr_json("status")["open"]} == {
        "migrations/a",
        "migrations/line\nbreak",
    }
    assert agent.script("rm -r migrations").objections
    repo.hdr("restore")
    assert all(repo.read(name) == name for name in names)


@pytest.fixture
def newcomer(workstation, repo, monkeypatch):
    """An agent in a large repository that hdr has not seen yet."""
    monkeypatch.setattr(first_sight, "MAX_QUICK_INDEX_BYTES", 0)
    return Agent(workstation, repo.stock())


def test_the_brief_comes_before_the_first_baseline(newcomer, repo):
    repo.write(MIGRATION, "a person's rewrite")
    replies = []
    event = Event("claude", Moment.SESSION_START, newcomer.session, repo.root, Places.of(), source="startup")
    guard = newcomer.workstation.guard
    guard.handle(event, lambda verdict: replies.append((str(verdict), stored(repo)[0])))
    ((brief, known),) = replies
    assert "Migrations are final" in brief and not known
    assert MIGRATION in stored(repo)[0]
    told = newcomer.before("Bash", Shell("./script"))
    assert not told.objections and any(MIGRATION in notice for notice in told.notices)
    repo.write("LICENSE", "Sold.")
    assert newcomer.after().decisions == ["HDR-003"]


def test_a_failure_behind_the_brief_leaves_no_half_baseline(newcomer, repo):
    with broken_git("exit 128"):
        with pytest.raises(GitError):
            newcomer.start()
        assert newcomer.before("Bash", Shell("./script")).objections
    assert not stored(repo)[0]
    assert is_calm(newcomer.look())
    assert newcomer.script(f"echo bad > {MIGRATION}").decisions == ["HDR-001"]


def test_a_committed_violation_is_told_with_the_brief(newcomer, repo, tmp_path):
    newcomer.start()
    assert newcomer.script(f"echo bad > {MIGRATION} && git commit -qam Bad").objections
    repo.git("worktree", "add", "-q", str(tmp_path / "second"))
    assert Agent(newcomer.workstation, Repo(tmp_path / "second"), "second").start().decisions == ["HDR-001"]


def test_pruning_hands_committed_files_back_to_git(start, repo, monkeypatch):
    agent = start()
    assert is_calm(
        agent.script("echo 3 | tee migrations/3.sql migrations/4.sql && git add . && git commit -qm 3")
    )
    assert agent.script(
        f"echo bad > {MIGRATION} && git commit -qam Bad && echo 5 > migrations/5.sql"
    ).objections
    agent.run(
        "sleep 0.06; touch -t 202001010000 migrations/[34].sql; sleep 0.06; git update-index -q --refresh"
    )
    agent.stop()
    agent.before("Bash", Shell("./script"))
    agent.run("echo unjudged > migrations/4.sql")
    monkeypatch.setattr(pool, "_PRUNE_TURNS", 0)
    agent.workstation.guard.maintain()
    assert {name for name in stored(repo)[0] if name.endswith(".sql")} == {
        MIGRATION,
        "migrations/4.sql",
        "migrations/5.sql",
    }
    assert agent.after().decisions == ["HDR-001"]
    assert agent.script("rm migrations/3.sql").decisions == ["HDR-001"]
    repo.hdr("restore")
    assert [repo.read(f"migrations/{name}") for name in ("001_init.sql", "3.sql", "4.sql")] == [
        SQL,
        "3\n",
        "3\n",
    ]


def test_a_package_inside_a_sha256_repository(workstation, tmp_path, monkeypatch):
    let_git_vouch(monkeypatch)
    top = Repo(tmp_path / "top")
    package = Repo(top / "package")
    for name in ("data/a", "data/inner/b", "data/z", "data/hidden"):
        os.utime(package.write(name, name), (0, 0))
    package.rule("HDR-001", {"kind": "append_only", "path": "data"})
    top.git("init", "-q", "--object-format=sha256")
    top.commit()
    package.git("update-index", "--assume-unchanged", "data/hidden")
    agent = Agent(workstation, package)
    agent.start()
    assert vouched(package) == {"data/a", "data/inner/b", "data/z"}
    assert agent.script("rm -r data").decisions == ["HDR-001"]
    package.hdr("restore")
    assert package.read("data/inner/b") == "data/inner/b"
