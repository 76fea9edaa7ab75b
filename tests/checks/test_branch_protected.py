import pytest

from tests.checks.calls import breaches, cases, check_of, run

CHECK = check_of("branch_protected", branches=["main", "release/*", "!release/notes"])
SETUP = """
export GIT_AUTHOR_NAME=A GIT_AUTHOR_EMAIL=a@example.com GIT_COMMITTER_NAME=A GIT_COMMITTER_EMAIL=a@example.com
git init -q --bare -b main origin.git; git init -q -b main other; git -C other commit -q --allow-empty -m a
git init -q -b main repo; cd repo; mkdir src; echo a > src/a; git add .; git commit -qm a
echo b > b; git add .; git commit -qm b; git tag v1; git branch release/1; git branch topic
git remote add origin ../origin.git
git push -qu origin main release/1 topic; git push -q origin main:theirs
git pack-refs --all; git worktree add -q ../linked -b linked; git config alias.ci commit
"""
ON_MAIN = cases(
    """
git commit -m x
git ci -m x
git commit --amend --no-edit
cd src && git add . && git commit -am x
git -C src -c a.b=c commit -m x
sudo env A=1 /usr/bin/git commit
bash -c 'git commit -m x'
git merge topic
git merge --ff-only origin/topic
git fetch origin topic && git merge FETCH_HEAD
git pull origin topic
git pull . topic
git cherry-pick topic
git revert HEAD
git am < a.patch
git rebase topic
git rebase -i HEAD~1
git reset --hard HEAD~1
git reset HEAD^
git reset v1
git reset --soft "$X"
git update-ref HEAD v1
git branch -m trunk
git checkout -B main v1
git push
git push origin
git push -u origin HEAD
git push origin @
git push origin "$(git branch --show-current)"
B=$(git rev-parse --abbrev-ref HEAD); git add .; git push origin $B
git checkout b && git commit -m x
git checkout topic -- b && git commit -m x
git checkout topic b; git commit -m x
git branch new && git commit -m x
git switch nothing; git commit -m x
git checkout -b topic; git commit -m x
git switch topic && git switch - && git commit -m x
git worktree add ../w -b w && git commit -m x
git init && git commit -m x
git filter-branch --tree-filter true HEAD
cd ../other && git -C ../repo commit -m x
cd ../other && GIT_DIR=../repo/.git git commit -m x
""",
    """
git status && git log main && git diff main
git pull
git pull --rebase origin main
git fetch && git merge --ff-only origin/main
git fetch origin main && git merge FETCH_HEAD
git merge
git merge @{u}
git rebase origin/main
git rebase main topic
git reset --hard origin/main
git checkout -B main origin/main
git reset
git reset --hard
git reset --hard HEAD
git reset b
git reset HEAD b
git reset HEAD~1 -- b
git reset -- .
git merge --abort
git merge --squash topic
git cherry-pick -n topic
git rebase --abort
git stash && git stash pop
git tag v2 && git push origin v2
git push --tags
git push origin v1
git push origin tag v1
git push origin topic
git push origin main:topic
git push origin "$X"
git push --dry-run
git commit --dry-run
git commit --help
git branch -M main
git branch --list main
git switch -c new && git commit -m x && git push -u origin HEAD
git checkout -b new⏎git add .⏎git commit -m x⏎git push
git checkout topic; git commit -m x
git checkout theirs; git commit -m x
git checkout -t origin/theirs; git commit -m x
git checkout new 2>/dev/null || git checkout -b new; git commit -m x
git checkout -b topic || git checkout topic; git commit -m x
git switch topic || git switch main; git commit -m x
git fetch; git checkout unseen; git commit -m x
git switch "$B" && git commit -m x
git switch --detach && git commit -m x
git checkout v1 && git commit -m x
git stash branch new && git commit -m x
gh pr checkout 12 && git commit -m x
git -C ../other commit -m x
cd ../linked && git commit -m x
cd "$(mktemp -d)" && git init && git commit -m x
mkdir new && cd new && git init -b main && git commit -m x && git commit -m y
git clone ../other c && cd c && git commit -m x
git worktree add ../w -b w && cd ../w && git commit -m x
git worktree add trees/w && git -C trees/w commit -m x
false && git commit -m x
echo git commit
""",
)
ON_TOPIC = cases(
    """
git push origin main
git push origin +main
git push origin HEAD:main
git push origin HEAD:heads/main
git push origin topic topic:refs/heads/release/2
git push origin "HEAD:release/$V"
git push origin :main
git push origin --delete release/1
git push -d origin main
git push --all
git push --mirror origin
git push origin :
git push origin 'refs/heads/*:refs/heads/*'
git push . HEAD:main
git -c push.default=matching push
git -c remote.origin.push=HEAD:main push
git config push.default upstream && git branch -u origin/main && git push
git switch -c new origin/main && git -c push.default=upstream push origin new
git branch -f main
git branch -f main HEAD~1
git branch -D main
git branch -d release/1
git branch -M main
git branch -m main old
git branch -C topic main
git checkout -B main
git switch -C main
git worktree add -B main ../w
git update-ref refs/heads/main HEAD
git update-ref -d refs/heads/main
git update-ref --stdin <<< 'delete refs/heads/main'
git fetch origin topic:main
git fetch . topic:main
git rebase topic main
git checkout main && git merge topic
git checkout - && git commit -m x
git symbolic-ref HEAD refs/heads/main && git commit -m x
gh pr merge --squash -d && git commit -m x
gh pr merge release/1 -d
gh api -X DELETE repos/o/r/git/refs/heads/main
git worktree add ../w main && cd ../w && git commit -m x
cd ../linked && git push origin HEAD:main
for b in topic main; do git push origin $b; done
""",
    """
git commit -m 'git push origin main'
git push
git push -f origin HEAD
git push origin main:backup
git push origin HEAD:main-fix
git push origin HEAD:fix/main
git push origin HEAD:release/notes
git push origin HEAD:refs/for/main
git push origin HEAD:refs/tags/release/1
git push -o main origin topic
git push origin 'refs/heads/*:refs/heads/backup/*'
git push origin --delete topic
git switch -c new origin/main && git push
git merge main
git rebase main
git reset --hard main
git pull origin main
git fetch origin main:main
git fetch . origin/main:main
git branch -f main origin/main
git branch -f topic main
git branch -c main copy
git branch -dr origin/main
git switch -c release/2
git checkout main && git pull && git checkout - && git merge main
git checkout main -- b && git commit -m x
git checkout -b new main && git commit -m x
git update-ref refs/remotes/origin/main HEAD
gh pr create --base main --fill
gh pr merge --squash --delete-branch
git -C ../other push origin main
""",
)


@pytest.fixture(scope="module")
def roots(tmp_path_factory):
    made = {branch: tmp_path_factory.mktemp(branch).resolve() for branch in ("main", "topic")}
    for branch, folder in made.items():
        run(folder, f"{SETUP}git switch -q {branch}")
    return {branch: folder / "repo" for branch, folder in made.items()}


@pytest.fixture
def root(tmp_path):
    run(tmp_path, SETUP)
    return tmp_path.resolve() / "repo"


@pytest.mark.parametrize(("command", "is_denied"), ON_MAIN)
def test_on_the_protected_branch(roots, command, is_denied):
    assert bool(breaches(CHECK, roots["main"], command)) == is_denied


@pytest.mark.parametrize(("command", "is_denied"), ON_TOPIC)
def test_on_another_branch(roots, command, is_denied):
    assert bool(breaches(CHECK, roots["topic"], command)) == is_denied


def test_refs_kept_in_reftables_give_the_same_verdicts(tmp_path):
    if "ref-format" not in run(tmp_path, "git init -h 2>&1 || true"):
        pytest.skip("This git has no reftables.")
    many = "for n in $(seq 500); do echo create refs/heads/a$n HEAD; done | git update-ref --stdin"
    run(tmp_path, f"export GIT_DEFAULT_REF_FORMAT=reftable{SETUP}{many}; git pack-refs; git branch -qD a1")
    root = tmp_path.resolve() / "repo"
    assert (root / ".git/reftable").is_dir()
    assert [each for each, is_denied in ON_MAIN if bool(breaches(CHECK, root, each)) != is_denied] == []
    assert not breaches(CHECK, root, "git switch a499; git commit")
    assert breaches(CHECK, root, "git switch a1; git commit")


def test_only_the_first_commit_is_free(repo):
    assert not breaches(CHECK, repo.root, "git commit -m a")
    assert breaches(CHECK, repo.root, "git commit -m a && git commit -m b")


def test_checking_out_a_removed_file_leaves_the_branch(root):
    (root / "src/a").unlink()
    assert breaches(CHECK, root, "git checkout src/a && git commit -m x")


def test_a_reset_to_the_remote_may_not_drop_commits(root):
    run(root, "git commit -q --allow-empty -m unpushed")
    assert breaches(CHECK, root, "git reset --hard origin/main") == ["the protected branch main is moved"]


@pytest.mark.parametrize(
    ("start", "finish", "is_denied"),
    [
        ("git pull --no-rebase", "git commit --no-edit", False),
        ("git pull --rebase", "git rebase --continue", False),
        (
            "git merge side",
            "git commit",
            True,
        ),
        ("git rebase side", "git rebase --continue", True),
    ],
)
def test_a_pull_with_a_conflict_may_be_finished(root, start, finish, is_denied):
    run(
        root,
        "git switch -qc side; echo 1 > b; git commit -qam 1; git push -q origin side:main; echo 2 > b;"
        f"git commit -qam 2; git switch -q main; echo 3 > b; git commit -qam 3; set +e; {start}; true",
    )
    assert "UU b" in run(root, "git status --short")
    assert bool(breaches(CHECK, root, finish)) == is_denied


@pytest.mark.parametrize(
    "settings",
    [
        "git config push.default upstream; git branch -qu origin/main",
        "git config push.default current; git branch -qu origin/main",
        "git config push.default matching",
        "git config push.default nothing",
        "git config remote.origin.push 'refs/heads/topic:refs/heads/release/9'",
        "git config remote.origin.push 'refs/heads/*:refs/heads/mine/*'",
        "git config remote.origin.mirror true",
        "git remote add b ../origin.git; git config branch.topic.pushRemote b;"
        "git config remote.b.push HEAD:main",
        r"""printf '[Push]\r\n  Default = "matching" ; why\r\n' > .git/more; git config include.path more""",
    ],
)
def test_a_bare_push_goes_where_git_sends_it(root, settings):
    run(root, f"git switch -q topic; {settings}")
    sent = run(root, "git push --dry-run --porcelain || true")
    is_denied = ":refs/heads/main\t" in sent or ":refs/heads/release/" in sent
    assert bool(breaches(CHECK, root, "git push")) == is_denied


def test_a_call_without_git_work_reads_no_file(roots):
    assert breaches(CHECK, roots["main"], "ls && git status", view=None) == []


@pytest.mark.parametrize("branches", [["main, dev"], ["!main"], ["a..b"], ["{a"], ["!"]])
def test_a_glob_that_cannot_match_is_invalid(branches):
    assert {field for field, _ in check_of("branch_protected", branches=branches).faults()} == {"branches"}


def test_examples_and_warnings_reach_hdr_add(repo):
    repo.write(".hdr/.gitignore", "runs/\n")
    flags = ("add", "branch_protected", "--title", "T", "--why", "W")
    assert "write 'main'" in repo.hdr(*flags, "--branch", "origin/main", code=None).stderr
    repo.hdr(
        *flags, "--branch", "main", "--stops", "main", "--stops", "git push origin main", "--allows", "x"
    )
