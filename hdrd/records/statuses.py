"""The many spellings of a record's status."""

import re

from hdrd.records.dates import parse_date

_SPELLINGS = {
    "proposed": r"propos(?:ed|al)|draft|pending|(?:in|under)[ -](?:review|discussion)|rfc|vorgeschlagen"
    r"|entwurf|proposée?|brouillon|propuest[oa]|propost[oa]|voorgesteld|предложен[оа]?|提案中?|提议|草案|제안됨?",
    "accepted": r"accepted|approved|adopted|active|decided|agreed|implemented|ratified|final|done|completed?"
    r"|amended|akzeptiert|angenommen|entschieden|beschlossen|acceptée?|approuvée?|adoptée?|validée?"
    r"|aceptad[oa]|aprobad[oa]"
    r"|aceit[oa]|aprovad[oa]|accettat[oa]|geaccepteerd|принят[оа]?"
    r"|承認済?み?|採用|採択|已?接受|已?采纳|已通过|승인됨?|채택됨?|수락됨",
    "superseded": r"super[sc]ee?ded|replaced|obsoleted(?= by)|ersetzt|abgelöst|remplacée?|reemplazad[oa]"
    r"|sustituid[oa]|substituíd[oa]|sostituit[oa]|vervangen|заменен[оа]?"
    r"|置換済?み?|已?被?取代|已?替代|대체됨",
    "rejected": r"rejected|declined|withdrawn|abandoned|cancell?ed|not (?:accepted|approved|adopted)"
    r"|abgelehnt"
    r"|verworfen|rejetée?|rechazad[oa]|rejeitad[oa]|rifiutat[oa]|afgewezen|отклонен[оа]?"
    r"|却下|不採用|已?拒绝|거부됨",
    "deprecated": r"deprecated|obsolete|retired|outdated|archived|reverted|veraltet|verouderd"
    r"|dépréciée?|obsolète"
    r"|obsolet[oa]|устарел[оа]?|非推奨|廃止|已?废弃|已?弃用|폐기됨?",
    "invalidated": r"invalid(?:ated)?",
}
STATUSES = tuple(_SPELLINGS)
ENDED = frozenset({"superseded", "rejected", "deprecated", "invalidated"})
FORMER_STATUS = "; was: "
"""Introduces what a status said before it was changed."""
STATUS_WORD = re.compile(
    r"(?i)(?<![^\W_])(?:"
    + "|".join(f"(?P<{status}>{words})" for status, words in _SPELLINGS.items())
    + r")(?![^\W_])"
)
IN_PART = re.compile(r"(?i)\b(?:in[ -]part|partial(?:ly)?|partly|largely|mostly)\b")
_NOT_STATED = re.compile(r"~~.*?~~|<(s|del|strike)>.*?</\1>|<!--.*?-->|\[ \] *\w+|(?<=\])\([^)]*\)")
_ARROW = re.compile(r"→|->|=>")
_NOT_YET = re.compile(r"(?i)\b(?:not(?: yet)?(?: been)?|(?:to|will|should|may|must)(?: \w+)? be)[\s*_]+$")
_NO_LONGER = re.compile(r"(?i)\b(?:(?P<deprecated>no longer)|(?P<rejected>never))[\s*_]+$")
_LATER = re.compile(r"(?i)[,;.] +(?:(?:but|and) )?(?P<adverb>(?:then|later|now|since|subsequently) )?")


def without_struck(text: str) -> str:
    """Drop what is struck out, commented out or left unticked, and link targets."""
    return _NOT_STATED.sub("", text[:1000])


def normalise_status(raw: str) -> str | None:
    text = without_struck(raw)
    if not any(character.isalnum() for character in text):
        return None
    # "Proposed → Accepted" is a history, whose last step counts.
    steps = (STATUS_WORD.search(step) for step in reversed(_ARROW.split(re.split(r"[(;]", text)[0])))
    word = next(filter(None, steps), None) or STATUS_WORD.search(text)
    if word is None or len(word.string[: word.start()].split()) > 4:
        return "other"
    before = word.string[: word.start()]
    if _NOT_YET.search(before):
        # "Not yet accepted" is still open; "not implemented" and "to be replaced" leave it unsaid.
        return "proposed" if re.match("(?i)acc|app|ado|dec|agr|rat|fin", word[0]) else "other"
    if word.lastgroup == "accepted" and (ended := _NO_LONGER.search(before)):
        return ended.lastgroup
    if word.lastgroup in ("superseded", "deprecated") and IN_PART.search(word.string[: word.end() + 12]):
        return "accepted"
    return word.lastgroup if word.lastgroup in ENDED else _last_step(text) or word.lastgroup


def before_ending(raw: str) -> str:
    """What an ended record's status says about the time when it stood."""
    if FORMER_STATUS in raw:
        return raw.partition(FORMER_STATUS)[2]
    words = list(STATUS_WORD.finditer(raw))
    ending = next((word for word in words if word.lastgroup in ENDED), None)
    return raw[: ending.start()] if ending and ending is not words[0] else ""


def bare_step(text: str) -> str | None:
    """The status in a step of a history: `Deprecated on 2024-05-01`, but not `rejected the rest`."""
    word = STATUS_WORD.match(text.lstrip("*_"))
    if word is None or word[0].lower() == "amended":
        return None
    rest = word.string[word.end() :].strip(" *_.()")
    is_date = parse_date(rest) and len(rest.split()) <= 4 and re.match(r"(?:on |in |as of )?\W*\d|on ", rest)
    return word.lastgroup if not rest or is_date else None


def _last_step(text: str) -> str | None:
    """Where "Proposed 2023-01-01, accepted 2023-02-01" or "Implemented, later reverted" ends."""
    text = text.partition(FORMER_STATUS)[0]
    gaps = list(_LATER.finditer(text))
    if not gaps:
        return None
    step = text[gaps[-1].end() :]
    is_later = gaps[-1]["adverb"] or (parse_date(step) or "") > (parse_date(text[: gaps[-1].start()]) or "")
    return bare_step(step) if is_later else None
