"""What each harness sends and how it reads a reply, written out here rather than taken from its module."""

import json


class Sample:
    """The shared dialect. A harness with another one overrides these members."""

    project_file: str
    user_file: str
    """Under the home folder."""
    marker: str
    """A variable in the agent's shell."""
    shell_tool = "bash"
    can_ask = False

    def event(self, root, name, **fields):
        return {"hook_event_name": name, "session_id": "session", "cwd": root, **fields}

    def call(self, root, name, call_id, tool, given):
        return self.event(root, name, tool_name=tool, tool_input=given, tool_use_id=call_id)

    def shell(self, root, name, call_id, command):
        return self.call(root, name, call_id, self.shell_tool, {"command": command})

    def write(self, root, path):
        """A file tool that is about to overwrite `path`."""
        return self.call(root, "PreToolUse", "write", "write", {"path": path, "content": "drop\n"})

    def denial(self, reply):
        specific = reply.get("hookSpecificOutput", {})
        return specific["permissionDecisionReason"] if specific.get("permissionDecision") == "deny" else ""

    def report(self, reply):
        return reply["reason"] if reply.get("decision") == "block" else ""

    def refused_stop(self, reply):
        return self.report(reply)

    def encoded(self, payload):
        return json.dumps(payload).encode()


class Claude(Sample):
    project_file = user_file = ".claude/settings.json"
    marker = "CLAUDECODE"
    shell_tool = "Bash"
    can_ask = True

    def call(self, *arguments):
        return super().call(*arguments) | {"permission_mode": "default"}

    def write(self, root, path):
        given = {"file_path": f"{root}/{path}", "content": "drop\n"}
        return self.call(root, "PreToolUse", "write", "Write", given)


class Codex(Sample):
    project_file = user_file = ".codex/hooks.json"
    marker = "CODEX_THREAD_ID"
    shell_tool = "Bash"

    def call(self, *arguments):
        return super().call(*arguments) | {"permission_mode": "default", "turn_id": "turn"}

    def write(self, root, path):
        patch = f"*** Begin Patch\n*** Add File: {path}\n+drop\n*** End Patch\n"
        return self.call(root, "PreToolUse", "write", "apply_patch", {"command": patch})


class Opencode(Sample):
    project_file, user_file = ".opencode/plugins/hdr.ts", ".config/opencode/plugins/hdr.ts"
    marker = "HDR_AGENT"

    def write(self, root, path):
        given = {"filePath": f"{root}/{path}", "content": "drop\n"}
        return self.call(root, "PreToolUse", "write", "write", given)


class Pi(Sample):
    project_file, user_file = ".pi/extensions/hdr.ts", ".pi/agent/extensions/hdr.ts"
    marker = "HDR_AGENT"
    can_ask = True

    def call(self, *arguments):
        return super().call(*arguments) | {"can_ask": True}


SAMPLES = {"claude": Claude(), "codex": Codex(), "opencode": Opencode(), "pi": Pi()}
