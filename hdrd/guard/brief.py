"""What an agent is told when a session starts."""

from hdrd.advice.adviser import Advice
from hdrd.checks.duty import DutyCheck
from hdrd.decisions.model import Rule
from hdrd.guard import messages
from hdrd.guard.work_tree import WorkTree
from hdrd.text import counted, one_line
from hdrd.workspace.roots import has_hdr

RULES_BUDGET = 3500
DUE_BUDGET = 1200
_LEVELS = {"deny": "", "ask": "; hdr asks a person before any exception", "warn": "; only a warning"}
_GUIDANCE = (
    "You may add a decision with `hdr add`; only a person may revise or retire one. "
    "`hdr why -- COMMAND` gives a verdict without running anything.\n"
    "Grain: one decision is one outcome that a person would state and defend in a sentence, with one "
    "rationale. Group checks that share a rationale, split what could change independently, title the "
    "outcome rather than the mechanism, and prefer the coarser decision, because histories only grow."
)


def opening(tree: WorkTree, advice: Advice) -> list[str]:
    problems = tree.problems()
    texts = [
        f"hdr denies changes meanwhile, because {messages.invalid_log(problems)}" if problems else "",
        _brief(tree) if tree.book.log.decisions else "",
        advice.due(DUE_BUDGET),
    ]
    return [text for text in texts if text]


def _brief(tree: WorkTree) -> str:
    rules = sorted(tree.book.log.rules, key=_rank)
    lines = [_line(rule, with_instead=True) for rule in rules]
    if sum(len(line) + 1 for line in lines) > RULES_BUDGET:
        lines = _as_many_as_fit(rules)
    heading = f"hdr enforces {counted(len(rules), 'decision')} in this repository; `hdr show ID` says why."
    # Under personal rules alone there is no log to add to.
    return "\n".join([heading, *lines, *([_GUIDANCE] if has_hdr(tree.root) else [])])


def _as_many_as_fit(rules: list[Rule]) -> list[str]:
    lines, room = list[str](), RULES_BUDGET
    for rule in rules:
        line = _line(rule, with_instead=False)
        room -= len(line) + 1
        if room < 0:
            return [*lines, f"- and {len(rules) - len(lines)} more: see `hdr list`"]
        lines.append(line)
    return lines


def _rank(rule: Rule) -> tuple[bool, bool]:
    """Duties come first: a prohibition explains itself at the call that breaks it, but a duty only when the
    work is over."""
    return not _is_duty(rule), rule.level == "warn"


def _is_duty(rule: Rule) -> bool:
    return isinstance(rule.check, DutyCheck)


def _line(rule: Rule, *, with_instead: bool) -> str:
    duty = one_line(rule.check.duty(), 400 if _is_duty(rule) else 160)
    instead = f" Instead: {one_line(rule.instead)}" if with_instead and rule.instead else ""
    return f"- {rule.id} {one_line(rule.title, 120)} ({duty}{_LEVELS[rule.level]}){instead}"
