"""reStructuredText, with Sphinx's `:doc:`, `:ref:` and `toctree`."""

import functools
import itertools
import re
import textwrap

from docutils.utils import column_width

from hdrd.records.formats.base import (
    FENCE,
    Like,
    Rows,
    Translated,
    View,
    as_comment,
    cell_at,
    index_at,
    label_link,
    show_table,
)
from hdrd.records.formats.rst_blocks import MAX_LINES, Found, find_blocks
from hdrd.records.labels import fold
from hdrd.records.markdown import Block
from hdrd.records.model import Mention
from hdrd.records.source import Source

_DIRECTIVE = re.compile(r"\s*(?:[-*+] +)?\.\. +([\w:+.-]+?) ?::(?: +(.*))?")
_TARGET = re.compile(r"\s*\.\. _`?(.+?)`?:(?: +(.*))?")
_OPTION = re.compile(r"\s*:[\w-]+:(?: |$)")
_FIELD = re.compile(r"(\s*):([^:`\s][^:`]{0,60}):(?= |$)")
_CODE = {"code", "code-block", "sourcecode", "parsed-literal", "math", "mermaid", "uml", "graphviz", "raw"}
_NOTES = {"note", "warning", "attention", "caution", "important", "danger", "tip", "hint", "admonition"}
_INLINE = re.compile(
    r"``(?P<code>[^`](?s:.){0,500}?)``"
    r"|(?<![\w`])(?::(?P<role>[\w:+-]{1,40}):)?`(?P<text>[^`]{1,600})`(?P<link>__?)?"
    r"|(?<![\w`/.-])(?P<word>[^\W_][\w.-]{0,60}?)_(?![\w/])|\[(?=\[)|\](?=[(:])|<(?=[A-Za-z/])"
)
_AIMED = re.compile(r"(?s)(.*?)\s*<([^<>]+)>")
_RULES = '=-~^"+'


class Rst(Translated):
    labelled_link = re.compile(r"`(?P<text>[^`<>]*)<(?P<target>[^`<>]*)>`")

    def view(self, lines: list[str], path: str) -> View:
        return _view(tuple(lines))

    def is_used_in(self, text: str) -> bool:
        signs = r"(?m)^\.\. |^:\w[\w -]*: |`_|:\w+:`|::$|^\S.*\n([=*#~^-])\1{2,}$"
        return bool(re.search(signs, text)) and not re.search(r"(?m)^#+ \S|^```|\A---\n|\]\(", text)

    def realign(self, source: Source, unit: Block, line: int, column: int, growth: int) -> None:
        others = [at for at in range(unit.line - 1, unit.end_line) if at != line - 1]
        if line and all(re.fullmatch(r"(\W)\1+\s*", source.lines[at]) for at in others):
            for at in others:
                source.lines[at] = source.lines[at][0] * column_width(source.lines[line - 1].rstrip())
        elif source.lines[unit.line - 1].lstrip().startswith(("+-", "==")):
            edited = source.lines[line - 1]
            if growth < 0 and edited[column + growth :].strip():
                source.lines[line - 1] = edited[: column + growth] + " " * -growth + edited[column + growth :]
            for at in others if growth > 0 else ():
                text = source.lines[at]
                fill = text[column - 1 : column] if not text.strip("+-= ") else " "
                split = index_at(text, column)
                source.lines[at] = (text[:split] + fill * growth + text[split:]).rstrip()

    def code_span(self, text: str) -> str:
        return f"``{text}``"

    def link(self, text: str, target: str, like: Like) -> str:
        text = text.replace("<", "\\<")
        # Outside Sphinx, `:doc:` is an error.
        is_plain = any(re.search(r"\.rst>`_", line) for line in like.lines)
        if target.startswith("ref://"):
            return f":ref:`{text} <{target.removeprefix('ref://')}>`"
        if text == target and re.fullmatch(r"[\w/-]+", target):
            return f":doc:`{target}`"
        if re.fullmatch(r"[\w./-]*\w", target) and (
            (target.endswith(".rst") and not is_plain) or "." not in target[2:].rpartition("/")[2]
        ):
            return f":doc:`{text} <{target.removesuffix('.rst')}>`"
        return f"`{text} <{target}>`__"

    def stress(self, text: str, *, is_strong: bool) -> str:
        mark = "" if "`" in text else "**" if is_strong else "*"  # Inline markup does not nest.
        return f"{mark}{text}{mark}"

    def heading(self, level: int, text: str, like: Like) -> list[str]:
        titles = [each for each in find_blocks(tuple(like.lines)) if each.kind == "title"]
        styles = list(dict.fromkeys(each.style for each in titles))
        if len(titles) > 1 and titles[0].style in (each.style for each in titles[1:]):
            styles.insert(0, styles[0])  # The sections are on the title's level.
        styles += [rule for rule in _RULES if rule not in styles]
        style = styles[min(level, len(styles)) - 1]
        rule = style[0] * column_width(text)
        return [rule, text, rule][len(style) == 1 :]

    def code(self, language: str, lines: list[str]) -> list[str]:
        return [f".. code-block:: {language}" if language else "::", "", *_indented(lines)]

    def comment(self, lines: list[str]) -> list[str]:
        is_safe = len(lines) == 1 and "::" not in lines[0] and lines[0][:1].isalnum()
        return [f".. {lines[0]}"] if is_safe else ["..", *_indented([line.strip() for line in lines])]

    def note(self, lines: list[str]) -> list[str]:
        return [f".. note:: {lines[0]}", *_indented(lines[1:])]

    def image(self, text: str, target: str) -> list[str]:
        return [f".. image:: {target}", *[f"   :alt: {text}"] * bool(text)]

    def table(self, rows: list[list[str]]) -> list[str]:
        even = ((row + [""] * len(rows[0]))[: len(rows[0])] for row in rows)
        cells = (f"   {' ' if at else '*'} - {text}".rstrip() for row in even for at, text in enumerate(row))
        return [".. list-table::", "   :header-rows: 1", "", *cells]

    def items(self, items: list[tuple[list[str], list[str]]]) -> list[str]:
        written: list[str] = []
        depth = len(items[0][0])
        for markers, (first, *rest) in items:
            written += [""] * (len(markers) != depth)
            depth, indent = len(markers), " " * sum(len(marker) + 1 for marker in markers[:-1])
            written += [f"{indent}{markers[-1]} {first}"]
            written += [f"{indent}{' ' * len(markers[-1])} {line}" for line in rest]
        return written


def _indented(lines: list[str]) -> list[str]:
    return [f"   {line}".rstrip() for line in lines]


@functools.lru_cache(maxsize=4)
def _view(lines: tuple[str, ...]) -> View:
    blocks = find_blocks(lines)
    if all(block.kind != "title" for block in blocks) and re.match("#+ \\w", lines[0]):
        return View(list(lines))  # Markdown under the wrong extension.
    view = _Viewer(list(lines[:MAX_LINES]), blocks).view
    view.lines += [""] * (len(lines) - MAX_LINES)
    return view


class _Viewer:
    def __init__(self, lines: list[str], blocks: tuple[Found, ...]) -> None:
        self.lines = lines
        targets = filter(None, map(_TARGET.fullmatch, lines))
        self.targets = {_key(each[1]): each[2].strip() for each in targets if each[2]}
        self.view = View([])
        for is_filled, group in itertools.groupby(lines, lambda line: bool(line.strip())):
            shown = self.inline("\n".join(group)).split("\n")
            self.view.lines += map(_prose, shown) if is_filled else shown
        self.styles: list[str] = []
        for block in blocks:
            getattr(self, f"_{block.kind}")(block)

    def inline(self, text: str) -> str:
        def shown(found: re.Match[str]) -> str:
            markdown = self._span(found)
            return markdown + "\n" * (found[0].count("\n") - markdown.count("\n"))

        return _INLINE.sub(shown, text)

    def _span(self, found: re.Match[str]) -> str:
        if found["code"]:
            return f"`{found['code']}`"
        if found["word"]:
            target = self.targets.get(_key(found["word"]))
            return f"[{found['word']}]({target})" if target else found[0]
        if not found["text"]:
            return {"[": "\\[", "]": "\\]", "<": "\\<"}[found[0]]
        aimed = _AIMED.fullmatch(found["text"])
        text, target = (aimed[1], aimed[2]) if aimed else (found["text"], found["text"])
        text = re.sub(r"[\[\]]", r"\\\g<0>", text or target)
        role = (found["role"] or "").rpartition(":")[2]
        if role == "doc" and ":" not in target + found["role"]:
            return f"[{text}]({''.join(target.split())})"
        if role in ("ref", "doc", "any"):
            return label_link(text, target)
        if not found["link"]:
            return f"`{found['text']}`"
        if not aimed or target.endswith("_"):
            target = self.targets.get(_key(target.removesuffix("_")), "")
        return f"[{text}]({''.join(target.split())})" if target and not target.endswith("_") else text

    def _show(self, first: int, lines: list[str]) -> None:
        self.view.lines[first - 1 : first - 1 + len(lines)] = lines

    def _text(self, block: Found) -> list[str]:
        return self.lines[block.line - 1 : block.end_line]

    def _problem(self, block: Found) -> None:
        self.view.problems.append(Mention(block.style, block.line))

    def _title(self, block: Found) -> None:
        self.styles += [block.style] * (block.style not in self.styles)
        marks = "#" * min(self.styles.index(block.style) + 1, 6)
        text = self.inline(self.lines[block.end_line - 2].strip())
        self._show(block.line, ["", f"{marks} {text}", ""][block.line + 2 - block.end_line :])
        self.view.units.append(Block(block.line, block.end_line))

    def _term(self, block: Found) -> None:
        term = self.view.lines[block.line - 1].rstrip()
        self._show(block.line, [term if ":" in term or len(term.split()) > 3 else f"{term}:"])

    def _literal(self, block: Found, language: str = "") -> None:
        """The line above the code and the blank line below it become its fences."""
        code = textwrap.dedent("\n".join(self._text(block))).split("\n")
        has_room = not "".join(self.lines[block.end_line : block.end_line + 1]).strip()
        shown = [FENCE + language, *code[: None if has_room else -1], FENCE]
        self._show(block.line - 1, shown[: len(self.lines) - block.line + 2])

    def _table(self, block: Found) -> None:
        border = self.lines[block.line - 1].rstrip()
        spans = [each.span() for each in re.finditer(r"[-=]+", border)]
        rows: Rows = []
        goes_on = is_merged = False
        for line, text in enumerate(self._text(block), block.line):
            margins = "".join(text[(at := index_at(text, end)) : at + 1] for _, end in spans[:-1])
            is_merged = is_merged or (" " in margins if "+" in border else bool(margins.strip()))
            is_merged = is_merged or bool(margins.strip("+| ") or ("+-" in text and "|" in text))
            if not text.strip("+-=| "):
                goes_on = goes_on and "-" not in text and "=" not in text
                continue
            starts = [index_at(text, start) for start, _ in spans]
            ends = [index_at(text, end) for _, end in spans[:-1]] + [len(text.rstrip().removesuffix("|"))]
            row = [cell_at(self.lines, line, *span) for span in zip(starts, ends, strict=True)]
            if rows and (goes_on or not row[0][1].text):
                rows[-1] = [
                    (at, cell._replace(text=f"{cell.text} {more.text}".strip()))
                    for (at, cell), (_, more) in zip(rows[-1], row, strict=True)
                ]
            else:
                rows.append(row)
            goes_on = "+" in border
        self.view.irregular += [Block(block.line, block.end_line)] * is_merged
        show_table(self.view, Block(block.line, block.end_line), rows, self.inline)

    def _explicit(self, block: Found) -> None:
        first, *rest = self._text(block)
        directive = _DIRECTIVE.fullmatch(first.rstrip())
        self._show(block.line, [""] * (len(rest) + 1))
        if directive:
            options = sum(1 for _ in itertools.takewhile(_OPTION.match, rest))
            content = block._replace(line=block.line + 1 + options)
            self._directive(directive[1].lower(), directive[2] or "", block, content)
        elif target := _TARGET.fullmatch(first.rstrip()):
            self.view.anchors += [Mention(target[1], block.line)] * (not target[2] and not rest)
        elif not re.match(r"\s*(?:\.\. [|_]|__ )", first):
            self._show(block.line, list(map(as_comment, [first.strip().removeprefix(".."), *rest])))

    def _directive(self, name: str, argument: str, block: Found, content: Found) -> None:
        text = self._text(content)
        if name in _CODE:
            if text:
                self._literal(content, argument if name != "raw" else "")
        elif name == "toctree":
            entries = [_AIMED.fullmatch(line.strip()) or ["", "", line.strip()] for line in text]
            is_glob = any("*" in entry[2] for entry in entries)
            files = [(each[1], each[2] and each[2].removesuffix(".rst") + ".rst") for each in entries]
            self._show(
                content.line, [file and f"- [{label}]({file})" for label, file in files] * (not is_glob)
            )
        elif name == "table" and (border := next((at for at, line in enumerate(text) if line.strip()), 0)):
            if re.fullmatch(r"\s*(?:\+-[-+]+|==+(?: +=+)+)\s*", text[border]):
                self._table(content._replace(line=content.line + border))
        elif name == "list-table":
            self._list_table(block, content)
        elif name in ("image", "figure"):
            self._show(block.line, [f"![]({argument})" if "*" not in argument else ""])
        elif name == "rubric":
            self._show(block.line, [f"**{argument}**"])
        elif name in ("contents", "sectnum", "highlight"):
            self.view.settings += range(block.line, block.end_line + 1)
        elif name not in ("include", "literalinclude"):
            quote = "> " * (name in _NOTES)
            shown = self.inline(textwrap.dedent("\n".join(text))).split("\n") if text else []
            self._show(block.line, [quote + self.inline(argument)])
            self._show(content.line, [quote + _prose(line) for line in shown])
            options = enumerate(self.lines[block.line : content.line - 1], block.line + 1)
            for line, option in options:
                if re.match(r"(?i)\s*:(?:status|date):", option):  # As sphinx-needs has them.
                    self._show(line, [_prose(option.lstrip())])
            if fold(argument) in ("status", "date") and len(shown) > 1 and not shown[0]:
                self._show(block.line, [""])
                self._show(content.line, [f"{argument}:", _prose(shown[1])])
            self.view.units.append(Block(block.line, block.end_line))

    def _list_table(self, block: Found, content: Found) -> None:
        rows: Rows = []
        column = 0
        for line, text in enumerate(self._text(content), content.line):
            found = re.match(r"\s*([*-] +)?[-*](?= |$)", text)
            if found and found[1] and column in (0, found.end()):
                column = found.end()
                rows.append([])
            if found and rows and found.end() == column:
                rows[-1].append(cell_at(self.lines, line, column, len(text)))
            elif rows and text.strip():
                at, cell = rows[-1][-1]
                rows[-1][-1] = at, cell._replace(text=f"{cell.text} {text.strip()}".strip())
        show_table(self.view, Block(block.line, block.end_line), rows, self.inline)


def _key(name: str) -> str:
    return " ".join(name.lower().split())


def _prose(line: str) -> str:
    """What would be a heading, a rule or code to Markdown is none here."""
    if re.fullmatch(r"\s*([^\w\s])\1{2,}\s*", line):
        return ""
    if field := _FIELD.match(line):
        line = f"{field[1]}- {field[2]}:{line[field.end() :]}"
    line = re.sub(r"^(\s*)#\. ", r"\g<1>1. ", line.removeprefix("| "))
    return re.sub(r"^\s{4,}(?![-*+\s] ?|\d+\. )", "   ", re.sub(r"^(\s*)(?=#|~~~)", r"\1\\", line))


FORMAT = Rst()
