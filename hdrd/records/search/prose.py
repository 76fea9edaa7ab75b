"""What an author wrote in a record, apart from its fields, markup and template.

A draft passes through here on every check, where loading a Markdown parser would cost more than the search.
Mistaking a line only shifts a score, so patterns are enough.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hdrd.records.search.terms import words

MAX_CHARACTERS = 200_000
"""The rest of a longer text is not compared or searched."""

_LONGEST_STATUS = 12
_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n.*?\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_ADDRESS = re.compile(r"\]\([^()\n]{0,500}\)|https?://\S+|^\[[^\]\n]{1,100}\]: \S+$", re.MULTILINE)
_PLACEHOLDER = re.compile(
    r"\{[^{}\n:=]{0,400}\}|<[^<>\n]{0,400}>"
    r"|(?<!\[)\[[^\[\]\n]{0,400} [^\[\]\n]{0,80}\](?![(\[\]])"
)
_UNDERLINED = re.compile(r"^(\w.*)\n(?:={3,}|-{3,})[ \t]*$", re.MULTILINE)
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")
_FIELD = re.compile(
    r"(?i)[\s>*_|+-]{0,12}(?:status|(?:decision )?date|deciders?|decision[- ]makers|authors?|consulted"
    r"|informed|tags|number|issues?|code|technical story|supersede[sd](?:[ _-]by)?|enforced[ _-]by)"
    r"[\s*_]{0,40}[:|]"
)
_DECISION = re.compile(
    r"(?i)\W*(?:\d+\W+)?(?:the )?(?:decision(?! drivers)|outcome|proposal|solution|summary|tl;dr)"
)
_SECTION_WORDS = frozenset(
    words(
        "a alternatives and background confirmation cons consequences considered context decision drivers"
        " guard information links mapping more negative notes of options outcome positive problem pros"
        " rationale references related statement summary tests the validation"
    )
)
_LEAD_IN = re.compile(r"^(?:chosen option|(?:good|bad|neutral) because)\b ?")
# How the prompts of the widely copied templates begin.
_PROMPTS = re.compile(
    r"(?:what is the (?:issue that we re seeing|change that we re|status such as)|what becomes easier or more"
    r"|the issue motivating this decision|the change that we re proposing|this section (?:describes|states)"
    r"|describe (?:the context|how the implementation)|you might want to provide additional|tbd$|todo$)"
)


class Passage(NamedTuple):
    wording: str
    """Its words, folded, with one space between them."""
    decides: bool
    """Whether it stands in the section that states the decision."""


def passages(text: str) -> Iterator[Passage]:
    """Each line that says something."""
    decides = in_status = fenced = False
    for line in _lines(text):
        if line.lstrip().startswith(("```", "~~~")):
            fenced = not fenced
            continue
        found = words(line if fenced else _ADDRESS.sub(" ", _PLACEHOLDER.sub(" ", line)))
        if not fenced and (heading := _HEADING.match(line)):
            in_status = found == ["status"]
            # A section's own subsections, such as "The levels", are still part of it.
            is_subsection = len(heading[1]) > 2 and not _SECTION_WORDS.issuperset(found)
            decides = bool(_DECISION.match(heading[2])) or (decides and is_subsection)
            if not is_subsection:
                continue
        if not found or _FIELD.match(line):
            continue
        if in_status and len(found) <= _LONGEST_STATUS:
            continue
        wording = _LEAD_IN.sub("", " ".join(found))
        if wording and not _PROMPTS.match(wording):
            yield Passage(wording, decides)


def _lines(text: str) -> list[str]:
    text = text[:MAX_CHARACTERS].lstrip("\ufeff").replace("\r\n", "\n")
    text = _COMMENT.sub("", _FRONT_MATTER.sub("", text))
    return _UNDERLINED.sub(r"## \1", text).splitlines()
