"""Checks what a client sends, and words the protocol's error for it.

OpenEnv ends the session on a message that is no JSON object. It does the same on one that its own
error cannot quote, such as text with a lone surrogate, or arrays nested hundreds deep.
"""

from typing import Any

from openenv.core.env_server.mcp_types import JsonRpcErrorCode, JsonRpcResponse
from openenv.core.env_server.types import WSErrorCode, WSErrorResponse
from pydantic_core import from_json

#: It speaks JSON-RPC, over HTTP and over a WebSocket, and so has errors of its own.
MCP_PATH = "/mcp"


class BadMessage(Exception):
    def __init__(self, reason: str, *, is_json: bool = False) -> None:
        super().__init__(reason)
        self.is_json = is_json

    def details(self) -> list[dict[str, Any]]:
        """As pydantic lists its errors."""
        kind = "dict_type" if self.is_json else "json_invalid"
        return [{"type": kind, "loc": ["body"], "msg": str(self), "input": None}]

    def reply(self, path: str) -> str:
        """For the socket at `path`, or for a POST to MCP_PATH."""
        if path == MCP_PATH:
            code = (
                JsonRpcErrorCode.INVALID_REQUEST if self.is_json else JsonRpcErrorCode.PARSE_ERROR
            )
            return str(JsonRpcResponse.error_response(code, str(self)).model_dump_json())
        data: dict[str, Any] = {"message": str(self), "code": WSErrorCode.INVALID_JSON}
        if self.is_json:
            data |= {"code": WSErrorCode.VALIDATION_ERROR, "errors": self.details()}
        return str(WSErrorResponse(data=data).model_dump_json())


def parsed(text: str) -> Any:
    """Pydantic's parser, unlike Python's, takes only what pydantic can write again."""
    try:
        return from_json(text)
    except ValueError as error:
        raise BadMessage(f"this is not valid JSON: {error}") from None


def require_object(value: Any) -> None:
    if not isinstance(value, dict):
        raise BadMessage("a message must be a JSON object, in braces", is_json=True)
