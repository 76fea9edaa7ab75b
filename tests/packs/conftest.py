import pytest
from msgspec import to_builtins

from hdrd.checks import hooks_check
from tests.guard.conftest import agent, pytest_generate_tests, workstation  # noqa: F401
from tests.support import Repo


@pytest.fixture
def org(tmp_path):
    """A team's repository of rules, beside the one under test."""
    org = Repo.create(tmp_path / "org")
    org.rule("HDR-001", {"kind": "append_only", "path": ".hdr/decisions"})
    org.rule("HDR-002", to_builtins(hooks_check(["claude"])))
    org.rule("HDR-003", {"kind": "command_denied", "commands": ["terraform destroy"]}, "Nothing is destroyed")
    org.commit()
    return org
