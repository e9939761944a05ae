"""What stands between the network and the application: the token, and limits on size and time."""

import asyncio
import hmac
import ipaddress
import json
import math
from collections.abc import Awaitable, Callable, MutableMapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from .._errors import InputError

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Message, Receive, Send], Awaitable[None]]


@dataclass(frozen=True)
class Limits:
    connections: int = 256
    message_bytes: int = 1 << 20
    idle_seconds: int = 600

    def __post_init__(self) -> None:
        if min(self.connections, self.message_bytes, self.idle_seconds) < 1:
            raise InputError("the limits on connections, messages and idle time must be above 0")


class _Refusal(Exception):
    def __init__(self, status: int, detail: str) -> None:
        self.status, self.detail = status, detail


class Guard:
    """ASGI middleware."""

    def __init__(self, app: Application, limits: Limits, token: str | None) -> None:
        self._app, self._limits, self._token = app, limits, token

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        try:
            if scope["type"] != "lifespan":
                self._admit(scope)
            if scope["type"] == "http":
                receive = await self._with_whole_body(receive, scope["path"])
        except _Refusal as refusal:
            return await _refuse(scope, send, refusal)
        if scope["type"] == "websocket":
            receive, send = self._with_idle_limit(receive, send)
        await self._app(scope, receive, send)

    def _admit(self, scope: Message) -> None:
        headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
        # Any page that the user has open could otherwise reach a server on loopback.
        if b"origin" in headers and not self._is_own_page(headers[b"origin"], headers.get(b"host")):
            raise _Refusal(403, "requests from other sites' pages are refused")
        if self._token is None or (scope["type"], scope["path"]) == ("http", "/health"):
            return
        scheme, _, token = headers.get(b"authorization", "").partition(" ")
        matches = hmac.compare_digest(token.encode("latin-1"), self._token.encode())
        if scheme.lower() != "bearer" or not matches:
            raise _Refusal(401, "send the header 'Authorization: Bearer TOKEN'")

    def _is_own_page(self, origin: str, host: str | None) -> bool:
        try:
            page = urlsplit(origin)
            # Anyone can point a name of theirs at this address, but their page lacks the token.
            if self._token is None and page.hostname != "localhost":
                ipaddress.ip_address(page.hostname or "")
        except ValueError:
            return False
        return page.netloc == host

    async def _with_whole_body(self, receive: Receive, path: str) -> Receive:
        body, more = bytearray(), True
        try:
            async with asyncio.timeout(self._limits.idle_seconds):
                while more:
                    message = await receive()
                    body += message.get("body", b"")
                    more = message.get("more_body", False)
                    if len(body) > self._limits.message_bytes:
                        raise _Refusal(413, f"the limit is {self._limits.message_bytes} bytes")
        except TimeoutError:
            raise _Refusal(408, "the request did not arrive in time") from None
        if body and path != "/mcp":  # JSON-RPC has errors of its own.
            _require_json(bytes(body))
        waiting = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return waiting.pop() if waiting else await receive()

        return replay

    def _with_idle_limit(self, receive: Receive, send: Send) -> tuple[Receive, Send]:
        """OpenEnv's own limit frees the episode, but leaves the socket open."""
        expired = False

        async def receive_in_time() -> Message:
            nonlocal expired
            try:
                async with asyncio.timeout(self._limits.idle_seconds):
                    return await receive()
            except TimeoutError:
                expired = True
                await send({"type": "websocket.close", "code": 1001, "reason": "idle for too long"})
                return {"type": "websocket.disconnect", "code": 1001}

        async def send_unless_closed(message: Message) -> None:
            if not expired:
                await send(message)

        return receive_in_time, send_unless_closed


def _require_json(body: bytes) -> None:
    """A validation error quotes its input, and must itself be JSON."""

    def finite(text: str) -> float:
        if not math.isfinite(number := float(text)):
            raise ValueError(f"{text} is not a finite number")
        return number

    try:
        parsed = json.loads(body, parse_float=finite, parse_constant=finite)
        json.dumps(parsed, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        raise _Refusal(422, f"the body is not valid JSON: {error}") from None


async def _refuse(scope: Message, send: Send, refusal: _Refusal) -> None:
    if scope["type"] == "websocket":
        return await send({"type": "websocket.close", "code": 1008})
    detail: Any = refusal.detail
    if refusal.status == 422:
        detail = [{"type": "json_invalid", "loc": ["body"], "msg": detail, "input": None}]
    headers = [(b"content-type", b"application/json")]
    if refusal.status == 401:
        headers.append((b"www-authenticate", b"Bearer"))
    await send({"type": "http.response.start", "status": refusal.status, "headers": headers})
    await send({"type": "http.response.body", "body": json.dumps({"detail": detail}).encode()})
