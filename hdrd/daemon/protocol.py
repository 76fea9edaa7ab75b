"""The wire format: one request and one reply to a connection. Numbers are big-endian.

    request  "hdr", protocol (1 byte), size (4), then a MessagePack `Request`
    reply    any number of "." heartbeats, "hdr", kind (1), size (4), CRC-32 of the body (4), body

Both headers stay the same in every protocol version, so that any client and daemon can part ways.

    ANSWER    the body is the hook's output
    REFUSED   the event cannot be judged, here or elsewhere; the body says why
    UNABLE    this daemon cannot judge it, but a fresh process may
    OUTDATED  the client should start its own installation's daemon, which replaces this one
"""

import functools
import os
import zlib
from collections.abc import Callable, Mapping

import msgspec

from hdr_client import hook as client

MAX_REQUEST = client.MAX_PAYLOAD + (1 << 16)


class Request(msgspec.Struct, array_like=True, gc=False):
    build: bytes
    """The client's build stamp; empty to be served by any build."""
    harness: bytes
    """Empty to ask for the daemon's status."""
    environment: bytes
    """NAME=value entries, each ended by a NUL."""
    payload: bytes


class BadRequest(Exception):
    pass


class OtherProtocol(Exception):
    def __init__(self, version: int) -> None:
        self.version = version


_decode = msgspec.msgpack.Decoder(Request).decode


def read_request(receive: Callable[[int], bytes]) -> Request:
    """`receive(size)` gives that many bytes, or fewer at the end of the input."""
    header = receive(client.REQUEST_HEADER.size)
    if len(header) < client.REQUEST_HEADER.size or not header.startswith(b"hdr"):
        raise BadRequest("the request is not in hdr's protocol")
    _, version, size = client.REQUEST_HEADER.unpack(header)
    if version != client.PROTOCOL:
        raise OtherProtocol(version)
    if size > MAX_REQUEST:
        raise BadRequest(client.TOO_LARGE.decode())
    try:
        return _decode(receive(size))
    except (msgspec.DecodeError, RecursionError):
        raise BadRequest("the request is cut short or damaged") from None


@functools.lru_cache(maxsize=64)
def decode_environment(entries: bytes) -> Mapping[str, str]:
    return dict(entry.partition("=")[::2] for entry in os.fsdecode(entries).split("\0") if entry)


def encode_reply(kind: bytes, body: bytes = b"") -> bytes:
    if len(body) > client.MAX_REPLY:
        kind, body = client.REFUSED, b"the reply is larger than the limit of 1 MiB"
    return client.REPLY_HEADER.pack(b"hdr", kind, len(body), zlib.crc32(body)) + body
