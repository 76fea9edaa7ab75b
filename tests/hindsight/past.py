"""Transcripts in the shapes that the real programs write, and commits with dates."""

import json
import os
import re
import subprocess
import uuid
from pathlib import Path

DAY = "2024-03-05T12:00:00.000Z"


def commit_on(repo, day, message="Work"):
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{day}T12:00:00Z")
    repo.git("add", "-A")
    subprocess.run(["git", "commit", "-qm", message], cwd=repo.path, env=os.environ | dates, check=True)


def write_lines(path, entries):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        file.writelines(json.dumps(entry) + "\n" for entry in entries)
    return path


def claude_call(cwd, tool, given, *, time=DAY, branch="main", result=None, told="Done."):
    """A call and its result."""
    call_id, common = f"toolu_{uuid.uuid4().hex}", {"cwd": str(cwd), "timestamp": time, "gitBranch": branch}
    use = {"type": "tool_use", "id": call_id, "name": tool, "input": given}
    answer = {"type": "tool_result", "tool_use_id": call_id, "content": told}
    return [
        {"type": "assistant", "message": {"content": [use]}, **common},
        {"type": "user", "message": {"content": [answer]}, "toolUseResult": result, **common},
    ]


def claude_session(start, calls, name="session", folder=None):
    project = Path(folder or Path.home() / ".claude") / "projects" / re.sub("[^a-zA-Z0-9]", "-", str(start))
    return write_lines(project / f"{name}.jsonl", (entry for call in calls for entry in call))


def codex_call(tool, given):
    call = {"call_id": uuid.uuid4().hex, "name": tool}
    if isinstance(given, str):
        return {"type": "custom_tool_call", "input": given, **call}
    return {"type": "function_call", "arguments": json.dumps(given), **call}


def codex_session(start, payloads, name="rollout", folder=None, time=DAY):
    head = {"type": "session_meta", "timestamp": time, "payload": {"cwd": str(start)}}
    rest = ({"type": "response_item", "timestamp": time, "payload": payload} for payload in payloads)
    path = Path(folder or Path.home() / ".codex") / f"sessions/2024/03/05/{name}.jsonl"
    return write_lines(path, (entry for part in ([head], rest) for entry in part))
