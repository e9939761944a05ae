"""Serves a stand-in, with faults on the way. Tests steer it through /control."""

import contextlib
import json
import random
import ssl
import sys
import threading
import time
from collections import Counter
from decimal import Decimal
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote

from .venue import Answer, Request

# A fault whose name ends in _after strikes once the request has taken effect.
ANY_REQUEST = ["503", "500_after", "429", "drop", "drop_after", "garbage_after", "unsure_after"]
ORDERS_ONLY = ["timeout", "timeout_after", "late", "lag", "unsure", "kill", "kill_after"]
GARBAGE = ["", "null", "{}", "<html>Hello</html>", '{"code": -2010, "msg": "No."}', '"ok"']


class StandIn(ThreadingHTTPServer):
    """A test may set any of these attributes."""

    daemon_threads = True
    any_request, orders_only = ANY_REQUEST, ORDERS_ONLY

    def __init__(self, venue, seed, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.venue, self.market = venue, venue.market
        self.random = random.Random(seed)
        self.lock = threading.Lock()
        self.script = []  # Each is {"on": part of "METHOD /path", "fault", "times", "after"}.
        self.fault_rate = 0.0  # An order meets a fault eight times as often as other requests.
        self.retry_after = 0
        self.quiet_until = 0
        self.faults = Counter()
        self.requests = Counter()
        self.sent = []  # The client id and the bar of every order that came, taken or not.
        self.late = []

    def serve_until_input_ends(self, certificate):
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, daemon=True).start()
        print(f"http{'s' * bool(certificate)}://127.0.0.1:{self.server_port}", flush=True)
        sys.stdin.read()

    def handle_error(self, request, client_address):
        """Clients are killed on purpose. Any other error is among the violations."""

    def choose_fault(self, request):
        is_order = self.venue.is_order(request)
        label = "ORDER " * is_order + "feed " * request.feed + request.name
        for entry in self.script:
            if entry["on"] not in label or entry.get("times") == 0:
                continue
            entry["after"] = entry.get("after", 0) - 1
            if entry["after"] < 0:
                entry["times"] = entry.get("times", 1) - 1
                return entry["fault"]
        if self.random.random() >= self.fault_rate * (8 if is_order else 1):
            return ""
        rare = ["418", "timeout"] if self.random.random() < 0.2 else []
        return self.random.choice([*self.any_request, *self.orders_only * is_order, *rare])

    def apply(self, request):
        try:
            return Answer(200, self.venue.answer(request))
        except Answer as answer:
            return answer
        except Exception as error:
            return self.venue.violation(500, f"the stand-in broke on {request.name}: {error!r}")

    def respond(self, request):
        """The answer, or the way in which none is given."""
        self.market.close_bars()
        self.requests[request.name] += 1
        if self.venue.is_order(request):
            self.sent.append([self.venue.client_id(request), len(self.market.bars)])
        if time.monotonic() < self.quiet_until:
            self.venue.violations.append("a request came during a rate limit's wait")
        fault = self.choose_fault(request)
        self.faults[fault] += 1
        kind = fault.removesuffix("_after")
        if fault in ("", "lag") or fault.endswith("_after"):
            answer = self.apply(request)
            if "order" in request.path.lower():  # A late order comes once it was looked for.
                while self.late:
                    self.apply(self.late.pop())
        if kind == "late":
            self.late.append(request)
        if kind == "lag":
            self.venue.lag = 3
        if kind in ("429", "418"):
            self.quiet_until = time.monotonic() + self.retry_after
            return self.venue.throttled(int(kind), self.retry_after)
        if kind == "307":
            return Answer(307, "", {"Location": f"http://127.0.0.1:{self.server_port}/moved"})
        if kind.isdigit():
            return Answer(int(kind), "<html>Something went wrong</html>")
        if kind == "duplicate":  # Something on the way sent it again, and passes on that answer.
            return self.venue.duplicate()
        if kind == "unsure":
            return self.venue.unsure()
        if kind == "garbage":
            return Answer(200, self.random.choice([*GARBAGE, json.dumps(answer.body)[:-3]]))
        return kind or answer

    def control(self, changes):
        market = self.market
        for name, value in changes.items():
            if name == "skip_bars":
                market.skip_bars(value)
            elif name == "skip":
                market.skip(value)
            elif name == "last_close":
                market.bars[-1][4] = Decimal(value)
            elif hasattr(self.venue, f"on_{name}"):
                getattr(self.venue, f"on_{name}")(value)
            else:
                owner = next(it for it in (self, self.venue, market) if name in vars(it))
                exact = isinstance(getattr(owner, name), Decimal)
                setattr(owner, name, Decimal(str(value)) if exact else value)
        orders = [
            vars(order) | {"filled": order.filled, "value": order.value} for order in market.orders
        ]
        state = {"orders": orders, "bars": market.bars, "violations": self.venue.violations}
        state |= {"cash": market.cash, "holding": market.holding, "now": market.now()}
        state |= self.venue.state()
        return state | {"sent": self.sent, "faults": self.faults, "requests": self.requests}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def log_message(self, *ignored):
        pass

    def serve(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        path, _, query = self.path.partition("?")
        form = "" if body.startswith("{") else body
        request = Request(
            self.command,
            unquote(path.removeprefix("/feed")),
            query,
            body,
            {name.lower(): value for name, value in self.headers.items()},
            dict(parse_qsl(query) + parse_qsl(form)),
            path.startswith("/feed/"),
        )
        with server.lock:
            if path == "/control":
                answer = Answer(200, json.dumps(server.control(json.loads(body)), default=str))
            else:
                answer = server.respond(request)
            headers = server.venue.headers() | {
                "Date": formatdate(server.market.now(), usegmt=True)
            }
        if isinstance(answer, str):
            return self.keep_silent(answer)
        text = (answer.body if isinstance(answer.body, str) else json.dumps(answer.body)).encode()
        self.send_response_only(answer.status)
        headers |= {"Content-Type": "application/json", "Content-Length": len(text)}
        for name, value in (headers | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text)

    def keep_silent(self, how):
        self.close_connection = True
        if how == "kill":
            print("kill", flush=True)  # Whoever started the client does it.
        if how in ("kill", "timeout"):
            with contextlib.suppress(OSError):
                self.connection.recv(1)

    do_GET = do_POST = do_DELETE = serve
