import random
import shlex

import pytest

from hdrd.effects.programs import read, read_outline
from hdrd.effects.programs.table import programs, syntax_of
from hdrd.effects.shell.commands import runs_others


def line(text):
    return read(shlex.split(text))


def test_a_commit_is_read_whatever_its_spelling():
    commit = line("/usr/bin/git -C a -C b -c x=y commit -anm one --mess two -C HEAD src -- -n")
    assert (commit.program, commit.subcommand, commit.folders) == ("git", ("commit",), ["a", "b"])
    assert commit.values("--message") == ["one", "two"]
    assert commit.value("--reuse-message") == "HEAD"
    assert commit.has("--no-verify") and commit.has("--all") and not commit.is_rehearsal
    assert (commit.operands, commit.after_dashes) == (["src", "-n"], ["-n"])


@pytest.mark.parametrize(
    ("text", "subcommand", "flags"),
    [
        ("git push origin +main :old", "push", "--force --delete"),
        ("git push -f --no-force", "push", "--no-force"),
        ("git commit -n --verify", "commit", "--verify"),
        ("git reset --hard --soft", "reset", "--soft"),
        ("git branch -D topic", "branch", "--delete --force"),
        ("git stash -u", "stash push", "--include-untracked"),
        ("git stage -A", "add", "--all"),
        ("gh -R a/b pr new -d -t x", "pr create", "--repo --draft --title"),
        ("gh pr create --draft=false", "pr create", "--no-draft"),
        ("gh co 3", "pr checkout", ""),
    ],
)
def test_main_names(text, subcommand, flags):
    assert (line(text).subcommand, set(line(text).flags)) == (tuple(subcommand.split()), set(flags.split()))


def test_rehearsals():
    for text in ("git push -n", "git commit --dry", "git merge -h", "gh pr create --dry-run", "gh help pr"):
        assert line(text).is_rehearsal, text
    for text in ("git commit -n", "git push -n --no-dry-run", "git commit -m --help", "unknown --help"):
        assert not line(text).is_rehearsal, text


def subcommands(syntax):
    yield syntax
    for name in sorted(set(syntax._commands.values())):
        yield from subcommands(syntax.below(name))


@pytest.mark.parametrize("program", sorted(programs()))
def test_a_table_refers_only_to_flags_that_it_declares(program):
    for syntax in subcommands(syntax_of(program)):
        declared = {option.name for option in syntax.options.values()}
        assert all(name.startswith("-") and "=" not in name for name in syntax.options)
        entry = syntax.entry
        named = [*syntax.dry_run, *entry.also, *entry.outweighs, *" ".join(entry.last_wins).split()]
        assert {flag.partition("=")[0] for flag in named} - {"always", "operands", "--no-ff"} <= declared


def test_the_shell_looks_through_every_program_whose_table_names_a_command():
    def runs_another(syntax):
        takes = {option.takes for option in syntax.options.values()}
        return syntax.entry.runs_after is not None or syntax.entry.dashes == "run" or "=SCRIPT" in takes

    wrappers = {name for name in programs() if any(map(runs_another, subcommands(syntax_of(name))))}
    assert len(wrappers) > 50
    assert [name for name in wrappers if not runs_others([name])] == []


@pytest.mark.parametrize("program", sorted(programs()))
def test_an_outline_agrees_with_the_whole_reading(program):
    chance = random.Random(program)
    for _ in range(200):
        words, syntax = [program], syntax_of(program)
        while syntax.has_commands and chance.random() < 0.9:
            words.append(chance.choice(sorted(syntax._commands)))
            syntax = syntax.below(syntax.command(words[-1]))
        for flag in chance.choices([*syntax.options, "--", "-x"], k=chance.randrange(4)):
            spellings = [flag], [flag, "a"], [f"{flag}=a"], [flag[:4], "a"], [f"-v{flag[1:]}", "a"], ["b/c"]
            words += chance.choice(spellings)
        outline, whole = read_outline(words), read(words)
        for part in ("subcommand", "inner", "folders"):
            assert getattr(outline, part) == getattr(whole, part), words
