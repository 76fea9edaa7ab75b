"""Every registered kind, from `hdr add` to `hdr check --base`. A new kind needs a line in samples.py."""

import json
import shlex
import subprocess

import jsonschema
import pytest

from hdrd.checks import KINDS
from hdrd.checks.base import AtBase, FileCheck
from hdrd.checks.fields import fields_of
from hdrd.decisions.log import load_log
from hdrd.decisions.model import InvalidDecision
from hdrd.decisions.parse import parse_decision
from hdrd.decisions.schema import decision_schema
from hdrd.effects.model import Opaque, Shell
from tests.checks.samples import SAMPLES
from tests.guard.agent import Agent, Workstation, is_calm

RULE = "HDR-001"
every_kind = pytest.mark.parametrize("name", KINDS)


@pytest.fixture
def agent(repo):
    workstation = Workstation()
    yield Agent(workstation, repo)
    workstation.guard.close()


def as_person(repo, command):
    subprocess.run(["bash", "-ec", command], cwd=repo.path, check=True, capture_output=True)


def verdict_on(agent, sample, call):
    return agent.ask(call, Opaque()) if sample.is_tool else agent.ask("Bash", Shell(call))


def finding(repo, *flags):
    return next(
        found for found in repo.hdr_json("check", *flags, code=None)["findings"] if RULE in found.values()
    )


def test_every_kind_has_a_sample():
    assert sorted(SAMPLES) == list(KINDS)


@every_kind
def test_a_kind_describes_itself(name):
    kind = KINDS[name]
    assert kind.__struct_config__.tag == name
    assert kind.__doc__ and kind.example
    assert [field.name for field in fields_of(kind) if field.flag and not field.help] == []


@every_kind
def test_a_kind_keeps_the_contract(name, repo, agent):
    kind, sample = KINDS[name], SAMPLES[name]
    repo.write(".hdr/.gitignore", "runs/\n")
    as_person(repo, sample.setup)
    added = repo.hdr("add", name, *shlex.split(kind.example), "--title", "A rule", "--why", "A reason.")
    assert added.stdout.startswith(f"Added {RULE}")
    assert [line for line in added.stderr.splitlines() if "first file of schema 3" not in line] == []
    assert_the_file_fits_the_json_schema(json.loads(repo.read(f".hdr/decisions/{RULE}.json")))
    assert repo.hdr("validate").stdout.startswith("PASS: 1 current")
    base = repo.commit()
    agent.start()

    if sample.first:
        agent.shell(sample.first)
    (assert_the_stop_waits if sample.is_due_at_stop else assert_the_call_is_denied)(agent, sample)
    is_about_files = issubclass(kind, FileCheck)
    if said_or(sample.is_found_afterwards, is_about_files and not sample.is_due_at_stop):
        assert_a_hidden_breach_is_found_and_restored(repo, agent, sample)
        assert is_calm(agent.script(sample.keeps))
    head = repo.commit(sample.commit_message)
    repo.hdr("check", "--base", base)

    if said_or(sample.shows_on_a_branch, is_about_files):
        # A duty that was met on this branch stays met, so its breach needs a branch of its own.
        base = head if sample.is_due_at_stop else base
        as_person(repo, sample.breaks)
        repo.commit(sample.commit_message)
        found = finding(repo, "--base", base)
        if is_about_files and load_log(repo.root).rules[0].check.traits.at_base is AtBase.LISTED:
            assert found["status"] == "PASS" and f"since {base}" in found["message"]
        else:
            assert found["status"] == "FAIL" and found["repair"]


def assert_the_file_fits_the_json_schema(document):
    validator = jsonschema.Draft202012Validator(decision_schema())
    validator.validate(document)
    try:
        fits_schema_2 = bool(parse_decision(json.dumps(document | {"schema_version": 2}).encode(), ""))
    except InvalidDecision:
        fits_schema_2 = False
    assert validator.is_valid(document | {"schema_version": 2}) == fits_schema_2


def said_or(said, default):
    return default if said is None else said


def assert_the_call_is_denied(agent, sample):
    denial = verdict_on(agent, sample, sample.breaks)
    assert RULE in denial.decisions and "A reason." in "".join(denial.objections)
    assert is_calm(verdict_on(agent, sample, sample.keeps))


def assert_the_stop_waits(agent, sample):
    assert is_calm(agent.stop())
    assert agent.shell(sample.breaks).objections == []
    refusal = agent.stop()
    assert RULE in refusal.decisions and "A reason." in "".join(refusal.objections)
    agent.shell(sample.keeps)
    assert is_calm(agent.stop())


def assert_a_hidden_breach_is_found_and_restored(repo, agent, sample):
    assert RULE in agent.script(sample.breaks).decisions
    assert RULE in agent.stop().decisions
    repo.hdr("restore")
    assert repo.git("status", "--short") == ""
    assert is_calm(agent.look()) and is_calm(agent.stop())
