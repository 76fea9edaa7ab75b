from hdrd.cli.common import JsonOption, RootOption, hdr_root
from hdrd.cli.output import print_json, say, warn
from hdrd.cli.rules import RuleJson, valid_log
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
        say(f"{row.id}  {row.status:<10}  {one_line(row.title)} ({one_line(row.summary)})")
    for warning in log.warnings:
        warn(warning)
