"""Splits Markdown into passages by topic, going by headings and by labels such as `Claims:`."""

import re
import textwrap
from collections.abc import Mapping
from typing import NamedTuple

from hdrd.records.markdown import Page

Topics = Mapping[str, re.Pattern[str]]
"""For each topic, what its labels match in full, once they are lower case and free of punctuation."""

_MARKER = r"(?:[-*+•]|\(?\d{1,3}[.)])[ \t]+"
_LIST_ITEM = re.compile(rf"([ \t]*)({_MARKER})?(?:\[[ xX]\][ \t]+)?(.*)")
_LABELS = (
    re.compile(r"(?:\*\*|__)(?P<label>.{1,100}?)(?:\*\*|__)[ \t]*(?:[:：—–]|[.-]\s)?(?P<rest>.*)"),
    re.compile(r"\|(?P<label>[^|]{1,100})\|(?P<rest>[^|]*)\|"),
    re.compile(r"(?P<label>[^:：?—–]{1,100}?)(?:[:：?—–][*_]?|\s--?\s)(?P<rest>.*)"),
)
_OTHER_LABEL = re.compile(r"\w+(?:[ -]\w+){0,2}:(?:\s|$)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_QUOTE = re.compile(r"(?m)^> ?")
_RULER = re.compile(r" {0,3}([-*_=]) ?(?:\1 ?){2,}+\s*")


class _Open(NamedTuple):
    """A passage whose end has not been reached yet."""

    lines: list[str]
    heading_level: int = 0
    indent: int = 0
    is_item: bool = False

    def ends_before(self, line: str, after_blank: bool, is_label: bool) -> bool:
        indent, is_item, text = split_item(line)
        if self.heading_level or indent > self.indent or not text:
            return False
        if self.is_item:
            return is_item or after_blank or is_label
        if is_item:
            return False
        # After an inline value or a list, `Other label:` starts the next field.
        if _OTHER_LABEL.match(text) and (self.lines[0] or any(split_item(each)[1] for each in self.lines)):
            return True
        has_text = any(map(str.strip, self.lines))
        return is_label or (has_text and (after_blank or text.startswith(("**", "|"))))


def without_comments(markdown: str) -> str:
    return _COMMENT.sub("", re.sub("\r\n?", "\n", markdown).replace("\xa0", " ").lstrip("\ufeff"))


def split_item(line: str) -> tuple[int, bool, str]:
    """A line's indent, whether it starts a list item, and its text."""
    found = _LIST_ITEM.match(line.expandtabs(4))
    assert found
    return len(found[1]), bool(found[2]), found[3].strip()


def topic_of(label: str, topics: Topics) -> str | None:
    plain = " ".join(re.sub(r"\(.*?\)|[\W_]", " ", label[:200].casefold()).split()).lstrip("0123456789 ")
    return next((topic for topic, pattern in topics.items() if pattern.fullmatch(plain)), None)


def passages(markdown: str, topics: Topics) -> dict[str, list[str]]:
    """Each topic's passages. A line belongs to the innermost one, and a label inside code opens none."""
    page = Page(_QUOTE.sub("", without_comments(markdown)).split("\n"))
    # Markdown reads several lines above `---` as a heading, but their author meant a paragraph.
    headings = {each.line: each for each in page.headings if each.end_line - each.line < 2}
    code = {number for fence in page.fences for number in range(fence.line + 1, fence.end_line + 1)}
    found: dict[str, list[list[str]]] = {topic: [] for topic in topics}
    stack: list[_Open] = []
    after_blank = False
    for number, line in enumerate(page.lines, 1):
        topic, rest = None, ""
        if number in headings:
            level, title, *_ = headings[number]
            stack = [passage for passage in stack if 0 < passage.heading_level < level]
            topic, rest = _label(title, topics) or (topic_of(title, topics), "")
            opened, line = _Open([rest], heading_level=level), f"- {title}"
        elif _RULER.fullmatch(line):
            line = ""
        elif number not in code:
            indent, is_item, content = split_item(line)
            topic, rest = _label(content, topics) or (None, "")
            opened = _Open([rest], 0, indent, is_item)
            while stack and stack[-1].ends_before(line, after_blank, topic is not None):
                stack.pop()
        if topic:
            stack.append(opened)
            found[topic].append(opened.lines)
        elif stack:
            stack[-1].lines.append(line)
        after_blank = not line.strip()
    return {topic: list(map(_joined, all_lines)) for topic, all_lines in found.items()}


def items(passage: str) -> list[str]:
    """A passage's outermost list items or table rows, else its paragraphs, each on one line."""
    listed: list[list[str]] = []
    paragraphs: list[list[str]] = []
    current: list[str] | None = None
    margin = None
    after_blank = False
    for line in passage.split("\n"):
        indent, is_item, text = split_item(line)
        if text.startswith(("```", "~~~")):
            continue
        if re.fullmatch(r"\|[-:| ]+", text):
            del listed[-1:]  # The row above was the table's header.
        elif text.startswith("|"):
            listed.append(current := [" — ".join(filter(None, map(str.strip, text.split("|"))))])
        elif is_item and (margin is None or indent <= margin + 1):
            margin = indent
            listed.append(current := [text])
        elif text and (current is None or (after_blank and indent <= (margin or 0))):
            paragraphs.append(current := [text])
        elif current is not None:
            current.append(text)
        after_blank = not text
    return [item for lines in listed or paragraphs if (item := " ".join(" ".join(lines).split()))]


def _label(content: str, topics: Topics) -> tuple[str, str] | None:
    for pattern in _LABELS:
        if (found := pattern.match(content)) and (topic := topic_of(found["label"], topics)):
            return topic, found["rest"].strip()
    return None


def _joined(lines: list[str]) -> str:
    return "\n".join([lines[0], textwrap.dedent("\n".join(lines[1:]))]).strip("\n")
