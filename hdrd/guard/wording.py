"""From a judgement to the words that a harness delivers."""

from hdrd.advice.adviser import Advice
from hdrd.blame.breach import by_rule
from hdrd.events import Event, Verdict
from hdrd.guard import messages
from hdrd.guard.judgement import Cause, Judgement, Response, response_to
from hdrd.guard.work_tree import WorkTree


def word(judgement: Judgement, event: Event, tree: WorkTree, advice: Advice) -> Verdict:
    verdict = Verdict()
    texts = {
        Response.REFUSE: verdict.objections,
        Response.ASK: verdict.questions,
        Response.TELL_AGENT: verdict.context,
        Response.TELL_PERSON: verdict.notices,
    }
    causes: list[Cause] = sorted({charge.cause for charge in judgement.charges})
    for cause in causes:
        charged = (charge.breach for charge in judgement.charges if charge.cause == cause)
        grouped = by_rule(breach for breach in charged if breach.rule in tree.book.by_id)
        response = response_to(cause, event)
        for rule_id, breaches in list(grouped.items())[: messages.MAX_RULES_NAMED]:
            is_about_log = rule_id == tree.book.log_rule.id and any(
                tree.is_decision(breach.path) for breach in breaches
            )
            rule, records = tree.book.by_id[rule_id], advice.records_behind(rule_id)
            texts[response].append(messages.charge(rule, breaches, cause, records, is_about_log))
        texts[response] += messages.more_rules(len(grouped))
        verdict.decisions += (rule_id for rule_id in grouped if rule_id not in verdict.decisions)
    verdict.paths += dict.fromkeys(
        tree.name(each.breach.path) for each in judgement.charges if each.breach.path
    )
    for note in judgement.notes:
        texts[note.response].append(note.text)
        verdict.decisions += note.rules
        verdict.paths += note.paths
    return verdict
