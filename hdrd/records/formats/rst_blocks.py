"""Where docutils finds titles, code, tables and directives. No directive is run, so no file is opened."""

import functools
from typing import Any, ClassVar, NamedTuple

from docutils import frontend, utils
from docutils.parsers.rst import Parser, states

MAX_LINES = 20_000


class Found(NamedTuple):
    kind: str
    line: int
    end_line: int
    style: str = ""
    """A title's rule: `=`, or `==` with an overline. For a problem, its text."""


class _Noting:
    """Mixed into docutils' states. Its tree has no reliable lines, but its state machine has."""

    nested_sm_cache: ClassVar[list[Any]] = []
    state_machine: Any
    document: Any

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.nested_sm_kwargs = {"state_classes": _STATES, "initial_state": "Body"}

    def _note(self, kind: str, line: int, style: str = "") -> None:
        self.document.found.append(Found(kind, line, self.state_machine.abs_line_number(), style))

    def section(self, title: str, source: str, style: Any, lineno: int, messages: Any) -> None:
        self._note("title", self.state_machine.abs_line_number() - len(style), "".join(style))

    def inline_text(self, text: str, lineno: int) -> tuple[list[Any], list[Any]]:
        return [], []

    def explicit_construct(self, match: Any) -> tuple[list[Any], bool]:
        line = self.state_machine.abs_line_number()
        is_label = match.string[match.end() :].startswith("_")
        self.state_machine.get_first_known_indented(match.end(), until_blank=is_label)
        self._note("explicit", line)
        return [], True

    def literal_block(self) -> list[Any]:
        indented, _, offset, _ = self.state_machine.get_indented()
        if indented:
            self._note("literal", offset + 1)
        return []

    def definition_list_item(self, termline: Any) -> Any:
        line = self.state_machine.abs_line_number() - 1
        self.document.found.append(Found("term", line, line))
        state: Any = super()
        return state.definition_list_item(termline)

    def table(self, isolate_function: Any, parser_class: Any) -> tuple[list[Any], bool]:
        line = self.state_machine.abs_line_number()
        if isolate_function()[0]:
            self._note("table", line)
        return [], True


_STATES = [type(state.__name__, (_Noting, state), {}) for state in states.state_classes]


@functools.cache
def _settings() -> Any:
    settings = frontend.get_default_settings(Parser)
    settings.report_level = settings.halt_level = utils.Reporter.SEVERE_LEVEL + 1
    settings.file_insertion_enabled = settings.raw_enabled = False
    return settings


@functools.lru_cache(maxsize=4)
def find_blocks(lines: tuple[str, ...]) -> tuple[Found, ...]:
    document: Any = utils.new_document("record", _settings())
    document.found = []
    machine: Any = states.RSTStateMachine(_STATES, "Body")
    problem = f"only the first {MAX_LINES} lines are read" if len(lines) > MAX_LINES else ""
    try:
        machine.run([line.expandtabs().rstrip() for line in lines[:MAX_LINES]], document)
    except RecursionError:
        problem = "is nested too deeply to be read"
    return *(_trimmed(each, lines) for each in document.found), *[Found("problem", 1, 1, problem)] * bool(
        problem
    )


def _trimmed(block: Found, lines: tuple[str, ...]) -> Found:
    """Without the blank lines after it."""
    filled = (at for at in range(min(block.end_line, len(lines)), block.line, -1) if lines[at - 1].strip())
    return block._replace(end_line=next(filled, block.line))
