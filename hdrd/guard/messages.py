"""What hdr says. An objection names the decision, why it was made, and what to do instead."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from hdrd.blame.breach import Breach, by_rule
from hdrd.decisions.model import DECISIONS_FOLDER, Decision, Problem, Rule
from hdrd.decisions.sources import is_own, is_personal, source_name
from hdrd.guard.judgement import Cause, Response
from hdrd.guard.rulebook import Rulebook, traits
from hdrd.text import counted, one_line, some

MAX_RULES_NAMED = 5
LOG_EMPTIED = (
    "hdr: every decision file is gone, but the rules stay in force. Run `hdr restore` to bring them back; "
    "if the removal is meant, commit it or run `hdr confirm`."
)
STATE_IS_OFF_LIMITS = (
    "hdr denied this call: it changes hdr's own state, which remembers open violations.\n"
    "Instead: run `hdr status`, and tell the person if something is wrong."
)
SETTINGS_IN_CONFLICT = (
    "hdr: the settings hold conflict markers, so the earlier ones stay until that is resolved."
)
_LOG_REMEDY = (
    "Agents may add a valid decision with one entry and a free id (`hdr add` writes one). "
    "Only a person may revise or retire one: tell them what should change."
)
_ASK_FOR_APPROVAL = (
    "Next: tell the person what you want to do. If they agree, they run `hdr approve {rule}` in a terminal "
    "of their own, and you repeat the same call."
)
_OTHERWISE = "; otherwise tell the person, who can accept it with `hdr confirm`."
_WHAT_TO_DO: dict[Cause, str] = {
    "call": "This changed while an agent's call ran. If your call did it, {repair}" + _OTHERWISE,
    "git": "Git brought back a change that an agent made earlier. Unless the person wants it, {repair}"
    + _OTHERWISE,
    "job": "This changed while an agent's background job was running, so it may be the person's work. "
    "Leave it as it is, unless you know that your job did it: then run `hdr restore {rule}`.",
    "inherited": "This changed during a call of another session, so it is that agent's work or the person's. "
    "Leave it as it is, and ask the person: `hdr restore` puts it back, and `hdr confirm` accepts it.",
    "other": "Another session or the person made this change. Leave it as it is; hdr tells them.",
}


def named(rule: Rule) -> str:
    return f'{rule.id} "{one_line(rule.title)}"'


def remedy(rule: Rule, is_about_log: bool = False) -> str:
    return _LOG_REMEDY if is_about_log else one_line(rule.instead or rule.check.remedy(), 600)


def charge(
    rule: Rule,
    breaches: list[Breach],
    cause: Cause,
    response: Response,
    records: Sequence[str],
    is_about_log: bool,
) -> str:
    """A denial, a question, a warning, or a report of what has happened."""
    steps = [f"Instead: {instead}"] if (instead := remedy(rule, is_about_log)) else []
    if response is Response.WARN:
        heading = f"hdr warns, and blocks nothing: this goes against {named(rule)}"
    elif response is Response.ASK:
        heading, steps = f"hdr: {named(rule)} asks a person first", steps if rule.instead else []
    elif cause == "foreseen" and rule.level == "ask":
        heading = f"hdr denied this call for now. {named(rule)} asks a person first"
        steps = [*(steps if rule.instead else []), _ASK_FOR_APPROVAL.format(rule=rule.id)]
    elif cause == "foreseen":
        heading = f"hdr denied this call. It would break {named(rule)}"
        if rule.source and not is_about_log:
            steps.append(f"If the decision is wrong, say so: a person can {_way_to_change(rule)}.")
    elif cause == "due":
        heading = f"hdr: {named(rule)} is not met yet"
    else:
        restore = "run `hdr restore` to put the files back (it keeps what it displaces)"
        repair = ", or ".join(filter(None, (traits(rule).undo_hint, restore)))
        heading = f"hdr: {named(rule)} is broken"
        steps.insert(0, _WHAT_TO_DO[cause].format(repair=repair, rule=rule.id))
    return "\n".join([f"{heading}: {listed(breaches)}.", *_why(rule, records), *steps])


def _way_to_change(rule: Rule) -> str:
    if is_own(rule.id) or is_personal(rule.id):
        return f"run `hdr revise {rule.id}`"
    return f"update or remove the pack {source_name(rule.id)}"


def warning_for_person(rule: Rule, breaches: list[Breach]) -> str:
    return f"hdr: the agent goes against {named(rule)}, which only warns: {listed(breaches)}."


def for_people_only(command: str) -> str:
    return (
        f"hdr denied this call: `{command}` is for people, because it changes what binds agents.\n"
        "Instead: tell the person what you propose; they can run it in a terminal of their own."
    )


def invalid_log(problems: list[Problem]) -> str:
    return f"the decision log is invalid:\n{_lines([one_line(str(problem), 400) for problem in problems])}"


def lockdown(problems: list[Problem]) -> str:
    instead = (
        "tell the person to upgrade hdr; leave the file as it is"
        if any(problem.needs_upgrade for problem in problems)
        else f"repair the file in {DECISIONS_FOLDER}, keeping its history, or run `hdr restore` for its "
        "last valid content"
        if any(problem.source.startswith(DECISIONS_FOLDER) for problem in problems)
        else "run `hdr restore` for its last valid content, or tell the person, who alone may repair it"
    )
    return (
        f"hdr denied this call (LOG-INTEGRITY), because {invalid_log(problems)}\n"
        "Why: a rule that cannot be read cannot be enforced, so changes wait until it is valid.\n"
        f"Instead: {instead}. Reading, `hdr validate`, and aborting or continuing a merge still work."
    )


def waiting_for_git(trouble: str) -> str:
    return f"hdr cannot judge the latest changes, and denies further ones until git works: {trouble}"


def denied_without_git(trouble: str) -> str:
    return (
        f"hdr denied this call, because git fails: {trouble}\n"
        "Why: without git, hdr cannot tell an edit from a switch or a commit.\n"
        "Instead: tell the person. Reading, `git config` and `hdr doctor` still work."
    )


def left_open(book: Rulebook, breaches: list[Breach]) -> str:
    return (
        f"hdr: an agent may have broken these decisions, and the change is still there:\n"
        f"{_summary(book, breaches)}\n"
        "Run `hdr restore` to put the files back, or `hdr confirm` if the change is yours."
    )


def left_undone(book: Rulebook, breaches: list[Breach]) -> list[str]:
    held = [breach for breach in breaches if book.level_of(breach) != "warn"]
    advice = "Do it yourself, or take the changes as your own with `hdr confirm ID`."
    return (
        [f"hdr: the agent stopped with this left undone:\n{_summary(book, held)}\n{advice}"] if held else []
    )


def persons_changes(book: Rulebook, rewritten: list[Breach], failing: list[Breach]) -> list[str]:
    notices = []
    if rewritten:
        notices.append(
            f"hdr: something append-only was rewritten outside any agent's call:\n"
            f"{_summary(book, rewritten)}\n"
            "Commit it if that is meant, or run `hdr restore PATH`."
        )
    if failing:
        notices.append(
            f"hdr: after a change outside any agent's call, these fail:\n{_summary(book, failing)}"
        )
    return notices


def rule_changes(old: Rulebook, new: Rulebook, draft_sources: set[str]) -> list[str]:
    settled = [rule for rule in old.log.rules if rule.source not in draft_sources]
    lost = [named(rule) for rule in settled if rule.id not in new.by_id]
    revised = [
        named(new.by_id[rule.id])
        for rule in settled
        if replace(new.by_id.get(rule.id, rule), source=rule.source) != rule
    ]
    return [
        f"hdr: {heading}: {some(rules)}."
        for heading, rules in (("no longer in force", lost), ("revised, and in force now", revised))
        if rules
    ]


def side_dropped(side: Decision) -> str:
    title = one_line(side.last_ruling.title)
    return f'hdr: the merge dropped one side\'s version of {side.id}, "{title}". Git still has it.'


def more_rules(count: int) -> list[str]:
    rest = count - MAX_RULES_NAMED
    return [f"hdr: {counted(rest, 'more decision')} too; `hdr status` lists them."] if rest > 0 else []


def _why(rule: Rule, records: Sequence[str]) -> list[str]:
    return [f"Why: {one_line(rule.rationale, 600)}", *([f"Record: {some(list(records))}"] if records else [])]


def listed(breaches: Iterable[Breach]) -> str:
    whats = list(dict.fromkeys(breach.text for breach in breaches))
    return some([one_line(what, 500) for what in whats[:5]] + whats[5:])


def _summary(book: Rulebook, breaches: list[Breach]) -> str:
    return _lines(
        [
            f"{named(book.by_id[rule_id]) if rule_id in book.by_id else rule_id}: {listed(found)}"
            for rule_id, found in by_rule(breaches).items()
        ]
    )


def _lines(items: list[str]) -> str:
    rest = [f"and {len(items) - MAX_RULES_NAMED} more"] if len(items) > MAX_RULES_NAMED else []
    return "\n".join(f"- {item}" for item in (*items[:MAX_RULES_NAMED], *rest))
