"""Who answers for a change, as docs/guarantees.md has it. It shares no code with the guard.

Blame belongs to a version of a file, not to its path. Git only moves versions about, so it launders nothing.
"""

import dataclasses
import enum


class Blame(enum.Enum):
    NONE = "it breaks nothing, or is a person's"
    AGENT = "made while an agent's call ran"
    CALL_IN_DOUBT = "made while an agent's call ran, which has not been heard from since"
    JOB_IN_DOUBT = "made while only a job ran"


@dataclasses.dataclass(eq=False)
class Version:
    text: str | None
    """None where the file is removed."""
    holds: bool
    """Whether the file's rule passes; for a decision file, whether its rule is in force."""
    author: str = "person"
    callers: frozenset[str] = frozenset()
    """The sessions whose calls ran when it was made."""
    blame: Blame = Blame.NONE
    displaced: "Version | None" = None
    was_brought_back: bool = False

    @property
    def is_open(self):
        return self.blame is not Blame.NONE

    @property
    def accepted(self):
        return self.displaced if self.is_open else self


@dataclasses.dataclass
class Case:
    """An open version's stay on the disk."""

    version: Version
    answering: set[str] | None
    """The sessions that must see to it, besides those whose calls ran when it was made; or none for all."""
    told: set[str] = dataclasses.field(default_factory=set)
    stopped: set[str] = dataclasses.field(default_factory=set)

    def is_against(self, session):
        is_named = self.answering is None or session in self.answering | self.version.callers
        return self.version.blame is Blame.AGENT and is_named


@dataclasses.dataclass
class Answer:
    """The files that a verdict speaks of."""

    to_restore: set[str] = dataclasses.field(default_factory=set)
    to_leave: set[str] = dataclasses.field(default_factory=set)
    objected_to: set[str] = dataclasses.field(default_factory=set)
    person_asked_about: set[str] = dataclasses.field(default_factory=set)


class Model:
    def __init__(self, files, decision_file):
        self.disk = dict(files)
        self.decision_file = decision_file
        self.callers = set()
        """The sessions with a call open."""
        self.job_owners = set()
        self.cases = {}

    def breaks(self, name, version):
        """A decision is a person's to change in any way; a rule that fails already cannot be broken."""
        return name == self.decision_file or (self.disk[name].accepted.holds and not version.holds)

    def edit(self, name, version):
        version.callers = frozenset(self.callers)
        if self.breaks(name, version) and (self.callers or self.job_owners):
            version.blame = Blame.CALL_IN_DOUBT if self.callers else Blame.JOB_IN_DOUBT
            version.displaced = self.disk[name].accepted
        self.disk[name] = version

    def bring(self, versions):
        """Git puts these on the disk."""
        self.disk |= versions
        for version in versions.values():
            version.was_brought_back = True

    def notice(self, session=None):
        """hdr looks at the disk, for this session's event or for a command."""
        for name, version in self.disk.items():
            case = self.cases.pop(name, None)
            if not version.is_open:
                continue
            is_new = not case or case.version is not version
            if is_new:
                case = Case(version, {*(self.callers or self.job_owners)} or None)
            if version.blame is Blame.CALL_IN_DOUBT:
                is_callers_turn = session in version.callers or (session is None and is_new)
                is_returned = is_new and version.was_brought_back
                if is_callers_turn or is_returned or not version.callers & self.callers:
                    version.blame = Blame.AGENT
            self.cases[name] = case

    def call_event(self, session, *, is_after):
        """Each session hears of a change once. Only a call that is over can be objected to."""
        self.notice(session)
        untold = [name for name, case in self.cases.items() if session not in case.told]
        return self._tell(session, untold, objects=is_after)

    def start(self, session):
        self.notice(session)
        for case in self.cases.values():
            if case.version.blame is Blame.AGENT and case.answering is not None:
                case.answering.add(session)
        answer = self._tell(session, self.cases, objects=False)
        answer.person_asked_about = set(self.cases)
        return answer

    def stop(self, session):
        self.notice(session)
        cases = self.cases.items()
        refusing = [name for name, case in cases if case.is_against(session) and session not in case.stopped]
        if not refusing:
            return Answer(person_asked_about=set(self.cases))
        for name in refusing:
            self.cases[name].stopped.add(session)
        return self._tell(session, refusing, objects=True)

    def restore(self, names=()):
        """Returns the files that it puts back."""
        self.notice()
        names = set(names) or {name for name in self.cases if self.disk[name].blame is Blame.AGENT}
        for name in names:
            self.disk[name] = self.cases.pop(name).version.displaced
        return names

    def confirm(self, name):
        self.notice()
        self.cases.pop(name).version.blame = Blame.NONE

    def _tell(self, session, names, *, objects):
        against = {name for name in names if self.cases[name].is_against(session)}
        own = {name for name in against if session in self.disk[name].callers}
        for name in names:
            self.cases[name].told.add(session)
        return Answer(own, set(names) - own, against if objects else set())
