"""A sample for each check kind, which test_contract.py runs. The rule is the kind's own `example`."""

from typing import NamedTuple


class Sample(NamedTuple):
    setup: str
    """A shell command after which the rule holds."""
    breaks: str
    """A shell command that breaks the rule, or the name of a tool."""
    keeps: str
    """One that comes close and does not."""
    is_tool: bool = False
    first: str = ""
    """A shell command that the agent really runs beforehand, such as the change that calls for a check."""
    is_due_at_stop: bool = False
    """`breaks` is let through and really runs. The Stop is then refused, until `keeps` has run."""
    is_found_afterwards: bool | None = None
    """A `breaks` that was not foreseen is reported, and `hdr restore` undoes it. By default, if the kind is a
    `FileCheck` that is not due at Stop."""
    shows_on_a_branch: bool | None = None
    """`hdr check --base` finds a committed `breaks`. By default, if the kind is a `FileCheck`."""
    commit_message: str = "Work"
    """For the commits that the test itself makes under the rule."""


_HOOKS = Sample(
    "hdr install claude --project", "echo {} > .claude/settings.json", "echo {} > .claude/other.json"
)
SAMPLES = {
    "agent_read_only": Sample(
        "mkdir -p src/generated; echo a > src/generated/a.py",
        "echo b > src/generated/a.py",
        "echo b > src/b.py",
    ),
    "append_only": Sample(
        "mkdir migrations; echo a > migrations/1.sql",
        "echo b >> migrations/1.sql",
        "echo b > migrations/2.sql",
    ),
    "changed_together": Sample(
        "mkdir src; echo a > src/a.py",
        "echo b >> src/a.py",
        "mkdir .changeset; echo Work > .changeset/work.md",
        is_due_at_stop=True,
        is_found_afterwards=False,
    ),
    "branch_protected": Sample("", "git push origin HEAD:main", "git push origin HEAD:topic"),
    "claude_hook": _HOOKS,
    "code_absent": Sample(
        "mkdir src; echo 'run()' > src/a.ts",
        "echo 'console.log(1)' >> src/a.ts",
        "echo '// console.log(1)' >> src/a.ts",
    ),
    "command_required": Sample(
        "mkdir src; echo a > src/a.py; echo lint: > Makefile",
        "echo b >> src/a.py",
        "make lint",
        is_due_at_stop=True,
        is_found_afterwards=False,
        shows_on_a_branch=False,
    ),
    "command_denied": Sample("", "git stash -u", "git stash list"),
    "file_sha256": Sample("echo Free > LICENSE", "echo Paid > LICENSE", "echo Free > LICENSE"),
    "git_text": Sample(
        "",
        "git commit --allow-empty -m 'Did things'",
        "git commit --allow-empty -m 'fix: things'",
        shows_on_a_branch=True,
        commit_message="feat: work",
    ),
    "hdr_hooks": _HOOKS,
    "json_equals": Sample(
        """echo '{"private": true}' > package.json""",
        """echo '{"private": 1}' > package.json""",
        """echo '{"private": true, "name": "a"}' > package.json""",
    ),
    "path_absent": Sample(
        "mkdir web; touch web/a.js", "touch web/package-lock.json", "touch web/package.json"
    ),
    "path_exists": Sample("echo a > uv.lock", "rm uv.lock", "echo b > uv.lock"),
    "read_denied": Sample("touch .env .env.example", "cat .env", "cat .env.example"),
    "text_absent": Sample(
        "mkdir src; echo pass > src/a.py", "echo import requests >> src/a.py", "echo import httpx >> src/a.py"
    ),
    "text_present": Sample(
        "mkdir src; echo '# SPDX-License-Identifier: MIT' > src/a.py",
        "echo pass > src/a.py",
        "echo pass >> src/a.py",
    ),
    "tool_denied": Sample("", "WebFetch", "WebSearch", is_tool=True),
    "value_equals": Sample(
        "echo 'tool.mypy.strict = true' > pyproject.toml",
        "sed -i s/true/false/ pyproject.toml",
        "echo 'tool.ruff.fix = true' >> pyproject.toml",
    ),
}
