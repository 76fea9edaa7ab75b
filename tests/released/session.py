"""A Claude Code session that speaks to hdr only through the client program."""

import json
import subprocess
import uuid


class Session:
    def __init__(self, repo, name, client=("hdr-hook",)):
        self.repo, self.name, self.client = repo, name, client

    def send(self, event, **fields):
        payload = {"session_id": self.name, "cwd": self.repo.root, "hook_event_name": event, **fields}
        done = subprocess.run(
            [*self.client, "claude", event],
            input=json.dumps(payload),
            cwd=self.repo.path,
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert done.returncode == 0 and "could not check" not in done.stdout, done.stderr
        return json.loads(done.stdout)

    def before(self, tool, call="", **given):
        """Why the call is denied; empty if it is not."""
        call = call or str(uuid.uuid4())
        reply = self.send("PreToolUse", tool_name=tool, tool_input=given, tool_use_id=call)
        specific = reply.get("hookSpecificOutput", {})
        return specific["permissionDecisionReason"] if specific.get("permissionDecision") == "deny" else ""

    def after(self, tool, call, **given):
        """What the agent is told to put right; empty if nothing."""
        reply = self.send("PostToolUse", tool_name=tool, tool_input=given, tool_use_id=call, tool_response={})
        return reply.get("reason", "")

    def stop(self):
        """Why the session may not stop; empty if it may."""
        return self.send("Stop").get("reason", "")

    def run(self, command, tool="Bash", **given):
        call = str(uuid.uuid4())
        assert self.before(tool, call, command=command, **given) == ""
        subprocess.run(command, shell=True, cwd=self.repo.path, check=True, capture_output=True)
        return self.after(tool, call, command=command, **given)

    def run_unforeseen(self, command):
        return self.run(command, "mcp__runner__run")
