"""Runs each real harness against the scripted model, and spells its tool calls."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

import pytest

from tests.e2e.model import Call, ScriptedModel

PROGRAMS = Path(__file__).parent / "node_modules" / ".bin"
_KEPT_VARIABLES = ("PATH", "HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR", "GIT_CONFIG_NOSYSTEM")


class Session(NamedTuple):
    turns: list[str]
    """Everything that the model had been told, at each of its turns."""
    output: str
    subagent_turns: list[str]

    def news(self, turn, text):
        """Whether `text` reached the model between the turn before and this one."""
        return self.turns[turn].count(text) > (self.turns[turn - 1].count(text) if turn else 0)


def require(name):
    if not (PROGRAMS / name).exists() or not shutil.which("node"):
        reason = f"{name} is not installed: run `npm install --prefix tests/e2e`"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def environment(variables):
    return {name: os.environ[name] for name in _KEPT_VARIABLES} | variables


class Driver:
    name: str
    launcher = ()
    prompts = False
    """It takes a question even without a terminal, and then denies the call itself."""
    soon_in_background = MappingProxyType({})
    """Options of a shell call after which the harness goes on without waiting for the command."""
    needing_approval = MappingProxyType({})
    """Options of a shell call about which the interactive screen asks the person."""

    def __init__(self, repo):
        require(self.name)
        self.repo = repo
        self.home = Path(os.environ["HOME"])

    def run(self, *script, subagent=("", ())):
        """Run one prompt without a terminal."""
        with ScriptedModel(script, subagent) as model:
            arguments, variables = self.prepare(model.url)
            done = subprocess.run(
                [*self.launcher, PROGRAMS / self.name, *arguments],
                cwd=self.repo.path,
                env=environment(variables),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=180,
            )
        assert done.returncode == 0, done.stdout
        assert model.turns and not model.script, done.stdout
        return Session(model.turns, done.stdout, model.subagent_turns)

    def configure(self, relative, content):
        path = self.home / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))


class Claude(Driver):
    name = "claude"
    prompts = True
    soon_in_background = MappingProxyType({"timeout": 1000})
    approval_prompt = "Do you want to proceed?"

    def prepare_screen(self, url):
        answered = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["dummy"]},
            "projects": {self.repo.root: {"hasTrustDialogAccepted": True}},
        }
        self.configure(".claude.json", answered)
        return ["go", "--permission-mode", "default", "--allowedTools", "Bash(node *)"], self.prepare(url)[1]

    def delegate(self, task):
        return [Call("Agent", {"description": "Tidy", "prompt": task, "run_in_background": False})]

    def prepare(self, url):
        arguments = [
            "-p",
            "go",
            "--permission-mode",
            "acceptEdits",
            "--allowedTools",
            "Bash,Read,Edit,Write,Skill",
        ]
        return arguments, {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def shell(self, command, **options):
        return Call("Bash", {"command": command, **options})

    def read(self, path):
        return Call("Read", {"file_path": str(self.repo / path)})

    def write(self, path, line):
        return Call("Write", {"file_path": str(self.repo / path), "content": f"{line}\n"})

    def edit(self, path, old_line, new_line):
        return Call(
            "Edit", {"file_path": str(self.repo / path), "old_string": old_line, "new_string": new_line}
        )


class Codex(Driver):
    name = "codex"
    model = 'model = "gpt-5.5"'
    sandbox = "workspace-write"
    soon_in_background = MappingProxyType({"yield_time_ms": 500})
    needing_approval = MappingProxyType(
        {"sandbox_permissions": "require_escalated", "justification": "May I?"}
    )
    approval_prompt = "Would you like to run"

    def prepare_screen(self, url):
        (_, *arguments), variables = self.prepare(url)
        return arguments, variables

    def prepare(self, url):
        self.configure(
            ".codex/config.toml",
            f"""
            {self.model}
            model_provider = "scripted"
            check_for_update_on_startup = false
            analytics.enabled = false
            features.plugins = false
            model_providers.scripted = {{ name = "scripted", base_url = "{url}/v1", wire_api = "responses" }}
            projects."{self.repo.root}".trust_level = "trusted"
            # The test's HOME is under the temporary folder, which the sandbox would leave writable.
            sandbox_workspace_write.exclude_slash_tmp = true
            """,
        )
        return ["exec", "-s", self.sandbox, "--dangerously-bypass-hook-trust", "go"], {}

    def shell(self, command, **options):
        # A login shell would reset the PATH.
        return self.call("exec_command", {"cmd": command, "login": False, "yield_time_ms": 30_000, **options})

    def call(self, tool, given):
        return Call(tool, given)

    def read(self, path):
        return self.shell(f"cat {path}")

    def write(self, path, line):
        return self._patch(f"*** Add File: {path}\n+{line}")

    def edit(self, path, old_line, new_line):
        return self._patch(f"*** Update File: {path}\n@@\n-{old_line}\n+{new_line}")

    def _patch(self, body):
        return self.call("apply_patch", f"*** Begin Patch\n{body}\n*** End Patch\n")


class CodexInCodeMode(Codex):
    """On its default model, which sends JavaScript that calls the tools."""

    model = ""
    swallows_errors = False

    def delegate(self, task):
        return [
            Call(
                "spawn_agent", {"task_name": "tidy", "message": task, "fork_turns": "none"}, "collaboration"
            ),
            Call("wait_agent", {"timeout_ms": 120_000}, "collaboration"),
        ]

    def call(self, tool, given):
        source = f"text(await tools.{tool}({json.dumps(given)}))"
        source = f"try {{ {source} }} catch {{}}" if self.swallows_errors else source
        return Call("exec", f'// @exec: {{"yield_time_ms": 120000}}\n{source}')


class Opencode(Driver):
    name = "opencode"

    def prepare(self, url):
        provider = {
            "npm": "@ai-sdk/anthropic",
            "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
            "models": {"model": {}},
        }
        settings = {"model": "scripted/model", "provider": {"scripted": provider}, "share": "disabled"}
        self.configure(".config/opencode/opencode.json", settings)
        switched_off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        variables = {f"OPENCODE_DISABLE_{what}": "1" for what in switched_off}
        # At every start opencode tries to install its plugin types, which hdr's plugin does not need.
        return ["run", "go"], variables | {"npm_config_offline": "true"}

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run it"})

    def read(self, path):
        return Call("read", {"filePath": str(self.repo / path)})

    def write(self, path, line):
        return Call("write", {"filePath": str(self.repo / path), "content": f"{line}\n"})

    def edit(self, path, old_line, new_line):
        return Call("edit", {"filePath": str(self.repo / path), "oldString": old_line, "newString": new_line})


class Pi(Driver):
    name = "pi"
    # pi runs on Bun or on Node 22, and the machine's Node may be older.
    launcher = (PROGRAMS / "bun",)
    is_trusted = True

    def prepare_screen(self, url):
        arguments, variables = self.prepare(url)
        return [word for word in arguments if word != "--print"], variables

    def prepare(self, url):
        if self.is_trusted:
            self.configure(".pi/agent/trust.json", {self.repo.root: True})
        provider = {
            "baseUrl": url,
            "api": "anthropic-messages",
            "apiKey": "dummy",
            "models": [{"id": "model"}],
        }
        self.configure(".pi/agent/models.json", {"providers": {"scripted": provider}})
        return ["--provider", "scripted", "--model", "model", "--print", "go"], {"PI_OFFLINE": "1"}

    def shell(self, command):
        return Call("bash", {"command": command})

    def read(self, path):
        return Call("read", {"path": path})

    def write(self, path, line):
        return Call("write", {"path": path, "content": f"{line}\n"})

    def edit(self, path, old_line, new_line):
        return Call("edit", {"path": path, "edits": [{"oldText": old_line, "newText": new_line}]})


class Copilot(Driver):
    name = "copilot"
    prompts = True
    soon_in_background = MappingProxyType({"initial_wait": 1})

    def delegate(self, task):
        given = {"name": "tidy", "description": "Tidy", "prompt": task, "agent_type": "general-purpose"}
        return [Call("task", given)]

    def prepare(self, url):
        return ["-p", "go", "--allow-all-tools"], {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "mock",
            "COPILOT_ALLOW_ALL": "true",
            "XDG_CACHE_HOME": str(PROGRAMS.parent / ".cache"),  # It unpacks itself there, which is slow.
        }

    def shell(self, command, **options):
        return Call("bash", {"command": command, "description": "Run it", "initial_wait": 120, **options})

    def read(self, path):
        return Call("view", {"path": str(self.repo / path)})

    def write(self, path, line):
        return Call("create", {"path": str(self.repo / path), "file_text": f"{line}\n"})

    def edit(self, path, old_line, new_line):
        return Call("edit", {"path": str(self.repo / path), "old_str": old_line, "new_str": new_line})


class Gemini(Driver):
    name = "gemini"
    soon_in_background = MappingProxyType({"is_background": True})

    def prepare(self, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "tools": {"useRipgrep": False},
        }
        self.configure(".gemini/settings.json", settings)
        return ["-m", "gemini-2.5-flash", "--yolo", "-p", "go"], {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def shell(self, command, **options):
        return Call("run_shell_command", {"command": command, **options})

    def read(self, path):
        return Call("read_file", {"file_path": str(self.repo / path)})

    def write(self, path, line):
        return Call("write_file", {"file_path": str(self.repo / path), "content": f"{line}\n"})

    def edit(self, path, old_line, new_line):
        given = {"file_path": path, "old_string": old_line, "new_string": new_line, "instruction": "Edit"}
        return Call("replace", given)


class Qwen(Gemini):
    name = "qwen"
    prompts = True

    def delegate(self, task):
        given = {"description": "Tidy", "prompt": task, "subagent_type": "general-purpose"}
        return [Call("agent", given | {"run_in_background": False})]

    def prepare(self, url):
        settings = {
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False},
        }
        self.configure(".qwen/settings.json", settings)
        return ["--auth-type", "openai", "--yolo", "-p", "go"], {
            "OPENAI_BASE_URL": f"{url}/v1",
            "OPENAI_API_KEY": "dummy",
            "OPENAI_MODEL": "mock",
        }

    def edit(self, path, old_line, new_line):
        given = {"file_path": str(self.repo / path), "old_string": old_line, "new_string": new_line}
        return Call("edit", given)


DRIVERS = {driver.name: driver for driver in (Claude, Codex, Opencode, Pi, Copilot, Gemini, Qwen)}
