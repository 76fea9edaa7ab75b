"""A digest of a plugin's JavaScript that a formatter does not change.

It ignores white space, semicolons, commas, the style of quotes, parentheses other than a call's, and the
braces of an `if` or `else`. Every name, value, operator and comment counts. It does not know regular
expression literals or nested templates, so hdr's plugins use neither.
"""

import hashlib
import re
from collections.abc import Iterator

_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?(?:\*/|\Z))
    |(?P<string>(?P<quote>["'`])(?:\\.|(?!(?P=quote)).)*+(?P=quote)?)
    |(?P<bare_return>return\b(?=[ \t]*(?:[\n;}]|/[/*])))
    |[\w$]+|[^\s;,]""",
    re.DOTALL | re.VERBOSE,
)
_NOT_CALLED = frozenset(("async", "await", "return", "else", "throw", "typeof", "void", "of", "in"))
_INTERPOLATION = re.compile(r"\$\{[^}]{0,200}\}")


def script_digest(script: str) -> str:
    tokens = list(_TOKEN.finditer(script))
    # A formatter may move a comment past the punctuation beside it.
    comments = [" ".join(token[0].split()) for token in tokens if token["comment"]]
    code = _without_optional_brackets([_plain(token) for token in tokens if not token["comment"]])
    return hashlib.sha256(repr((list(code), comments)).encode()).hexdigest()


def _plain(token: re.Match[str]) -> str:
    if token["bare_return"]:
        return "return;"
    if not token["string"]:
        return token[0].replace("_", "") if token[0][0].isdigit() else token[0]
    text = re.sub(r"""\\(["'`])""", r"\1", token[0][1:-1])
    is_key = text.isidentifier() and token.string.startswith(":", token.end())
    return text if is_key else '"' + _INTERPOLATION.sub(lambda code: re.sub(r"""[\s"']""", "", code[0]), text)


def _without_optional_brackets(tokens: list[str]) -> Iterator[str]:
    opened: list[tuple[bool, str]] = []  # Whether each open bracket counts, and the token before it.
    previous = ""
    for token in tokens:
        counts = True
        if token in ("(", "{"):
            is_call = previous.isidentifier() and previous not in _NOT_CALLED
            counts = is_call if token == "(" else previous not in ("if ()", "else")
            opened.append((counts, previous))
            previous = token
        elif token in (")", "}") and opened:
            counts, before = opened.pop()
            previous = "if ()" if before == "if" else token
        else:
            previous = token
        if counts:
            yield token
