"""The rule files of Claude Code's hookify plugin: Markdown whose front matter has regular expressions."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from hdrd.harnesses.permissions import NotCarried, PermissionFormat, Restriction
from hdrd.harnesses.regex_spellings import ANY, ANY_WORD, EDGE, END, START, spellings

_FILES = ".claude/hookify.*.local.md"
_FRONT = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"(\s*)(- +)?(\w+)\s*:(.*)")
_NEXT_FIELD = re.compile(r",\s*(?=(?:field|operator|pattern)\s*:)")
_TEXT_FIELDS = ("new_text", "new_string", "content")
_TEMPLATES = {
    "contains": "{}",
    "not_contains": "{}",
    "equals": "^{}$",
    "starts_with": "^{}",
    "ends_with": "{}$",
}
_FILE_TOOLS = {"Edit", "Write", "MultiEdit", "*"}


class _Condition(NamedTuple):
    field: str
    operator: str
    pattern: str

    @property
    def regex(self) -> str:
        if self.operator == "regex_match":
            return self.pattern
        if self.operator not in _TEMPLATES:
            raise NotCarried(f"hookify has no operator {self.operator}")
        return _TEMPLATES[self.operator].format(re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", self.pattern))


def _read(text: str) -> Iterator[Restriction]:
    if not (parts := _FRONT.match(re.sub(r"\r\n?", "\n", text))):
        raise ValueError("it does not start with front matter between two lines of ---")
    fields, listed = _front_matter(parts[1])
    name, message = fields.get("name") or "unnamed", parts[2].strip()
    found = Restriction(name, "deny" if fields.get("action") == "block" else "warn", reason=message)
    found.title = re.sub("[-_]", " ", name).capitalize() if "name" in fields else ""
    if fields.get("action", "warn") not in ("block", "warn"):
        found.differences.append(f"hookify reads the action {fields['action']!r} as warn; only block denies")
    try:
        _translate(found, fields, listed)
    except NotCarried as error:
        found.subject, found.differences = None, [str(error)]
    yield found


def _front_matter(text: str) -> tuple[dict[str, str], list[dict[str, str]]]:
    """Line by line, since hookify's files are often no valid YAML: `pattern: [a-z]+: x`."""
    fields: dict[str, str] = {}
    conditions: list[dict[str, str]] = []
    for number, line in enumerate(text.split("\n"), 2):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if not (found := _FIELD.fullmatch(line)):
            raise ValueError(f"line {number}: expected `name: value` on one line")
        indent, dash, name, value = found.groups()
        conditions += [{}] if dash else []
        target = conditions[-1] if conditions and (indent or dash) else fields
        for part in _NEXT_FIELD.split(f"{name}:{value}") if dash else [f"{name}:{value}"]:
            name, _, value = part.partition(":")
            if name != name.lower():
                raise ValueError(f"line {number}: hookify does not read {name!r}; write {name.lower()!r}")
            target[name.strip()] = _scalar(value.strip(), is_pattern=name.strip() == "pattern")
    return fields, conditions


def _scalar(value: str, *, is_pattern: bool) -> str:
    if not (quoted := re.fullmatch(r"""(["'])(.*)\1(?:\s+#.*)?""", value)):
        return value if is_pattern else re.sub(r"\s+#.*", "", value)
    if quoted[1] == "'":
        return quoted[2].replace("''", "'")
    try:
        unescaped: str = json.loads(f'"{quoted[2]}"')
    except ValueError:
        return quoted[2]
    # "\b" was meant as a word's edge.
    return unescaped if unescaped.isprintable() else quoted[2]


def _translate(found: Restriction, fields: dict[str, str], listed: list[dict[str, str]]) -> None:
    event = fields.get("event", "all")
    if fields.get("enabled", "true").lower() in ("false", "no", "off"):
        raise NotCarried("it is switched off")
    if event not in ("bash", "file", "all"):
        raise NotCarried(f"hdr has no rule for the event {event}; for work that is due, see `hdr add --help`")
    conditions = [
        _Condition(each.get("field", ""), each.get("operator", "regex_match"), each.get("pattern", ""))
        for each in listed
    ] or [_Condition("command" if event == "bash" else "content", "regex_match", fields.get("pattern", ""))]
    if not all(each.pattern for each in conditions):
        raise NotCarried("it has no pattern")
    on, tools = {each.field for each in conditions}, set(fields.get("tool_matcher", "*").split("|"))
    if on == {"command"} and event != "file" and tools & {"Bash", "*"}:
        _commands(found, conditions)
    elif on <= {"file_path", *_TEXT_FIELDS} and event != "bash" and tools & _FILE_TOOLS:
        _files(found, conditions)
    else:
        raise NotCarried(f"hdr has no rule on {' and '.join(sorted(on))} for this event and these tools")


def _split(conditions: list[_Condition], what: str) -> tuple[list[_Condition], list[_Condition]]:
    """The one that must hold, if any, and those that must not."""
    wanted = [each for each in conditions if each.operator != "not_contains"]
    if len(wanted) > 1:
        raise NotCarried(f"a rule cannot join two conditions on {what}")
    return wanted, [each for each in conditions if each not in wanted]


def _commands(found: Restriction, conditions: list[_Condition]) -> None:
    wanted, unwanted = _split(conditions, "the command")
    if not wanted or any(not re.fullmatch(r"--?[\w=-]+", each.pattern) for each in unwanted):
        raise NotCarried("a rule can leave out a command with a flag, but not one with any text")
    patterns = {spelling: _command_pattern(spelling) for spelling in spellings(wanted[0].regex)}
    found.subject, found.names = "commands", list(dict.fromkeys(filter(None, patterns.values())))
    if not found.names:
        raise NotCarried("its pattern does not start with a program or a flag, or spans several commands")
    found.unless = [f"{name} {each.pattern}" for name in found.names for each in unwanted]
    found.stops = [" ".join(word.replace("*", "") or "x" for word in found.names[0].split())]
    found.differences.append("hookify searches the command's text; hdr matches the commands shown")
    for spelling in (spelling for spelling, pattern in patterns.items() if not pattern):
        shown = re.sub(f"[{START}{END}{EDGE}]", "", re.sub(f"[{ANY}{ANY_WORD}]", "*", spelling))
        found.differences.append(f"`{shown}` is left out, since it is no single command")


def _command_pattern(spelling: str) -> str:
    """Empty if there is none."""
    # `(^|;|&&)\s*rm` only says that a command starts there, and `rm(\s|;|$)` that a word ends.
    text = re.sub(f"^[{START}{EDGE}{ANY};&|( ]+", "", spelling)
    is_open = not text.endswith((" ", END, EDGE, ";"))
    text = re.sub(f"[{START}{END}{EDGE}]|;$", "", text.rstrip(ANY))
    words = text.replace(ANY, " ").replace(ANY_WORD, "*").split()
    if not words or re.search(r"""[|;&<>()'"\\`$]""", text):
        return ""
    if words[0].startswith("-"):
        words.insert(0, "*")
    elif not re.fullmatch(r"[a-z][\w.+*-]*", words[0]):
        return ""
    if is_open and (len(words) == 1 or words[-1][-1] in "=/:._") and not words[-1].endswith("*"):
        words[-1] += "*"
    return " ".join(words)


def _files(found: Restriction, conditions: list[_Condition]) -> None:
    paths, not_paths = _split([each for each in conditions if each.field == "file_path"], "the path")
    texts, not_texts = _split([each for each in conditions if each.field != "file_path"], "the text")
    if not_texts:
        raise NotCarried("it depends on text that an edit lacks")
    found.subject = "text" if texts else "edits"
    found.names = [_glob(each) for path in paths for each in spellings(path.regex)] or ["**"]
    found.names += [f"!{_glob(each)}" for path in not_paths for each in spellings(path.regex)]
    if any(each.operator == "regex_match" for each in paths):
        found.differences.append("hdr matches these globs from the root, and letter case counts")
    if texts:
        found.pattern = ("(?i)" if texts[0].operator == "regex_match" else "") + texts[0].regex
        # The files that state the rule hold its pattern.
        found.names += [] if paths else ["!.hdr", f"!{_FILES}"]
        if re.search(r"(?<![\\\[])[\^$]", found.pattern):
            found.differences.append("in hdr ^ and $ match at each line, and not at the ends of the new text")


def _glob(spelling: str) -> str:
    text = re.sub(r"[*?\[{]", r"[\g<0>]", spelling.replace(EDGE, ""))
    text = (text if text.startswith(START) else ANY + text).lstrip(f"{START}/")
    text = text if text.endswith(END) else text.rstrip(ANY) + (ANY if text.endswith("/") else ANY_WORD)
    text = re.sub(f"{ANY}+", ANY, text.replace(END, "").replace(START, ""))
    text = re.sub(f"^{ANY}(?=[^/])", f"{ANY}/{ANY_WORD}", text)
    return re.sub(f"{ANY_WORD}+", "*", text).replace(ANY, "**")


FORMAT = PermissionFormat((_FILES,), ".md", _read)
