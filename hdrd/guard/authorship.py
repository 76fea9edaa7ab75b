"""Whether a script, a task or a variable is the team's or an agent's.

Scripts can be anywhere, so they are not watched. hdr remembers when agents' calls ran and what they
committed, and holds a file's ctime against that when it first sees a version of it. Git is asked only about
a version that an agent may have written.
"""

import functools
import itertools
import os
from collections.abc import Iterable

from msgspec.structs import replace

from hdrd.blame.calls import CALL_SECONDS, Call
from hdrd.effects.content_reads import real_paths
from hdrd.effects.files import SimulatedFiles
from hdrd.effects.model import Effects
from hdrd.effects.tasks.model import MAX_FILE_BYTES, Definitions, Part, digest_of, text_of, whole_file
from hdrd.effects.tasks.readers import USUAL_FILES, format_of
from hdrd.errors import HdrError
from hdrd.files.view import DISK, is_within, read_regular
from hdrd.guard.recent import Recent
from hdrd.guard.work_tree import WorkTree
from hdrd.records.config import load_config
from hdrd.store.authorship_rows import Period, ScriptFile, Sighting
from hdrd.workspace import git
from hdrd.workspace.file_clock import MAX_LAG, file_time
from hdrd.workspace.provenance import Provenance
from hdrd.workspace.reflog import GitMark
from hdrd.workspace.roots import common_folder_of
from hdrd.workspace.stamps import stamp, stamp_at, trusted_stamp

_MAX_PERIODS = 1_000
_MAX_FILES = 500
_MAX_OLD_PARTS = 200
_MAX_LOOKS = 20
_MAX_COMMITS = 2_000
_OWN_COMMITS = ("commit", "commit (amend)", "commit (initial)")
_starts = Recent[tuple[str, str, str], float]()


def before_call(tree: WorkTree, session: str, key: str, effects: Effects) -> None:
    """See the files that a call may change, so that what a person wrote in them stays the person's."""
    _look_at_likely(tree, effects.changes, effects.opaque, tree.ledger.header.git)
    for command in effects.commands:
        if command[0] == "chmod":  # It moves the ctime too.
            for path in real_paths(command[2:_MAX_LOOKS], command.cwd, SimulatedFiles(DISK)):
                _look(tree, path, whole_file, tree.ledger.header.git)
    _starts.put((tree.root, session, key), file_time()[0])


def note_open_calls(tree: WorkTree, history: Provenance) -> None:
    """Agents' calls have been running until now, and made the commits since the last event."""
    periods = tree.ledger.periods
    for name, session in tree.ledger.sessions.items():
        for key, call in session.calls.items():
            if not call.ended and (call.opaque or call.paths):
                _extend(tree, call, _starts.get((tree.root, name, key)), history)
    if len(periods) > _MAX_PERIODS:
        _merge_closest(tree)


def is_teams(tree: WorkTree, part: Part) -> bool:
    """Raises GitError."""
    record = _look(tree, part.path, part.format, tree.ledger.header.git, part.digest)
    if record is None or (sighting := record.parts.get(part.digest)) is None:
        return False
    if sighting.is_teams:
        return True
    if is_within(part.path, tree.root) and tree.reflog.git_folder:
        commits = tuple((it, each.end) for each in tree.ledger.periods.values() for it in each.commits)
        found = _is_teams_by_git(tree.root, tree.name(part.path), part, sighting, commits, _refs(tree))
    else:
        found = not sighting.during_call
    if found:
        parts = record.parts | {part.digest: replace(sighting, is_teams=True)}
        tree.ledger.script_files.put(part.path, replace(record, parts=parts))
    return found


def _extend(tree: WorkTree, call: Call, start: float | None, history: Provenance) -> None:
    periods, now = tree.ledger.periods, file_time()[1]
    if start is None or not 0 <= call.started - start < 1:
        start = call.started - MAX_LAG
    key = repr(call.started)
    old = periods.find(key) or Period(start, now, None if call.opaque else call.paths)
    end = min(now, call.started + CALL_SECONDS)
    if key not in periods or end > old.end:
        commits = tuple(move.new for move in history.moves if call.opaque and move.action in _OWN_COMMITS)
        periods.put(key, replace(old, end=end, commits=old.commits + commits))
        _look_at_likely(tree, call.paths, call.opaque, history.now)


def _merge_closest(tree: WorkTree) -> None:
    """Join the older periods in pairs where the gap is shortest. Nothing that an agent did is forgotten."""
    periods = tree.ledger.periods
    keys = sorted(periods, key=lambda key: periods[key].start)[: -_MAX_PERIODS // 4]
    gaps = sorted(itertools.pairwise(keys), key=lambda pair: periods[pair[1]].start - periods[pair[0]].end)
    for first, second in gaps[: _MAX_PERIODS // 3]:
        if first in periods and second in periods:
            one, other = periods[first], periods[second]
            commits = (one.commits + other.commits)[-_MAX_COMMITS:]
            periods.put(first, Period(one.start, max(one.end, other.end), None, commits))
            periods.put(second, None)


def _look_at_likely(tree: WorkTree, paths: Iterable[str], is_opaque: bool, mark: GitMark) -> None:
    known = tree.ledger.script_files
    likely = [path for path in paths if path in known or format_of(path)][:_MAX_LOOKS]
    if is_opaque:
        likely += [f"{tree.root}/{name}" for name in USUAL_FILES]
    for path in likely:
        if os.access(path, os.F_OK):
            _look(tree, path, format_of(path) or whole_file, mark)


def _look(
    tree: WorkTree, path: str, definitions: Definitions, mark: GitMark, wanted: str = ""
) -> ScriptFile | None:
    files = tree.ledger.script_files
    record = files.find(path) or ScriptFile(0, 0.0, {})
    try:
        status = os.stat(path)
        if record.stamp == stamp(status) and (not wanted or wanted in record.parts):
            return record
        digests = _digests(definitions, text_of(read_regular(path, MAX_FILE_BYTES)))
    except (OSError, ValueError):
        return None
    if new := digests - record.parts.keys():
        sighting = _sighting(tree, path, status.st_ctime, mark)
        parts = dict(list(record.parts.items())[-len(digests) - _MAX_OLD_PARTS :])
        parts |= {digest: record.parts[digest] for digest in digests - new}
        record = replace(record, parts=parts | dict.fromkeys(new, sighting))
    files.put(path, record := replace(record, stamp=trusted_stamp(status), looked=status.st_ctime))
    if len(files) > _MAX_FILES:
        files.put(min(files, key=lambda other: (os.path.exists(other), files[other].looked)), None)
    return record


def _sighting(tree: WorkTree, path: str, written: float, mark: GitMark) -> Sighting:
    periods = tree.ledger.periods.values()
    during_call = any(
        each.start <= written < each.end
        and (each.paths is None or any(is_within(path, named) for named in each.paths))
        for each in periods
    )
    head = mark.commit if mark.commit.strip("0") else ""
    is_settled = not during_call and not any(each.commits for each in periods)
    return Sighting(written, during_call, head, is_settled)


def _digests(definitions: Definitions, text: str) -> set[str]:
    return {digest_of(name, definition) for name, definition in definitions(text).items()}


def _refs(tree: WorkTree) -> tuple[object, ...]:
    """Changes when HEAD or a remote's branch moves: git renames a new file into the folder."""
    common = common_folder_of(tree.reflog.git_folder)
    remotes = f"{common}/refs/remotes"
    folders = [folder for folder, _, _ in itertools.islice(os.walk(remotes), _MAX_LOOKS)]
    others = f"{common}/packed-refs", f"{common}/reftable/tables.list"
    return tree.ledger.header.git, *map(stamp_at, (*folders, *others))


@functools.lru_cache(maxsize=256)
def _is_teams_by_git(
    root: str,
    name: str,
    part: Part,
    sighting: Sighting,
    commits: tuple[tuple[str, float], ...],
    refs: tuple[object, ...],
) -> bool:
    """`commits` are those of agents, each with the end of its call."""
    made = dict(commits)

    def has(revision: str) -> bool:
        return part.digest in _digests_at(root, revision, name, part.format, refs)

    main = _remote_main(root, refs)
    if main and has(main):
        return True
    by_agents = [it for it in _changing(root, name, tuple(made)) if has(it) and not has(f"{it}^")]
    if by_agents:
        # An agent may commit what a person wrote. The file is then older than the commit.
        return not sighting.during_call and sighting.written < min(made[it] for it in by_agents)
    # If it was already committed, git brought it. With no remote, a person's commit adopts it.
    return not sighting.during_call or has(sighting.head or "HEAD") or (not main and has("HEAD"))


@functools.lru_cache(maxsize=64)
def _digests_at(root: str, revision: str, name: str, definitions: Definitions, _: object) -> set[str]:
    content = git.blob(root, revision, name)
    return set() if content is None else _digests(definitions, text_of(content))


@functools.lru_cache(maxsize=64)
def _changing(root: str, name: str, commits: tuple[str, ...]) -> list[str]:
    if not commits:
        return []
    options = "--no-walk", "--ignore-missing", "--stdin", "--format=%H"
    listing = "\n".join(commits).encode()
    return git.git_line(root, "--literal-pathspecs", "log", *options, "--", name, stdin=listing).split()


@functools.lru_cache(maxsize=16)
def _remote_main(root: str, _: object) -> str:
    try:
        chosen = load_config(root).records.main_branch
    except HdrError:
        chosen = ""
    listed = git.git_line(root, "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/remotes")
    tips = dict(line.split(" ") for line in listed.splitlines())
    remotes = dict.fromkeys(["origin", *(name.partition("/")[0] for name in tips)])
    branches = [chosen] if chosen else ["HEAD", "main", "master", "trunk"]
    return next((tips[it] for at in remotes for name in branches if (it := f"{at}/{name}") in tips), "")
