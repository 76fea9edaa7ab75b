import os

import pytest

from hdrd.workspace.git import GitError
from hdrd.workspace.lineage import Lineage
from hdrd.workspace.provenance import Provenance
from hdrd.workspace.reflog import GitMark, Reflog
from tests.support import Repo
from tests.workspace.git_faults import broken_git


class Observer:
    def __init__(self, repo):
        self.reflog, self.mark = Reflog(repo.root), GitMark()
        self.look()

    def look(self):
        before = self.mark
        self.mark, moves = self.reflog.since(before)
        return Provenance(self.reflog.root, self.reflog.git_folder, before, self.mark, moves)


@pytest.fixture
def observer(repo):
    """On `main`, beside a branch `side` that changes a and removes b."""
    for name in "abc":
        repo.write(name, f"{name}\n")
    repo.commit()
    repo.git("switch", "-qc", "side")
    repo.write("a", "side\n")
    repo.git("rm", "-q", "b")
    repo.commit()
    repo.git("switch", "-q", "main")
    return Observer(repo)


def paths(repo, names):
    return {f"{repo.root}/{name}" for name in names}


def test_each_move_is_seen_once_and_without_running_git(repo, observer):
    repo.git("switch", "-q", "side")
    repo.commit()
    repo.git("reset", "-q", "HEAD^")
    with broken_git("missing"):
        moves = observer.look().moves
        assert not observer.look().git_acted
    assert [(move.action, move.brings) for move in moves] == [
        ("checkout", True),
        ("commit", False),
        ("reset", False),
    ]


def test_a_mark_that_was_not_advanced_sees_the_moves_again(repo, observer):
    repo.commit()
    assert observer.reflog.since(observer.mark)[1] == observer.look().moves != []


def test_expiring_old_entries_repeats_no_move(repo, observer):
    repo.git("reflog", "delete", "HEAD@{2}")
    repo.commit()
    assert [move.action for move in observer.look().moves] == ["commit"]


@pytest.mark.skipif(os.geteuid() == 0, reason="root reads everything")
def test_an_unreadable_log_is_not_an_empty_one(repo, observer):
    (repo / ".git/logs/HEAD").chmod(0)
    with pytest.raises(GitError, match="Permission denied"):
        observer.look()


def test_work_trees_share_a_name_and_stashes(repo, observer, tmp_path):
    repo.git("worktree", "add", "-q", str(tmp_path / "other"), "side")
    other = Observer(Repo(tmp_path / "other"))
    repo.write("a", "edit")
    repo.git("stash", "-q")
    assert other.reflog.repository() == observer.reflog.repository()
    assert other.look().new_stashes == [repo.git("rev-parse", "stash")]


def test_a_switch_explains_only_what_it_left(repo, observer):
    repo.git("switch", "-q", "side")
    repo.write("c", "edit")
    assert observer.look().left_by_moves(paths(repo, "abc")) == paths(repo, "ab")


def test_a_switch_is_not_forgotten_after_many_moves(repo, observer):
    repo.git("switch", "-q", "side")
    head = repo.git("rev-parse", "HEAD")
    with open(repo / ".git/logs/HEAD", "a") as log:
        log.write(f"{head} {head} Test <t@example.com> 1 +0000\tcheckout: moving from side to side\n" * 600)
    assert observer.look().left_by_moves(paths(repo, "a")) == paths(repo, "a")


def test_the_oldest_of_many_stashes_is_known_with_its_untracked_files(repo, observer):
    repo.write("new", "untracked")
    for number in range(12):
        repo.write("a", f"{number}")
        repo.git("stash", "-qu")
    observer.look()
    repo.git("stash", "pop", "-q", "stash@{11}")
    history = observer.look()
    left = [history.left_by(side, paths(repo, ["a", "c", "new"])) for side in history.stashes(applied=False)]
    assert left == [paths(repo, ["a"]), paths(repo, ["new"])]


def test_a_stash_that_was_collected_is_no_failure(repo, observer):
    repo.write("a", "edit")
    repo.git("stash", "-q")
    observer.look()
    repo.git("stash", "clear")
    repo.git("prune", "--expire=now")
    assert observer.look().stashes(applied=False) == []


def test_the_oldest_of_many_branches_can_be_squashed(repo, observer, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2099-01-01T00:00:00")
    for number in range(22):
        repo.git("branch", f"b{number}", repo.git("commit-tree", "-pHEAD", f"-m{number}", "HEAD^{tree}"))
    repo.git("merge", "-q", "--squash", "side")
    repo.commit()
    assert [side.tip for side in observer.look().squashable()] == [repo.git("rev-parse", "side")]


def test_an_unfinished_merge(repo, observer):
    repo.write("a", "main\n")
    repo.commit()
    with pytest.raises(AssertionError):
        repo.git("merge", "side")
    history = observer.look()
    assert history.unmerged == paths(repo, "a")
    assert [history.differing(*side) for side in history.unfinished] == [paths(repo, "ab")]


def test_uncommitted_files_are_the_changed_and_removed_ones(repo, observer):
    repo.write("a", "edit")
    (repo / "b").unlink()
    repo.write("new", "")
    os.utime(repo / "c", (1, 1))
    assert observer.look().uncommitted() == paths(repo, "ab")


def test_lineage_follows_copies_and_not_discarded_sides(repo, observer):
    original = repo.git("rev-parse", "side")
    repo.git("merge", "-q", "--no-ff", "-s", "ours", "side")
    assert Lineage(repo.root).changes_since(original, "HEAD", "a") == []
    repo.git("cherry-pick", "side")
    copy = repo.git("rev-parse", "HEAD")
    repo.write("c", "unrelated")
    repo.commit("Unrelated")
    repo.write("a", "later")
    later = repo.commit("Later")
    lineage = Lineage(repo.root)
    assert lineage.changes_since(original, "HEAD", "a") == [later, copy]
    assert lineage.changes_since(original, "HEAD", "c") == []
    assert lineage.changes_since("1" * 40, "HEAD", "a") == []
