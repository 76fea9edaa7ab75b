"""YAML fields, read without types: `0010` stays `0010`, and a date stays as it was written."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from hdrd.records.labels import fold
from hdrd.records.model import Field, Style

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_MAX_NODES = 10_000
_MAX_DEPTH = 20
_MAX_OPENERS = 1000


class InvalidYaml(Exception):
    def __init__(self, cause: str, line: int) -> None:
        super().__init__(cause)
        self.line = line


def front_matter_span(lines: list[str]) -> tuple[int, int] | None:
    """The lines of the opening and closing marks. Blank lines and one-line comments may come first."""
    filled = (at for at, line in enumerate(lines) if line.strip() and not re.fullmatch("<!--.*-->", line))
    start = next(filled, None)
    if start is None or (mark := lines[start].strip()) not in ("---", "+++"):
        return None
    closers = (at for at in range(start + 1, len(lines)) if lines[at].rstrip() in (mark, "..."))
    end = next(closers, None)
    if end is None:
        return None
    content = [line for line in lines[start + 1 : end] if line.strip() and not line.startswith("#")]
    return (start + 1, end + 1) if not content or re.match(r"\s*[\w\"'{][^:=]*[:=]", content[0]) else None


def yaml_fields(lines: list[str], first: int, last: int, style: Style) -> list[Field]:
    """The top-level keys on lines `first` to `last`."""
    text = "\n".join(lines[first - 1 : last])
    # libyaml nests on the C stack, and takes these three characters for line ends.
    if len(re.findall(r"[\[{]|[-?:] (?=[-?:] )", text)) > _MAX_OPENERS:
        raise InvalidYaml("too many nested values", first)
    try:
        top = yaml.compose(re.sub("[\x85\u2028\u2029]", " ", text), _LOADER)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or "unreadable"
        raise InvalidYaml(cause, min(last, first + (mark.line if mark else 0))) from None
    if top is None:
        return []
    if not isinstance(top, yaml.MappingNode):
        raise InvalidYaml("not a list of `key: value` lines", first)
    budget = iter(range(_MAX_NODES))
    fields = []
    for key, node in top.value:
        line = first + key.start_mark.line
        data = _data(node, budget, line)
        label = str(_data(key, budget, line))
        opening = re.compile(r"[^:]*:[ \t]*|").match(lines[line - 1], key.end_mark.column)
        column = opening.end() if opening else 0
        end_line, end_column = max(_end(node, lines, first), (line, column))
        value = " ".join(", ".join(scalars(data)).split())
        structure = None if isinstance(data, str) else data
        fields.append(Field(fold(label), label, value, style, line, end_line, column, end_column, structure))
    return fields


def scalars(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    else:
        for item in data.values() if isinstance(data, dict) else data:
            yield from scalars(item)


def yaml_text(value: Any) -> str:
    """`value` as YAML on one line. Dates and numbers stay bare, as people write them."""
    if isinstance(value, list):
        return f"[{', '.join(map(_flow_item, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow_item(key)}: {_flow_item(item)}" for key, item in value.items()) + "}"
    if re.fullmatch(r"\w[^:#\n\"']*(?<!\s)", value) and value.isprintable():
        return str(value)
    return str(yaml.safe_dump(value, default_style='"', allow_unicode=True, width=1 << 30)).strip()


def yaml_entry(key: str, value: Any) -> list[str]:
    """The lines of one key. A list of names stays on its line; statements and mappings get their own."""
    if not isinstance(value, list) or all(isinstance(item, str) and " " not in item for item in value):
        return [f"{key}: {yaml_text(value)}"]
    lines = [f"{key}:"]
    for item in value:
        is_mapping = item and isinstance(item, dict)
        pairs = (f"{yaml_text(name)}: {yaml_text(text)}" for name, text in item.items()) if is_mapping else ()
        first, *rest = list(pairs) or [yaml_text(item)]
        lines += [f"  - {first}", *(f"    {pair}" for pair in rest)]
    return lines


def _flow_item(value: Any) -> str:
    text = yaml_text(value)
    return f'"{text}"' if text == value and re.search(r"[,\[\]{}?\\]", text) and "\\" not in text else text


def _data(node: yaml.Node, budget: Iterator[int], line: int, depth: int = 0) -> Any:
    if next(budget, None) is None or depth > _MAX_DEPTH:
        raise InvalidYaml("too many nested values", line)
    if isinstance(node, yaml.MappingNode):
        pairs = ([_data(part, budget, line, depth + 1) for part in pair] for pair in node.value)
        return {str(key): value for key, value in pairs}
    if isinstance(node, yaml.SequenceNode):
        return [_data(item, budget, line, depth + 1) for item in node.value]
    for _ in range(len(node.value) // 100):
        next(budget, None)  # Aliases can repeat a long string as well as a long list.
    return "" if not getattr(node, "style", None) and node.value in ("~", "null") else node.value


def _end(node: yaml.Node, lines: list[str], first: int) -> tuple[int, int]:
    """Where a value's text ends. A block's own end mark lies past the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style and node.value:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    line, column = first + node.end_mark.line, node.end_mark.column
    while column == 0 and line > first:
        line -= 1
        column = len(lines[line - 1].rstrip())
    return line, column
