"""A person's own rules in one work tree, kept in step with what other trees know of their files."""

from collections.abc import Collection

from hdrd.blame import observations as seen
from hdrd.blame.states import PathState
from hdrd.decisions.sources import personal_source
from hdrd.guard.baseline import Baseline
from hdrd.guard.path_states import PathStates
from hdrd.guard.shared_blame import Blame, Held, SharedBlame, Vouched
from hdrd.places import Places
from hdrd.store.database import StoreError
from hdrd.store.ledger import Ledger
from hdrd.workspace.personal_folders import PersonalFolders


class PersonalRules:
    def __init__(
        self, folders: PersonalFolders, ledger: Ledger, baseline: Baseline, states: PathStates
    ) -> None:
        self.folders = folders
        self._ledger = ledger
        self._baseline = baseline
        self._states = states
        self._shared = SharedBlame()
        self._places: tuple[Places, ...] = ()

    def use(self, places: tuple[Places, ...]) -> None:
        """The first's rules are in force. The others' files stay guarded for their own sessions."""
        if places != self._places:
            old, self._places = self.folders.folders, places
            self.folders.use(personal_source(each).folder for each in places)
            self._baseline.has_moved_rules |= old != self.folders.folders

    def news(self, loaded: Collection[str], *, is_loading: bool) -> set[str]:
        """The paths to judge again, because another tree or a command said something about them.

        `loaded` are the paths whose baseline was just read from the ledger.
        """
        if loaded:
            self.folders.known.update(filter(self.folders.holds, loaded))
        self.folders.look_for_new()
        if not (is_loading or self.folders.known):
            return set()
        try:
            paths = set(filter(self.folders.holds, self._shared.reload()))
        except StoreError as error:
            self._ledger.troubles.append(str(error))
            return set()
        self.folders.known |= paths
        return paths

    def observe(self, path: str, change: seen.Harmless | seen.Breaking | seen.Vouched) -> PathState:
        """The change as this tree saw it, unless another knows better who made it."""
        known, look = SharedBlame().latest().get(path), change.look
        if isinstance(change, seen.Vouched):
            self._tell_others(path, known, Vouched(look.now))
            return self._step(path, change)
        if known == Vouched(look.now):
            return self._step(path, seen.Vouched(look))
        if isinstance(known, Held) and known.good_state != look.now:
            is_known_here = path in self._states.violations and look.before == known.good_state
            if not is_known_here:
                self._baseline.set(path, known.baseline)
                return self._step(path, known.seen_in(look))
        elif isinstance(known, Held):
            change = seen.Vouched(look)
        state = self._step(path, change)
        if not (violation := self._states.violations.get(path)):
            # Trees that still hold it may have an older baseline, to which the file is not back.
            self._tell_others(path, known, Vouched(look.now) if isinstance(known, Held) else None)
        elif not isinstance(known, Held):
            self._tell_others(path, known, Held(violation, self._baseline.find(path)))
        return state

    def _step(self, path: str, observation: seen.Observation) -> PathState:
        state, follows_disk = self._states.step(path, observation)
        if follows_disk:
            self._baseline.follow_disk(path)
        return state

    def _tell_others(self, path: str, known: Blame | None, blame: Blame | None) -> None:
        if blame != known and not self._ledger.database.read_only:
            try:
                self._shared.put(path, blame)
            except StoreError as error:
                self._ledger.troubles.append(str(error))
