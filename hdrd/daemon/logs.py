"""The daemon's own log: its starts, stops and faults, and nothing from any payload."""

import contextlib
import logging
import logging.handlers
import os
import traceback

from hdrd.daemon.address import log_path

MAX_BYTES = 256 << 10
log = logging.getLogger("hdrd")
log.addHandler(logging.NullHandler())
log.propagate = False


def open_log(*, also_stderr: bool = False) -> None:
    logging.raiseExceptions = False  # A full disk must not disturb a verdict.
    handlers: list[logging.Handler] = [logging.StreamHandler()] if also_stderr else []
    with contextlib.suppress(OSError):
        os.makedirs(os.path.dirname(log_path()), 0o700, exist_ok=True)
        handlers.append(logging.handlers.RotatingFileHandler(log_path(), maxBytes=MAX_BYTES, backupCount=1))
    for handler in handlers:
        handler.setFormatter(logging.Formatter("%(asctime)s [%(process)d] %(message)s"))
    log.handlers = handlers or [logging.NullHandler()]
    log.setLevel(logging.INFO)


def log_fault(activity: str, error: BaseException) -> None:
    """Record the error's type and place. Its message is left out, as it may quote a payload."""
    frames = "".join(traceback.format_tb(error.__traceback__, limit=-12))
    log.error("%s while %s\n%s", type(error).__name__, activity, frames.rstrip())
