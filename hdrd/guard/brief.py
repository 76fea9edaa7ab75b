"""What an agent is told when a session starts."""

from hdrd.advice.adviser import Advice
from hdrd.guard import messages
from hdrd.guard.work_tree import WorkTree
from hdrd.text import counted, one_line

RULES_BUDGET = 3500
DUE_BUDGET = 1200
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
        _brief(tree) if tree.decisions else "",
        advice.due(DUE_BUDGET),
    ]
    return [text for text in texts if text]


def _brief(tree: WorkTree) -> str:
    rules = tree.book.log.rules
    lines, room = list[str](), RULES_BUDGET
    for rule in rules:
        summary = one_line(rule.check.summary(), 160)
        line = f"- {rule.id} {one_line(rule.title, 120)} ({summary})"
        room -= len(line) + 1
        if room < 0:
            lines.append(f"- and {len(rules) - len(lines)} more: see `hdr list`")
            break
        lines.append(line)
    heading = f"hdr enforces {counted(len(rules), 'decision')} in this repository; `hdr show ID` says why."
    return "\n".join([heading, *lines, _GUIDANCE])
