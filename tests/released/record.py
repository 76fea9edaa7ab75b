"""Writes `data/` from an installed release: python -m tests.released.record VENV/bin

The data describes commit c091890. Record it again only from that commit, to pin more of it.
"""

import hashlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.released import probe, snapshot
from tests.released.session import Session
from tests.support import Repo

_RECORD = """# {title}

- **Status:** Accepted
- **Date:** 2026-01-05
- **Enforced by:** HDR-004

## Context

Reads are slow. See [the first record](0001-cache-prices.md).

## Decision

{title}, for a minute.

## Affected paths

- `src/**`

## Invariants

- Every key has a TTL.

## Post-conditions

- A second read is served from the cache.

## Admissibility

- No cache without a TTL.

## Guard tests

- `tests/test_cache.py`

Claims:
  - claim: Most reads hit the cache
    observable: hit rate
    threshold: '> 85%'
    verify_after: 2020-05-01
"""


def hdr(repo, *arguments):
    subprocess.run(["hdr", *arguments], cwd=repo.path, check=True, stdout=subprocess.DEVNULL)


def start_project(repo):
    repo.write("migrations/001_init.sql", "create table orders (id int);\n")
    repo.write("migrations/002_users.sql", "create table users (id int);\n")
    repo.write("config.json", '{"mode": "strict", "port": 80}\n')
    repo.write("src/cache.py", "TTL = 60\n")
    repo.write("docs/adr/0001-cache-prices.md", _RECORD.format(title="Cache prices"))
    pinned = hashlib.sha256(repo.write("LICENSE", "Free to use.\n").read_bytes()).hexdigest()
    hdr(repo, "init")
    for title, *check in (
        ("Migrations are final", "append_only", "--path", "migrations"),
        (
            "Orders are validated",
            "json_equals",
            "--path=config.json",
            "--pointer=/mode",
            '--expected="strict"',
        ),
        ("The licence stays", "file_sha256", "--path", "LICENSE", "--sha256", pinned),
        ("No fetching", "tool_denied", "--tool", "WebFetch"),
    ):
        hdr(repo, "add", *check, "--title", title, "--why", "It was agreed.")
    hdr(repo, "baseline", "0001-cache-prices")
    hdr(repo, "measure", "0001-cache-prices", "--verdict", "accepted", "--summary", "Reads take 2 ms.")
    hdr(repo, "note", "The staging database is rebuilt every night.")
    repo.commit("Start")
    hdr(repo, "check")


def work(repo):
    agent = Session(repo, "agent")
    agent.send("SessionStart", source="startup")
    assert agent.before("WebFetch", url="https://example.com")

    # A taint: the branch holds an agent's violation.
    agent.run("git switch -qc tainted")
    assert agent.run_unforeseen("echo Mine. > LICENSE && git commit -qam Relicense")
    assert not agent.run("git switch -q main")

    # A person's rewrite, and a person's edit that only hdr's kept content will hold.
    repo.write("migrations/002_users.sql", "create table people (id int);\n")
    repo.write("config.json", '{"mode": "strict", "port": 8080}\n')
    agent.run("true")

    agent.run("echo 'create table drafts (id int);' > migrations/003_draft.sql")
    assert agent.run_unforeseen("""echo '{"mode": "lax"}' > config.json""")
    Session(repo, "with-job").run("python3 -c pass", run_in_background=True)
    assert not Session(repo, "mid-call").before("mcp__runner__run", "open-call")


def record_state(top):
    with probe.instance(top):
        os.environ.update(dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-01-05T12:00:00Z"))
        repo = Repo.create(top / "repo")
        start_project(repo)
        work(repo)
    snapshot.pack(top)


def record_settings(top):
    files = {}
    with probe.instance(top):
        for mode, flags in (("required", []), ("optional", ["--optional"])):
            repo = Repo.create(top / mode)
            for harness, path in probe.PROJECT_SETTINGS.items():
                hdr(repo, "install", harness, "--project", *flags)
                files[f"{mode}/{path}"] = repo.read(path)
    snapshot.write_archive("settings.txt", files)


def main(scripts):
    probe.SCRIPTS = Path(scripts).absolute()
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder).resolve()
        record_state(top / "state")
        record_settings(top / "settings")
        for topic in probe.TOPICS:
            (snapshot.DATA / f"{topic}.txt").write_text("\n".join(probe.facts(topic, top / topic)) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
