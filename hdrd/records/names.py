"""What a file's name says about a record."""

import re
from typing import NamedTuple

FORMATS = dict.fromkeys((".md", ".markdown", ".mdx"), "markdown") | {
    ".rst": "rst",
    ".adoc": "asciidoc",
    ".asciidoc": "asciidoc",
}
"""The module in `formats` for each extension."""
EXTENSIONS = tuple(FORMATS)
_LOG_ENTRY = re.compile(rf"(?is)(.*?(?:{'|'.join(map(re.escape, EXTENSIONS))}))#([^/.]+)")
_LOG = re.compile(
    r"(?i)(?:(?:arch|architecture|architectural|design|tech|technical|key|project)[-_ ]?)?"
    r"(?:decisions|decisions?[-_ ]?(?:records?|logs?)|adrs?(?:[-_]log)?)"
)
FRONT_PAGES = ("readme", "index", "_index")
_PAGES = {
    *FRONT_PAGES,
    "toc",
    "nav",
    "summary",
    "contents",
    "about",
    "overview",
    "introduction",
    "guidelines",
    "contributing",
    "changelog",
    "license",
    "agents",
    "claude",
}
_TEMPLATE_WORDS = {"template", "adr", "madr", "decision", "record", "architecture", "architectural"}
_TEMPLATE_WORDS |= {"short", "long", "full", "bare", "minimal", "use", "this", "title", "index", "readme"}
_BLANK_FORM = re.compile(
    r"[\W0_]*(?:m?adr[\W0_]*)?(?:empty|blank|skeleton|boilerplate|vorlage|mod[eè]le|gabarit|plantilla|modelo)"
    r"(?:[-_ ](?:m?adr|decision|record))*"
)
_NAME = re.compile(
    r"(?i)(?P<prefix>(?:[a-z]+[-_])?(?:m?adr|ad|adl|[a-z]?dr|dec|decision|rfc|d)[-_ .]?"
    r"|(?:[a-z]+[-_])?adr[-_](?:[a-z]+[-_]){1,2}(?=0\d)|[a-z]{1,12}[-_]?(?=0\d\d)|)"
    r"(?:(?P<date>(?:19|20)\d\d([-_.]?)(?:0\d|1[0-2])\3[0-3]\d)(?:T?\d{4,6})?|(?P<digits>[0-9]{1,9}))"
    r"(?:(?P<separator>[-_ .]+|(?<=\d{3})(?=[a-z][-_]))(?P<words>.*))?"
)


class Name(NamedTuple):
    """`ADR-007-use-go` is the prefix `ADR-`, the digits `007`, the separator `-` and the words `use-go`."""

    prefix: str
    digits: str
    date: str
    separator: str
    words: str

    @property
    def number(self) -> int | None:
        return int(self.digits) if self.digits else None

    @property
    def category(self) -> str:
        """`SEC-` in `ADR-SEC-001`."""
        found = re.search(r"(?i)adr[-_](.+)", self.prefix)
        return found[1] if found else ""

    @property
    def is_serial(self) -> bool:
        return bool(self.digits or self.date)


def parse_name(slug: str) -> Name:
    found = _NAME.fullmatch(slug)
    if not found:
        return Name("", "", "", "", slug)
    return Name(*(part or "" for part in found.group("prefix", "digits", "date", "separator", "words")))


def is_serial(stem: str) -> bool:
    """Whether the name starts with a number or a date."""
    return _NAME.fullmatch(stem) is not None


def page_stem(file_name: str) -> str | None:
    """The name without its extension, unless it is in no format that is read, or an editor's hidden copy."""
    if file_name.lower().endswith(EXTENSIONS) and not file_name.startswith((".", "~")):
        return file_name.rpartition(".")[0]
    return None


def file_of(path: str) -> str:
    """The file that holds a record. An entry of a log has the path `docs/DECISIONS.md#slug`."""
    entry = _LOG_ENTRY.fullmatch(path) if "#" in path else None
    return entry[1] if entry else path


def endings_of(target: str, origin: str) -> tuple[str, ...]:
    """What a link from `origin` may lack to be a page's file name. Sphinx's `:doc:` gives no extension."""
    if target.lower().endswith(EXTENSIONS):
        return ("",)
    name = parse_name(target.rpartition("/")[2])
    is_doc = origin.endswith(".rst") and name.is_serial and name.words and "." not in name.words
    return EXTENSIONS if is_doc else ()


def is_log(stem: str) -> bool:
    """Whether a file of this name may hold many decisions."""
    return _LOG.fullmatch(stem) is not None


def slug_of(path: str) -> str:
    """A record kept as `0007-use-go/README.md` is named by its folder."""
    if entry := _LOG_ENTRY.fullmatch(path):
        return entry[2]
    folder, _, name = path.rpartition("/")
    stem = page_stem(name) or name
    parent = folder.rpartition("/")[2]
    return parent if not is_serial(stem) and is_own_folder(parent) and is_main_page(stem) else stem


def spelled(number: int, like: str) -> str:
    """`number` with as many digits as `like` has."""
    return str(number).zfill(len(like) if like.startswith("0") else 1)


def is_own_folder(name: str) -> bool:
    parsed = parse_name(name)
    return parsed.is_serial and bool(parsed.words or parsed.prefix or name.startswith("0"))


def is_main_page(stem: str) -> bool:
    return stem.lower() in (*FRONT_PAGES, "adr", "decision", "record")


def is_template(stem: str) -> bool:
    """`0000-template` is one; `0007-email-template` is a record."""
    lower = stem.lower()
    if _BLANK_FORM.fullmatch(lower):
        return True
    if "template" not in lower:
        return ("xxx" in lower or "nnn" in lower) and bool(re.match(r"(?:adr[-_]?)?(?:x{3,}|n{3,})\b", lower))
    name = parse_name(lower)
    words = re.findall("[a-z]+", name.words)
    if name.is_serial:
        return _TEMPLATE_WORDS.issuperset(words)
    return "template" in words[:1] + words[-1:]


def is_page(stem: str) -> bool:
    """A file that lives among records without being one."""
    lower = stem.lower()
    if lower.endswith(("index", "readme")):
        lower = re.sub(r"^(?:adrs?|decisions?)?[-_]?0*[-_]?", "", lower)
    return lower.partition(".")[0] in _PAGES or is_template(stem) or is_log(stem)
