"""What a record says about replacing others and being replaced, in whole or in part."""

import itertools
import re
from collections.abc import Iterator

from hdrd.records.front_matter import scalars
from hdrd.records.markdown import Page, plain
from hdrd.records.model import Field, Supersession
from hdrd.records.statuses import IN_PART, STATUS_WORD

SOME_PART = "in part"
"""The clause of a partial supersession that does not name one."""
_VERB = re.compile(
    r"(?i)(?<![^\W_])(?:(?P<passive>(?:super[sc]ee?ded|replaced|obsoleted|narrowed)[*_]*"
    r"(?P<adverbs>(?:[ (]+[\w-]+\)?){0,3}?)[ _-]by"
    r"|super[sc]eded(?=[*_]* *(?:→|->|[—–:,(-] *(?:see |by )?\[?(?:ADR|0)))"
    r"|ersetzt[*_]* durch|remplacée?[*_]* par|(?:reemplaz|sustitu)[ai]d[oa] por|substituíd[oa] p(?:or|el[oa])"
    r"|abgelöst durch|sostituit[oa] da|vervangen door|заменен[оа]? на|(?:置換済み|已取代|대체됨)[*_]* →)"
    r"|super[sc]edes|replaces|obsoletes|ersetzt(?= [\[\0\d]| ADR)|remplace|reemplaza a|substitui|sostituisce"
    r"|vervangt|заменяет)(?![^\W_])"
)
_STATEMENT = re.compile(
    r"(?i)[\W_]{0,12}(?:(?:note|status|update|warning)[\W_]{1,6})?"
    r"(?:this (?:adr|record|decision|document|proposal) (?:is |was |has been )?)?"
    r"(?:(?:\w+ly|now) )?(?:super[sc]ee?de[sd]|replaced by|ersetzt durch|remplacée? par|sostituit[oa] da"
    r"|(?:reemplazad|substituíd)[oa] por|vervangen door|заменено на|(?:置換済み|已取代|대체됨)(?= →))\b"
)
_OPENS_LIST = re.compile(rf"{_STATEMENT.pattern}(?: by)?(?: the following(?: \w+)?)?[*_ :]*")
_CALLOUT = re.compile(r"> ?\[!\w+\]|(?:!!!|:::) ?\w")
_REF = re.compile(
    r"(?ix)\[\[(?P<wiki>[^\[\]|\#]+)[^\[\]]*\]\]"
    r"|\[(?:[^\[\]\\]|\\.)*\]\(<?(?P<link>[^()\s>\#]+)[^()]*\)"
    r"|(?P<aside>\((?![^()]*\]\()(?!(?:see\ |by\ )?ADR)[^()]*\))"
    r"|(?<![\w\#./-])(?:(?P<file>[\w./-]+\.(?:mdx?|rst|adoc)\b|(?:adr[-_]?)?\d[\d-]+[-_][a-z][\w-]*)"
    r"|\d{4}-\d\d-\d\d|(?P<named>(?:m?adr|dr|dec|decision|record)[-_\ ]?\#?\d{1,9}|0\d{2,8}"
    r"|(?:[a-z]+-)?adr-(?:[a-z]+-){0,2}0\d{1,8})(?!\w)"
    r"|(?P<bare>\d{1,9})(?![\w-]|\.\d|\ (?:earlier|older|previous|prior|other)\b))"
    r"|(?P<stop>[.;](?:\s|$)|(?<=\)):\s|(?<=-\d\d):\s|\s[—–-]\s|\b(?:see|because|which|since|but|while|amend\w+|extends|related)\b)"
)
_PART_NAMED = re.compile(r"(?i)\((?:in part|partially|partly|clause)[:,] *((?:[^()]|\([^()]*\))+)\)")
_PART_HINT = re.compile(r"(?i)\(([^()]*(?:\b(?:clauses?|only|sections?|parts?|portion)\b|§)[^()]*)\)")
_SCOPE = re.compile(
    r"(?i)[\s*_,]*(?:'s |(?=§)|(?=only |where |(?:phase|section|item|point|clause|step|part) \w)"
    r"|for the (?!reasons?|sake)|regarding |with respect to )(.+)"
)
_FILLER = re.compile(
    r"(?i)\b(?:this|adr|record|decision|document|is|was|has|have|been|are|were|now|later|then|and|but|status"
    r"|effectively|essentially|formally|officially|eventually|ultimately|practically|implicitly|wholly|since"
    r"|note|update|warning|fully|entirely|completely|subsequently|originally|on|in|as|of|it|the|by)\b|[\W\d_]"
)
_NEXT_THING = re.compile(r"[#|<`]|[*_]*[\w ]{1,30}[*_]*:")
_PART_BEFORE = re.compile(r"(?i)\W*(?:and )?(?:the )?(.+?) (?:of|in|from)(?: [\w-]+){0,2}\W*")
_THE_WHOLE = re.compile(
    r"(?i)all|whole|entirety|(?:earlier |previous |original )?decision(?: made| recorded)?"
)
_MAX_WRAPPED_LINES = 5
_NOTHING = {"", "none", "n/a", "na", "nothing", "null", "nil", "no", "false", "tbd"}


def read_supersession(page: Page, fields: list[Field], status_lines: range) -> tuple[list[Supersession], ...]:
    """What the record supersedes, and what supersedes it."""
    found: tuple[list[Supersession], ...] = ([], [])
    covered: set[int] = set()
    for field in fields:
        named = field.name.removeprefix("partially_").removesuffix("_in_part")
        if named in ("supersedes", "superseded_by"):
            clause = SOME_PART if named != field.name else ""
            found[named == "superseded_by"].extend(_field_links(field, clause))
        elif field.name in ("status", "superseded", "replaced"):
            # `Superseded: 2024-05-01 by ADR-9` is a sentence with a colon in it.
            said = field.value if field.name == "status" else f"{field.name} {field.value}"
            for passive, link in _statements(said, field.line):
                found[passive].append(link)
        else:
            continue
        covered.update(range(field.line, field.end_line + 1))
    for line, text in page.prose():
        opens = line in page.openers or (line > 1 and _CALLOUT.match(page.lines[line - 2]))
        stated = line in status_lines or (opens and _STATEMENT.match(text))
        if opens and line + 1 not in covered and _OPENS_LIST.fullmatch(text):
            for at, item in _items_below(page, line):
                for passive, link in _statements(f"{plain(text).rstrip(':')} {item}", at):
                    found[passive].append(link)
        if stated and line not in covered:
            is_one_line = line in status_lines and not text.endswith(("by", "des"))
            for passive, link in _statements(text if is_one_line else _unwrapped(page, line), line):
                found[passive].append(link)
    return found


def _items_below(page: Page, first: int) -> Iterator[tuple[int, str]]:
    """The first line of each item of the list that line `first` introduces."""
    if re.match(r"\s*[-*+] ", page.lines[first - 1]):
        return  # What follows an item is its sibling.
    for line, text in enumerate(page.lines[first : first + 200], first + 1):
        if item := re.match(r"(?:[-*+]|\d+\.) +(.*)", text):
            yield line, item[1]
        elif text[:1].strip():
            return


def _unwrapped(page: Page, first: int) -> str:
    """Line `first`, with the lines that its last sentence wraps onto."""
    lines = [page.lines[first - 1]]
    for line, text in enumerate(page.lines[first : first + _MAX_WRAPPED_LINES], first + 1):
        text = text.strip(" \t>")
        if not text or line in page.openers or lines[-1].endswith(".") or _NEXT_THING.match(text):
            break
        lines.append(text)
    return " ".join(lines)


def _field_links(field: Field, clause: str) -> Iterator[Supersession]:
    items = list(scalars(field.data)) if field.data is not None else re.split(r"[;\n]", field.value)
    for item in items:
        if re.split(r" *[(,.—]| - ", plain(item).lower())[0].strip("-–— ") in _NOTHING:
            continue
        links = list(_links(item, clause, field.line))
        if not links and re.fullmatch(r"\w[\w./-]+", slug := plain(_PART_NAMED.sub("", item))):
            links = [Supersession(slug, _clause_after(item) or clause, field.line)]
        yield from links


def _statements(text: str, line: int) -> Iterator[tuple[bool, Supersession]]:
    text = re.sub(r"~~.*?~~|<!--.*?-->", "", text[:2000])
    # A verb inside a link is part of a title.
    masked = re.sub(r"\[[^\[\]]*\]\([^()]*\)|\(in part: [^()]*\)", lambda found: "\0" * len(found[0]), text)
    verbs = list(_VERB.finditer(masked))
    for verb, stop in zip(verbs, [*(verb.start() for verb in verbs[1:]), len(text)], strict=False):
        before = re.split(r"[;.] |—|\0", masked[: verb.start()])[-1]
        if re.search(r"(?i)\b(?:not|never|be|if|when|once|until)\W*$", before):
            continue
        clause = _clause_before(before) if verb["passive"] else ""
        lead_in = text[: verb.end()] if verb["passive"] else before[-12:]
        if not clause and (IN_PART.search(lead_in) or verb[0].lower().startswith("narrowed")):
            clause = SOME_PART
        for link in _links(text[verb.end() : stop], clause, line):
            yield bool(verb["passive"]), link


def _links(text: str, clause: str, line: int) -> Iterator[Supersession]:
    """The records listed at the start of `text`."""
    refs: list[re.Match[str]] = []
    end = len(text)
    for found in _REF.finditer(text):
        gap = text[refs[-1].end() if refs else 0 : found.start()]
        if found["stop"] and (refs or found["stop"][0] in ".;"):
            end = found.start()
            break
        listed = re.fullmatch(r"(?i)[\W_]*(?:and\W*)?", gap) and (not refs or re.search("[,&]|and", gap))
        if found.lastgroup in ("wiki", "link", "file", "named") or (found["bare"] and listed):
            refs.append(found)
    if not refs:
        return
    gaps = [text[before.end() : after.start()] for before, after in itertools.pairwise(refs)]
    opening = text[: refs[0].start()]
    clause = (
        clause
        or _part_before(opening)
        or (SOME_PART if IN_PART.search(opening) or "only" in plain(opening).split() else "")
    )
    for ref, before, after in zip(refs, ["", *gaps], [*gaps, text[refs[-1].end() : end]], strict=True):
        # In "ADR-1, the hook clause of ADR-2 and ADR-3", the clause holds from the second on.
        clause = _part_before(re.split(r",|\band\b", before, maxsplit=1)[-1]) or clause
        yield Supersession(ref[ref.lastgroup or 0].strip(), _clause_after(after) or clause, line)


def _part_before(text: str) -> str:
    part = _PART_BEFORE.fullmatch(plain(text))
    return part[1] if part and not _THE_WHOLE.fullmatch(part[1]) else ""


def _clause_before(text: str) -> str:
    """`Accepted, the hook clause` names a clause; `Accepted 2024-01-02, later` does not."""
    words = re.sub(r"^[^\w§]*(?:(?:was|status):\W*)?", "", IN_PART.sub("", plain(text)), flags=re.IGNORECASE)
    if (status := STATUS_WORD.match(words)) and not re.match(r" [^\W\d]", words[status.end() :]):
        words = words[status.end() :]
    if "§" not in words and not _FILLER.sub("", STATUS_WORD.sub("", words)):
        return ""
    lead = r"^[^\w§]*(?:accepted\s)?(?:(?:but|with)\s)?"
    return re.sub(rf"(?i){lead}|(?:\s(?:is|are|was|were))?[\s,:(]*$", "", words)


def _clause_after(text: str) -> str:
    part = _PART_NAMED.search(text) or _PART_HINT.search(text) or _SCOPE.match(text)
    if part:
        # In "(supersedes ADR-1 §3)", the bracket belongs to the sentence.
        return plain(part[1] if "(" in part[1] else part[1].partition(")")[0])
    return SOME_PART if IN_PART.search(text[:30]) else ""
