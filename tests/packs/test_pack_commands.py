import json
import os
import socket
import tomllib

import pytest

from hdrd.packs.copies import default_name
from hdrd.packs.origins import without_credentials
from tests.support import Repo

NO_DELETING = {"kind": "command_denied", "commands": ["kubectl delete"]}
AGENT = {"CLAUDECODE": "1"}


@pytest.fixture
def repo(repo):
    return repo.stock()


def pin(repo, name="org"):
    return tomllib.loads(repo.read(f".hdr/packs/{name}/pack.toml"))


def verdict(repo, command):
    return repo.hdr("why", "--", command, code=None).stdout.split()[0].rstrip(":")


def everything_in(repo):
    return {path: path.is_file() and path.read_bytes() for path in (repo / ".hdr").rglob("*")}


def test_a_folder_is_copied_and_pinned_without_its_rules_on_hdr_itself(repo, org):
    said = repo.hdr("pack", "add", org.root).stdout
    assert "org/HDR-003  Nothing is destroyed" in said
    assert "Left out its rules on hdr's own hooks and log: org/HDR-001" in said
    assert sorted(os.listdir(repo / ".hdr/packs/org")) == ["HDR-003.json", "pack.toml"]
    assert (pin(repo)["origin"], pin(repo)["commit"]) == ("../org", org.git("rev-parse", "HEAD"))
    (listed,) = repo.hdr_json("pack", "list")["packs"]
    assert (listed["intact"], listed["rules"], listed["digest"]) == (
        True,
        ["org/HDR-003"],
        pin(repo)["digest"],
    )
    assert "here already" in repo.hdr("pack", "add", org.root, code=2).stderr


def test_uncommitted_rules_are_not_pinned_to_a_commit(repo, org):
    org.rule("HDR-004", NO_DELETING)
    repo.hdr("pack", "add", "../org")
    assert "commit" not in pin(repo)
    assert verdict(repo, "kubectl delete pod a") == "DENY"


@pytest.mark.parametrize("as_url", [False, True])
def test_a_ref_is_followed_by_updates(repo, org, as_url):
    first = org.git("rev-parse", "HEAD")
    org.git("tag", "-am", "One", "v1")
    org.rule("HDR-004", NO_DELETING)
    second = org.commit()
    repo.hdr("pack", "add", org.path.as_uri() if as_url else "../org", "--ref", "v1")
    assert "up to date" in repo.hdr("pack", "update").stdout
    assert pin(repo)["commit"] == first
    assert "added    org/HDR-004" in repo.hdr("pack", "update", "--ref", "main").stdout
    assert pin(repo)["commit"] == second
    assert "removed  org/HDR-004" in repo.hdr("pack", "update", "--ref", first[:9]).stdout
    assert "v9" in repo.hdr("pack", "update", "--ref", "v9", code=2).stderr


def test_an_update_shows_each_change_and_every_required_command(repo, org):
    commands = [f"make step{number}" for number in range(8)]
    org.rule_3("HDR-004", {"kind": "command_required", "commands": commands, "after": ["src/**"]})
    said = repo.hdr("pack", "add", "../org").stdout
    assert all(f"org/HDR-004 requires agents to run: {command}\n" in said for command in commands)
    org.rule_3("HDR-003", NO_DELETING, level="warn")
    before = everything_in(repo)
    preview = repo.hdr("pack", "update", "--dry-run").stdout
    assert everything_in(repo) == before
    said = repo.hdr("pack", "update", "org").stdout
    assert said == preview.replace("Would update", "Updated")
    for line in ('level: "deny" -> "warn"', 'no longer "terraform destroy"', "to run: make step7"):
        assert line in said
    assert verdict(repo, "terraform destroy") == "PASS"


def test_nothing_at_the_origin_is_run(repo, org, tmp_path):
    ran = tmp_path / "ran"
    script = org.write("run.sh", f"#!/bin/sh\ntouch {ran}\ncat\n")
    script.chmod(0o755)
    org.write(".gitattributes", "*.json filter=mark\n")
    org.write(".gitmodules", '[submodule "inner"]\npath = inner\nurl = ../missing\n')
    org.commit()
    hooks = tmp_path / "hooks"
    hooks.mkdir()
    for name in ("post-checkout", "reference-transaction", "post-index-change"):
        (hooks / name).symlink_to(script)
    settings = {"filter.mark.smudge": script, "filter.mark.clean": script, "core.hooksPath": hooks}
    for name, value in settings.items():
        org.git("config", "--global", name, str(value))
    org.git("config", "core.fsmonitor", str(script))
    os.utime(org / ".hdr/decisions/HDR-003.json", (1, 1))
    repo.hdr("pack", "add", org.path.as_uri(), "--name", "remote")
    repo.hdr("pack", "add", "../org")
    assert not ran.exists()


def _link_file(org):
    (org / ".hdr/decisions/HDR-009.json").symlink_to("HDR-003.json")


def _link_folder(org):
    (org / ".hdr/decisions").rename(org / "rules")
    (org / ".hdr/decisions").symlink_to("../rules")


BAD = {
    "escape": (lambda org: org.rule("HDR-009", {"kind": "path_exists", "path": "../a"}), "HDR-009.json"),
    "link": (_link_file, "HDR-009.json is a symlink"),
    "linked folder": (_link_folder, ".hdr/decisions is a symlink"),
    "invalid": (lambda org: org.write(".hdr/decisions/HDR-009.json", "{"), "HDR-009.json"),
    "same id": (
        lambda org: org.write(".hdr/decisions/b.json", org.read(".hdr/decisions/HDR-003.json")),
        "b.json",
    ),
    "large": (
        lambda org: org.write(".hdr/decisions/HDR-009.json", " " * (2 << 20)),
        "HDR-009.json is larger",
    ),
    "many": (lambda org: [org.write(f".hdr/decisions/{n}.json", "") for n in range(1000)], "too large"),
    "only hdr's": (lambda org: (org / ".hdr/decisions/HDR-003.json").unlink(), "no rule in force"),
    "no log": (lambda org: org.git("rm", "-rq", ".hdr"), "no decision files"),
}


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_pack_is_refused_by_name_and_changes_nothing(repo, org, fault):
    spoil, named = BAD[fault]
    repo.hdr("pack", "add", "../org")
    before = everything_in(repo)
    spoil(org)
    org.commit()
    for arguments in (["add", org.path.as_uri(), "--name", "other"], ["update"]):
        said = repo.hdr("pack", *arguments, code=2).stderr
        assert named in said and "/org" in said and "Nothing was changed" in said
    assert everything_in(repo) == before


def test_a_path_that_a_symlink_here_leads_out_is_refused(repo, org, tmp_path):
    (repo / "out").symlink_to(tmp_path)
    org.rule("HDR-004", {"kind": "path_exists", "path": "out/a"})
    assert "leads out of the repository" in repo.hdr("pack", "add", "../org", code=2).stderr


def test_an_unreachable_url_is_named_without_its_credentials(repo):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{closed.getsockname()[1]}/rules.git"
        done = repo.hdr("pack", "add", f"http://me:hunter2@{place}", code=2, env={"no_proxy": "*"})
    assert f"http://{place}: git cannot fetch it" in done.stderr and "hunter2" not in done.stderr
    assert not (repo / ".hdr/packs").exists()


def test_a_url_is_pinned_without_its_credentials(repo, org):
    org.git("config", "--global", f"url.{org.path.as_uri()}.insteadOf", "file://me:hunter2@team/org")
    repo.hdr("pack", "add", "file://me:hunter2@team/org")
    assert pin(repo)["origin"] == "file://team/org"


@pytest.mark.parametrize(
    ("url", "pinned", "name"),
    [
        ("https://token@example.com/a/Rules.git/", "https://example.com/a/Rules.git/", "rules"),
        ("https://me:p@ss@example.com/a?private_token=x", "https://example.com/a", "a"),
        ("ssh://git:pw@example.com/a/b.git", "ssh://git@example.com/a/b.git", "b"),
        ("git@example.com:team rules.git", "git@example.com:team rules.git", "team-rules"),
    ],
)
def test_origins_and_names(url, pinned, name):
    assert (without_credentials(url), default_name(pinned)) == (pinned, name)


@pytest.mark.parametrize("name", ["user", "../up", "Upper", "", ".hidden"])
def test_a_name_that_cannot_be_a_pack_s_is_refused(repo, name):
    assert "cannot name a pack" in repo.hdr("pack", "add", "uv", "--name", name, code=2).stderr


def test_an_edited_copy_is_said_aloud_and_kept_when_it_is_replaced(repo, org):
    repo.hdr("pack", "add", "../org")
    name = ".hdr/packs/org/HDR-003.json"
    repo.write(name, "\ufeff" + json.dumps(json.loads(repo.read(name)), indent=8).replace("\n", "\r\n"))
    repo.write(
        ".hdr/packs/org/pack.toml", "\ufeff" + repo.read(".hdr/packs/org/pack.toml").replace("\n", "\r\n")
    )
    assert repo.hdr("validate").stderr == ""
    repo.write(name, repo.read(name).replace("destroy", "apply"))
    for command in (["validate"], ["check"], ["list"], ["pack", "list"]):
        assert ".hdr/packs/org no longer matches its digest" in repo.hdr(*command).stderr
    kept = repo.hdr("pack", "update").stdout.partition("kept in ")[2].rstrip(".\n")
    assert "apply" in repo.read(f"{kept}/HDR-003.json")
    assert repo.hdr("validate").stderr == ""


def test_a_pack_can_be_removed_even_when_it_is_invalid(repo):
    repo.hdr("pack", "add", "uv")
    repo.write(".hdr/packs/uv/HDR-001.json", "{")
    assert ".hdr/packs/uv/HDR-001.json" in repo.hdr("validate", code=2).stderr
    repo.hdr("pack", "remove", "uv")
    assert not (repo / ".hdr/packs").exists()
    assert "no pack uv" in repo.hdr("pack", "remove", "uv", code=2).stderr


def test_only_the_list_is_for_agents(repo):
    for arguments in (["add", "uv"], ["update"], ["remove", "uv"]):
        assert "is for people" in repo.hdr("pack", *arguments, code=2, env=AGENT).stderr
        assert verdict(repo, f"hdr --root . pack {' '.join(arguments)}") == "DENY"
    assert "git-safety" in repo.hdr("pack", "list", env=AGENT).stdout
    assert verdict(repo, "hdr pack list") == "PASS"


def test_a_pack_s_id_works_wherever_an_id_does(repo, org):
    repo.hdr("pack", "add", "../org")
    assert repo.hdr_json("show", "ORG/3")["title"] == "Nothing is destroyed"
    assert repo.hdr_json("show", "HDR-003")["title"] == "The licence stays"
    assert "org/HDR-003" in repo.hdr("list").stdout
    assert "org/HDR-003" in repo.hdr("check").stdout
    for command in (["retire", "org/HDR-003", "--why", "No"], ["revise", "org/3", "--note", "No"]):
        assert "hdr pack update org" in repo.hdr(*command, code=2).stderr
    added = repo.hdr_json("add", "tool_denied", "--tool", "A", "--title", "A", "--why", "B")
    assert added["id"] == "HDR-006"


def test_a_pack_cannot_retire_the_repository_s_rule(repo, tmp_path):
    old = Repo.create(tmp_path / "old")
    old.rule("HDR-002", NO_DELETING)
    newer = {"schema_version": 1, "id": "HDR-003", "title": "A", "rationale": "B", "supersedes": ["HDR-002"]}
    old.write(".hdr/decisions/HDR-003.json", newer | {"check": {"kind": "tool_denied", "tools": ["A"]}})
    repo.hdr("pack", "add", "../old")
    active = [row["id"] for row in repo.hdr_json("list")["decisions"] if row["status"] == "active"]
    assert active == [*(f"HDR-00{number}" for number in range(1, 6)), "old/HDR-003"]


def test_a_branch_may_update_and_remove_a_pack(repo, org):
    repo.hdr("pack", "add", "../org")
    repo.hdr("pack", "add", "uv")
    base = repo.commit()
    org.rule("HDR-003", NO_DELETING)
    repo.hdr("pack", "update")
    repo.hdr("pack", "remove", "uv")
    repo.git("add", "-A")
    repo.hdr("check", "--staged")
    repo.commit()
    repo.hdr("check", "--base", base)
