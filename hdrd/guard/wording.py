"""From a judgement to the words that a harness delivers."""

from hdrd.advice.adviser import Advice
from hdrd.blame.breach import by_rule
from hdrd.events import Event, Verdict
from hdrd.guard import messages
from hdrd.guard.judgement import Judgement, Response, response_to
from hdrd.guard.work_tree import WorkTree


def word(judgement: Judgement, event: Event, tree: WorkTree, advice: Advice) -> Verdict:
    verdict = Verdict()
    if not (judgement.charges or judgement.notes):
        return verdict
    texts = {
        Response.REFUSE: verdict.objections,
        Response.ASK: verdict.questions,
        Response.WARN: verdict.context,
        Response.TELL_AGENT: verdict.context,
        Response.TELL_PERSON: verdict.notices,
    }
    for cause, level in sorted({(charge.cause, charge.level) for charge in judgement.charges}):
        grouped = by_rule(each.breach for each in judgement.charges if each[1:] == (cause, level))
        response = response_to(level, cause, event)
        for rule_id, breaches in list(grouped.items())[: messages.MAX_RULES_NAMED]:
            is_about_log = rule_id == tree.book.log_rule.id and any(
                tree.is_decision(breach.path) for breach in breaches
            )
            rule, records = tree.book.by_id[rule_id], advice.records_behind(rule_id)
            texts[response].append(messages.charge(rule, breaches, cause, response, records, is_about_log))
            if response is Response.WARN:
                verdict.warnings.append(verdict.context[-1])
                verdict.notices.append(messages.warning_for_person(rule, breaches))
        texts[response] += messages.more_rules(len(grouped))
        verdict.decisions += (rule_id for rule_id in grouped if rule_id not in verdict.decisions)
    paths = (charge.breach.path for charge in judgement.charges)
    verdict.paths += map(tree.name, dict.fromkeys(filter(None, paths)))
    for note in judgement.notes:
        texts[note.response].append(note.text)
        verdict.decisions += note.rules
        verdict.paths += note.paths
    return verdict
