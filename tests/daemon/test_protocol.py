import io
import socket
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdr_client import hook as client
from hdrd.daemon import control, protocol
from hdrd.daemon.workers import Connection

KINDS = (client.ANSWER, client.REFUSED, client.UNABLE, client.OUTDATED)


def framed(body):
    return client.REQUEST_HEADER.pack(b"hdr", client.PROTOCOL, len(body)) + body


@st.composite
def damaged(draw, whole):
    at = draw(st.integers(0, len(whole) - 1))
    return whole[:at] + draw(st.binary(max_size=4)) + whole[at + draw(st.integers(0, len(whole))) :]


REQUEST = framed(b"\x94\xc4\x00\xc4\x06claude\xc4\x06PWD=/\0\xc4\x02{}")
NOISE = st.binary() | st.binary().map(framed) | damaged(REQUEST) | damaged(REQUEST[8:]).map(framed)


def reply_to(sent):
    ours, theirs = socket.socketpair()
    with theirs:
        theirs.sendall(sent)
        theirs.shutdown(socket.SHUT_WR)
        return client.exchange(ours, b"?", 5, time.monotonic() + 5)


@given(st.sampled_from(["claude", "pi", "é"]), st.binary(), st.integers(1, 300))
def test_a_request_arrives_as_it_was_sent(harness, piece, repeats):
    ours, theirs = socket.socketpair()
    payload = (piece * repeats)[:30_000]
    with ours, theirs:
        ours.sendall(client.encode_request("1.2", harness, payload))
        request = protocol.read_request(Connection(theirs).receive)
    assert (request.build, request.harness.decode(), request.payload) == (b"1.2", harness, payload)
    assert protocol.decode_environment(request.environment) == client.environment()


@given(st.integers(0, len(REQUEST) - 1))
def test_no_part_of_a_request_is_taken_for_a_whole_one(size):
    with pytest.raises(protocol.BadRequest):
        protocol.read_request(io.BytesIO(REQUEST[:size]).read)


def test_an_oversized_request_is_refused_from_its_header():
    header = client.REQUEST_HEADER.pack(b"hdr", client.PROTOCOL, protocol.MAX_REQUEST + 1)
    with pytest.raises(protocol.BadRequest, match="64 MiB"):
        protocol.read_request(io.BytesIO(header).read)


@given(st.sampled_from(KINDS), st.binary(), st.integers(0, 5))
def test_a_reply_arrives_as_it_was_sent(kind, body, beats):
    assert reply_to(client.HEARTBEAT * beats + protocol.encode_reply(kind, body)) == (kind, body)


@given(damaged(protocol.encode_reply(client.ANSWER, b'{"decision":"block"}')))
def test_a_damaged_reply_is_never_a_different_answer(sent):
    kind, body = reply_to(sent)
    assert kind != client.ANSWER or body == b'{"decision":"block"}'


def test_an_oversized_reply_becomes_a_refusal():
    kind, body = reply_to(protocol.encode_reply(client.ANSWER, bytes(client.MAX_REPLY + 1)))
    assert (kind, b"1 MiB" in body) == (client.REFUSED, True)


def test_the_daemon_replies_to_any_bytes_and_lives_on():
    pid = control.start().pid

    @settings(max_examples=400)
    @given(NOISE)
    def replies(sent):
        link = client.connect_to_daemon()
        link.sendall(sent)
        link.shutdown(socket.SHUT_WR)
        assert client.exchange(link, b"", 10, time.monotonic() + 10)[0] in KINDS

    replies()
    assert control.probe().pid == pid
