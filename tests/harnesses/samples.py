"""What each harness sends and how it reads a reply, written out here rather than taken from its module."""

import itertools
import json

_TICKS = itertools.count()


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


class Timestamped(Sample):
    def event(self, root, name, **fields):
        return super().event(root, name, timestamp=f"2026-01-05T10:00:00.{next(_TICKS):06}Z", **fields)

    def report(self, reply):
        assert "decision" not in reply
        return reply["hookSpecificOutput"]["additionalContext"]

    def refused_stop(self, reply):
        return Sample.report(self, reply)


class Copilot(Timestamped):
    project_file, user_file = ".github/hooks/hdr.json", ".copilot/hooks/hdr.json"
    marker = "COPILOT_CLI"
    shell_tool = "Bash"
    can_ask = True

    def call(self, root, name, call_id, tool, given):
        return self.event(root, name, tool_name=tool, tool_input=given)

    def write(self, root, path):
        return self.call(root, "PreToolUse", "", "Write", {"path": path, "file_text": "drop\n"})

    def report(self, reply):
        assert "decision" not in reply
        return reply["additionalContext"]


class VsCode(Timestamped):
    """Its own agent, which reads Copilot's file. From its documentation."""

    shell_tool = "run_in_terminal"

    def event(self, root, name, **fields):
        sent = super().event(root, name, **fields)
        return {"hookEventName": sent.pop("hook_event_name"), "sessionId": sent.pop("session_id"), **sent}

    def write(self, root, path):
        given = {"filePath": f"{root}/{path}", "content": "drop\n"}
        return self.call(root, "PreToolUse", "write", "create_file", given)

    def refused_stop(self, reply):
        return Sample.report(self, reply.get("hookSpecificOutput", {}))


class Cursor(Sample):
    """From its documentation."""

    project_file = user_file = ".cursor/hooks.json"
    marker = "CURSOR_AGENT"
    shell_tool = "Shell"

    def event(self, root, name, **fields):
        sent = {"conversation_id": "session", "cursor_version": "2.4.0", "workspace_roots": [root]}
        sent |= {"generation_id": f"generation {next(_TICKS)}"}
        return {"hook_event_name": name[0].lower() + name[1:], **sent, **fields}

    def write(self, root, path):
        given = {"file_path": f"{root}/{path}", "content": "drop\n"}
        return self.call(root, "PreToolUse", "write", "Write", given)

    def denial(self, reply):
        return reply["agent_message"] if reply.get("permission") == "deny" else ""

    def report(self, reply):
        return reply["additional_context"]

    def refused_stop(self, reply):
        return reply.get("followup_message", "")


class Gemini(Timestamped):
    project_file = user_file = ".gemini/settings.json"
    marker = "GEMINI_CLI"
    shell_tool = "run_shell_command"

    def event(self, root, name, **fields):
        own = {"PreToolUse": "BeforeTool", "PostToolUse": "AfterTool", "Stop": "AfterAgent"}
        return super().event(root, own.get(name, name), **fields)

    def call(self, root, name, call_id, tool, given):
        return self.event(root, name, tool_name=tool, tool_input=given)

    def write(self, root, path):
        return self.call(root, "PreToolUse", "", "write_file", {"file_path": path, "content": "drop\n"})

    def denial(self, reply):
        return reply["reason"] if reply.get("decision") == "deny" else ""


class Qwen(Timestamped):
    project_file = user_file = ".qwen/settings.json"
    marker = "QWEN_CODE"
    shell_tool = "run_shell_command"
    can_ask = True

    def event(self, root, name, **fields):
        # Some versions say from the first Stop on that one was refused.
        return super().event(root, name, permission_mode="yolo", stop_hook_active=True, **fields)

    def write(self, root, path):
        given = {"file_path": f"{root}/{path}", "content": "drop\n"}
        return self.call(root, "PreToolUse", "write", "write_file", given)


SAMPLES = {
    sample.__name__.lower(): sample()
    for sample in (Claude, Codex, Opencode, Pi, Copilot, Cursor, Gemini, Qwen)
}
