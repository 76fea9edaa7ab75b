"""Every way in which harnesses differ, as the members of one class.

`Dialect` has those that concern payloads and replies, and `Harness` adds settings and doctor's findings.
`HookTableHarness`, `FlatTableHarness` and `PluginHarness`, in settings/, fill in the usual ways to register.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from hdrd.files.view import View
from hdrd.harnesses.dialect import Dialect
from hdrd.harnesses.settings.model import EVENTS, SHARED_SKILLS, InstallPaths, Registration
from hdrd.places import Places

if TYPE_CHECKING:
    from hdrd.harnesses.permissions import PermissionFormat
    from hdrd.harnesses.transcripts import Transcripts


class Fault(NamedTuple):
    """A problem that `hdr doctor` reports."""

    message: str
    repair: str
    source: str = ""


class Harness(Dialect, ABC):
    set_up_by_default = False
    """Whether `hdr init` registers it when no harness is named."""

    # Settings.

    events: tuple[str, ...] = EVENTS
    """Those that `hdr install` registers, by hdr's names."""
    newer_events: tuple[str, ...] = ()
    """Those of `events` that an earlier hdr did not register. Settings without them still pass."""
    folder_variable = ""
    """Moves the user's settings folder."""
    settings_file: str
    """The file that `hdr install` writes, inside the user's or the project's settings folder."""
    next_step: str
    """What the person must do before a new registration takes effect."""

    trusts_hook_text = False
    """It skips a hook whose text has changed, until each person trusts the hook again."""
    cloud_test = ""
    """A shell test that holds only in its cloud, where the hook that starts a session may install hdr."""
    signs: tuple[str, ...] = ()
    """Paths in a repository, besides `.NAME`, that show that its team uses this harness."""

    def default_user_folder(self, places: Places) -> str:
        return f"{places.home}/.{self.name}"

    def user_folder(self, places: Places) -> str:
        return places.folder(self.folder_variable) or self.default_user_folder(places)

    def user(self, places: Places) -> InstallPaths:
        settings = f"{self.user_folder(places)}/{self.settings_file}"
        return InstallPaths(settings, f"{places.home}/{SHARED_SKILLS}")

    def project(self, root: str) -> InstallPaths:
        return InstallPaths(f"{root}/.{self.name}/{self.settings_file}", f"{root}/{SHARED_SKILLS}")

    def files(self, root: str, places: Places) -> tuple[str, ...]:
        """Every path whose content decides whether hdr runs, a later one overriding an earlier one.

        Any of them may be a symlink.
        """
        return self.user(places).settings, self.project(root).settings

    @abstractmethod
    def registration(self, view: View, root: str, places: Places) -> Registration:
        """Raises UnknownContent if the view does."""

    @abstractmethod
    def with_hdr(self, content: bytes, optional: bool) -> bytes:
        """The settings file with hdr registered once. Empty content means no file. Raises ValueError."""

    @abstractmethod
    def without_hdr(self, content: bytes) -> bytes:
        """The settings file with hdr taken out; empty if nothing else is left. Raises ValueError."""

    @abstractmethod
    def is_optional(self, content: bytes) -> bool:
        """Whether any version of `hdr install --optional` wrote this settings file. Raises ValueError."""

    def loses_edits(self, content: bytes) -> bool:
        """Whether rewriting or removing this settings file would drop something that a person wrote."""
        return False

    # What `hdr try` and `hdr import` read. Only they need the modules, so these import them late.

    def transcripts(self) -> "Transcripts | None":
        return None

    def permission_formats(self) -> "list[PermissionFormat]":
        return []

    # What `hdr doctor` needs.

    off_switch = "the setting that switches hooks off"
    """What to remove from the file that `Registration.disabled_by` names."""
    runs_identical_hooks_once = False

    @property
    def program(self) -> str:
        """What to look for on the PATH."""
        return self.name

    def has_been_run(self, places: Places) -> bool:
        """Whether to `examine` it although it is not on the PATH, as when it is started with npx."""
        return False

    def examine(self, program: str, root: str, registration: Registration) -> Iterator[Fault | str]:
        """Ask the installed program what its settings cannot tell. A string is a remark, not a fault."""
        return iter(())
