"""The parts of a record that say what must hold: from front matter, fields or sections."""

import contextlib
import datetime
import itertools
import re
from collections.abc import Iterator
from typing import Any

from hdrd.records.dates import parse_date
from hdrd.records.front_matter import InvalidYaml, scalars, yaml_fields
from hdrd.records.markdown import cells
from hdrd.records.model import Record, Style
from hdrd.records.reader import parse_page, read_lines
from hdrd.text import one_line
from hdrd.trust.passages import items, passages, split_item, topic_of, without_comments
from hdrd.trust.path_patterns import Pattern
from hdrd.trust.subjects import Claim, Structure

MAX_DECISION_CHARS = 1000
_MAX_CLAIM_CHARS = 1000
_AFFECTED = r"(affected|impacted|governed) ?(paths?|files?|file paths|code|globs)( (and|or) (paths|files))?"
_TOPICS = {
    "affected": re.compile(rf"{_AFFECTED}|(paths|files) affected|affects|applies to|governs"),
    "invariants": re.compile(r"(key )?invariants?"),
    "post_conditions": re.compile(r"post ?conditions?"),
    "admissibility": re.compile(r"admissibility( constraints?)?|inadmissible|not admissible"),
    "claims": re.compile(r"(falsifiable )?(claims?|predictions?)( with verify after)?"),
}
# These labels mean affected paths only among a record's fields, not as headings in its body.
_FIELD_TOPICS = _TOPICS | {
    "affected": re.compile(rf"{_TOPICS['affected'].pattern}|affected|paths|files|globs")
}
_CLAIM_KEYS = {
    "observable": re.compile("observable|metric"),
    "threshold": re.compile("threshold|target"),
    "verify_after": re.compile("verify ?(after|by|on)"),
}
_CLAIM_KEY = re.compile(
    r"(?i)(?<![^\W_])[*_`\"]{0,2}(observable|metric|threshold|target|verify[-_ ]?(?:after|by|on))"
    r"[*_`\"]{0,2} ?(?:[:=]|[—–] )(?:\*\*|__)?"
)
_QUOTED = re.compile(r"""\s*(?:"(?:[^"\\]|\\.){0,1000}"|'(?:[^']|''){0,1000}')(?=\s*(?:$|[,;|·—}#]))""")
_NOTHING = re.compile(r"(?i)(none|n/a|tbd|todo|all|[-–—.…]*|<.*>)\.?")
_DESCRIPTION = re.compile(r"\s(?:[-–—#]\s|\()|:\s")
_PATH_LIKE = re.compile(r"[/\\*]|\w\w\.\w|^\.\w|^[A-Z]\w+file$")
_BOLD_PATH = re.compile(r"^\*\*([\w.][^*]*[^*/])\*\*:?$")
_ESCAPED_QUOTES = re.compile(r"""(?="[^"]*\\")".*"|(?='[^']*'')'.*'""")
_YAML_FENCE = re.compile(r"(?i)\s*(?:`{3,}|~{3,}) *(?:ya?ml|te?xt)?\s*")


def read_structure(record: Record, lines: list[str]) -> Structure:
    written = _written(record, lines)
    problems: list[str] = []

    def statements(topic: str) -> tuple[str, ...]:
        found = (text for value in written[topic] for text in _statements(value))
        return tuple(text for text in dict.fromkeys(found) if not _NOTHING.fullmatch(text))

    globs = dict.fromkeys(glob for value in written["affected"] for glob in _globs(value))
    claims = (_claim(parts, problems) for value in written["claims"] for parts in _claim_parts(value))
    return Structure(
        decision=_decision(record),
        affected=tuple(dict.fromkeys(filter(None, (_pattern(glob, problems) for glob in globs)))),
        invariants=statements("invariants"),
        post_conditions=statements("post_conditions"),
        admissibility=statements("admissibility"),
        claims=tuple(dict.fromkeys(filter(None, claims))),
        problems=tuple(dict.fromkeys(problems)),
    )


def affected_paths(root: str, record: Record) -> list[str]:
    try:
        lines = read_lines(root, record.path)
    except OSError:
        return []
    return [pattern.text for pattern in read_structure(record, lines).affected]


def _written(record: Record, lines: list[str]) -> dict[str, list[Any]]:
    """What stands under each topic: Markdown as a string, YAML as a list or a mapping."""
    page = parse_page(lines, record.path)
    lines = page.lines
    written: dict[str, list[Any]] = {topic: [] for topic in _TOPICS}
    for field in record.fields:
        if (topic := topic_of(field.label, _FIELD_TOPICS)) is None:
            continue
        if field.style is Style.FRONT_MATTER:
            listed = _list_below(lines[field.line : page.skip - 1])
            # Block text, or a list in front matter that YAML rejects, is read from its lines.
            is_text = listed and (field.data is None or record.problems)
            written[topic].append(listed if is_text else field.data or field.value)
        elif field.data or field.style is Style.TABLE or not topic_of(field.label, _TOPICS):
            written[topic].append(field.data or field.value)
    body = (line for at, line in enumerate(lines, 1) if at > page.skip and at != record.title_line)
    fenced = (
        lines[fence.line : fence.end_line - 1]
        for fence in page.fences
        if _YAML_FENCE.fullmatch(lines[fence.line - 1])
    )
    for text in map("\n".join, (body, *fenced)):
        for topic, found in passages(text, _TOPICS).items():
            written[topic] += found
    return written


def _list_below(lines: list[str]) -> str:
    block = "\n".join(itertools.takewhile(lambda line: line[:1] in " \t-#", lines))
    return block if block.lstrip().startswith("- ") else ""


def _decision(record: Record) -> str:
    section, field = record.section("decision"), record.field("decision")
    text = section.text if section else field.value if field else record.body
    opening = re.split(r"(?m)^#{1,6} ", without_comments(text).strip())[0]
    # `Claims:` and the like open a part of their own, as a heading does.
    labels = re.finditer(r"\n[*_]*([\w -]{1,40})[*_]*:[*_ ]*(?=\n)", opening)
    opening = opening[: next((label.start() for label in labels if topic_of(label[1], _TOPICS)), None)]
    return one_line(opening or re.sub(r"(?m)^#{1,6} ", "", without_comments(text)), MAX_DECISION_CHARS)


def _statements(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        flow = _flow_list(value)
        yield from map(_unquoted, items(value)) if flow is None else _statements(flow)
    elif isinstance(value, dict):
        # `- keys: never reused` is a mapping to YAML, and one sentence to its author.
        yield from (f"{key}: {', '.join(scalars(text))}" for key, text in value.items())
    else:
        for item in value:
            yield from [" ".join(item.split())] if isinstance(item, str) else _statements(item)


def _flow_list(text: str) -> Any:
    """The items of `[one, "two, three"]`; None for any other text."""
    if text.startswith("[") and text.endswith("]"):
        with contextlib.suppress(InvalidYaml):
            return yaml_fields([f"list: {' '.join(text.split())}"], 1, 1, Style.FENCED)[0].data
    return None


def _globs(value: Any) -> Iterator[str]:
    if not isinstance(value, str):
        yield from (glob.strip() for glob in scalars(value) if not _NOTHING.fullmatch(glob.strip()))
        return
    for line in re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", value).split("\n"):
        text = split_item(line)[2]
        if text.startswith(("```", "~~~", "# ")):
            continue
        if text.startswith("|"):
            yield from filter(_PATH_LIKE.search, _globs(text.split("|")[1]))
            continue
        head = _DESCRIPTION.split(text)[0]
        if quoted := re.findall(r"`([^`]+)`", head if "`" in head else text):
            yield from quoted
            yield from filter(_PATH_LIKE.search, re.findall(r"`([^`]+)`", text))
            continue
        if head.startswith("[") and head.endswith("]"):
            head = head[1:-1]
        for listed in re.split(
            r"[;,](?![^{}]{0,200}+\})|<br ?/?>", head if _PATH_LIKE.search(head) else text
        ):
            words = [_unquoted(_BOLD_PATH.sub(r"\1", word).rstrip(".")) for word in listed.split()]
            paths = words if len(words) == 1 and text[-1] != ":" else filter(_PATH_LIKE.search, words)
            yield from (path for path in paths if not _NOTHING.fullmatch(path))


def _pattern(written: str, problems: list[str]) -> Pattern | None:
    # A backslash escapes Markdown where there is a slash, and separates Windows folders elsewhere.
    glob = (re.sub(r"\\(?=[*_\[\]])", "", written) if "/" in written else written).replace("\\", "/")
    glob = re.sub(r":L?\d+(?:-L?\d+)?$", "", glob)
    try:
        if glob.startswith("!"):
            raise ValueError("is an exclusion; list only the paths that are affected")
        if ".." in glob.split("/") or "\0" in glob:
            raise ValueError("must be relative to the repository root, with no `..`")
        return Pattern.of(glob)
    except ValueError as error:
        problems.append(f"the affected path {one_line(written, 80)} {error}")
        return None


def _claim_parts(value: Any) -> Iterator[dict[str, str]]:
    if isinstance(value, list):
        for item in value:
            yield from _claim_parts(item)
    elif isinstance(value, dict):
        keyed = {topic_of(key, _CLAIM_KEYS): " ".join(scalars(text)) for key, text in value.items()}
        parts = {key: " ".join(text.split()) for key, text in keyed.items() if key}
        yield from [parts] if parts else _claim_parts(list(value.values()))
    elif _CLAIM_KEY.search(value):
        yield from _keyed_claims(value)
    elif rows := [[cell.text for cell in cells(row)] for row in value.split("\n") if row.startswith("|")]:
        for row in rows[2:]:
            yield from _claim_parts(dict(zip(_claim_columns(rows[0]), map(_unquoted, row), strict=False)))
    else:
        # Only a sentence with a date counts: "claims" may also mean those of a login token.
        for item in items(value):
            if date := parse_date(item):
                yield {"observable": item, "verify_after": date}


def _claim_columns(header: list[str]) -> list[str]:
    """In a table with thresholds or dates, the first text column is the observable, under any heading."""
    keys = [topic_of(label, _CLAIM_KEYS) for label in header]
    others = (at for at, label in enumerate(header) if not keys[at] and re.search(r"[^\W\d]{3}", label))
    at = next(others, None) if any(keys) and "observable" not in keys else None
    return header if at is None else [*header[:at], "observable", *header[at + 1 :]]


def _keyed_claims(text: str) -> Iterator[dict[str, str]]:
    """Read by key and not as YAML, which rejects `threshold: > 85%` and bold keys."""
    claims: list[dict[str, str]] = [{}]
    # A heading or the words before the keys stand in for an observable that is not given.
    titles, title = [""], ""
    for indent, is_item, line in _unwrapped(text):
        lead, pairs = _keyed_values(line)
        lead = lead.strip(" *_,;:|·—–-({[") if is_item else ""
        title = lead or title
        if not pairs and not indent and ":" not in lead and (date := parse_date(lead)):
            claims += [{"observable": lead, "verify_after": date}, {}]
            titles += ["", ""]
        for at, (key, value) in enumerate(pairs):
            if key in claims[-1] or (lead and not at and claims[-1] and "observable" not in claims[-1]):
                claims.append({})
                titles.append("")
            if not claims[-1]:
                titles[-1] = title
            claims[-1][key], title = value, ""
    return ({"observable": title} | parts for title, parts in zip(titles, claims, strict=True) if parts)


def _unwrapped(text: str) -> list[tuple[int, bool, str]]:
    """Each line as `split_item` gives it, with the lines that its value wraps onto."""
    lines: list[tuple[int, bool, str]] = []
    for indent, is_item, line in map(split_item, text.split("\n")):
        outer, was_item, start = lines[-1] if lines else (0, False, "")
        is_inside = indent > outer and line and start and len(start) < _MAX_CLAIM_CHARS
        if is_inside and not is_item and not _CLAIM_KEY.search(line) and not re.match(r"#|\w+: ", line):
            lines[-1] = (outer, was_item, re.sub(r"(?<=:) +[>|][-+]?$|\s#\s.*", "", start) + f" {line}")
        else:
            lines.append((indent, is_item, line))
    return lines


def _keyed_values(line: str) -> tuple[str, list[tuple[str, str]]]:
    """The text before a line's first key, and each key with its value. A key inside quotes is text."""
    pairs = []
    key = _CLAIM_KEY.search(line)
    lead = line[: key.start()] if key else line
    while key:
        quoted = _QUOTED.match(line, key.end())
        following = _CLAIM_KEY.search(line, (quoted or key).end())
        written = line[key.end() : following.start() if following else None][:_MAX_CLAIM_CHARS]
        value = quoted[0] if quoted else re.sub(r"\s#\s.*|[\s,;|·—}]+$", "", written)
        pairs.append((topic_of(key[1], _CLAIM_KEYS) or key[1], _unquoted(value)))
        key = following
    return lead, pairs


def _claim(parts: dict[str, str], problems: list[str]) -> Claim | None:
    observable, when = parts.get("observable", ""), parts.get("verify_after", "")
    if not observable:
        if any(parts.values()):
            problems.append("a claim has no observable")
        return None
    date = parse_date(when)
    if when and not date:
        problems.append(
            f'claim "{observable}": verify_after "{when}" is not one date; write it as YYYY-MM-DD'
        )
    return Claim(observable, parts.get("threshold", ""), datetime.date.fromisoformat(date) if date else None)


def _unquoted(text: str) -> str:
    text = text.strip()
    if _ESCAPED_QUOTES.fullmatch(text) and (parsed := _flow_list(f"[{text}]")):
        return ", ".join(scalars(parsed))
    found = re.fullmatch(r"""(["'`])((?:(?!\1).)*)\1|[“‘](.*)[”’]""", text)
    return (found[2] or found[3] or "") if found else text
