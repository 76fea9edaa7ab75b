from hdrd.cli.common import JsonOption, RootOption, UserOption, hdr_root, project_root
from hdrd.cli.output import print_json, say, warn
from hdrd.cli.rules import RuleJson, extra_lines, level_mark, valid_log
from hdrd.cli.shapes import Shape
from hdrd.text import one_line


class ListJson(Shape, frozen=True):
    decisions: list[RuleJson]
    warnings: list[str]


def command(user: UserOption = False, root: RootOption = None, as_json: JsonOption = False) -> None:
    log = valid_log(project_root(root) if user else hdr_root(root), only_personal=user)
    described = [RuleJson.of(log, decision) for decision in log.decisions]
    if as_json:
        print_json(ListJson(described, log.warnings))
        return
    if user and not described:
        say("You have no personal rules. `hdr add --user` writes one.")
    width = max((len(row.id) for row in described), default=0)
    for row in described:
        rule = f"{one_line(row.title)} ({one_line(row.summary)}){level_mark(row.level)}"
        say(f"{row.id:<{width}}  {row.status:<10}  {rule}")
        say(*(f"{'':<{width + 14}}{one_line(line)}" for line in extra_lines(row.fields())))
    for warning in log.warnings:
        warn(warning)
