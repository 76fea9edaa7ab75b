"""One payload in, one reply out: the step that the daemon and a one-shot process share."""

from collections.abc import Callable, Mapping

from hdr_client.hook import ANSWER, REFUSED, UNABLE, Reply
from hdrd.daemon.address import log_path
from hdrd.daemon.logs import log_fault
from hdrd.daemon.relay import Relay
from hdrd.errors import HdrError
from hdrd.events import Verdict
from hdrd.guard.engine import Guard
from hdrd.harnesses import read_event
from hdrd.harnesses.dialect import ForeignEvent
from hdrd.text import printable
from hdrd.workspace.roots import find_root

_RELAY = Relay()
_UNKNOWN_DIALECT = (
    "hdr does not know the hook events of this program, so it cannot enforce this repository's decisions "
    "here. Run `hdr check` before you commit. `hdr install --help` lists the harnesses that hdr serves."
)


def judge(
    guard: Guard,
    harness: str,
    payload: bytes,
    env: Mapping[str, str],
    send: Callable[[bytes, bytes], bool | None],
) -> None:
    """Call `send(kind, body)`. Only the first call counts: the guard's bookkeeping can fail after it.

    It returns False if the client has gone.
    """
    try:
        dialect, event = read_event(harness, payload, env)

        def respond(verdict: Verdict) -> bool | None:
            if isinstance(event, ForeignEvent) and any(
                map(find_root, filter(None, (event.cwd, event.project)))
            ):
                verdict.notices.append(_UNKNOWN_DIALECT)
            _RELAY.pass_on(dialect, event, harness, verdict)
            return send(ANSWER, dialect.reply(event, verdict))

        if earlier := _RELAY.repeated(event, harness):
            send(ANSWER, dialect.reply(event, earlier))
        else:
            guard.handle(event, respond)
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
