"""How a folder's records spell a status and refer to one another."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable
from urllib.parse import quote

from hdrd.errors import HdrError
from hdrd.records.model import Record, Style
from hdrd.records.names import parse_name
from hdrd.records.statuses import STATUS_WORD, STATUSES, normalise_status


def require_status(text: str) -> str:
    status = normalise_status(text) if STATUS_WORD.fullmatch(text.strip()) else None
    if status is None:
        raise HdrError(f"{text!r} is not a status.\nUse one of {', '.join(STATUSES)}.")
    return status


def require_line(option: str, text: str, limit: int = 300) -> str:
    line = " ".join(text.split())
    if not line or len(line) > limit or re.search("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", line):
        raise HdrError(f"{option}: needs 1 to {limit} characters of plain text.")
    return line


def statuses_of(records: Iterable[Record]) -> list[str]:
    return [record.status_raw for record in records if record.status_raw]


def spell_status(status: str, seen: list[str]) -> str:
    """The form that is `seen` most, such as `✅ Accepted`, or else the word in the last one's letter case."""
    forms = Counter(text for text in seen if re.fullmatch(rf"(?i)[\W_]*{status}[\W_]*", text))
    if forms:
        return forms.most_common(1)[0][0]
    words = (word[0] for text in reversed(seen) if (word := re.search(r"[^\W\d_]{2,}", text)))
    sample = next(words, "")
    return status.upper() if sample.isupper() else status.capitalize() if sample.istitle() else status


def href(target: Record, folder: str) -> str:
    relative = posixpath.relpath(f"/{target.path}", f"/{folder}")
    return re.sub(r"[\s()<>#%?]", lambda found: quote(found[0]), relative)


def link_to(target: Record, origin: Record) -> str:
    text = target.label if target.number is None else f"ADR-{parse_name(target.slug).category}{target.label}"
    if origin.style is Style.SECTION and target.number is not None:
        text = f"{target.number}. {target.title}"
    text = re.sub(r"[\[\]]", r"\\\g<0>", text)
    return f"[{text}]({href(target, origin.folder)})"
