from hdrd.cli.common import JsonOption, RootOption, hdr_root
from hdrd.cli.output import print_json, say, warn
from hdrd.cli.rules import RuleJson, extra_lines, level_mark, valid_log
from hdrd.cli.shapes import Shape
from hdrd.text import one_line


class ListJson(Shape, frozen=True):
    decisions: list[RuleJson]
    warnings: list[str]


def command(root: RootOption = None, as_json: JsonOption = False) -> None:
    log = valid_log(hdr_root(root))
    described = [RuleJson.of(log, decision) for decision in log.decisions]
    if as_json:
        print_json(ListJson(described, log.warnings))
        return
    for row in described:
        rule = f"{one_line(row.title)} ({one_line(row.summary)}){level_mark(row.level)}"
        say(f"{row.id}  {row.status:<10}  {rule}")
        say(*(f"{'':<21}{one_line(line)}" for line in extra_lines(row.fields())))
    for warning in log.warnings:
        warn(warning)
