"""An ast-grep rule made ready to run, with the words that any match of it must hold."""

import json
import re
from typing import Any, NamedTuple

_CONFIG_KEYS = ("rule", "constraints", "utils")
_RELATIONS = ("has", "inside", "follows", "precedes")
_VARIABLE = re.compile(r"\$+[A-Z_0-9]*")
_WORD = re.compile(r"[A-Za-z_][A-Za-z_0-9]+")
_LISTED_WORDS = re.compile(r"\^?(?:\((?:\?:)?([\w|]+)\)|([\w|]+))\$?", re.ASCII)
_CALL = re.compile(r"[\w$.]+\(.*\)", re.DOTALL)
# On its own, a call reads as a declaration or a conversion in these languages.
_CALL_CONTEXTS = {"go": "func f() { %s }", "c": "void f() { %s; }", "cpp": "void f() { %s; }"}
_Choice = frozenset[bytes]
"""Words in lower case, of which one must occur."""


class Query(NamedTuple):
    parts: dict[str, Any]
    """ast-grep's `rule`, with its `constraints` and `utils` if any."""
    needs: list[_Choice]

    @property
    def prefilter(self) -> str:
        """An RE2 pattern that every file with a match holds."""
        best = max(self.needs, key=_rarity, default=None)
        return f"(?i:{b'|'.join(sorted(best)).decode()})" if best else r"\S"

    def may_match(self, text: bytes) -> bool:
        lowered = text.lower() if self.needs else text
        return bool(text) and all(any(word in lowered for word in choice) for choice in self.needs)

    def config(self, language: str) -> str:
        """As JSON."""
        context = _CALL_CONTEXTS.get(language)
        return json.dumps(
            self.parts | {"rule": _calls_in(context, self.parts["rule"])} if context else self.parts
        )


def query_for(rule: dict[str, Any]) -> Query:
    """`rule` may also be a whole rule file of ast-grep's. Nothing is validated here."""
    parts = {key: rule[key] for key in _CONFIG_KEYS if key in rule} if "rule" in rule else {"rule": rule}
    return Query(parts, _needs(parts["rule"]))


def as_source(code: str, language: str) -> str:
    """A piece of code as a file would hold it: a lone call is set in a function's body, as patterns are."""
    call = code.strip().removesuffix(";")
    context = _CALL_CONTEXTS.get(language)
    return context % call if context and _CALL.fullmatch(call) else code


def _needs(rule: Any) -> list[_Choice]:
    if not isinstance(rule, dict):
        return []
    needs: list[_Choice] = []
    if isinstance(pattern := rule.get("pattern"), str):
        words = _WORD.findall(_VARIABLE.sub(" ", pattern))
        needs += (frozenset([word.lower().encode()]) for word in dict.fromkeys(words))
    if isinstance(regex := rule.get("regex"), str) and (listed := _LISTED_WORDS.fullmatch(regex)):
        choice = frozenset((listed[1] or listed[2]).lower().encode().split(b"|"))
        needs += [choice] if all(choice) else []
    for inner in (*map(rule.get, _RELATIONS), *_listed(rule.get("all"))):
        needs += _needs(inner)
    if (alternatives := list(map(_needs, _listed(rule.get("any"))))) and all(alternatives):
        needs.append(frozenset[bytes]().union(*(max(each, key=_rarity) for each in alternatives)))
    return needs


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _rarity(choice: _Choice) -> int:
    return min(map(len, choice))


def _calls_in(context: str, rule: Any) -> Any:
    """The rule, with each pattern that is a call set in a function's body."""
    if isinstance(rule, list):
        return [_calls_in(context, inner) for inner in rule]
    if not isinstance(rule, dict):
        return rule
    return {
        key: {"context": context % inner, "selector": "call_expression"}
        if key == "pattern" and isinstance(inner, str) and _CALL.fullmatch(inner.strip())
        else _calls_in(context, inner)
        for key, inner in rule.items()
    }
