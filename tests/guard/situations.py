"""Repositories in the middle of a team's work."""

import json

MIGRATION = "migrations/001_init.sql"
RULE = ".hdr/decisions/HDR-005.json"


def config(mode="strict", port=80):
    """Long enough for git to merge a change at each end."""
    return json.dumps({"mode": mode, "a": 1, "b": 2, "c": 3, "d": 4, "port": port}, indent=2) + "\n"


def with_long_config(agent):
    agent.repo.write("config.json", config())
    agent.repo.commit()
    agent.look()
    return agent


def on_branch(repo, name, files):
    """A teammate's commit on a new branch."""
    start = repo.git("branch", "--show-current").strip()
    repo.git("switch", "-qc", name)
    for path, content in files.items():
        repo.write(path, content)
    repo.commit(name)
    repo.git("switch", "-q", start or "-")


def both_change(agent, path, theirs, ours):
    on_branch(agent.repo, "side", {path: theirs})
    agent.repo.write(path, ours)
    agent.repo.commit("ours")
    agent.look()


def revised(repo, why):
    document = json.loads(repo.read(RULE))
    document["history"].append(document["history"][0] | {"rationale": why})
    return document


def no_requests(agent):
    agent.repo.write("src/app.py", "".join(f"x{n} = {n}\n" for n in range(20)))
    agent.repo.rule("HDR-006", {"kind": "text_absent", "paths": ["src/**"], "pattern": "import requests"})
    agent.repo.commit()
    agent.look()


def lockfile_rule(agent):
    agent.repo.write("uv.lock", "v = 1\n")
    agent.repo.rule("HDR-006", {"kind": "agent_read_only", "paths": ["uv.lock"], "written_by": ["uv lock"]})
    agent.repo.commit()
    agent.look()
