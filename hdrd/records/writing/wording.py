"""How a folder's records spell a status and refer to one another."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable
from urllib.parse import quote

from hdrd.errors import HdrError
from hdrd.records.languages import ENGLISH, language_of
from hdrd.records.model import Record, Style
from hdrd.records.statuses import STATUS_WORD, STATUSES, normalise_status

_SYNONYMS = dict.fromkeys(("approved", "adopted", "active", "decided", "agreed", "ratified"), "accepted")
"""Words that say no more than the status does, as `Implemented` or `Draft` would."""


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


def statuses_of(records: Iterable[Record], style: Style | None = None) -> list[str]:
    """How the records word their status: in fields of this style, if they have any."""
    fields = [
        field for record in records for field in record.fields if field.name == "status" and field.value
    ]
    alike = [field for field in fields if field.style is style]
    return [" ".join(field.value.split()) for field in alike or fields]


def spell_status(status: str, seen: list[str]) -> str:
    """The form that is `seen` most, such as `✅ Accepted`, or else the word in the last one's letter case."""
    language = language_of(seen)

    def is_form(text: str) -> bool:
        word = re.sub(r"^[\W_]+|[\W_]+$", "", text)
        if language is ENGLISH:
            return word.lower() == status
        return bool(STATUS_WORD.fullmatch(word)) and normalise_status(word) == status

    def is_synonym(text: str) -> bool:
        return _SYNONYMS.get(text.strip("*_` ").lower()) == status

    if forms := Counter(filter(is_form, seen)) or Counter(filter(is_synonym, seen)):
        return forms.most_common(1)[0][0]
    samples = (
        found for text in reversed(seen) if (found := re.search(r"([*_`]*)([^\W\d_]{2,})([*_`]*)", text))
    )
    opening, sample, closing = next((found.groups() for found in samples), ("", "", ""))
    word = language.get(status, status)
    word = word.upper() if sample.isupper() else word.capitalize() if sample.istitle() else word
    return f"{opening}{word}{closing}" if opening == closing else word


def href(target: Record, folder: str) -> str:
    relative = posixpath.relpath(f"/{target.path}", f"/{folder}")
    return re.sub(r"[\s()<>#%?]", lambda found: quote(found[0]), relative)


def link_to(target: Record, origin: Record) -> str:
    text = target.label if target.number is None else f"ADR-{target.short_name}"
    if origin.style is Style.SECTION and target.number is not None:
        text = f"{target.number}. {target.title}"
    text = re.sub(r"[\[\]]", r"\\\g<0>", text)
    return f"[{text}]({href(target, origin.folder)})"
