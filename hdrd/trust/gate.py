"""The verification gate: the questions a record answers before it is written."""

import re
from typing import NamedTuple

from hdrd.errors import HdrError
from hdrd.trust.passages import items, passages, without_comments
from hdrd.trust.words import words


class Question(NamedTuple):
    heading: str
    prompt: str
    label: str
    """Matches the start of a heading or label under which the question is answered."""
    sentence: str = ""
    """Matches the first words of a sentence that answers the question without a label."""
    answers: int = 1
    least_words: int = 2


_COUNTER = Question(
    "Strongest counter-argument",
    "The strongest argument against this decision is...",
    r"counter ?(argument|point)s?|(arguments?|case) against|objections?|devil s advocate",
    r"(?:strongest|best|main) (?:counter.?argument|objection|(?:argument|case) against)[^.:?]{0,40}? is\b",
)
_CONSEQUENCES = Question(
    "Deductive consequences",
    "If this is correct, what 3 things must be true?",
    r"consequences|if (this|it)( decision)? is (correct|right)|(what|things that) must be true",
    r"if (?:this|it)(?: decision)? is (?:correct|right)\b(?:[^.:?]{0,50}[:?])?",
    answers=3,
)
_SELF_EVIDENCE = Question(
    "Self-evidence check",
    "Is the only evidence from this same conversation?",
    r"self ?evidence|is the only evidence|(independent|outside|external) evidence|evidence (check|sources?)",
    r"the (?:only )?evidence (?=(?:is|comes|does)\b[^.?]{0,60}\b(?:conversation|session))",
    least_words=1,
)
_TAIL = Question(
    "Tail failure scenarios",
    "Which low-probability, high-impact failures could happen?",
    r"tail (failure|risk|scenario)s?|failure (mode|scenario)s|low probability|worst cases?",
    r"tail (?:failure|risk)s?(?: scenarios?| modes?)? (?:is|are|would be|includes?)\b",
)
_WEAKEST = Question(
    "Weakest link",
    "What is the weakest link? Is the stated weakest link actually the weakest?",
    r"((what )?is the (stated )?)?weakest link|wlnk",
    r"weakest link[^.:?]{0,30}? (?:is|remains)\b",
    least_words=1,
)
_ALL = (_CONSEQUENCES, _COUNTER, _SELF_EVIDENCE, _TAIL, _WEAKEST)
_QUESTIONS = {"tactical": (_COUNTER,), "standard": _ALL, "deep": _ALL}
DEPTHS = tuple(_QUESTIONS)

_QUALIFIER = r"(the|a|three|3|one line|strongest|best|main|deductive|logical|expected|positive|negative)"
_TOPICS = {each.heading: re.compile(rf"({_QUALIFIER} )*({each.label})( .{{0,60}})?") for each in _ALL}
_ECHO = re.compile(
    r"(?i)the strongest argument against (this decision|this|it) is\b"
    r"|(if this is correct,? )?what (3|three) things must be true"
    r"|is the only evidence from this (same )?conversation"
    r"|(which )?low.probability,? high.impact failure( modes|s could happen)"
    r"|what is the weakest link|is the stated weakest link actually the weakest|genuine,? not a strawman"
)
_PLACEHOLDER = re.compile(r"<[^<>:]*>|\{[^{}]*\}|\[[^\[\]]*\](?!\()")
_FILLER = re.compile(
    r"(todo|tbd|tbc|tba|fixme|lorem ipsum|fill (this |me )?in|to be (done|determined|decided|written))\b.*"
    r"|(there (is|are) )?(no|none|nothing|not any)( really| known| identified| found| yet| at all| so far)*"
    r"( (real |good |strong )?(counter ?arguments?|arguments? against( it| this)?|objections?|risks?"
    r"|tail failures?|weakest link))?"
)
_FILLER_WORD = re.compile(
    r"n|a|na|x+|wip|placeholder|unknown|not|applicable|see|above|later|yes|ok|because|good|bad|that|text|your"
    r"|answer|here|goes|first|second|third|consequence|thing|item|one|two|three|foo|bar|blah|\d+"
)
_CLAUSE_END = re.compile(r"[.;!](?:\s+|$)|[。；]|\(\w\)|\b\d\)")


def require_answers(depth: str, body: str) -> None:
    """Raise HdrError with each question of this depth that `body` leaves open."""
    questions = _questions(depth)
    found = passages(body, _TOPICS)
    open_questions = []
    for question in questions:
        labelled, in_prose = found[question.heading], _sentences(question, body)
        count = max(len(_answers(question, written)) for written in (labelled, in_prose))
        if count < question.answers:
            state = "holds no answer, only filler" if labelled or in_prose else "is missing"
            state = f"has {count} of {question.answers}" if count else state
            open_questions.append(f'- "{question.heading}" {state}: {question.prompt}')
    if open_questions:
        raise HdrError(
            "\n".join(
                [
                    f"--depth {depth}: the record is not written until its body answers these questions.",
                    *open_questions,
                    "Answer each under a heading of that name, and pass the body on standard input. "
                    "If the counter-argument defeats the decision, go back to the options.",
                ]
            )
        )


def template_sections(depth: str) -> str:
    """The sections to fill in. Left as they are, they do not pass the gate."""
    return "\n".join(f"## {each.heading}\n\n<!-- {each.prompt} -->\n" for each in _questions(depth))


def _questions(depth: str) -> tuple[Question, ...]:
    if depth.lower() not in _QUESTIONS:
        raise HdrError(f"--depth {depth}: no such depth.\nUse one of {', '.join(DEPTHS)}.")
    return _QUESTIONS[depth.lower()]


def _sentences(question: Question, body: str) -> list[str]:
    """What follows the question's own opening words, to the end of that paragraph or list item."""
    prose = re.sub(r"(?ms)^ *(```|~~~).*?^ *\1|^#.*?$", "", without_comments(body))
    blocks = (
        " ".join(block.split()) for block in re.split(r"\n\s*\n|\n(?= *(?:[-*+]|\d+[.)]) |\*\*)", prose)
    )
    opening = re.compile(question.sentence, re.IGNORECASE)
    return [block[found.end() :] for block in blocks if (found := opening.search(block))]


def _answers(question: Question, written: list[str]) -> set[str]:
    """The distinct statements that are more than filler."""
    answers = set()
    for passage in written:
        listed = items(passage)
        if question.answers == 1:
            listed += items(passage.partition("\n")[0])
        elif len(listed) < question.answers:
            listed = [clause for item in listed for clause in _clauses(item)]
        for item in listed:
            said = words(_PLACEHOLDER.sub(" ", _ECHO.sub(" ", item)))
            if _is_answer(question, said):
                answers.add(" ".join(said))
    return answers


def _is_answer(question: Question, said: list[str]) -> bool:
    if question is _SELF_EVIDENCE and said in (["yes"], ["no"]):
        return True
    is_filler = _FILLER.fullmatch(" ".join(said)) or all(map(_FILLER_WORD.fullmatch, said))
    return len(set(said)) >= question.least_words and not is_filler


def _clauses(item: str) -> list[str]:
    clauses = [clause for clause in _CLAUSE_END.split(item) if clause.strip()]
    is_series = len(clauses) == 1 and item.count(",") > 1 and " and " in item
    return item.split(",") if is_series else clauses
