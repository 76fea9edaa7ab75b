"""One payload in, one reply out: the step that the daemon and a one-shot process share."""

from collections.abc import Callable, Mapping

from hdr_client.hook import ANSWER, REFUSED, UNABLE, Reply
from hdrd.daemon.address import log_path
from hdrd.daemon.logs import log_fault
from hdrd.errors import HdrError
from hdrd.guard.engine import Guard
from hdrd.harnesses import HARNESSES
from hdrd.text import printable


def judge(
    guard: Guard, harness: str, payload: bytes, env: Mapping[str, str], send: Callable[[bytes, bytes], None]
) -> None:
    """Call `send(kind, body)`. Only the first call counts: the guard's bookkeeping can fail after it."""
    try:
        if (known := HARNESSES.get(harness)) is None:
            raise HdrError(f"unknown harness {harness!r}; choose one of {', '.join(HARNESSES)}")
        event = known.parse(payload, env)
        guard.handle(event, lambda verdict: send(ANSWER, known.reply(event, verdict)))
    except HdrError as error:
        send(REFUSED, printable(str(error)[:4000]).encode())
    except Exception as error:
        log_fault("judging an event", error)
        send(UNABLE, printable(f"an internal error ({type(error).__name__}); see {log_path()}").encode())


def judge_once(harness: str, payload: bytes, env: Mapping[str, str]) -> Reply:
    """Judge without a daemon. The reply waits for the bookkeeping, which the next event depends on."""
    replies: list[Reply] = []
    try:
        guard = Guard()
        try:
            judge(guard, harness, payload, env, lambda kind, body: replies.append((kind, body)))
        finally:
            guard.close()
    except Exception as error:
        log_fault("opening or closing the guard", error)
        replies.append((UNABLE, printable(f"{type(error).__name__}: {error}").encode()))
    return replies[0]
