import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hdrd.effects.git_messages import given_texts
from hdrd.effects.model import Shell
from hdrd.effects.predict import predict_roughly
from hdrd.files.view import DISK
from tests.checks.calls import breaches, cases, check_of, run

RULES = [
    check_of("git_text", of="commit_message", matches=r"\A(feat|fix|docs): "),
    check_of("git_text", of="commit_message", lacks=r"(?i)^co-authored-by:"),
    check_of("git_text", of="branch_name", matches="^agent/"),
    check_of("git_text", of="pull_request_title", matches=r"^\[\w+\] "),
    check_of("git_text", of="pull_request_body", matches="^## Tests$"),
]
CASES = cases(
    r"""
git commit -m bad
git commit -am bad
git commit -mbad
git commit --mess=bad
git commit -m bad -m 'fix: a'
git commit -s -m bad
git commit --amend -m bad
git commit -F bad.txt
git -C src commit --file=../bad.txt
git commit -F - <<E⏎bad⏎E
git commit -F - < bad.txt
echo bad | git commit -F -
cat bad.txt | git commit -F /dev/stdin
git commit -m "$(cat <<'E'⏎bad⏎⏎fix: a⏎E⏎)"
git commit -m "$(cat bad.txt)"
M=bad; git commit -m "$M"
echo bad > good.txt && git commit -F good.txt && rm good.txt
F=$(mktemp); echo bad > $F; git add .; git commit -F $F
npm test && git commit -F bad.txt
git commit -m "Release $(date)"
git commit -m 'fix: a' -m 'Co-authored-by: A'
git commit -m "fix: $X" -m 'Co-Authored-By: A'
git commit -m 'fix: a' --trailer 'Co-authored-by=A'
git commit --amend --no-edit --trailer 'Co-authored-by: A'
git merge topic -m bad
git commit-tree -m bad HEAD^{tree}
gh pr merge --squash --subject bad
git checkout -b new
git fetch && git checkout -b new FETCH_HEAD
git fetch origin pull/1/head:new
git checkout -qB new main
git switch --create=new
git switch --orphan new
git branch new
git branch -m new
git branch -c topic new
git worktree add -b new ../w
git worktree add ../new
git stash branch new
git push origin HEAD:new
git checkout -b "fix-$(date +%s)"
gh pr create --title bad --fill
gh pr new -t bad
gh pr edit 1 --title=bad
gh pr create -t '[a] b' -b bad
gh pr create -t '[a] b' --body-file bad.txt
gh pr create -t '[a] b' -F - <<E⏎bad⏎E
gh pr create -R upstream/app -t bad
gh api repos/o/app/pulls -f title=bad
""",
    r"""
git commit -m 'fix: a' -m more
git commit -m '' -m 'fix: a'
git commit -m "⏎fix: a"
git commit -F good.txt
git commit -F missing.txt
echo 'fix: a' > bad.txt; git commit -F bad.txt
git commit -F good.txt; echo bad > good.txt
./write bad.txt && git commit -F bad.txt
./write > bad.txt && git commit -F bad.txt
./write | git commit -F -
git commit -m "$(cat <<'E'⏎fix: a⏎⏎It's "more".⏎E⏎)"
git commit -m "$X"
git commit -m "$TYPE: a"
git commit -m "fi$X"
git commit -m "fix: $(date)"
git commit -m "fix: a" -m "${X}Co-authored-by: A"
git commit
git commit --amend --no-edit
git commit -C HEAD
git commit --fixup HEAD
git commit --squash HEAD -m more
git commit --dry-run -m bad
git merge topic
git merge topic -m 'Merge topic'
git revert -m 1 HEAD
git tag -m bad v1
git stash -m bad
git -C ../other commit -m bad
git checkout topic
git checkout -B topic
git checkout theirs
git checkout -b theirs origin/theirs
git checkout -t origin/unseen
git checkout -b agent/a main
git checkout -b "agent/$(date +%s)"
git checkout -b "$B"
git branch
git branch -a
git branch -d new
git branch --list 'new*'
git branch --contains HEAD
git branch --merged main
git branch -vv --sort -committerdate
git branch -u origin/theirs topic
git branch -m topic agent/a
git worktree add ../w topic
git worktree add --detach ../w
git push origin topic
git push origin HEAD:theirs
git push origin :new
git fetch origin unseen:unseen
gh pr create --fill
gh pr create -t '[a] b' -b "$(printf 'a\r\n## Tests\r\n')⏎b"
gh pr create -t '[a] b' -b "a $X"
gh pr edit --add-label a
gh pr comment -b bad
gh issue create -t bad
gh pr create -R o/elsewhere -t bad
""",
)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("texts").resolve()
    run(
        folder,
        "git init -q other; git init -q -b main repo; cd repo; mkdir src; echo bad > bad.txt;"
        "echo 'fix: a' > good.txt;"
        "git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m a;"
        "git branch topic; git remote add origin git@example.com:o/app.git;"
        "git update-ref refs/remotes/origin/theirs HEAD",
    )
    return folder / "repo"


@pytest.mark.parametrize(("command", "is_denied"), CASES)
def test_the_text_is_judged_however_it_is_given(root, command, is_denied):
    found = [text for check in RULES for text in breaches(check, root, command)]
    assert bool(found) == is_denied
    assert "bad" not in "".join(found)


@pytest.mark.parametrize(
    "flags",
    [
        "-m a -m '' -m 'b  '",
        r"-m $'\n\na\n\n\n# b\n'",
        r"--cleanup=strip -m $'# a\nb'",
        "-m a --trailer Fixes=1 --trailer 'See:2' -s",
    ],
)
def test_a_message_is_what_git_keeps(repo, flags):
    command = f"git commit -q --allow-empty {flags}"
    run(repo.root, "git config user.name A; git config user.email a@example.com")
    (text,) = given_texts(predict_roughly(Shell(command), repo.root, DISK, ""), DISK, repo.root)
    run(repo.root, f"unset GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL; {command}")
    assert text.text == repo.git("log", "-1", "--format=%B")


PIECES = [
    "a",
    "b",
    "é",
    " ",
    "a*",
    "(a|b)",
    "|",
    "$",
    r"\b",
    ".",
    "[^a]",
    "(?i)A",
    "(ab)+",
    "b?",
    r"\z",
    "\n",
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    st.sampled_from([r"\A", "^", ""]),
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=4),
    st.text("abAé ", max_size=3),
    st.text("abé \n", max_size=3),
)
@example(r"\A", ["a", r"\b"], "a ", "")
def test_a_text_with_an_unknown_end_is_denied_only_if_no_end_would_do(anchor, pieces, start, end):
    check = check_of("git_text", of="commit_message", matches=anchor + "".join(pieces))
    if not list(check.faults()) and check._is_broken_by(f"{start}\0"):
        assert check._is_broken_by(start + end)


def test_check_base_names_each_commit_but_merges(repo):
    repo.rule_3("HDR-001", {"kind": "git_text", "of": "commit_message", "matches": r"\Afix: .*\z"})
    base = repo.commit("Before the rule")
    run(repo.root, "git switch -qc side; git commit -q --allow-empty -m 'fix: a'; git switch -q main")
    repo.git("merge", "--no-ff", "--no-edit", "side")
    repo.hdr("check", "--base", base)
    wrong = repo.commit("Secret words")
    said = repo.hdr("check", "--base", base, code=1).stdout
    assert re.findall(r"commit (\w{7}) ", said) == [wrong[:7]] and "Secret" not in said


@pytest.mark.parametrize("fields", [{}, {"matches": "a", "lacks": "b"}, {"lacks": "(?=a)"}])
def test_it_takes_exactly_one_valid_pattern(fields):
    assert list(check_of("git_text", of="branch_name", **fields).faults())
