"""When a formatter breaks a rule, the lasting cure is to keep it away from those files."""

import contextlib
from collections.abc import Iterable

from hdrd.blame.breach import Breach
from hdrd.effects.command_patterns import PatternSet
from hdrd.effects.model import Shell
from hdrd.effects.predict import predict_roughly
from hdrd.events import Event
from hdrd.files.view import DISK, Kind, is_within
from hdrd.guard.rulebook import traits
from hdrd.guard.tasks import followed
from hdrd.guard.work_tree import WorkTree
from hdrd.text import one_line
from hdrd.workspace.git import GitError

_RUFF = 'add "{path}" to `extend-exclude` under [tool.ruff], with `force-exclude = true`'
_HOW_TO_EXCLUDE = {
    **dict.fromkeys(["prettier --write", "prettier -w"], "add `{path}` to .prettierignore"),
    "eslint --fix": 'add "{glob}" to `ignores` in eslint.config.js',
    "stylelint --fix": "add `{path}` to .stylelintignore",
    "biome --write": 'add "!{path}" to `files.includes` in biome.json',
    "dprint fmt": 'add "{path}" to `excludes` in dprint.json',
    "deno fmt": 'add "{path}" to `fmt.exclude` in deno.json',
    **dict.fromkeys(["ruff format", "ruff --fix"], _RUFF),
    "black": 'set `force-exclude = "^/{path}"` under [tool.black]',
    "isort": 'add "{glob}" to `extend_skip_glob` under [tool.isort]',
    **dict.fromkeys(["clang-format -i"], "put a .clang-format with `DisableFormat: true` in that folder"),
    **dict.fromkeys(["cargo fmt", "rustfmt"], "put `#[rustfmt::skip]` on the `mod` line for {path}"),
    **dict.fromkeys(["gofmt -w", "goimports -w", "go fmt"], "name the folders to format, leaving out {path}"),
    **dict.fromkeys(["rubocop -a", "rubocop -A"], 'add "{glob}" to `AllCops: Exclude` in .rubocop.yml'),
    **dict.fromkeys(["sqlfluff fix", "sqlfluff format"], "add `{path}` to .sqlfluffignore"),
    "markdownlint --fix": "add `{path}` to .markdownlintignore",
    "pre-commit run": "set `exclude: ^{path}` in .pre-commit-config.yaml",
}
_FORMATTERS = PatternSet(_HOW_TO_EXCLUDE)


def formatter_advice(tree: WorkTree, event: Event, breaches: Iterable[Breach]) -> list[str]:
    """After a call that made these breaches: how to exclude their folder from each formatter that it ran."""
    action = event.call and event.call.action
    rules = tree.book.by_id
    paths = [
        breach.path
        for breach in breaches
        if is_within(breach.path, tree.root) and DISK.kind(breach.path) is Kind.FILE
        if breach.rule in rules and not traits(rules[breach.rule]).follows_moves
    ]
    if not (paths and isinstance(action, Shell)):
        return []
    effects = predict_roughly(action, event.cwd, DISK, event.places.home)
    with contextlib.suppress(GitError):
        effects = followed(tree, effects)
    commands = [*effects.commands, *effects.team_commands]
    patterns = {pattern.split()[0]: pattern for each in commands for pattern in _FORMATTERS.matching(each)}
    path = one_line(_widest_covered(tree, paths[0]))
    glob = f"{path}**" if path.endswith("/") else path
    return [
        f"hdr: if {name} rewrote {path}, it will do so again until that is excluded: "
        f"{_HOW_TO_EXCLUDE[pattern].format(path=path, glob=glob)}."
        for name, pattern in patterns.items()
    ]


def _widest_covered(tree: WorkTree, path: str) -> str:
    """The highest folder in which a rule would cover this file too, or else the file."""
    rules, covered = {rule.id for rule in tree.rules_at(path)}, tree.name(path)
    folder, _, name = path.rpartition("/")
    stand_in = f"another-{name}"
    while folder != tree.root and any(rule.id in rules for rule in tree.rules_at(f"{folder}/{stand_in}")):
        covered, folder = f"{tree.name(folder)}/", folder.rpartition("/")[0]
    return covered
