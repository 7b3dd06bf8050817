"""A session that has not opted in is relayed byte for byte, and with back-pressure."""

import random
import socket
import struct
import threading
import time

import pytest
from TCLIService import ttypes as t
from thrift.Thrift import TApplicationException, TMessageType

from harness import thrift_wire as wire
from harness.client import V10, connect
from harness.program import Proxy, wait_until
from harness.scripted import OK, Listener, new_id
from lab.cases import THREE_TABLE


def conversation():
    """Pairs of a call and its reply, with fields and methods that unskew does not know."""
    session = t.TSessionHandle(new_id())
    operation = t.TOperationHandle(new_id(), 0, True)
    rows = t.TRowSet(
        0,
        [],
        [
            t.TColumn(i64Val=t.TI64Column([1, -2, 3], b"\x02")),
            t.TColumn(stringVal=t.TStringColumn(["", "维度", "set unskew.mode=on"], b"")),
        ],
    )
    opening = t.TOpenSessionReq(
        V10, "u", "p", {"set:hiveconf:a": "unskew.mode", "set:hivevar:unskew.mode": "on"}
    )
    pairs = [("OpenSession", opening, t.TOpenSessionResp(OK, V10, session, {"k": "v"}))]
    for sql in [THREE_TABLE, "set a=unskew.mode", "RESET", "reset a", "explain select 'unskew'", ""]:
        request = t.TExecuteStatementReq(session, sql, {"k": "v"}, True, 7)
        pairs.append(("ExecuteStatement", request, t.TExecuteStatementResp(OK, operation)))
    pairs += [
        ("FetchResults", t.TFetchResultsReq(operation, 0, 9, 1), t.TFetchResultsResp(OK, False, rows)),
        ("CloseOperation", t.TCloseOperationReq(operation), t.TCloseOperationResp(OK)),
        ("CloseSession", t.TCloseSessionReq(session), t.TCloseSessionResp(OK)),
    ]
    encoded = [
        (
            wire.with_field(wire.call(name, request, number), wire.VENDOR_FIELD),
            wire.with_field(wire.reply(name, response, number), wire.VENDOR_FIELD),
        )
        for number, (name, request, response) in enumerate(pairs, -3)
    ]
    unknown = wire.encode("Vendor", TMessageType.EXCEPTION, 5, TApplicationException(1, "unknown"))
    encoded.insert(-1, (wire.renamed(encoded[-2][0], "Vendor"), unknown))
    return encoded


def pieces(data, sizes):
    while data:
        size = sizes()
        yield data[:size]
        data = data[size:]


class Splitter:
    """Sends each piece only once the proxy has read the last, so that its reads really end there."""

    def __init__(self, proxy, sizes):
        self.proxy, self.sizes = proxy, sizes
        self.expected = proxy.bytes_read()
        self.turn = threading.Lock()

    def send(self, connection, data):
        for piece in pieces(data, self.sizes):
            with self.turn:
                connection.sendall(piece)
                self.expected += len(piece)
                deadline = time.monotonic() + 30
                while self.proxy.bytes_read() < self.expected:
                    assert time.monotonic() < deadline
                    time.sleep(0)


def play(script, sizes, pipelined=False):
    """Runs the script through a proxy, and checks that each side got the other's very bytes."""
    at_server = []

    def serve(connection):
        stream = wire.Stream(connection)
        for request, reply in script:
            stream.take(len(request))
            splitter.send(connection, reply)
        stream.take_rest()
        at_server.append(bytes(stream.received))

    requests = b"".join(request for request, _ in script)
    with Listener(serve) as server, Proxy(server.port) as proxy, connect(proxy.port) as connection:
        stream = wire.Stream(connection)
        splitter = Splitter(proxy, sizes)
        if pipelined:
            splitter.send(connection, requests)
        else:
            for request, reply in script:
                splitter.send(connection, request)
                stream.take(len(reply))
        connection.shutdown(socket.SHUT_WR)
        stream.take_rest()
        assert bytes(stream.received) == b"".join(reply for _, reply in script)
        assert wait_until(lambda: at_server, "the server's end") == [requests]
        proxy.wait_for_connections(0)
        return proxy.log


def with_sasl(script, frames):
    return [(wire.SASL_LOGIN, wire.SASL_COMPLETE)] + [(frames(a), frames(b)) for a, b in script]


@pytest.mark.parametrize("pipelined", [False, True], ids=["in-turn", "pipelined"])
@pytest.mark.parametrize("transport", ["nosasl", "sasl", "sasl-small-frames"])
@pytest.mark.parametrize("largest_read", [1, 3, 17, 200, 100_000])
def test_bytes_are_identical_however_they_are_split(transport, largest_read, pipelined):
    chance = random.Random(f"{transport} {largest_read}")

    def small_frames(message):
        return b"".join(map(wire.frame, pieces(message, lambda: chance.randint(0, 60))))

    script = conversation()
    if transport != "nosasl":
        script = with_sasl(script, wire.frame if transport == "sasl" else small_frames)
    log = play(script, lambda: chance.randint(1, largest_read), pipelined)
    # The messages were followed to the end, not merely poured through.
    assert "relayed-unread" not in log
    assert "warning" not in log
    assert wire.PASSWORD.decode() not in log


def two_calls_in_one_frame():
    (a, b), (c, d) = conversation()[:2]
    return [(wire.SASL_LOGIN, wire.SASL_COMPLETE), (wire.frame(a + c), wire.frame(b) + wire.frame(d))]


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ([(wire.sasl_message(1, b"GSSAPI") + b"token", b"\x02more"), (b"\x05\x04wrapped", b"\x60")], "SASL"),
        ([(b"\x16\x03\x01hello", b"\x16\x03\x03reply"), (b"\x17data", b"\x17more")], "TLS"),
        ([(b"POST /cliservice HTTP/1.1\r\n\r\n", b"HTTP/1.1 401 No\r\n\r\n")], "HTTP"),
        (two_calls_in_one_frame(), "one call at a time"),
        ([(conversation()[1][0], b"\x80\x01\x00\x02\0\0\0\0\0\0\0\0\x63odd"), (b"any", b"thing")], "follow"),
    ],
    ids=["kerberos", "tls", "http", "shared-frame", "odd-reply"],
)
def test_what_cannot_be_read_is_still_relayed(script, reason):
    log = play(script, lambda: 5)
    assert "relayed-unread" in log
    assert reason in log


def test_a_refused_login_reaches_the_client():
    assert "login-refused" in play([(wire.SASL_LOGIN, wire.sasl_message(3, b"wrong password"))], lambda: 4)


@pytest.mark.parametrize("sasl", [False, True], ids=["nosasl", "sasl"])
def test_a_client_that_stops_reading_stops_the_server(sasl):
    """The result is larger than max-message-mib, and far larger than every buffer on its way."""
    megabytes = 200
    block = random.Random(1).randbytes(1 << 20)
    head = b"\x80\x01\x00\x02" + wire.frame(b"F") + b"\0\0\0\1\x0b\0\0" + struct.pack(">I", megabytes << 20)
    request = b"\x80\x01\x00\x01" + wire.frame(b"F") + b"\0\0\0\1\0"
    if sasl:
        head = wire.SASL_COMPLETE + struct.pack(">I", len(head) + (megabytes << 20) + 1) + head
        request = wire.SASL_LOGIN + wire.frame(request)
    sent = []
    stalled = threading.Event()

    def serve(connection):
        wire.Stream(connection).take(len(wire.SASL_LOGIN) if sasl else len(request))
        connection.sendall(head)
        connection.settimeout(1)
        for _ in range(megabytes):
            rest = memoryview(block)
            while rest:
                try:
                    rest = rest[connection.send(rest) :]
                except TimeoutError:
                    stalled.set()
            sent.append(1)
        connection.settimeout(None)
        connection.sendall(b"\0")
        connection.recv(1000)
        connection.recv(1)

    with Listener(serve) as server, Proxy(server.port) as proxy, connect(proxy.port) as connection:
        connection.sendall(request)
        assert stalled.wait(60)
        assert len(sent) < megabytes // 2
        incoming = connection.makefile("rb")
        assert incoming.read(len(head)) == head
        for _ in range(megabytes):
            assert incoming.read(len(block)) == block
        assert incoming.read(1) == b"\0"
        incoming.close()
