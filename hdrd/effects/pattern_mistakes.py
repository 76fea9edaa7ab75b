"""Command patterns that load but can never match, each with the spelling that would."""

import re
import shlex

from hdrd.effects.command_patterns import pattern_words
from hdrd.effects.programs.reader import read_pattern

_PERMISSION = re.compile(r"(\w+)\((.*)\)", re.DOTALL)
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|\\.""")
_OPERATOR = re.compile(r"\s\d?[<>]|\s&|[|;]|&&|&\Z")
_PLACEHOLDER = re.compile(r"<[\w .-]+>|\$\{?(?!HOME\b)\w+\}?|\$\([^()]*\)|\{[^{}\s,]*,[^{}\s]*\}")
_REGEX = re.compile(r"\A\^|\\[sbw]|(?<!\\)\$\Z|\s\.[*+](?=\S|\s+-)")


def why_unmatchable(pattern: str) -> str | None:
    if not (found := _mistake(pattern.strip())):
        return None
    cause, better = found
    for _ in range(5):  # It may have several mistakes.
        if not (found := _mistake(better)):
            break
        better = found[1]
    advice = f"; write {better[:80]!r}" if better else ""
    return f"{pattern[:80]!r} can never match: {cause}{advice}"


def permission_rule(text: str) -> tuple[str, str] | None:
    """The tool and the command in a harness's permission rule, such as `Bash(git push:*)`."""
    found = _PERMISSION.fullmatch(text.strip())
    return (found[1], found[2].removesuffix("*").removesuffix(":").strip()) if found else None


def _mistake(text: str) -> tuple[str, str] | None:
    """The cause, and the pattern without that mistake."""
    if rule := permission_rule(text):
        if rule[0].lower() in ("bash", "shell"):
            return "that is a harness's permission rule, and a pattern is just the command", rule[1]
        return "it names a tool or files, which other kinds are for", ""
    if text[:2] in ("$ ", "> ", "% ") or text[:1] == "`":
        return "a prompt or a backtick is not part of the command", text.lstrip("$>%` ").rstrip("`")
    if _REGEX.search(text):
        plain = re.sub(r"\\s[+*]?|\s\.[*+]", " ", text.removeprefix("^").removesuffix("$").replace("\\b", ""))
        return "a pattern is words, not a regular expression", " ".join(re.sub(r"\\w\+?", "*", plain).split())
    unquoted = _QUOTED.sub(lambda found: "_" * len(found[0]), text)
    if found := _PLACEHOLDER.search(unquoted):
        return (
            f"{found[0][:40]} is not expanded in a pattern, where * stands for any text",
            f"{text[: found.start()]}*{text[found.end() :]}",
        )
    if found := _OPERATOR.search(unquoted):
        return "a pattern is one command, without pipes, lists or redirections", text[: found.start()].strip()
    return _mistake_in_words(pattern_words(text)) if text else None


def _mistake_in_words(words: list[str]) -> tuple[str, str] | None:
    if not words:
        return None
    if words[0].startswith("-"):
        return "a pattern starts with a program, or with * for any", "* " + shlex.join(words)
    if " " in words[0] and "/" not in words[0] and "=" not in words[0]:
        return "the quotes make one word of it", " ".join(words)
    if words[0].endswith(","):
        return "each command needs a pattern of its own", words[0].rstrip(",")
    if len(words) > 1 and words[-1] in ("...", "…"):
        return "a pattern already allows any further words", " ".join(words[:-1])
    if any(word[:1] in ("\u2013", "\u2014") for word in words):
        return "a flag starts with hyphens, not a dash", re.sub("[\u2013\u2014]", "--", " ".join(words))
    if any("*--" in word and "=" not in word for word in words):
        return "* stays within one word", " ".join(
            re.sub(r"\*(--[\w-]+)\*?", r" \1", " ".join(words)).split()
        )
    if words[-1].endswith(":*"):
        shorter = [*words[:-1], words[-1].removesuffix(":*")]
        line = read_pattern(shorter)
        is_a_name = line.operands or line.inner or line.passed_on or any(line.flags.values())
        if not is_a_name:  # `npm run test:*` does match.
            return "a pattern needs no :* to allow further words", " ".join(shorter)
    return None
