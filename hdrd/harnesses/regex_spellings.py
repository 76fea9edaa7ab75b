"""The texts that a simple regular expression stands for, from which command patterns and globs are made."""

import re

from hdrd.harnesses.permissions import MAX_ALTERNATIVES, NotCarried

ANY, ANY_WORD, START, END, EDGE = "\1", "\2", "\3", "\4", "\5"
"""In a spelling: any text, any text within a word, `^`, `$` and `\\b`."""
_TOKEN = re.compile(
    r"\(\?[a-zA-Z]+\)|\(\?P<\w+>|\(\?<?.|\[\^?\]?(?:\\.|[^\]\\])*\]|\\.|\{\d*,?\d*\}|.", re.DOTALL
)
_MARKS = {"^": START, r"\A": START, "$": END, r"\Z": END, r"\b": EDGE, r"\s": " "}
_IN_A_WORD = (r"\S", r"\w", r"[^\s]", "[^ ]", "[^/]")
_MAX_DEPTH = 20


def spellings(regex: str) -> list[str]:
    """An unescaped `.` is read as the dot that is nearly always meant. Raises NotCarried."""
    tokens = _TOKEN.findall(regex)[::-1]
    found = _alternatives(tokens, 0)
    if tokens:
        raise NotCarried("its pattern has an unmatched )")
    return found


def _alternatives(tokens: list[str], depth: int) -> list[str]:
    if depth > _MAX_DEPTH:
        raise NotCarried("its pattern is nested too deeply")
    found, current = list[str](), [""]
    while tokens and tokens[-1] != ")":
        if (token := tokens.pop()) == "|":
            found, current = found + current, [""]
            continue
        options = _repeated(token, tokens, depth)
        current = list(dict.fromkeys(start + option for start in current for option in options))
        if len(found) + len(current) > MAX_ALTERNATIVES:
            raise NotCarried(f"its pattern has more than {MAX_ALTERNATIVES} alternatives")
    return list(dict.fromkeys(found + current))


def _repeated(token: str, tokens: list[str], depth: int) -> list[str]:
    """The spellings of one part, with the quantifier after it."""
    group = None
    if token in ("(", "(?:") or token.startswith("(?P<"):
        group = _alternatives(tokens, depth + 1)
        if not tokens:
            raise NotCarried("its pattern has an unmatched (")
        tokens.pop()
    times = tokens.pop() if tokens and tokens[-1] in ("?", "*", "+") else ""
    if times and tokens[-1:] == ["?"]:
        tokens.pop()
    if times in ("*", "+") and token in (".", *_IN_A_WORD):
        return [ANY if token == "." else ANY_WORD]
    options = _single(token) if group is None else group
    if times in ("*", "+") and options != [" "]:
        raise NotCarried(f"a word pattern or a glob cannot repeat {token[:20]}{'…)' * bool(group)}")
    return [*options, ""] if times == "?" else options


def _single(token: str) -> list[str]:
    if token in _MARKS:
        return [_MARKS[token]]
    if token == "(?i)":
        return [""]
    if len(token) == 1 and token not in "*+?[":
        return [token]
    if re.fullmatch(r"\\\W", token):
        return [token[1]]
    if re.fullmatch(r"\[(?:[^\^\\-]|\\[\Ws])+\]", token):
        members = re.findall(r"\\?.", token[1:-1])
        return list(dict.fromkeys(" " if each == r"\s" else each[-1] for each in members))
    raise NotCarried(f"a word pattern or a glob cannot say {token[:20]}")
