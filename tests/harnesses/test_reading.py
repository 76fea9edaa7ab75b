import codecs
import copy
import hashlib
import json
from pathlib import Path

import pytest

from hdrd.files.view import DISK, Overlay, Overwritten, Removed, UnknownContent
from hdrd.harnesses import EVENTS, HARNESSES
from hdrd.places import Places

CLAUDE = ".claude/settings.json"
CODEX = ".codex/hooks.json"


def read(repo, harness="claude", view=DISK):
    return HARNESSES[harness].registration(view, repo.root, Places.of())


def install(repo, harness, optional=False):
    settings = HARNESSES[harness]
    return repo.write(settings.project(repo.root).settings, settings.with_hdr(b"", optional))


def hooks(command="hdr-hook claude", matcher="", event="PreToolUse", **fields):
    handler = {"type": "command", "command": command, **fields}
    return {"hooks": {event: [{"matcher": matcher, "hooks": [handler]}]}}


@pytest.mark.parametrize("optional", [False, True])
@pytest.mark.parametrize("harness", HARNESSES)
def test_what_install_writes_counts(repo, harness, optional):
    path = install(repo, harness, optional)
    found = read(repo, harness)
    assert found.events == set(HARNESSES[harness].events) >= set(EVENTS)
    assert (found.fails_closed, found.sources, found.problems) == (not optional, (str(path),), ())
    assert str(path) in HARNESSES[harness].files(repo.root, Places.of())


@pytest.mark.parametrize("harness", HARNESSES)
def test_user_settings_count(repo, harness):
    settings = HARNESSES[harness]
    repo.write(settings.user(Places.of()).settings, settings.with_hdr(b"", False))
    assert read(repo, harness).events >= set(EVENTS)


@pytest.mark.parametrize(
    "settings",
    [
        hooks(),
        hooks("hdr-hook claude PreToolUse", "*"),
        hooks("hdr-hook", args=["claude"]),
        hooks('"$CLAUDE_PROJECT_DIR"/.venv/bin/hdr-hook claude', ".*"),
        hooks("hdr-hook claude || exit 2"),
        hooks("hdr hook"),
        hooks("uv run hdr hook --harness claude"),
        hooks("'/my env (2)/bin/python3.12' '/my env (2)/hdr/runner.py' hook"),
    ],
    ids=str,
)
def test_other_ways_to_run_hdr_count(repo, settings):
    repo.write(CLAUDE, settings)
    assert read(repo).events == {"PreToolUse"}


@pytest.mark.parametrize(
    "settings",
    [
        hooks("echo hdr-hook claude"),
        hooks("hdr-hook claude || true"),
        hooks("hdr-hook claude >/dev/null"),
        hooks("hdr-hook claude &"),
        hooks("true || hdr-hook claude"),
        hooks("exit 0\nhdr-hook claude"),
        hooks("# hdr-hook claude"),
        hooks("'hdr-hook claude'"),
        hooks("X=/bin/hdr-hook claude"),
        hooks("not-hdr-hook claude"),
        hooks("hdr-hook"),
        hooks("hdr-hook pi"),
        hooks("hdr-hook claude Stop"),
        hooks("hdr hook --help"),
        hooks("hdr-hook claude", args=[]),
        hooks(matcher="Read"),
        hooks(timeout=0.001),
        hooks(type="prompt"),
        hooks(**{"async": True}),
        hooks(**{"if": "Bash(git *)"}),
        hooks(event="SessionStart", matcher="compact"),
        {"hooks": {"PreToolUse": [None, {"hooks": [3]}], "Stop": "x"}},
        {"hooks": []},
    ],
    ids=str,
)
def test_what_does_not_really_run_hdr_does_not_count(repo, settings):
    repo.write(CLAUDE, settings)
    assert read(repo).events == set()


def test_codex_ignores_args(repo):
    repo.write(CODEX, hooks("hdr-hook", args=["codex"]))
    assert read(repo, "codex").events == set()


def test_the_most_specific_claude_file_switches_hooks(repo, isolated):
    install(repo, "claude")
    user = repo.write(isolated / CLAUDE, {"disableAllHooks": True})
    assert (read(repo).disabled_by, read(repo).events) == (str(user), set())
    repo.write(".claude/settings.local.json", {"disableAllHooks": False})
    assert read(repo).disabled_by == ""


@pytest.mark.parametrize("switch", ["[features]\nhooks = false", "features.codex_hooks = false"])
def test_codex_switches_hooks_off(repo, switch):
    install(repo, "codex")
    config = repo.write(".codex/config.toml", switch)
    assert (read(repo, "codex").disabled_by, read(repo, "codex").events) == (str(config), set())


def test_codex_switches_one_hook_off(repo, isolated):
    path = install(repo, "codex")
    repo.write(isolated / ".codex/config.toml", f'[hooks.state."{path}:pre_tool_use:0:0"]\nenabled = false')
    assert read(repo, "codex").events == set(HARNESSES["codex"].events) - {"PreToolUse"}


def test_codex_hooks_in_toml_count(repo):
    repo.write(
        ".codex/config.toml", '[[hooks.Stop]]\nhooks = [{type = "command", command = "hdr-hook codex"}]'
    )
    assert read(repo, "codex").events == {"Stop"}


@pytest.mark.parametrize(
    ("harness", "damage", "cause"),
    [
        ("claude", lambda content: content[:-5], "invalid JSON at line"),
        ("claude", lambda content: b"[]", "one JSON object"),
        ("claude", lambda content: content.replace(b"{", b'{"permissions": {"allow": "Bash"},', 1), "allow"),
        (
            "claude",
            lambda content: content.replace(b'"PreToolUse": [', b'"PreToolUse": [{},'),
            "PreToolUse[0]",
        ),
        ("codex", lambda content: codecs.BOM_UTF8 + content, "byte order mark"),
        ("codex", lambda content: content.replace(b"{", b'{"x": 1,', 1), "unknown field 'x'"),
    ],
)
def test_a_file_that_the_harness_skips_is_a_problem(repo, harness, damage, cause):
    path = install(repo, harness)
    path.write_bytes(damage(path.read_bytes()))
    found = read(repo, harness)
    assert found.events == set()
    assert found.problems[0].startswith(str(path)) and cause in found.problems[0]


@pytest.mark.parametrize("harness", ["opencode", "pi"])
def test_a_plugin_counts_only_unedited(repo, harness):
    path = install(repo, harness)
    content = path.read_bytes()
    path.write_bytes(content.replace(b"\n", b"\r\n"))
    assert read(repo, harness).events == set(EVENTS)
    for edited in (b"", content.replace(b"OPTIONAL = false", b"OPTIONAL = true"), content + b"//"):
        path.write_bytes(edited)
        assert read(repo, harness).events == set()


@pytest.mark.parametrize(("program", "events"), [("/env/bin/python", set(EVENTS)), ("true", set())])
def test_the_original_plugin_counts_whatever_its_paths(repo, program, events):
    settings = copy.copy(HARNESSES["pi"])
    settings.original_digest = hashlib.sha256(b"top\n\nrest\n").hexdigest()
    command = json.dumps([program, "/env/hdr/runner.py", "hook", "--harness", "pi"])
    repo.write(".pi/extensions/hdr.ts", f"top\nconst COMMAND = {command}\nrest\n")
    assert settings.registration(DISK, repo.root, Places.of()).events == events


def test_it_reads_the_view_through_symlinks(repo):
    real = str(install(repo, "claude").rename(repo / "shared.json"))
    Path(repo / CLAUDE).symlink_to("../shared.json")
    assert read(repo).events >= set(EVENTS)
    assert read(repo, view=Overlay(DISK, {real: Removed()})).events == set()
    with pytest.raises(UnknownContent):
        read(repo, view=Overlay(DISK, {real: Overwritten()}))
