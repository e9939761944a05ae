"""One HTTP request. The application sees a body only if it is a whole JSON object, and not long."""

import asyncio
import json
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from .asgi import Application, Message, Receive, Send, log_departure
from .limits import Limits
from .messages import MCP_PATH, BadMessage, parsed, require_object

#: Turns of the event loop, from a connection's end until `receive` has told of it.
_TURNS_TO_NOTICE = 4


class Refusal(Exception):
    def __init__(self, status: int, detail: Any) -> None:
        self.status, self.detail = status, detail

    def response(self) -> Response:
        headers = {"WWW-Authenticate": "Bearer"} if self.status == 401 else None
        return JSONResponse({"detail": self.detail}, self.status, headers)


async def serve_request(
    app: Application, scope: Message, receive: Receive, send: Send, limits: Limits
) -> None:
    try:
        body = _checked(await _whole_body(Request(scope, receive), limits))
    except ClientDisconnect:
        return log_departure(scope, "its request was cut short")
    except Refusal as refusal:
        response = refusal.response()
    except BadMessage as fault:
        if scope["path"] == MCP_PATH:
            response = Response(fault.reply(MCP_PATH), media_type="application/json")
        else:
            response = Refusal(422, fault.details()).response()
    else:
        return await _pass_on(app, scope, body, receive, send)
    await response(scope, receive, send)


async def _whole_body(request: Request, limits: Limits) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(limits.idle_seconds):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limits.message_bytes:
                    raise Refusal(413, f"the limit is {limits.message_bytes} bytes")
    except TimeoutError:
        raise Refusal(408, "the request did not arrive in time") from None
    return bytes(body)


def _checked(body: bytes) -> bytes:
    """The body in UTF-8. A validation error quotes its input, which must be fit for that."""
    if not body:
        return body
    try:
        text = body.decode(json.detect_encoding(body))
        json.dumps(value := parsed(text), allow_nan=False)
    except ValueError as error:
        raise BadMessage(f"this is not valid JSON: {error}") from None
    require_object(value)
    return text.encode()


async def _pass_on(
    app: Application, scope: Message, body: bytes, receive: Receive, send: Send
) -> None:
    unread: list[Message] = [{"type": "http.request", "body": body}]
    departure = asyncio.ensure_future(receive())  # After the body, only that can come.

    async def receive_again() -> Message:
        return unread.pop() if unread else await asyncio.shield(departure)

    async def send_noting_departure(message: Message) -> None:
        if message["type"] == "http.response.start":
            for _ in range(_TURNS_TO_NOTICE):
                await asyncio.sleep(0)
            if departure.done():
                log_departure(scope, "it did not wait for the response")
        await send(message)

    try:
        await app(scope, receive_again, send_noting_departure)
    finally:
        departure.cancel()
