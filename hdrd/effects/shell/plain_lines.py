"""Reads most of what agents send in one pass: plain words, pipes, lists and output redirections.

The tree is the one that the parser gives, and anything else is left to the parser.
"""

import re

from hdrd.effects.shell.syntax import (
    DECLARERS,
    Chain,
    Node,
    Pipeline,
    Quoted,
    Redirect,
    Sequence,
    Simple,
    Word,
)

PLAIN = r"""[^ \t\n;&|<>()\\$`'"]++"""
KEYWORDS = "if then elif else fi for select while until do done case esac function time { } ! [[".split()
_NO_PROGRAMS = DECLARERS.union(KEYWORDS)
_MAX_CHARACTERS = 8000
# An operator; or a word, plain and then quoted, that a redirection may precede; or the rest of the text.
_TOKEN = re.compile(
    r"(?:[ \t]|\\\n)*+(?:(\|\||&&|[|;\n])|(?:([0-9]?)(>[>&]?) *+)?"
    rf"""(?!#)(?=[^ \t\n;&|])({PLAIN})?('[^']*+'|"(?:[^"\\$`]|\\[^"\\$`\n])*+")?(?=[ \t\n;&|]|\Z)|(.++))""",
    re.DOTALL,
)


def read_plain(text: str) -> tuple[Node, list[Simple]] | None:
    """The tree and its simple commands, or None if the text is not plain."""
    if len(text) > _MAX_CHARACTERS:
        return None
    commands: list[Simple] = []
    steps: list[Node] = []
    links: list[tuple[str, Node]] = []
    stages: list[Node] = []
    command, link = None, ""
    for operator, descriptor, arrow, plain, quoted, other in _TOKEN.findall(text + " \n"):
        if other:
            return None
        if not operator:
            word: Word = ((plain,) if plain else ()) + ((Quoted(quoted[1:-1]),) if quoted else ())
            if command is None:
                if arrow or "=" in plain or plain in _NO_PROGRAMS:
                    return None
                commands.append(command := Simple([word]))
            elif arrow:
                command.redirects.append(Redirect(int(descriptor) if descriptor else None, arrow, word))
            else:
                command.words.append(word)
        elif command:
            stages.append(command)
            command = None
            if operator != "|":
                links.append((link, Pipeline(stages) if len(stages) > 1 else stages[0]))
                stages, link = [], operator
            if operator in ";\n":
                steps.append(Chain(links[0][1], links[1:]) if len(links) > 1 else links[0][1])
                links = []
        elif operator != "\n":
            return None
    if command or stages or links or not steps:
        return None
    return steps[0] if len(steps) == 1 else Sequence(steps), commands
