"""Which source `hdr init` records, and what a teammate without hdr is then told."""

import json
import shutil

import pytest

from hdrd.source.installed import source_from
from hdrd.source.requirement import pinned
from tests.cli.test_install import files
from tests.installing.support import commands_in, run_hooks
from tests.support import Repo

COMMIT = "0123456789abcdef" * 2 + "01234567"
URL = "https://example.com/team/hdr.git"
SOURCE = f"git+{URL}@{COMMIT}"
SETTINGS = (".claude/settings.json", ".codex/hooks.json")


@pytest.fixture(autouse=True)
def upstream(isolated, tmp_path, monkeypatch):
    """What git finds at URL. It may ask no other machine."""
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    upstream = Repo.create(tmp_path / "upstream")
    upstream.write("hdrd/__init__.py", "one = 1\n")
    upstream.commit()
    upstream.git("config", "--global", f"url.{upstream.root}.insteadOf", URL)
    return upstream


@pytest.mark.parametrize(
    ("given", "recorded"),
    [
        (SOURCE, SOURCE),
        (f" hdrd @ {URL}@{COMMIT}\n", SOURCE),
        (f"git+https://me:secret@example.com/team/hdr.git@{COMMIT}", SOURCE),
        (f"git+https://secret@example.com/team/hdr.git@{COMMIT}", SOURCE),
        (f"git+https://me:se@cret@example.com/team/hdr.git@{COMMIT}", SOURCE),
        (f"git@example.com:team/hdr.git@{COMMIT}", f"git+ssh://git@example.com/team/hdr.git@{COMMIT}"),
        (f"git+ssh://git:secret@example.com:22/hdr@{COMMIT}", f"git+ssh://git@example.com:22/hdr@{COMMIT}"),
        (f"{SOURCE}#subdirectory=tools/hdr", f"{SOURCE}#subdirectory=tools/hdr"),
        (
            "https://me:secret@example.com/hdrd-1.tar.gz#sha256=ab",
            "https://example.com/hdrd-1.tar.gz#sha256=ab",
        ),
        ("git+https://example.com/unreachable@v1.2", "git+https://example.com/unreachable@v1.2"),
        ("hdrd==1.2.0", "hdrd==1.2.0"),
    ],
)
def test_a_source_is_recorded_without_credentials(given, recorded):
    assert pinned(given).requirement == recorded
    assert "cret" not in str(pinned(given))


def test_a_branch_or_tag_becomes_its_commit(upstream):
    tagged = upstream.git("rev-parse", "HEAD")
    upstream.git("tag", "-a", "v1", "-m", "One")
    upstream.git("branch", "release/1")
    newest = upstream.commit()
    for ref, commit in {"": newest, "@main": newest, "@v1": tagged, "@release/1": tagged}.items():
        assert pinned(URL + ref) == (f"git+{URL}@{commit}", ())


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        *((path, "local path") for path in ("", ".", "/opt/hdr", "~/hdr", "file:///opt/hdr.whl", "hdrd")),
        ("https://example.com/hdrd-1.tar.gz?token=secret", "query string"),
        ("https://example.com/hdrd-1.tar.gz#secret", "may follow the URL"),
        ("git+https://me:secret@example.com/unreachable", "@COMMIT"),
        (f"{URL}@v9", "no branch or tag v9"),
        (f"git+https://example.com/$(id)@{COMMIT}", "not safe"),
        ("ext::sh", "neither a git URL"),
        ("https://[secret", "Invalid"),
    ],
)
def test_a_bad_source_is_refused_and_changes_nothing(given, cause, repo):
    said = repo.hdr("init", "--source", given, code=2).stderr
    assert cause in said and "secret" not in said
    assert [path.name for path in repo.path.iterdir()] == [".git"]


@pytest.mark.parametrize(
    ("origin", "recorded"),
    [
        ({"url": URL.replace("//", "//secret@"), "vcs_info": {"vcs": "git", "commit_id": COMMIT}}, SOURCE),
        ({"url": f"{URL}/h.whl", "archive_info": {"hashes": {"sha256": "ab"}}}, f"{URL}/h.whl#sha256=ab"),
        ({"url": "file:///opt/h.whl", "archive_info": {}}, None),
        ({"url": "file:///gone", "vcs_info": {"vcs": "git", "commit_id": COMMIT}}, None),
        ({"url": "file:///gone", "dir_info": {}}, None),
        ([], None),
    ],
)
def test_the_installer_s_note_gives_the_source(origin, recorded, tmp_path):
    found = source_from(json.dumps(origin), tmp_path)
    assert (found and found.requirement) == recorded


def test_a_copy_from_a_checkout_names_its_remote_if_that_has_the_same_code(upstream, tmp_path):
    upstream.git("clone", "-q", URL, tmp_path / "checkout")
    checkout = Repo(tmp_path / "checkout")

    def source(package=None):
        package = package or shutil.copytree(checkout / "hdrd", tmp_path / "site/hdrd", dirs_exist_ok=True)
        found = source_from(json.dumps({"url": checkout.path.as_uri(), "dir_info": {}}), package)
        return found and found.requirement

    assert source() == f"git+{URL}@{upstream.git('rev-parse', 'HEAD')}"
    checkout.write("hdrd/__init__.py", "one = 2\n")
    assert source() is None
    checkout.commit("Not pushed")
    assert source() is None
    checkout.git("reset", "--hard", "origin/main")
    assert source(tmp_path / "site/hdrd") is None
    checkout.git("remote", "set-url", "origin", upstream.path.as_uri())
    assert source() is None


def told(repo, settings, folder="", **options):
    """What a teammate without hdr reads. Their agent must be told the same."""
    (done,) = (
        each for each in run_hooks(repo / settings, "SessionStart", repo / folder, **options) if each.stdout
    )
    reply = json.loads(done.stdout)
    assert (done.returncode, done.stderr) == (0, "")
    assert reply["systemMessage"] == reply["hookSpecificOutput"]["additionalContext"]
    return reply["systemMessage"]


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_teammate_gets_a_command_to_paste(repo, settings, shell):
    repo.hdr("init", "--source", SOURCE)
    assert repo.read(".hdr/source") == f"{SOURCE}\n"
    assert f"`uv tool install {SOURCE}`" in told(repo, settings, ".claude/skills", shell=shell)
    repo.write(".hdr/source", f"\ufeff# Ask before you move this.\r\n\r\n  {SOURCE} \r\n")
    assert f"`uv tool install {SOURCE}`" in told(repo, settings, shell=shell)
    repo.write(".hdr/source", f"{SOURCE}\r\n".encode("utf-16"))
    assert f"`uv tool install {SOURCE}`" in told(repo, settings, shell=shell)
    assert SOURCE in repo.hdr("init").stdout


@pytest.mark.parametrize("content", ['x"; touch ran', "$(touch ran)", "--index=evil", b"\xff\x00", "a\\"])
def test_a_spoilt_source_file_stays_out_of_the_message(repo, content):
    repo.hdr("init", "--source", SOURCE)
    repo.write(".hdr/source", content)
    assert "uv tool install PATH_OR_GIT_URL" in told(repo, SETTINGS[0]) and not (repo / "ran").exists()
    assert ".hdr/source: " in repo.hdr("init", code=2).stderr


def test_only_the_source_file_changes_with_the_pin(repo):
    repo.hdr("init", "--source", SOURCE)
    for settings in SETTINGS:  # As a formatter would leave them.
        repo.write(settings, json.dumps(json.loads(repo.read(settings))))
    repo.commit()
    repo.hdr("init")
    repo.hdr("install", "codex", "--project")
    repo.hdr("init", "--source", URL)
    assert repo.git("status", "--short") == "M .hdr/source"
    findings = {each["id"]: each["status"] for each in repo.hdr_json("doctor", code=None)["findings"]}
    assert findings["HDR-002"] == findings["HARNESS-CLAUDE"] == "PASS"


def test_hooks_that_codex_trusts_keep_their_text_and_place(repo):
    repo.hdr("init")
    before = json.loads(repo.read(SETTINGS[1]))
    repo.hdr("init", "--source", SOURCE)
    after = json.loads(repo.read(SETTINGS[1]))
    assert ".hdr/source" in after["hooks"]["SessionStart"][0]["hooks"].pop()["command"]
    assert after == before


def test_uninstall_removes_the_notice_too(repo):
    repo.write(
        SETTINGS[0], {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "date"}]}]}}
    )
    repo.hdr("init", "--source", SOURCE, "--cloud")
    repo.hdr("uninstall", "claude", "--project")
    assert commands_in(json.loads(repo.read(SETTINGS[0]))) == ["date"]


@pytest.mark.parametrize("flags", [("--source", URL), ("--cloud",)])
def test_an_agent_may_not_choose_the_source(repo, flags):
    repo.hdr("init", "--source", SOURCE)
    before = files(repo.path)
    assert "is for people" in repo.hdr("init", *flags, env={"CLAUDECODE": "1"}, code=2).stderr
    assert files(repo.path) == before
