"""Lists, conditionals and loops."""

from functools import partial

from hdrd.effects.model import UNKNOWN_WORD
from hdrd.effects.shell.expansion import expand, expand_pattern, expand_text
from hdrd.effects.shell.flow import Branch, Jump
from hdrd.effects.shell.process import Process, known
from hdrd.effects.shell.proof import Fork
from hdrd.effects.shell.regexes import Unsupported, wildcard
from hdrd.effects.shell.status import FAILED, LIKELY, OK, UNKNOWABLE, ExitStatus
from hdrd.effects.shell.syntax import Case, Chain, For, Garbled, If, Negated, Node, Sequence, While, Word

MAX_ITERATIONS = 1_000
_FEW_ITERATIONS = 8
_MAX_UNCERTAIN_PASSES = 3


def tested(shell: Process, node: Node) -> ExitStatus:
    outer, shell.testing = shell.testing, True
    try:
        return shell.run(node)
    finally:
        shell.testing = outer


def _branch(shell: Process, condition: ExitStatus, then: Branch, otherwise: Branch) -> ExitStatus:
    if condition is UNKNOWABLE:
        return shell.one_of(then, otherwise)
    taken, skipped = (then, otherwise) if condition > 0 else (otherwise, then)
    if condition in (OK, FAILED):
        shell.aside(skipped)
    else:
        shell.unlikely(skipped)
    return taken()


def run_sequence(shell: Process, node: Sequence) -> ExitStatus:
    status = OK
    steps = iter(node.steps)
    try:
        for step in steps:
            status = shell.run(step)
    except Jump:
        for step in steps:
            shell.aside(partial(shell.run, step), proves=True)
        raise
    return status


def run_chain(shell: Process, node: Chain) -> ExitStatus:
    return _continue_chain(shell, tested(shell, node.first), node.rest)


def _continue_chain(shell: Process, status: ExitStatus, rest: list[tuple[str, Node]]) -> ExitStatus:
    for at, (operator, step) in enumerate(rest, 1):
        run = partial(shell.run, step) if at == len(rest) else partial(tested, shell, step)
        run = partial(shell.proof.only_after, operator == "&&", run)
        goes_on = status if operator == "&&" else status.negated()
        if goes_on is UNKNOWABLE:
            # Each way is followed to the end, since `a && b || c` runs c exactly when a or b fails.
            stopped = FAILED if operator == "&&" else OK
            return shell.one_of(
                partial(_resume_chain, shell, stopped.negated(), rest[at - 1 :]),
                partial(_skip_chain, shell, stopped, rest[at - 1 :]),
            )
        if goes_on > 0:
            status = run()
            if goes_on is LIKELY and status is OK:
                status = LIKELY
        elif goes_on is FAILED:
            shell.aside(run, proves=True)
        else:
            shell.unlikely(run, proves=True)
    return status


def _resume_chain(shell: Process, status: ExitStatus, rest: list[tuple[str, Node]]) -> ExitStatus:
    shell.proof.assume(status is OK)
    return _continue_chain(shell, status, rest)


def _skip_chain(shell: Process, status: ExitStatus, rest: list[tuple[str, Node]]) -> ExitStatus:
    resumes = next((at for at, (operator, _) in enumerate(rest) if operator != rest[0][0]), len(rest))
    return _resume_chain(shell, status, rest[resumes:])


def run_negated(shell: Process, node: Negated) -> ExitStatus:
    status = tested(shell, node.body)
    shell.proof.facts = shell.proof.if_failed, shell.proof.if_ok
    return status.negated()


def run_if(shell: Process, node: If) -> ExitStatus:
    condition = tested(shell, node.condition)
    with Fork(shell.proof) as fork:
        then = partial(fork.run, partial(shell.run, node.then), True)
        otherwise = partial(fork.run, partial(shell.run, node.otherwise), False)
        return _branch(shell, condition, then, otherwise)


def run_case(shell: Process, node: Case) -> ExitStatus:
    subject = expand_text(shell, node.subject)
    possible: list[Branch] = []
    settled = False
    for patterns, body in node.arms:
        match = FAILED if settled else max(_matches(shell, subject, pattern) for pattern in patterns)
        settled |= match is OK
        if match is FAILED:
            shell.aside(partial(shell.run, body))
        else:
            possible.append(partial(shell.run, body))
    if not settled:
        possible.append(lambda: OK)
    return possible[0]() if len(possible) == 1 else shell.one_of(*possible)


def _matches(shell: Process, subject: str, word: Word) -> ExitStatus:
    pattern = expand_pattern(shell, word)
    if pattern != "*" and not known(subject, pattern):
        return UNKNOWABLE
    try:
        return OK if wildcard(pattern)(subject) else FAILED
    except Unsupported:
        return UNKNOWABLE


def run_for(shell: Process, node: For) -> ExitStatus:
    def iteration(value: str) -> ExitStatus:
        shell.scope.variables[node.name] = value
        return shell.landing(("continue",), partial(shell.run, node.body))

    def loop() -> ExitStatus:
        status, earlier, commands = OK, None, shell.effects.commands
        may_skip = len(values) > _FEW_ITERATIONS and not (shell.observed or shell.may_change_files)
        for value in values[:MAX_ITERATIONS]:
            start = len(commands)
            status = iteration(value) if value != UNKNOWN_WORD else _repeat(shell, any_iteration)
            if may_skip and earlier == (earlier := _gist(shell, start, node.name)):
                # Two rounds were alike. If one with any value is too, this loop only waits or retries.
                may_skip = False
                _repeat(shell, any_iteration)
                if earlier == _gist(shell, start, node.name):
                    return iteration(values[-1])
        return _repeat(shell, any_iteration) if len(values) > MAX_ITERATIONS else status

    any_iteration = partial(iteration, UNKNOWN_WORD)
    values = expand(shell, node.words)
    if not values:
        shell.aside(any_iteration)
    return shell.landing(("break",), loop)


def _gist(shell: Process, start: int, counter: str) -> object:
    """What a loop's round ran, from the command at `start` on, and the variables that it left."""
    commands = shell.effects.commands[start:]
    ran = {(each, each.cwd, each.input, *each.env.items()) for each in commands if each[0] != "echo"}
    return ran, set(shell.effects.reads), shell.scope.variables | {counter: None}


def run_while(shell: Process, node: While) -> ExitStatus:
    def body() -> ExitStatus:
        status = shell.landing(("continue",), partial(shell.run, node.body))
        if node.step:
            tested(shell, node.step)
        return status

    def another_round() -> ExitStatus:
        status = body()
        tested(shell, node.condition)
        return status

    def loop() -> ExitStatus:
        for count in range(MAX_ITERATIONS):
            before, escapes = shell.progress(), len(shell.escapes)
            condition = tested(shell, node.condition)
            if condition is FAILED:
                if not count:
                    shell.aside(body)
                return OK
            if condition is OK or (condition is LIKELY and not count):
                body()
            if condition is not OK or len(shell.escapes) > escapes or shell.progress() == before:
                break
        return _repeat(shell, another_round)

    certain = shell.proof.if_ok & shell.proof.if_failed
    try:
        return shell.landing(("break",), loop)
    finally:
        shell.proof.facts = certain, certain


def _repeat(shell: Process, body: Branch) -> ExitStatus:
    """Any number of times: until another pass makes nothing more unknown."""
    for _ in range(_MAX_UNCERTAIN_PASSES):
        before = shell.scope.copy()
        shell.maybe(body)
        if shell.scope == before:
            return LIKELY
    return shell.lose_track()


def run_garbled(shell: Process, node: Garbled) -> ExitStatus:
    shell.lose_track()
    shell.proof.ends(UNKNOWABLE)
    for command in node.commands:
        shell.unlikely(partial(shell.run, command))
    return UNKNOWABLE
