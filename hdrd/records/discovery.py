"""Finding the records without parsing them. Paths are relative to the root."""

import os
import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from hdrd.errors import HdrError, reason
from hdrd.files.view import open_regular, read_regular
from hdrd.records import names
from hdrd.records.config import CONFIG_FILE, load_config
from hdrd.records.other_forms import Unread, in_other_formats, logs_in

Override = str | os.PathLike[str] | None
MAX_FOLDERS = 4000
"""How many folders a search visits, nearest the root first."""
MAX_RECORDS = 50_000
_MAX_DEPTH = 7
_MAX_LOG_DEPTH = 3
_HEAD_BYTES = 8192
_RECORD_FOLDER = re.compile(
    r"(?i)\.?(?:\d+[-_])?(?:m?adrs?|(?:(?:arch|architecture|architectural|design|tech|technical)[-_ ]?)?"
    r"(?:decisions|decisions?[-_ ]?(?:records?|logs?))|architecture[-_]adrs?)"
)
USUAL_FOLDERS = ("docs/adr", "doc/adr", "docs/adrs", "docs/decisions", "docs/architecture/decisions", "adr")
_DOCUMENTATION = ("docs", "doc", "documentation", "architecture")
_SKIPPED = {"node_modules", "vendor", "third_party", "site-packages", "venv", "__pycache__", ".hdr", ".venv"}
_SKIPPED |= {"build", "dist", "target", "_site", "_build", "templates", "_templates"}
_SAMPLES = {"test", "tests", "testdata", "fixtures", "__fixtures__", "__tests__", "examples"}
_HIDDEN_BUT_SEARCHED = (".github", ".docs", ".architecture")
_STATUS = r"(?im)^[\W_]{0,8}status[\W_]{1,80}(?:accepted|proposed|super[sc]eded|rejected|deprecated|approved)"
_ANY_FIELD = r"(?im)^[\W_]{0,8}(?:status|date|deciders)[*_ ]*(?:[:|]|\r?$)"
_STATUS_CHOICES = (
    r"(?im)^[\W_]{0,8}status[\W_]{1,20}(?:one of\W+)?(?:draft|proposed)[*_`]* ?(?:[|/,]|or) ?[*_`]*"
    r"(?:accepted|approved|proposed|rejected)[*_`]* ?(?:[|/,\]}]|or\b|\r?$)"
)
"""A guide or a form shows the statuses to choose from."""
_DECISION = r"(?im)^(?:[#=]+ *|\*\*)?(?:\d\. *)?decision(?: outcome)?[*: ]*\r?$"
_CONTEXT = r"(?im)^(?:[#=]+ *|(?=.*\n[-=*#~^]{3}))(?:\d\. *)?(?:[ck]ontext|consequences|considered options)"
_ADR_TITLE = r"(?im)^(?:[#=] +|(?=.*\n[-=*#~^]{3}))ADR[- ]?\d"


class Found(NamedTuple):
    folders: list[str]
    paths: list[str]
    unread: tuple[Unread, ...] = ()


class _Listing(NamedTuple):
    stems: dict[str, str]
    """Each page's name without its extension, by file name."""
    folders: list[str]
    markers: set[str]
    others: list[str]
    """The files in no format that is read."""


def record_folders(root: str, override: Override = None) -> list[str]:
    """The top folder of each set of records; "" is the root itself."""
    return discover(root, override).folders


def record_paths(root: str, override: Override = None) -> list[str]:
    return discover(root, override).paths


def discover(root: str, override: Override = None) -> Found:
    chosen = _chosen_folders(root, override)
    seen: dict[str, _Listing] = {}
    sets = {} if chosen else dict(_search(root, seen))
    sets = sets or {folder: _records_below(root, folder) for folder in chosen or _linked_folders(root)}
    seen |= {folder: _list(root, folder) for folder in sets if folder not in seen}
    paths = sorted({path for members in sets.values() for path in members})
    unread: list[Unread] = []
    for folder, listing in seen.items():
        logged, unsplit = logs_in(root, folder, listing.stems, sets.get(folder))
        paths += logged
        unread += unsplit
        is_home = folder in sets or bool(_RECORD_FOLDER.fullmatch(folder.rpartition("/")[2]))
        unread += in_other_formats(folder, listing.stems, listing.others, is_home=is_home)
    if len(paths) > MAX_RECORDS:
        raise HdrError(f"{root}: {len(paths)} records; the limit is {MAX_RECORDS}.\nChoose some with --dir.")
    return Found(list(sets), paths, tuple(unread))


def existing(root: str, override: Override) -> Override:
    """`override`, for a command that only reads: the folder that it names has to be there."""
    if override is not None and not os.path.isdir(os.path.join(root, *_chosen_folders(root, override))):
        raise HdrError(f"--dir {override}: no such folder.\nName the folder that holds the records.")
    return override


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def _chosen_folders(root: str, override: Override) -> list[str]:
    if override is not None:
        given = os.path.expanduser(override)
        from_here = not os.path.exists(os.path.join(root, given)) and os.path.isdir(given)
        return [_folder(root, os.path.abspath(given) if from_here else given, "--dir")]
    configured = load_config(root).records.dir
    listed = [configured] if isinstance(configured, str) else configured
    return [_folder(root, os.path.expanduser(folder), CONFIG_FILE) for folder in listed]


def _folder(root: str, given: str, origin: str) -> str:
    path = os.path.join(root, given.replace("\\", "/"))
    if "\0" in path or (os.path.lexists(path) and not os.path.isdir(path)):
        raise HdrError(f"{origin}: {given} is not a folder.\nName the folder that holds the records.")
    relative = os.path.relpath(os.path.realpath(path), os.path.realpath(root))
    return "" if relative == "." else relative


def _search(root: str, seen: dict[str, _Listing]) -> Iterator[tuple[str, list[str]]]:
    queue = deque([""])
    declared: set[str] = set()
    for _ in range(MAX_FOLDERS):
        if not queue:
            return
        folder = queue.popleft()
        if folder in declared:
            continue
        listing = _list(root, folder)
        if folder and ".git" in listing.markers:
            continue
        if folder.count("/") < _MAX_LOG_DEPTH or _RECORD_FOLDER.fullmatch(folder.rpartition("/")[2]):
            seen[folder] = listing
        if ".adr-dir" in listing.markers and (named := _adr_dir(root, folder)) is not None:
            declared.add(named)
            yield named, _records_below(root, named, listing if named == folder else None)
            if named == folder:
                continue
        parent, _, name = folder.rpartition("/")
        if _RECORD_FOLDER.fullmatch(name):
            members = _records_below(root, folder, listing)
            if members or listing.stems or parent.rpartition("/")[2] in _DOCUMENTATION:
                yield folder, members
                continue
        elif members := _lookalikes(root, folder, listing):
            yield folder, members
        for child in _worth_a_visit(folder, listing):
            likely = child in _DOCUMENTATION or _RECORD_FOLDER.fullmatch(child)
            (queue.appendleft if likely else queue.append)(join(folder, child))


def _worth_a_visit(folder: str, listing: _Listing) -> list[str]:
    """A tool's hidden folder is mostly caches, so only `.tool/adr` and the like are looked at."""
    if folder.count("/") >= _MAX_DEPTH:
        return []
    name = folder.rpartition("/")[2]
    if name.startswith(".") and name not in _HIDDEN_BUT_SEARCHED:
        return [child for child in listing.folders if _RECORD_FOLDER.fullmatch(child)]
    return [child for child in listing.folders if child not in _SAMPLES]


def _linked_folders(root: str) -> list[str]:
    """The search follows no symlinks, but a usual folder may be one."""
    return [folder for folder in USUAL_FOLDERS if os.path.isdir(f"{root}/{folder}")]


def _adr_dir(root: str, folder: str) -> str | None:
    source = join(folder, ".adr-dir")
    try:
        named = read_regular(f"{root}/{source}", 1 << 20).decode("utf-8-sig", "replace").strip()
    except OSError as error:
        raise HdrError(f"{source}: {reason(error)}") from None
    if not named:
        return None
    found = _folder(root, os.path.join(folder, named.splitlines()[0]), source)
    if found.split("/")[0] == "..":
        raise HdrError(
            f"{source}: {found} is outside the repository.\nTo use that folder, give it with --dir."
        )
    return found


def _list(root: str, folder: str) -> _Listing:
    listing = _Listing({}, [], set(), [])
    try:
        with os.scandir(f"{root}/{folder}") as entries:
            for entry in entries:
                name = entry.name
                if name in (".git", ".adr-dir"):
                    listing.markers.add(name)
                elif entry.is_dir(follow_symlinks=False):
                    if name not in _SKIPPED:
                        listing.folders.append(name)
                elif stem := names.page_stem(name):
                    listing.stems[name] = stem
                else:
                    listing.others.append(name)
    except OSError:
        pass  # A folder that cannot be listed holds no record that can be read.
    listing.folders.sort()
    return listing


def _records_below(root: str, top: str, known: _Listing | None = None) -> list[str]:
    """The records in a folder that is known to hold them, and in its subfolders."""
    serial, others = list[str](), list[str]()
    queue = deque([top])
    for _ in range(MAX_RECORDS):
        if not queue:
            break
        folder = queue.popleft()
        listing = known if known and folder == top else _list(root, folder)
        own_page = _own_page(folder, listing) if folder != top else None
        if own_page:
            serial.append(own_page)
            continue
        for name, stem in listing.stems.items():
            if not names.is_page(stem):
                (serial if names.is_serial(stem) else others).append(join(folder, name))
        queue.extend(join(folder, child) for child in listing.folders if not child.startswith("."))
    # Among numbered files, or at the root, one without a number has to look the part.
    if serial or not top:
        others = [path for path in others if _resembles_record(_head(root, path))]
    return serial + others


def _own_page(folder: str, listing: _Listing) -> str | None:
    """The record of a folder that holds just one, with its attachments."""
    name = folder.rpartition("/")[2]
    if not names.is_own_folder(name) or any(map(names.is_serial, listing.stems.values())):
        return None
    pages = sorted(file for file, stem in listing.stems.items() if names.is_main_page(stem))
    return join(folder, pages[0]) if pages and not names.is_template(name) else None


def _lookalikes(root: str, folder: str, listing: _Listing) -> list[str]:
    """The records in a folder whose name says nothing, judged by a sample."""
    serial, others = list[str](), list[str]()
    for name, stem in sorted(listing.stems.items()):
        if not names.is_page(stem):
            (serial if names.is_serial(stem) else others).append(join(folder, name))

    def is_record(path: str, signs_needed: int) -> bool:
        head = _head(root, path)
        signs = (_STATUS, _DECISION, _CONTEXT, _ADR_TITLE)
        named = "adr" in names.parse_name(names.slug_of(path)).prefix.lower()
        return 2 * named + sum(bool(re.search(sign, head)) for sign in signs) >= signs_needed

    sample = serial[:: len(serial) // 4 + 1]
    hits = sum(is_record(path, 2) for path in sample)
    if hits:
        return serial if hits * 2 > len(sample) else [path for path in serial if is_record(path, 2)]
    if any(is_record(path, 3) for path in others[:: len(others) // 2 + 1]):
        return [path for path in others if is_record(path, 3)]
    return []


def _resembles_record(head: str) -> bool:
    signs = (_ANY_FIELD, _DECISION, _CONTEXT, _ADR_TITLE)
    return any(re.search(sign, head) for sign in signs) and not re.search(_STATUS_CHOICES, head)


def _head(root: str, path: str) -> str:
    """The start of a file, without its fenced examples."""
    try:
        with open_regular(f"{root}/{path}") as file:
            head = file.read(_HEAD_BYTES) or b""
    except OSError:
        return ""
    text = head.decode("utf-16" if head[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
    return re.sub(r"(?ms)^(`{3,})(?:markdown|md)\b.*?(?:^\1|\Z)", "", text)
