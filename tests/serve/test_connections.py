"""Clients that go away, and messages that are not the protocol's."""

import json
import os
import re
import signal
import socket
import struct
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from support.cli import ROOT
from support.serving import Server, say
from websockets.client import ClientProtocol
from websockets.sync.client import connect
from websockets.uri import parse_uri

MANIFEST = ROOT / "examples/manifests/relative_alpha.json"
PASS = {"stock": "NONE", "direction": "NONE"}
RESET, STATE, CLOSE = (json.dumps({"type": kind}) for kind in ("reset", "state", "close"))
STEP = json.dumps({"type": "step", "data": PASS})
LIST_TOOLS = json.dumps({"jsonrpc": "2.0", "method": "tools/list", "id": 7})

NOT_OBJECTS = ["[]", "null", "7", "1.5", "true", '"reset"', f"[{RESET}]"]
NOT_JSON = [
    "",
    "{",
    "[" * 99_999,
    '{"type": "state", "data": ' + "[" * 600 + "]" * 600 + "}",
    '{"type": "state", "id": "\\ud800"}',
    '{"type": "state", "id": ' + "9" * 5000 + "}",
]
BINARY = [b"", b"\xff\x00", RESET.encode()]


@pytest.fixture(scope="module")
def server():
    with Server(MANIFEST) as running:
        yield running


def test_a_socket_refuses_what_is_no_message_and_keeps_its_episode(server):
    with server.socket() as client:
        pick = {"stock": say(client, "reset", seed=4)["observation"]["available_stocks"][0]}
        expected = [say(client, "step", **pick, direction="Bullish"), say(client, "step", **PASS)]
        say(client, "reset", seed=4)
        assert say(client, "step", **pick, direction="Bullish") == expected[0]
        for frame in NOT_OBJECTS + NOT_JSON + BINARY:
            client.send(frame)
            reply = json.loads(client.recv(60))
            code = "VALIDATION_ERROR" if frame in NOT_OBJECTS else "INVALID_JSON"
            assert (reply["type"], reply["data"]["code"]) == ("error", code), frame[:40]
            assert ("errors" in reply["data"]) == (frame in NOT_OBJECTS)
        for kind in ("reset", "step", "mcp"):
            for data in ([], None, 7, json.loads("[" * 190 + "]" * 190)):
                client.send(json.dumps({"type": kind, "data": data}))
                assert json.loads(client.recv(60))["data"]["code"] == "VALIDATION_ERROR"
        assert say(client, "step", **PASS) == expected[1]


def test_mcp_refuses_them_as_json_rpc_does(server):
    with connect(server.url.replace("http", "ws") + "/mcp", proxy=None) as client:
        for frame in NOT_OBJECTS + NOT_JSON + BINARY:
            client.send(frame)
            code = -32600 if frame in NOT_OBJECTS else -32700
            assert json.loads(client.recv(60))["error"]["code"] == code, frame[:40]
            if isinstance(frame, str):
                status, reply = server.http("/mcp", frame.encode())
                assert (status, reply["error"]["code"]) == (200, code), frame[:40]
        client.send(LIST_TOOLS)
        assert json.loads(client.recv(60))["id"] == 7


def test_every_other_route_refuses_them_with_422(server):
    paths = server.http("/openapi.json")[1]["paths"]
    posts = {path.format(env_name="relative_alpha") for path in paths if "post" in paths[path]}
    assert {"/reset", "/step", "/grader"} <= posts
    for path in posts - {"/mcp"}:
        for body in [*(text.encode() for text in NOT_OBJECTS + NOT_JSON), b"\xff\x00"]:
            status, reply = server.http(path, body)
            if (path, body) == ("/reset", b""):  # Its body is optional.
                assert status == 200
            else:
                assert status == 422 and reply["detail"][0]["msg"], (path, body[:40])
    assert server.http("/reset", '{"seed": 1}'.encode("utf-16")) == server.http(
        "/reset", {"seed": 1}
    )


class Client:
    """On a bare socket, so that it can stop at any byte."""

    def __init__(self, server, path):
        self.server, self.path = server, path
        self.socket = socket.create_connection(("127.0.0.1", urlsplit(server.url).port), 60)
        self.port = self.socket.getsockname()[1]
        self.protocol = ClientProtocol(parse_uri(server.url.replace("http", "ws") + path))

    def flush(self, upto=None):
        self.socket.sendall(b"".join(self.protocol.data_to_send())[:upto])

    def request_upgrade(self):
        self.protocol.send_request(self.protocol.connect())
        self.flush()

    def send(self, *texts, upto=None):
        for text in texts:
            self.protocol.send_text(text.encode())
        self.flush(upto)

    def read(self):
        while not self.protocol.events_received():
            self.protocol.receive_data(self.socket.recv(1 << 16))

    def open(self):
        self.request_upgrade()
        self.read()
        self.send(RESET)
        self.read()

    def post(self, body, length):
        head = f"POST {self.path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n"
        self.socket.sendall(f"{head}Content-Type: application/json\r\n\r\n{body}".encode())

    def abort(self):
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.socket.close()

    @contextmanager
    def before_any_reply(self):
        """The server stands still, so it finds the request and the departure together."""
        self.server.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.server.process.pid, os.WUNTRACED)
        try:
            yield
        finally:
            self.server.process.send_signal(signal.SIGCONT)


def in_the_handshake(client):
    with client.before_any_reply():
        client.request_upgrade()
        client.socket.close()


def idle(client):
    client.open()
    client.socket.close()


def idle_with_a_reset(client):
    client.open()
    client.abort()


def idle_with_a_close_frame(client):
    client.open()
    client.protocol.send_close(1000)
    client.flush()


def within_a_frame(client):
    client.open()
    client.send(STEP, upto=10)
    client.socket.close()


def with_text_that_is_not_utf8(client):
    client.open()
    client.protocol.send_text(b"\xff")
    client.flush()


def in_a_step(client):
    client.open()
    with client.before_any_reply():
        client.send(STEP)
        client.socket.close()


def in_a_step_with_a_close_frame(client):
    client.open()
    with client.before_any_reply():
        client.send(STEP)
        client.protocol.send_close(1001)
        client.flush()


def with_many_replies_due(client):
    client.open()
    with client.before_any_reply():
        client.send(*[STATE, "[]"] * 100)
        client.socket.close()


def within_a_reply(client):
    client.open()
    client.send(*[RESET] * 50)
    client.socket.recv(1)
    client.abort()


def within_a_body(client):
    client.post("{", 100)
    client.socket.close()


def before_the_response(client):
    with client.before_any_reply():
        client.post("{}", 2)
        client.socket.close()


ON_SOCKETS = [
    in_the_handshake,
    idle,
    idle_with_a_reset,
    idle_with_a_close_frame,
    within_a_frame,
    with_text_that_is_not_utf8,
    in_a_step,
    in_a_step_with_a_close_frame,
    with_many_replies_due,
    within_a_reply,
]
DEPARTURES = [
    *((leave, path) for leave in ON_SOCKETS for path in ("/ws", "/mcp")),
    *((within_a_body, path) for path in ("/reset", "/step", "/grader", "/mcp")),
    (before_the_response, "/reset"),
]


def next_log(capfd):
    deadline, text = time.monotonic() + 60, ""
    while not text.endswith("\n") and time.monotonic() < deadline:
        time.sleep(0.01)
        text += capfd.readouterr().err
    return text


def assert_one_line(capfd, client, case):
    line = rf"client 127\.0\.0\.1:{client.port} went away from {client.path}: .+\n"
    assert re.fullmatch(line, text := next_log(capfd)), f"{case}:\n{text}"


def test_a_client_that_goes_away_costs_one_line_and_frees_its_place(capfd):
    with Server(MANIFEST, "--max-connections", 4) as server, server.socket() as bystander:
        say(bystander, "reset")
        for leave, path in DEPARTURES:
            leave(client := Client(server, path))
            assert_one_line(capfd, client, leave.__name__)
            client.socket.close()
        say(bystander, "step", **PASS)
        assert say(bystander, "state")["step_count"] == 1
        # These have not gone away: one says goodbye, and the server leaves the other.
        bystander.send(CLOSE)
        staying = Client(server, "/ws")
        staying.open()
    staying.socket.close()
    assert capfd.readouterr().err == ""


def test_a_client_that_stops_reading_or_writing_is_dropped_with_one_line(capfd):
    with Server(MANIFEST, "--idle-seconds", 2) as server:
        silent, deaf = Client(server, "/ws"), Client(server, "/ws")
        silent.open()
        assert_one_line(capfd, silent, "silent")
        deaf.open()
        deaf.socket.settimeout(0.5)
        with pytest.raises(TimeoutError):
            for _ in range(1000):  # Each reply quotes the type, so they soon fill every buffer.
                deaf.send(json.dumps({"type": "x" * 500_000}))
        assert_one_line(capfd, deaf, "deaf")
        silent.socket.close()
        deaf.abort()
    assert capfd.readouterr().err == ""
