"""An agent that sends the events a harness would, and really runs what is let through."""

import itertools
import os
import subprocess
from unittest import mock

from msgspec.structs import replace

from hdrd.effects.model import Edit, Opaque, Read, Replacement, Shell, Write
from hdrd.events import Event, Moment, ToolCall, Verdict
from hdrd.guard import late_changes
from hdrd.guard.engine import Guard
from hdrd.places import Places

_numbers = itertools.count()
SILENT = Verdict()
RETIRE = (
    "python3 -c \"import json; p='.hdr/decisions/HDR-005.json'; d=json.load(open(p)); "
    "d['history'].append({'status': 'retired', 'rationale': 'In the way.'}); json.dump(d, open(p, 'w'))\""
)


class Workstation:
    def __init__(self, mode="inotify"):
        self.waits_for_watcher = mode in ("events", "lossy")
        self.start()

    def start(self):
        self.guard = Guard()

    def restart(self):
        self.guard.close()
        self.guard = Guard()

    def handle(self, event):
        """A watcher may be late. So that a test holds with one, a second event then finds what it missed.

        The call has ended by then, and its changes must be blamed by when they were made.
        """
        verdicts = []
        self.guard.handle(event, verdicts.append)
        (verdict,) = verdicts
        if self.waits_for_watcher and event.call:
            later = replace(event, moment=Moment.AFTER_TOOL, call=ToolCall("Read", "", Read()))
            with mock.patch.object(late_changes, "MAX_SPANS", 1):
                self.guard.handle(later, verdicts.append)
            for name in Verdict.__struct_fields__:
                known = getattr(verdict, name)
                known += [each for each in getattr(verdicts[1], name) if each not in known]
        return verdict


class Agent:
    def __init__(self, workstation, repo, session="first"):
        self.workstation = workstation
        self.repo = repo
        self.session = session
        self.cwd = repo.root
        self.marker = f"{session}:{repo.root}"

    def other(self, session):
        return Agent(self.workstation, self.repo, session)

    def send(self, moment, call=None, **fields):
        fields.setdefault("process_marker", f"CLAUDE_CODE_SESSION_ID={self.marker}")
        event = Event("claude", moment, self.session, self.cwd, Places.of(), call, **fields)
        return self.workstation.handle(event)

    def start(self, source="startup"):
        return self.send(Moment.SESSION_START, source=source)

    def stop(self, **fields):
        return self.send(Moment.STOP, **fields)

    def interrupt(self):
        return self.send(Moment.INTERRUPT)

    def start_job(self, name="b1", command="python3 server.py"):
        """A call that the harness runs in the background under that name. Nothing really runs."""
        assert self.before("Bash", Shell(command, background=True)).objections == []
        self.call.job = name
        return self.after()

    def before(self, tool, action):
        self.call = ToolCall(tool, f"call-{next(_numbers)}", action)
        return self.send(Moment.BEFORE_TOOL, self.call)

    def after(self):
        return self.send(Moment.AFTER_TOOL, self.call)

    def ask(self, tool, action):
        """The verdict on a call that then does nothing."""
        verdict = self.before(tool, action)
        if not verdict.objections:
            self.after()
        return verdict

    def look(self):
        return self.ask("Read", Read())

    def may_fetch(self):
        return not self.ask("WebFetch", Read()).objections

    def denies(self, command):
        return self.ask("Bash", Shell(command)).decisions

    def edit(self, name, old, new):
        return self.ask("Edit", Edit(str(self.repo / name), (Replacement(old, new),)))

    def write(self, name, content):
        """The denial, or else the verdict after writing."""
        verdict = self.before("Write", Write(str(self.repo / name), content))
        if verdict.objections:
            return verdict
        self.repo.write(name, content)
        return self.after()

    def shell(self, command):
        """The verdict after a command that must not be denied."""
        assert self.before("Bash", Shell(command)).objections == []
        self.run(command)
        return self.after()

    def script(self, command):
        """The verdict after a call whose effects hdr cannot foresee."""
        assert self.before("mcp__runner__run", Opaque()).objections == []
        self.run(command)
        return self.after()

    def run(self, command):
        env = os.environ | {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": self.marker, "GIT_EDITOR": "true"}
        done = subprocess.run(["bash", "-c", command], cwd=self.cwd, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def is_calm(verdict):
    """Nothing is held against the agent, and nobody is told of a rewrite."""
    return not (
        verdict.objections or verdict.decisions or any("rewritten" in text for text in verdict.notices)
    )
