"""The contract that every registered harness keeps."""

import json
import os
import shutil

import pytest

from hdrd.daemon import protocol
from hdrd.events import Verdict
from hdrd.files.view import DISK
from hdrd.harnesses import EVENTS, HARNESSES
from hdrd.places import Places
from tests.daemon.support import run_hook, stand_in_daemon
from tests.harnesses.samples import SAMPLES
from tests.support import BIN

MIGRATION = "migrations/001_init.sql"


@pytest.fixture(params=HARNESSES)
def harness(request):
    return HARNESSES[request.param]


@pytest.fixture
def sample(harness):
    assert harness.name in SAMPLES, f"add a sample for {harness.name} to tests/harnesses/samples.py"
    return SAMPLES[harness.name]


def test_from_install_to_uninstall(harness, sample, repo, tmp_path, monkeypatch):
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{tmp_path}")  # No real harness for doctor to question.
    root, name = repo.stock().root, harness.name

    repo.hdr("install", name, "--project")
    repo.commit("Adopt hdr")
    registration = harness.registration(DISK, root, Places.of())
    assert registration.events == set(harness.events) >= set(EVENTS)
    assert registration.sources == (f"{root}/{sample.project_file}",)
    assert registration.fails_closed and not registration.problems
    statuses = {finding["id"]: finding["status"] for finding in repo.hdr_json("doctor")["findings"]}
    assert statuses[f"HARNESS-{name.upper()}"] == "PASS"

    def send(event, payload):
        """Run the command that the settings hold for this event."""
        (words,) = (hook.words for hook in registration.hooks if hook.event == event)
        done = run_hook(sample.encoded(payload), *words[1:], client=words[0], cwd=root)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    briefing = send("SessionStart", sample.event(root, "SessionStart", source="startup"))
    assert "Migrations are final" in str(briefing)
    assert send("Stop", sample.event(root, "Stop")) == {}

    overwrite = sample.shell(root, "PreToolUse", "overwrite", f"echo drop > {MIGRATION}")
    for forbidden in (sample.write(root, MIGRATION), overwrite):
        denial = sample.denial(send("PreToolUse", forbidden))
        assert "HDR-001" in denial and "They have run." in denial

    assert send("PreToolUse", sample.shell(root, "PreToolUse", "script", "./tidy")) == {}
    repo.write(MIGRATION, "drop\n")
    report = sample.report(send("PostToolUse", sample.shell(root, "PostToolUse", "script", "./tidy")))
    assert "HDR-001" in report and MIGRATION in report
    assert "HDR-001" in sample.refused_stop(send("Stop", sample.event(root, "Stop")))
    repo.hdr("restore")
    assert send("Stop", sample.event(root, "Stop")) == {}

    assert "for people" in repo.hdr("uninstall", name, "--project", env={sample.marker: "1"}, code=2).stderr
    repo.hdr("uninstall", name, "--project")
    assert not (repo / sample.project_file).exists()
    assert not harness.registration(DISK, root, Places.of()).events


def test_init_writes_a_rule_that_keeps_it_registered(harness, sample, repo):
    repo.hdr("init", "--harness", harness.name)
    repo.hdr("check")
    (repo / sample.project_file).unlink()
    assert f"hdr install {harness.name} --project" in str(repo.hdr_json("check", code=1))


def test_user_settings_are_where_the_harness_looks(harness, sample, isolated):
    assert harness.user(Places.of()).settings == f"{isolated}/{sample.user_file}"


def test_the_client_forwards_its_variables(harness, repo):
    variables = {name: f"/{name}" for name in (harness.folder_variable, harness.project_variable) if name}
    with stand_in_daemon(lambda link: link.sendall(protocol.encode_reply(b"A", b"{}"))) as requests:
        run_hook(b"{}", harness.name, cwd=repo.root, env=os.environ | variables)
    forwarded = protocol.decode_environment(requests[0].environment)
    assert variables.items() <= forwarded.items(), "the client forwards names that end in _HOME or _DIR"
    if harness.folder_variable:
        assert harness.user(Places.of(forwarded)).settings.startswith(f"/{harness.folder_variable}/")


def test_a_question_is_asked_only_where_it_can_be_and_is_otherwise_a_denial(harness, sample):
    event = harness.parse(sample.encoded(sample.shell("/repo", "PreToolUse", "call", "ls")), {})
    assert event.can_ask == sample.can_ask
    reply = json.loads(harness.reply(event, Verdict(questions=["May it?"])))
    assert "May it?" in str(reply)
    assert ("'ask'" in str(reply), bool(sample.denial(reply))) == (sample.can_ask, not sample.can_ask)

    event.can_ask = not sample.can_ask
    assert sample.denial(json.loads(harness.reply(event, Verdict(questions=["May it?"])))) == "May it?"
