import pytest

from hdrd.harnesses.codex_trust import list_hooks


@pytest.mark.parametrize(
    "behaviour",
    ["exit 2", "echo usage", "exec sleep 600", """echo '{"id": "hooks", "error": {}}'; exec sleep 600"""],
)
def test_a_codex_that_cannot_say_gives_no_listing(repo, behaviour):
    program = repo.write("codex", f"#!/bin/sh\n{behaviour}\n")
    program.chmod(0o755)
    assert list_hooks(str(program), repo.root, timeout=0.5) is None
