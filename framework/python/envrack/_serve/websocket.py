"""One WebSocket, between its client and OpenEnv's handler."""

import asyncio

from .asgi import Message, Receive, Send, log_departure
from .messages import BadMessage, parsed, require_object

# Close codes.
_GOING_AWAY, _NO_CODE, _LOST, _SERVER_STOPS = 1001, 1005, 1006, 1012


class ClientSocket:
    """The handler receives only JSON objects, and no send of its ever fails.

    It would answer a failed send with another send, and so on through four tracebacks. Instead it
    learns that the client has gone from its next `receive`, where it expects that.
    """

    def __init__(self, scope: Message, receive: Receive, send: Send, idle_seconds: int) -> None:
        self._scope, self._receive, self._send = scope, receive, send
        self._idle_seconds = idle_seconds
        self._open = True

    async def receive(self) -> Message:
        while self._open:
            message = await self._next_message()
            if message["type"] != "websocket.receive":
                return message
            try:
                if message.get("text") is None:
                    raise BadMessage("this frame is binary; send JSON in a text frame")
                require_object(parsed(message["text"]))
                return message
            except BadMessage as fault:
                reply = fault.reply(self._scope["path"])
                await self.send({"type": "websocket.send", "text": reply})
        return {"type": "websocket.disconnect", "code": _LOST}

    async def send(self, message: Message) -> None:
        if not self._open:
            return
        if message["type"] == "websocket.close":
            self._open = False  # The server ends it, so the client may well be gone already.
        try:
            async with asyncio.timeout(self._idle_seconds):
                await self._send(message)
        except TimeoutError:
            self._note_departure("it stopped reading its replies")
        except (OSError, RuntimeError):  # Uvicorn raises the second while a socket is closing.
            self._note_departure("it did not wait for a reply")
        # Lets a lost connection be noticed. asyncio warns of each further write to it.
        await asyncio.sleep(0)

    async def _next_message(self) -> Message:
        """OpenEnv's own limit on idle time frees the episode, but leaves the socket open."""
        try:
            async with asyncio.timeout(self._idle_seconds):
                message = await self._receive()
        except TimeoutError:
            log_departure(self._scope, "it was idle for too long")
            closing = {"code": _GOING_AWAY, "reason": "idle for too long"}
            await self.send({"type": "websocket.close", **closing})
            return {"type": "websocket.disconnect", **closing}
        if message["type"] == "websocket.disconnect":
            if (code := message["code"]) in (_NO_CODE, _LOST):
                self._note_departure("the connection ended")
            elif code != _SERVER_STOPS:
                self._note_departure(f"the socket closed with code {code:d}")
            self._open = False
        return message

    def _note_departure(self, how: str) -> None:
        if self._open:
            self._open = False
            log_departure(self._scope, how)
