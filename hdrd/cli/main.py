"""The `hdr` entry point. It takes the quickest way that a command line allows, and imports only that."""

import gc
import itertools
import os
import sys

from hdrd.cli.commands import COMMANDS, QUERIES, split_plain
from hdrd.errors import HdrError, reason

__all__ = ["COMMANDS", "main"]


def __getattr__(name: str) -> object:
    if name != "app":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from hdrd.cli.app import app

    return app


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        if (parts := split_plain(sys.argv[1:])) and (code := _run_plain(parts[1], sys.argv[1:])) is not None:
            sys.exit(code)
        from hdrd.cli.app import app

        app(prog_name="hdr")
    except BrokenPipeError:
        _drop_output()
    except HdrError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {reason(error)}" if error.filename else reason(error))


def _run_plain(name: str, words: list[str]) -> int | None:
    # It is soon over, and collecting would mostly look through what it has just imported.
    gc.set_threshold(200_000)
    try:
        if name in QUERIES:
            from hdrd.daemon.asking import ask

            if (code := ask(words)) is not None:
                return code
        from hdrd.cli.late_imports import late_imports

        with late_imports():
            from hdrd.cli.plain import run_plainly

            return run_plainly(words)
    # These two end as they do under typer.
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        _drop_output()
        return 1
    finally:
        gc.freeze()


def _drop_output() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str) -> None:
    from hdrd.cli.output import complain, print_json

    complain(message)
    if {"--json", "--format=json"} & {*sys.argv, *map("=".join, itertools.pairwise(sys.argv))}:
        print_json({"error": message})
    sys.exit(2)
