"""What stands between the network and the application. It checks the token and the origin."""

import hmac
import ipaddress
from urllib.parse import urlsplit

from .asgi import Application, Message, Receive, Send
from .http_requests import Refusal, serve_request
from .limits import Limits
from .websocket import ClientSocket


class Guard:
    """ASGI middleware."""

    def __init__(self, app: Application, limits: Limits, token: str | None) -> None:
        self._app, self._limits, self._token = app, limits, token

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        try:
            self._admit(scope)
        except Refusal as refusal:
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close", "code": 1008})
            return await refusal.response()(scope, receive, send)
        if scope["type"] == "websocket":
            client = ClientSocket(scope, receive, send, self._limits.idle_seconds)
            return await self._app(scope, client.receive, client.send)
        await serve_request(self._app, scope, receive, send, self._limits)

    def _admit(self, scope: Message) -> None:
        headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
        # Any page that the user has open could otherwise reach a server on loopback.
        if b"origin" in headers and not self._is_own_page(headers[b"origin"], headers.get(b"host")):
            raise Refusal(403, "requests from other sites' pages are refused")
        if self._token is None or (scope["type"], scope["path"]) == ("http", "/health"):
            return
        scheme, _, token = headers.get(b"authorization", "").partition(" ")
        matches = hmac.compare_digest(token.encode("latin-1"), self._token.encode())
        if scheme.lower() != "bearer" or not matches:
            raise Refusal(401, "send the header 'Authorization: Bearer TOKEN'")

    def _is_own_page(self, origin: str, host: str | None) -> bool:
        try:
            page = urlsplit(origin)
            # Anyone can point a name of theirs at this address, but their page lacks the token.
            if self._token is None and page.hostname != "localhost":
                ipaddress.ip_address(page.hostname or "")
        except ValueError:
            return False
        return page.netloc == host
