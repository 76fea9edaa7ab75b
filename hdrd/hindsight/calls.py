"""What the rules would have said of one past call.

The call is predicted as the guard would predict it, but over `PastFiles`. If a file or the branch was not
known, it is predicted once more as if the file was there and the branch was the main one. What breaks a rule
only then is a doubt, and is never counted as a breach.
"""

import posixpath
import re
from collections.abc import Iterator

from hdrd.checks.base import FileCheck, Files, ToolUse
from hdrd.effects.files import encode
from hdrd.effects.model import Effects, Read, Shell
from hdrd.effects.predict import predict, predict_roughly
from hdrd.files.view import Kind, Overlay, Overwritten, Removed, Touched, Written, relative_to
from hdrd.harnesses.transcripts import PastCall
from hdrd.hindsight.findings import Verdicts
from hdrd.hindsight.fragments import Fragment, edited_by
from hdrd.hindsight.past_files import PastFiles, PastTree
from hdrd.hindsight.tried_rules import TriedRules, breach_between

NO_CONTENT = "the file's content at the time is not recorded"
NO_FILE = "it is not known whether the file was there"
NO_BRANCH = "the branch at the time is not recorded"
MAY_BE_DRAFT = "the file may still have been a draft"
MAY_BE_UNMERGED = "git does not record when the file reached the main branch"
_SWITCHES_TO = re.compile(r"""\b(?:checkout|switch) +(?:-q +|--quiet +)?["']?(\w[\w./-]*)""")
_MAX_SEEN = 2000
_MAX_PATHS = 2000


class Session:
    """Judges the calls of one transcript, in order."""

    def __init__(self, rules: TriedRules) -> None:
        self._rules = rules
        self._seen: dict[str, bool] = {}
        """The files that the session has read or written, and whether it made them."""

    def judge(self, call: PastCall, tree: PastTree) -> tuple[Verdicts, Effects]:
        view = PastFiles(tree, call.time, call.cwd, self._seen)
        view.branch = call.branch
        if isinstance(call.action, Shell):
            # The agent switched to a branch that was there.
            names = _SWITCHES_TO.findall(call.action.command)
            view.other_branches = [name for name in names if not view.is_committed(f"{call.cwd}/{name}")]
        readings: dict[str, tuple[Fragment, ...]] = {}
        for each in edited_by(call.action):
            view.shown[_absolute(each.path, call)] = each.was_there
            readings[_absolute(each.moved_to or each.path, call)] = each.readings
        for path, shown in call.before.items():
            view.shown[_absolute(path, call)] = encode(shown) if isinstance(shown, str) else shown
        first = _Replay(self._rules, call, tree.root, view, readings, self._seen)
        causes = self._suppose(view, tree)
        for cause in causes[:1]:
            second = _Replay(self._rules, call, tree.root, view, readings, self._seen).verdicts
            for rule_id, text in second.breaches.items():
                first.verdicts.doubt(rule_id, cause, text)
            for rule_id, (_, text) in second.doubts.items():
                first.verdicts.doubt(rule_id, cause, text)
        if not call.failed:
            self._remember(call, first)
        return first.verdicts, first.effects

    def _suppose(self, view: PastFiles, tree: PastTree) -> list[str]:
        """Fill in what the view was asked and did not know, and say what that was."""
        causes = []
        if view.lacked_branch and tree.main_branch:
            view.branch = tree.main_branch
            causes.append(NO_BRANCH)
        folders = set(map(posixpath.dirname, view.unknown))
        for path in view.unknown:
            if path not in folders and self._rules.concern(relative_to(path, tree.root)):
                view.suppose_file(path)
                causes.append(NO_FILE)
        return causes

    def _remember(self, call: PastCall, replay: "_Replay") -> None:
        seen = self._seen
        if isinstance(call.action, Read) and call.tool.lower() == "read":
            for path in replay.effects.reads:
                seen.setdefault(path, False)
        for path, change in replay.effects.changes.items():
            if isinstance(change, Removed):
                seen.pop(path, None)
            elif isinstance(change, Written | Overwritten):
                seen.setdefault(path, path in replay.made)
        while len(seen) > _MAX_SEEN:
            del seen[next(iter(seen))]


class _Replay:
    def __init__(
        self,
        rules: TriedRules,
        call: PastCall,
        root: str,
        view: PastFiles,
        readings: dict[str, tuple[Fragment, ...]],
        seen: dict[str, bool],
    ) -> None:
        self._rules, self._root, self._view, self._readings, self._seen = rules, root, view, readings, seen
        self.verdicts = Verdicts()
        self.effects = predict_roughly(call.action, call.cwd, view, rules.places.home)
        if self.effects.is_rough and any(rules.at(relative_to(path, root)) for path in self.effects.changes):
            self.effects = predict(call.action, call.cwd, view, rules.places.home)
        self.made = {path for path in self.effects.changes if view.kind(path) is None}
        use = ToolUse(call.tool, self.effects, Files(root, view, [rules.places]))
        for gate in rules.gates:
            for rule_id, text in gate(use):
                self.verdicts.breach(rule_id, text)
        if rules.has_file_rules and self.effects.changes:
            self._after = Overlay(view, self.effects.changes)
            self._judge_changes()

    def _judge_changes(self) -> None:
        rules, view = self._rules, self._view
        generators = {
            each for command in self.effects.credited for each in rules.generators.matching(command)
        }
        for path, _ in zip(self._changed_paths(), range(_MAX_PATHS), strict=False):
            name, change = relative_to(path, self._root), self._after.change_at(path)
            is_folder = {view.kind(path), self._after.kind(path)} <= {Kind.FOLDER, None}
            for rule_id, check in rules.at(name, is_folder).items():
                is_generated = not isinstance(change, Written) and not generators.isdisjoint(check.generators)
                if rule_id in self.verdicts.breaches or is_generated or rules.is_exempt(check, name):
                    continue
                if not isinstance(change, Touched):
                    self._judge(rule_id, check, path, name)
                elif not is_folder:
                    self.verdicts.doubt(rule_id, NO_CONTENT, f"{name} may be changed")

    def _changed_paths(self) -> Iterator[str]:
        yield from self.effects.changes
        pending = [path for path, change in self.effects.changes.items() if isinstance(change, Removed)]
        for folder in pending:
            inside = [f"{folder}/{name}" for name in self._view.names(folder)]
            pending += inside
            yield from inside

    def _judge(self, rule_id: str, check: FileCheck, path: str, name: str) -> None:
        traits, view = check.traits, self._view
        breach, is_unsure = breach_between(check, path, view, self._after, self._root, self._rules.places)
        if is_unsure and check.searched_pattern and self._readings.get(path):
            answers = [self._breach_of(check, path, each) for each in self._readings_for(check, path)]
            breach = next(filter(None, answers), None)
            # If the pattern only sifts files for a parser, a fragment can clear a change but not convict it.
            is_textual = check.searched_pattern == getattr(check, "pattern", None)
            is_unsure = bool(breach) and not (all(answers) and is_textual)
        if is_unsure and not (breach and traits.freezes_files):
            self.verdicts.doubt(rule_id, NO_CONTENT, breach or f"{name} is changed")
        elif breach and traits.exempts_drafts and not view.is_committed(path):
            if not self._seen.get(path):
                self.verdicts.doubt(rule_id, MAY_BE_DRAFT, breach)
        elif breach and traits.exempts_unmerged and not view.is_on_main_branch:
            self.verdicts.doubt(rule_id, MAY_BE_UNMERGED, breach)
        elif breach:
            self.verdicts.breach(rule_id, breach)

    def _readings_for(self, check: FileCheck, path: str) -> Iterator[Fragment]:
        for each in self._readings[path]:
            yield each
            if getattr(check, "unless", None):
                # The line above the fragment may excuse a match in its first line.
                yield Fragment(*(text.partition("\n")[2] for text in each))

    def _breach_of(self, check: FileCheck, path: str, fragment: Fragment) -> str | None:
        old, new = (Overlay(self._view, {path: Written(text.encode(errors="replace"))}) for text in fragment)
        breach, _ = breach_between(check, path, old, new, self._root, self._rules.places)
        return breach and re.sub(r":\d+ ", " ", breach, count=1)  # The line is the fragment's.


def _absolute(path: str, call: PastCall) -> str:
    return posixpath.normpath(posixpath.join(call.cwd, path))
