"""AsciiDoc, as Asciidoctor and Antora read it. `include::` is never followed."""

import re

from hdrd.records.formats.base import (
    FENCE,
    Like,
    Rows,
    Translated,
    View,
    as_comment,
    cell_at,
    label_link,
    show_table,
)
from hdrd.records.markdown import Block
from hdrd.records.model import Mention
from hdrd.records.names import is_page, slug_of
from hdrd.records.source import Source

_HEADING = re.compile(r"(={1,6}|#{1,6})\s+(\S.*?)(?: \1)?")
_UNDERLINES = "=-~^"
_ATTRIBUTE = re.compile(r":(!?\w[\w-]*!?):(?:\s+(.*))?")
_SETTING = re.compile(
    r"(?i)!.*|.*!|toc.*|sect.*|icon.*|.*dir|source-.*|.*-caption|id(?:prefix|separator)|numbered|doctype|lang"
    r"|experimental|xrefstyle|linkattrs|stem|no(?:footer|header|title)|showtitle|hardbreaks.*|.*layout|.*-type"
)
_SHARED_HEAD = re.compile(r"(?i)include::[^\[\]]*(?:meta|header|attributes|settings|config)[\w-]*\.\w+\[.*\]")
_ANCHOR = re.compile(r"\[\[([\w:.-]+)(?:,[^\[\]]*)?\]\]|\[(?:#|id=)\"?([\w:.-]+)[^\[\]]*\]")
_VERBATIM = re.compile(r"-{4,}|\.{4,}|\+{4,}|/{4,}|```.*")
_SILENT = re.compile(
    r"={4,}|\*{4,}|_{4,}|--|\+|'''|<<<|---|\[.*\]|(?:include|ifn?def|ifeval|endif|toc)::.*\]"
)
_ITEM = re.compile(r"\s*(\*{1,5}|-|\.{1,5})\s+(.*)")
_TERM = re.compile(r"\s*([^:\s][^:]{0,60}?):{2,4}(?:\s+(.*))?")
_NOTE = re.compile(r"(?:NOTE|TIP|IMPORTANT|WARNING|CAUTION): +(.*)")
_BAR = re.compile(r"(?:(?:^|(?<=\s))[\d.+*<>^]{0,7}[adehlms]?)?(?<!\\)\|")
_IRREGULAR = re.compile(r"(?:^|\s)[\d.]{1,7}[+*][<>^.a-z]{0,4}\||^(?:include|ifn?def|ifeval)::")
_INLINE = re.compile(
    r"`\+?(?P<code>[^`]+?)\+?`"
    r"|(?:(?P<macro>xref|link|image):{1,2}|(?=https?://))(?P<target>[^\s\[\]]{1,500})"
    r"\[(?P<text>(?:[^\]\\]|\\.){0,500})\]"
    r"|<<(?P<to>[^<>,]{1,300})(?:, *(?P<label>[^<>]{0,300}))?>>"
    r"|\[\.?line-through\](?P<mark>[#*]+)(?P<struck>.{1,300}?)(?P=mark)"
    r"|(?:\[[.\w -]{1,60}\])?(?<![\w#])##?(?P<marked>[^\s#][^#]{0,300})(?<!\s)##?(?![\w#])"
    r"|(?:\[[.\w -]{1,60}\])?(?<![\w*/])\*(?P<strong>[^\s*/][^*]{0,300})(?<![\s/])\*(?![\w*])"
    r"|(?P<anchor>\[\[[^\[\]]{0,200}\]\]| \+$)|\](?=[(:])|<(?=[A-Za-z/])"
)


class AsciiDoc(Translated):
    labelled_link = re.compile(r"(?:xref:|link:|<<)(?P<target>[^\s\[,>]+)[\[,](?P<text>[^\]>]*)")

    def view(self, lines: list[str], path: str) -> View:
        return _Viewer(lines, path).view

    def is_used_in(self, text: str) -> bool:
        return bool(re.search(r"(?m)^=+ \S|^\[source|^\|===|\b(?:xref|link):\S+\[", text))

    def is_data(self, line: str) -> bool:
        return bool(_ATTRIBUTE.match(line))

    def realign(self, source: Source, unit: Block, line: int, column: int, growth: int) -> None:
        below = "".join(source.lines[line : min(line + 1, unit.end_line)])
        if re.fullmatch(r"([=~^-])\1+", below):
            source.lines[line] = below[0] * len(source.lines[line - 1])

    def code_span(self, text: str) -> str:
        return f"`+{text}+`" if re.search(r"[*{#]|__|(?<!\w)_", text) else f"`{text}`"

    def link(self, text: str, target: str, like: Like) -> str:
        text = text.replace("]", "\\]")
        if target.startswith(("ref://", "#")):
            return f"<<{target.removeprefix('ref://').lstrip('#')},{text}>>"
        if "://" in target:
            return f"{target}[{text}]"
        text = "" if text == target else text
        if not target.endswith(".adoc") or any(
            re.search(r"link:[^\s:]+\.adoc\[", each) for each in like.lines
        ):
            return f"link:{target}[{text}]"
        is_beside = _is_antora(like.path) and not target.startswith((".", "/"))
        return f"xref:{'./' * is_beside}{target.lstrip('/')}[{text}]"

    def stress(self, text: str, *, is_strong: bool) -> str:
        return f"*{text}*" if is_strong else f"_{text}_"

    def heading(self, level: int, text: str, like: Like) -> list[str]:
        marks = [found[1] for line in like.lines if (found := _HEADING.fullmatch(line))]
        if not marks or level == 1:
            return [f"{'=' * level} {text}"]
        # A record that is included in a larger document starts further down.
        below = max(len(marks[1]) - 2 if len(marks) > 1 else len(marks[0]) - 1, 0)
        return [f"{marks[0][0] * min(level + below, 6)} {text}"]

    def code(self, language: str, lines: list[str]) -> list[str]:
        rule = "-" * max([4, *(len(line) + 1 for line in lines if re.fullmatch("-{4,}", line))])
        return [*[f"[source,{language}]"] * bool(language), rule, *lines, rule]

    def comment(self, lines: list[str]) -> list[str]:
        return [f"// {line}".rstrip() for line in lines]

    def note(self, lines: list[str]) -> list[str]:
        return [f"NOTE: {lines[0]}", *lines[1:]] if all(lines) else ["[NOTE]", "====", *lines, "===="]

    def image(self, text: str, target: str) -> list[str]:
        return [f"image::{target}[{text}]"]

    def table(self, rows: list[list[str]]) -> list[str]:
        header, *body = (" ".join(f"|{text}" for text in row) for row in rows)
        return ["|===", header, "", *body, "|==="]

    def items(self, items: list[tuple[list[str], list[str]]]) -> list[str]:
        written = []
        for markers, (first, *rest) in items:
            alike = sum(marker[0].isdigit() == markers[-1][0].isdigit() for marker in markers)
            written += [f"{('.' if markers[-1][0].isdigit() else '*') * alike} {first}", *rest]
        return written


def _is_antora(path: str) -> bool:
    return bool(re.search(r"(?:^|/)modules/[^/]+/pages/", path))


class _Viewer:
    def __init__(self, lines: list[str], path: str) -> None:
        self.lines = lines
        self.path = path
        self.view = View([""] * len(lines))
        self.attributes: dict[str, str] = {}
        self.title_line = 0
        self.header_end = 0
        line = 1
        while line <= len(lines):
            line = self._read(line) + 1

    def _text(self, line: int) -> str:
        return self.lines[line - 1].rstrip() if 0 < line <= len(self.lines) else ""

    def _closing(self, line: int, mark: str) -> int:
        closers = (at for at in range(line + 1, len(self.lines) + 1) if self._text(at) == mark)
        return next(closers, len(self.lines))

    def _read(self, line: int) -> int:
        """Show the block that starts on `line`, and return its last line."""
        text, below = self._text(line), self._text(line + 1)
        if re.fullmatch(r"\|={3,}", text):
            return self._table(line)
        if _VERBATIM.fullmatch(text):
            return self._verbatim(line)
        if heading := _HEADING.fullmatch(text[:1000]):
            return self._heading(len(heading[1]), heading[2], line, line)
        is_underlined = re.fullmatch(r"([=~^-])\1+", below) and abs(len(below) - len(text)) <= 1
        if is_underlined and text[:1].isalnum() and not self.view.lines[line - 2]:
            return self._heading(_UNDERLINES.index(below[0]) + 1, text, line, line + 1)
        self.view.lines[line - 1] = self._line(line, text)
        return line

    def _heading(self, level: int, text: str, line: int, last: int) -> int:
        self.view.lines[line - 1] = f"{'#' * level} {self.inline(text).strip()}"
        end = last
        if not self.title_line:
            self.title_line = line
            while level == 1 and self._text(end + 1) and not _HEADING.match(self._text(end + 1)[:1000]):
                end += 1
            self.header_end = end
        self.view.units.append(Block(line, end))
        return last

    def _line(self, line: int, text: str) -> str:
        if text.startswith("//"):
            return as_comment(text[2:])
        if attribute := _ATTRIBUTE.fullmatch(text):
            name, value = attribute[1], self.inline(attribute[2] or "")
            self.attributes[name] = self._filled_in(attribute[2] or "")
            if _SETTING.fullmatch(name):
                self.view.settings.append(line)
                return ""
            return f"- {re.sub('^(?:page-)?(?:adr-)?', '', name.replace('_', '-'))}: {value}"
        if (included := re.fullmatch(r"include::([\w./-]+)\[.*\]", text)) and is_page(slug_of(self.path)):
            return f"- []({included[1]})"  # A front page lists its records this way.
        if _SHARED_HEAD.fullmatch(text):
            self.view.settings.append(line)
        if anchor := _ANCHOR.fullmatch(text):
            self.view.anchors.append(Mention(anchor[1] or anchor[2], line))
        if (_SILENT.fullmatch(text) and not text.endswith(("[]", "#"))) or re.fullmatch(
            r"(?!image)\w+::\S*\[\]", text
        ):
            return ""
        revision = re.match(r"(?:v?[\d.]+, *)?(\d{4}-\d\d-\d\d)", text)
        if revision and line <= self.header_end:
            return f"- revdate: {revision[1]}"
        if note := _NOTE.fullmatch(text):
            return f"> {self.inline(note[1])}"
        if item := _ITEM.fullmatch(text):
            marker = "1." if item[1][0] == "." else "-"
            return f"{'   ' * (len(item[1]) - 1)}{marker} {self.inline(item[2])}"
        if term := _TERM.fullmatch(text):
            return f"- {self.inline(term[1])}: {self.inline(term[2] or '')}"
        if re.match(r"\.[^\s.]", text):
            return f"**{self.inline(text[1:]).rstrip(':')}:**"
        return re.sub(r"^(?=#|~~~|=+$)", r"\\", self.inline(text.lstrip()))

    def _verbatim(self, line: int) -> int:
        mark = self._text(line)
        last = self._closing(line, "```" if mark.startswith("`") else mark)
        inside = self.lines[line : last - 1]
        if mark.startswith("/"):
            self.view.lines[line : last - 1] = map(as_comment, inside)
        elif last > line:
            language = re.match(r"\[(?:source)?, *([\w+-]+)", self._text(line - 1))
            opening = FENCE + (language[1] if language else mark.strip("`-.+"))
            self.view.lines[line - 1 : last] = [opening, *inside, FENCE]
        return last

    def _table(self, line: int) -> int:
        last = self._closing(line, self._text(line))
        by_line: Rows = []
        for at in range(line + 1, last):
            text = self._text(at)
            bars = list(_BAR.finditer(text))
            ends = [bar.start() for bar in bars[1:]] + [len(text)]
            if bars:
                by_line.append(
                    [cell_at(self.lines, at, bar.end(), end) for bar, end in zip(bars, ends, strict=True)]
                )
            elif text and by_line and not text.startswith("//"):
                start, cell = by_line[-1][-1]
                more = (start, cell._replace(text=f"{cell.text} {text.strip()}"))
                by_line[-1][-1] = more if cell.text else cell_at(self.lines, at, 0, len(text))
        has_options = self._text(line - 1).startswith("[")
        width = _columns(self._text(line - 1)) or (len(by_line[0]) if by_line else 1)
        if width == 1:  # With one cell to a line, a blank line ends the first row.
            width = next((count for count, row in enumerate(by_line, 1) if not self._text(row[0][0] + 1)), 2)
        cells = [cell for row in by_line for cell in row]
        rows = [cells[at : at + width] for at in range(0, len(cells), width)]
        block = Block(line - has_options, last)
        if len(cells) % width or any(_IRREGULAR.search(text) for text in self.lines[line:last]):
            self.view.irregular.append(block)
        show_table(self.view, block, rows, self.inline)
        return last

    def _filled_in(self, text: str) -> str:
        known = self.attributes
        return re.sub(r"\{([\w-]+)\}", lambda found: known.get(found[1], found[0])[:500], text[:20_000])

    def inline(self, text: str) -> str:
        return _INLINE.sub(self._span, self._filled_in(text))

    def _span(self, found: re.Match[str]) -> str:
        if found["code"]:
            return f"`{found['code']}`"
        if found["struck"]:
            return f"~~{found['struck']}~~"
        if found["strong"]:
            return f"**{_INLINE.sub(self._span, found['strong'])}**"
        if found["marked"] or found["anchor"]:
            return found["marked"] or ""
        target, text = found["target"] or found["to"], found["text"] or found["label"] or ""
        if not target:
            return f"\\{found[0]}"
        text = re.sub(r"(?<!\\)\[", r"\\[", text)
        if found["macro"] == "image":
            return text  # Where images are is set outside the page.
        if found["to"] or found["macro"] == "xref":
            page, has_anchor, _ = target.partition("#")
            if not page or re.search(r"[:$@{ ]", page) or not (has_anchor or page.endswith(".adoc")):
                return label_link(text, re.split("[:$]", page)[-1] or target)
            target = page.removesuffix(".adoc") + ".adoc"
            target = "/" * (_is_antora(self.path) and not target.startswith(".")) + target
        return (
            label_link(text, target.rpartition("}")[2]) if "{" in target else f"[{text or target}]({target})"
        )


def _columns(options: str) -> int:
    found = re.search(r"""cols=(?:"([^"]*)"|'([^']*)'|([^,\]]*))""", options)
    specs = re.split("[,;]", found[found.lastindex or 0]) if found else []
    if len(specs) == 1 and re.fullmatch("[0-9]{1,3}", specs[0]):
        return int(specs[0])
    return sum(int(times[1]) if (times := re.match(r" *([0-9]{1,3})\*", spec)) else 1 for spec in specs)


FORMAT = AsciiDoc()
