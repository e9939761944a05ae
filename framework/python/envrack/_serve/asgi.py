"""ASGI's types, and the log line that HTTP and WebSockets share."""

from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any
from urllib.parse import quote

from .._common.log import log

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Message, Receive, Send], Awaitable[None]]


def log_departure(scope: Message, how: str) -> None:
    # A connection that was reset at once has no address left to read.
    address = "{}:{}".format(*scope["client"]) if scope.get("client") else "of unknown address"
    path = quote(scope["path"][:100], errors="replace")
    log.warning("client %s went away from %s: %s", address, path, how)
