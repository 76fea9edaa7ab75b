import sys
import time
from typing import Annotated

import typer

from hdr_client import hook as client
from hdrd.cli.common import RootOption, project_root
from hdrd.daemon.judge import judge_once
from hdrd.daemon.logs import open_log
from hdrd.harnesses import HARNESSES, HOOK_DEFAULT


def command(
    harness: Annotated[str, typer.Option(help=f"One of {', '.join(HARNESSES)}.")] = HOOK_DEFAULT.name,
    root: RootOption = None,
) -> None:
    payload = client.read_payload(time.monotonic() + client.INPUT_DEADLINE)
    if len(payload) > client.MAX_PAYLOAD:
        raise typer.Exit(client.last_resort("", payload, client.TOO_LARGE))
    environment = client.environment()
    if root is not None:
        variables = ("PWD", *(known.project_variable for known in HARNESSES.values()))
        environment |= dict.fromkeys(filter(None, variables), project_root(root))
    open_log()
    kind, body = judge_once(harness, payload, environment)
    if kind != client.ANSWER:
        raise typer.Exit(client.last_resort("", payload, body))
    sys.stdout.buffer.write(body)
