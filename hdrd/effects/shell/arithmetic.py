"""The common part of shell arithmetic: counting and comparing."""

import operator
import re
from collections.abc import Callable

from hdrd.effects.model import UNKNOWN_WORD
from hdrd.effects.shell.flow import Value
from hdrd.effects.shell.regexes import Unsupported

_MAX_LENGTH = 200
_NAME = r"[A-Za-z_]\w*"
_TOKEN = re.compile(r"10#\d+|\w+|[<>=!]=|&&|\|\||\S")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})|10#[0-9]{1,18}")
_STEP = re.compile(rf"(\+\+|--)?({_NAME})(\+\+|--)?")
_ASSIGNMENT = re.compile(rf"({_NAME})\s*([-+*/%]?)=(?!=)(.*)", re.DOTALL)
_Operators = dict[str, Callable[[int, int], int]]
_EQUALITIES: _Operators = {"==": operator.eq, "!=": operator.ne}
_ORDERINGS: _Operators = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
COMPARISONS = _EQUALITIES | _ORDERINGS
_LEVELS: list[_Operators] = [
    {"||": lambda left, right: bool(left or right)},
    {"&&": lambda left, right: bool(left and right)},
    _EQUALITIES,
    _ORDERINGS,
    {"+": operator.add, "-": operator.sub},
    {
        "*": operator.mul,
        "/": lambda left, right: abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1),
        "%": lambda left, right: abs(left) % abs(right) * (-1 if left < 0 else 1),
    },
]


def calculate(expression: str, variables: dict[str, Value]) -> int | None:
    """The value, if it can be known. Variables that the expression may assign are updated."""
    expression = expression.strip()
    try:
        if len(expression) > _MAX_LENGTH:
            raise Unsupported
        if (step := _STEP.fullmatch(expression)) and (sign := step[1] or step[3]):
            before = _value(step[2], variables)
            after = before + (1 if sign == "++" else -1)
            variables[step[2]] = str(after)
            return after if step[1] else before
        if assignment := _ASSIGNMENT.fullmatch(expression):
            name, sign, right = assignment.groups()
            value = _value(f"{name}{sign}({right})" if sign else right, variables)
            variables[name] = str(value)
            return value
        return _value(expression or "0", variables)
    except (Unsupported, ZeroDivisionError, IndexError):
        if re.search(r"\+\+|--|(?<![=!<>])=(?!=)", expression):
            variables.update(dict.fromkeys(re.findall(_NAME, expression), UNKNOWN_WORD))
        return None


def _value(expression: str, variables: dict[str, Value]) -> int:
    if "++" in expression or "--" in expression:
        raise Unsupported
    tokens = _TOKEN.findall(expression)[::-1]

    def binary(level: int) -> int:
        if level == len(_LEVELS):
            return operand(tokens.pop())
        value = binary(level + 1)
        while tokens and tokens[-1] in _LEVELS[level]:
            value = int(_LEVELS[level][tokens.pop()](value, binary(level + 1)))
        return value

    def operand(token: str) -> int:
        if token == "(":
            value = binary(0)
            tokens.pop()
            return value
        if token in "-!":
            value = operand(tokens.pop())
            return -value if token == "-" else int(not value)
        text = token if token.isdecimal() else variables.get(token, token) or "0"
        if not isinstance(text, str) or not _NUMBER.fullmatch(text):
            raise Unsupported
        return int(text.removeprefix("10#"))

    value = binary(0)
    if tokens:
        raise Unsupported
    return value
