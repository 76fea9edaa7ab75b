import functools
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, Self

import re2
from msgspec import UNSET, Meta, UnsetType

from hdrd.checks.base import Branch, CallCheck, Files, Gate, ToolUse
from hdrd.checks.fields import Pattern
from hdrd.effects.git_subjects import Subject, tidied
from hdrd.effects.model import UNKNOWN_WORD
from hdrd.files.patterns import compile_pattern

_NOUNS = {
    "commit_message": "commit message",
    "branch_name": "new branch's name",
    "pull_request_title": "pull request's title",
    "pull_request_body": "pull request's body",
}
_STAND_INS = ("", "x", "X", "0", " ", "\n")
"""For an unknown part. A match that stays under each of them does not depend on that part."""
_PATTERN_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*+\]|.", re.DOTALL)
_ANCHORED = re.compile(r"(?:\(\?[a-zA-Z-]+\))*(\\A|\^)(?![*?{])")
_COMPARED_BYTES = 40


class GitText(CallCheck, frozen=True, tag="git_text"):
    """Commit messages, branch names, or pull requests' titles or bodies fit a pattern.

    The text is judged when an agent gives it to git or gh. A text that cannot be known beforehand passes.
    `hdr check --base` reads the branch's commit messages, but for merges.
    In a pattern, ^ and $ match at every line: use \\A for the start of a message.
    """

    of: Annotated[Subject, Meta(description="Which text.")]
    matches: Annotated[Pattern, Meta(description="An RE2 pattern that the text must have.")] | UnsetType = (
        UNSET
    )
    lacks: Annotated[Pattern, Meta(description="An RE2 pattern that the text must not have.")] | UnsetType = (
        UNSET
    )

    example = r"--of commit_message --matches '\A(feat|fix|docs): '"
    since_schema = 3

    def faults(self) -> Iterator[tuple[str, str]]:
        yield from super().faults()
        if bool(self.matches) == bool(self.lacks):
            yield "matches", "give either `matches` or `lacks`; for both, write two rules"

    @classmethod
    def schema_extras(cls) -> dict[str, Any]:
        return {"oneOf": [{"required": ["matches"]}, {"required": ["lacks"]}]}

    @classmethod
    def from_flags(cls, given: dict[str, Any], earlier: dict[str, Any], files: Files) -> dict[str, Any]:
        replaced = ("matches", "lacks") if given.get("matches") or given.get("lacks") else ()
        return {name: value for name, value in earlier.items() if name not in replaced} | given

    def summary(self) -> str:
        wanted = f"matches `{self.matches}`" if self.matches else f"has no match of `{self.lacks}`"
        return f"every {_NOUNS[self.of]} {wanted}"

    def duty(self) -> str:
        return f"every {_NOUNS[self.of]} is checked for this when you give it to git or gh"

    def remedy(self) -> str:
        return f"Reword the {_NOUNS[self.of]}, and run the command again."

    def repair(self, files: Files) -> str:
        return "Reword the message: `git commit --amend`, or `git rebase -i` for an earlier commit."

    def stops(self, example: str, files: Files) -> bool:
        return self._is_broken_by(tidied(example) if self.of == "commit_message" else example)

    def breaches_on(self, branch: Branch) -> Iterable[str]:
        for commit, message in branch.messages.items() if self.of == "commit_message" else ():
            if self._is_broken_by(tidied(message)):
                yield f"the message of commit {commit} {self._fault()}"

    @classmethod
    def gate(cls, checks: Mapping[str, Self]) -> Gate:
        # The shell reader is slow to import, and every command loads this module.
        from hdrd.effects.git_messages import given_texts

        by_subject: dict[str, list[tuple[str, Self]]] = {}
        for rule_id, check in checks.items():
            by_subject.setdefault(check.of, []).append((rule_id, check))

        def breaches(use: ToolUse) -> Iterable[tuple[str, str]]:
            return dict.fromkeys(
                (rule_id, f"the {_NOUNS[given.of]} {check._fault()}")
                for given in dict.fromkeys(given_texts(use.effects, use.files.view, use.files.root))
                for rule_id, check in by_subject.get(given.of, ())
                if not (given.is_stock_merge and check.matches) and check._is_broken_by(given.text)
            )

        return breaches

    def _fault(self) -> str:
        return f"does not match `{self.matches}`" if self.matches else f"matches `{self.lacks}`"

    def _is_broken_by(self, text: str) -> bool:
        """Only if it is broken whatever the text's unknown parts turn out to be."""
        start, unknown, _ = text.partition(UNKNOWN_WORD)
        if self.lacks:
            fillings = _STAND_INS if unknown else [""]
            return all(_has(self.lacks, text.replace(UNKNOWN_WORD, filling)) for filling in fillings)
        if not unknown:
            return not _has(self.matches or "", text)
        is_one_line = self.of in ("branch_name", "pull_request_title")
        lowest, highest = _range_of_matches(self.matches or "", is_one_line)
        known = start.encode(errors="replace")
        return known < lowest[: len(known)] or bool(highest and known > highest)


def _has(pattern: str, text: str) -> bool:
    return compile_pattern(pattern).search(text.encode(errors="replace")) is not None


@functools.lru_cache(maxsize=1024)
def _range_of_matches(pattern: str, is_one_line: bool) -> tuple[bytes, bytes]:
    """Every text that has the pattern sorts between these two. Empty unless it is tied to the start."""
    anchor = _ANCHORED.match(pattern)
    if not anchor or (anchor[1] == "^" and not is_one_line) or r"\Q" in pattern:
        return b"", b""
    depth = 0
    for token in _PATTERN_TOKEN.findall(pattern):
        depth += (token == "(") - (token == ")")
        # RE2's range is wrong across a word boundary.
        if (token == "|" and not depth) or token in (r"\b", r"\B"):
            return b"", b""
    try:
        lowest, highest = compile_pattern(f"(?:{pattern})(?s:.*)").possiblematchrange(_COMPARED_BYTES)
    except (ValueError, re2.error):
        return b"", b""
    return lowest, highest
