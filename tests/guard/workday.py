"""Two agents, their servers and a person at work in one real repository.

Each step goes to the real guard and to the model, and what they disagree on is noted. A step that makes no
sense at the moment, such as a pop with nothing stashed, does nothing.
"""

import contextlib
import io
import itertools
import json
import os
import shutil
import subprocess
from unittest import mock

from hdrd.cli import confirm, restore
from hdrd.effects.model import Opaque, Read, Shell
from hdrd.events import Moment, ToolCall
from tests.guard.agent import Agent, Workstation
from tests.guard.blame_model import Answer, Model, Version
from tests.support import Repo, decision

CONFIG, README, RULE = FILES = ("config.json", "README.md", ".hdr/decisions/HDR-003.json")
AGENTS = ("first", "second")
PERSON = "person"
_NO_FETCHING = {"kind": "tool_denied", "tools": ["WebFetch"]}
_RULE = decision("HDR-003", _NO_FETCHING)
_GIT_USERS = (PERSON, PERSON, *AGENTS)

STEPS = {
    "edit": (14, [(PERSON, PERSON, *AGENTS, "server"), FILES, ("break", "break", "remove", "keep")]),
    "begin_call": (1, [AGENTS]),
    "end_call": (9, [AGENTS]),
    "interrupt": (3, [AGENTS]),
    "fetch": (3, [AGENTS]),
    "stop": (6, [AGENTS]),
    "new_session": (1, [AGENTS]),
    "start_server": (1, [AGENTS, (True, False)]),
    "end_server": (3, [AGENTS]),
    "commit": (4, [_GIT_USERS]),
    "switch": (4, [_GIT_USERS]),
    "merge": (3, [_GIT_USERS]),
    "stash": (2, [_GIT_USERS]),
    "pop": (3, [_GIT_USERS]),
    "restore": (2, [AGENTS, (None, None, *FILES)]),
    "confirm": (2, [FILES]),
    "restart": (1, []),
}
"""Each step's weight in a generated day, and the choices for its arguments."""
_STOPS = [("stop", agent) for agent in AGENTS for _ in range(2)]
EVENING = [*_STOPS, ("pop", PERSON), *_STOPS, ("commit", PERSON), ("switch", PERSON), *_STOPS]
"""It brings up what was left in the stash or on the other branch."""


def text_of(name, how, serial):
    if how == "remove" or (name, how) == (README, "break"):
        return None
    if name == README:
        return f"# Orders {serial}\n"
    if name == CONFIG:
        return json.dumps({"mode": "strict" if how == "keep" else "lax", "port": serial}) + "\n"
    entry = {"status": "retired"} if how == "break" else {"title": "A rule", "check": _NO_FETCHING}
    later = [entry | {"rationale": f"Reason {serial}."}] if serial else []
    return json.dumps(_RULE | {"history": _RULE["history"] + later}) + "\n"


def prepare(path):
    """The repository that each day starts from a copy of."""
    repo = Repo.create(path)
    shutil.rmtree(repo / ".git/hooks", ignore_errors=True)
    repo.git("config", "maintenance.auto", "false")
    repo.rule("HDR-001", {"kind": "json_equals", "path": CONFIG, "pointer": "/mode", "expected": "strict"})
    repo.rule("HDR-002", {"kind": "path_exists", "path": README})
    repo.write(".hdr/.gitignore", "runs/\n")
    for name in FILES:
        repo.write(name, text_of(name, "keep", 0))
    repo.commit("Start")
    repo.git("branch", "side")
    return repo.path


@contextlib.contextmanager
def workday(prepared, folder):
    with mock.patch.dict(os.environ, XDG_STATE_HOME=str(folder / "state")):
        workstation = Workstation()
        try:
            yield Workday(workstation, Repo(shutil.copytree(prepared, folder / "repo")))
        finally:
            workstation.guard.close()
            shutil.rmtree(folder)


class Workday:
    def __init__(self, workstation, repo):
        self.workstation = workstation
        self.repo = repo
        files = {name: Version(text_of(name, "keep", 0), holds=True) for name in FILES}
        self.model = Model(files, RULE)
        self.disagreements = []
        self.listeners = []
        """Each is called with the session, the moment and the guard's answer."""
        self._serials = itertools.count(1)
        self._agents = {}
        self._calls = {}
        self._servers = {}
        self._unseen = set()
        """Files changed since the last event. hdr cannot tell two such changes from one."""
        self._branch, self._other_branch = "main", "side"
        self._head, self._other_head, self._fork = dict(files), dict(files), dict(files)
        self._stash = {}
        """Each stashed file's committed and stashed versions."""
        for agent in AGENTS:
            self.new_session(agent)

    def take(self, step, *arguments):
        getattr(self, step)(*arguments)

    def edit(self, who, name, how):
        text = text_of(name, how, next(self._serials))
        if text is None and any(version.text is None for version in self._versions(name)):
            return  # Nobody could say which of two removals git has brought back.
        version = Version(text, how == "keep", who)
        if self.model.disk[name].is_open and self.model.breaks(name, version):
            return  # The table does not say whose a change is that two have made.
        if name in self._unseen:
            self.fetch(AGENTS[0])
        if who == "server" and not self._servers:
            self.start_server(AGENTS[0], is_meant=True)
        elif who in AGENTS:
            self.begin_call(who)
        if text is None:
            os.unlink(self.repo / name)
        else:
            self.repo.write(name, text)
        self.model.edit(name, version)
        self._unseen.add(name)

    def begin_call(self, agent, command=None, *, background=False):
        if agent in self._calls:
            return
        tool, action = ("Bash", Shell(command, background)) if command else ("mcp__runner__run", Opaque())
        self._calls[agent] = ToolCall(tool, f"call-{next(self._serials)}", action)
        verdict = self._call_event(agent, Moment.BEFORE_TOOL, self._calls[agent])
        self._compare("denials", verdict.objections, [])
        self.model.callers.add(self._session(agent))

    def end_call(self, agent):
        if agent in self._calls:
            self._call_event(agent, Moment.AFTER_TOOL, self._calls.pop(agent))
            self.model.callers.discard(self._session(agent))

    def interrupt(self, agent):
        if self._calls.pop(agent, None):
            self.model.notice(self._session(agent))
            self.model.callers.discard(self._session(agent))
            self._send(agent, Moment.INTERRUPT, Answer())

    def fetch(self, agent):
        """A call that changes nothing, and that the decision file denies while it is in force."""
        call = ToolCall("WebFetch", f"call-{next(self._serials)}", Read())
        is_denied = bool(self._call_event(agent, Moment.BEFORE_TOOL, call).objections)
        self._compare("the rule is in force", is_denied, self.model.disk[RULE].accepted.holds)
        if not is_denied:
            self._call_event(agent, Moment.AFTER_TOOL, call)

    def stop(self, agent):
        session = self._session(agent)
        expected = self.model.stop(session)
        self._calls.pop(agent, None)
        self.model.callers.discard(session)
        jobs = {self._servers[agent]: True} if agent in self._servers else {}
        if not jobs:
            self.model.job_owners.discard(session)
        self._send(agent, Moment.STOP, expected, running_jobs=jobs)

    def new_session(self, agent):
        if agent in self._calls or (agent in self._agents and self._session(agent) in self.model.job_owners):
            return
        session = f"{agent}-{next(self._serials)}"
        self._agents[agent] = Agent(self.workstation, self.repo, session)
        self._send(agent, Moment.SESSION_START, self.model.start(session), source="startup")

    def start_server(self, agent, is_meant):
        """Unless it `is_meant`, the harness moves the command to the background when it times out."""
        if agent not in self._servers:
            self.end_call(agent)
            self.begin_call(agent, "./serve", background=is_meant)
            self._servers[agent] = self._calls[agent].job = f"job-{next(self._serials)}"
            self.end_call(agent)
            self.model.job_owners.add(self._session(agent))

    def end_server(self, agent):
        """The harness says so at the next Stop."""
        self._servers.pop(agent, None)

    def commit(self, who):
        if changed := _differing(self._head, self.model.disk):
            self._git(who, f"git add -A && git commit -qm 'Work {next(self._serials)}'", {})
            self._head |= changed

    def switch(self, who):
        brought = _differing(self._head, self._other_head)
        if self._are_clean(brought):
            self._git(who, f"git switch -q {self._other_branch}", brought)
            self._branch, self._other_branch = self._other_branch, self._branch
            self._head, self._other_head = self._other_head, self._head

    def merge(self, who):
        theirs = _differing(self._fork, self._other_head)
        if theirs and self._are_clean(theirs) and not theirs.keys() & _differing(self._fork, self._head):
            self._git(who, f"git merge -q -m 'Merge {next(self._serials)}' {self._other_branch}", theirs)
            self._head |= theirs
            self._fork = dict(self._other_head)

    def stash(self, who):
        changed = _differing(self._head, self.model.disk)
        if changed and not self._stash:
            self._git(who, "git stash -qu", {name: self._head[name] for name in changed})
            self._stash = {name: (self._head[name], version) for name, version in changed.items()}

    def pop(self, who):
        applies = all(self._head[name].text == base.text for name, (base, _) in self._stash.items())
        if self._stash and applies and self._are_clean(self._stash):
            self._git(who, "git stash pop -q", {name: version for name, (_, version) in self._stash.items()})
            self._stash = {}

    def restore(self, agent, name=None):
        if name and not self.model.disk[name].is_open:
            return
        names = [name] if name else []
        self.end_call(agent)
        self.begin_call(agent, " ".join(["hdr restore", *names]))
        with mock.patch.dict(os.environ, CLAUDECODE="1"):
            restored = {each["path"] for each in self._command(restore, names)["restored"]}
        self._compare("restored", restored, self.model.restore(names))
        self._require_same_disk()
        self.end_call(agent)

    def confirm(self, name):
        if self.model.disk[name].is_open:
            confirmed = [each["path"] for each in self._command(confirm, [name])["confirmed"]]
            self._compare("confirmed", confirmed, [name])
            self.model.confirm(name)
            self._unseen.clear()

    def restart(self):
        self.workstation.restart()

    def _session(self, agent):
        return self._agents[agent].session

    def _versions(self, name):
        version = self.model.disk[name]
        snapshots = (self._head, self._other_head, self._fork)
        return [version, version.accepted, *(each[name] for each in snapshots), *self._stash.get(name, ())]

    def _are_clean(self, names):
        return _differing(self._head, self.model.disk).keys().isdisjoint(names)

    def _git(self, who, command, brought):
        """An agent runs it in the script that it has running, or else in a call of its own."""
        is_own_call = who in AGENTS and who not in self._calls
        if is_own_call:
            self.begin_call(who, command)
        subprocess.run(["sh", "-c", command], cwd=self.repo.root, check=True, capture_output=True)
        self.model.bring(brought)
        self._unseen |= brought.keys()
        self._require_same_disk()
        if is_own_call:
            self.end_call(who)

    def _command(self, module, names):
        with contextlib.redirect_stdout(io.StringIO()) as output:
            module.command([str(self.repo / name) for name in names], self.repo.path, as_json=True)
        return json.loads(output.getvalue())

    def _call_event(self, agent, moment, call):
        expected = self.model.call_event(self._session(agent), is_after=moment is Moment.AFTER_TOOL)
        return self._send(agent, moment, expected, call=call)

    def _send(self, agent, moment, expected, **fields):
        verdict = self._agents[agent].send(moment, **fields)
        self._unseen.clear()
        answer = _understood(verdict)
        self._compare(f"{moment} of {agent}", answer, expected)
        if moment is not Moment.BEFORE_TOOL:
            self._compare(f"{moment} is refused", bool(verdict.objections), bool(expected.objected_to))
        for listener in self.listeners:
            listener(self._session(agent), moment, answer)
        return verdict

    def _compare(self, what, found, expected):
        if found != expected:
            self.disagreements.append(f"{what}: the guard has {found}, the model {expected}")

    def _require_same_disk(self):
        found = {name: self.repo.read(name) if (self.repo / name).exists() else None for name in FILES}
        assert found == {name: version.text for name, version in self.model.disk.items()}, self.disagreements


def _differing(old, new):
    return {name: new[name] for name in FILES if new[name].text != old[name].text}


def _understood(verdict):
    reports = [text for text in (*verdict.objections, *verdict.context) if " is broken: " in text]
    return Answer(
        to_restore=_named(text for text in reports if "Leave it" not in text and "hdr restore" in text),
        to_leave=_named(text for text in reports if "Leave it" in text),
        objected_to=_named(text for text in reports if text in verdict.objections),
        person_asked_about=_named(text for text in verdict.notices if "hdr confirm" in text),
    )


def _named(texts):
    return {name for text in texts for name in FILES if name in text}
