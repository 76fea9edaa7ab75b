import pytest

from hdrd.checks.base import Files
from hdrd.decisions.log import load_log
from hdrd.files.view import DISK, Overlay
from hdrd.guard.findings import run_checks
from hdrd.places import Places


@pytest.fixture
def finding(repo):
    """What `hdr check` finds for a rule of this kind."""

    def find(kind, **fields):
        repo.rule("HDR-001", {"kind": kind, **fields})
        return run_checks(repo.root, Places.of())[0]

    return find


@pytest.fixture
def breach(repo):
    """How a change to one path would break a rule of this kind."""

    def judge(name, change, kind, **fields):
        repo.rule("HDR-001", {"kind": kind, **fields})
        (rule,) = load_log(repo.root).rules
        path = str(repo / name)
        before, after = (
            Files(repo.root, view, [Places.of()]) for view in (DISK, Overlay(DISK, {path: change}))
        )
        return rule.check.breach(path, before, after)

    return judge
