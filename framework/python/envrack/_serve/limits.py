"""How much a server allows its clients."""

from dataclasses import dataclass

from .._errors import InputError


@dataclass(frozen=True)
class Limits:
    connections: int = 256
    message_bytes: int = 1 << 20
    idle_seconds: int = 600

    def __post_init__(self) -> None:
        if min(self.connections, self.message_bytes, self.idle_seconds) < 1:
            raise InputError("the limits on connections, messages and idle time must be above 0")
