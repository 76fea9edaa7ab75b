from hdrd.cli.common import JsonOption
from hdrd.cli.output import print_json
from hdrd.decisions.schema import decision_schema


def command(as_json: JsonOption = True) -> None:
    print_json(decision_schema())
