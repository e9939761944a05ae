"""What can go wrong with a venue, as in envrack/live/faults.hpp."""


class Fault(Exception):
    """The core cuts keys out of `message`, which may quote the venue. `advice` never does."""

    def __init__(self, message: str, advice: str = "") -> None:
        super().__init__(message)
        self.advice = advice


class Trouble(Fault):
    """No usable answer came, so an order may or may not exist."""


class Unserved(Trouble):
    """The host has no such endpoint, or has nothing to say on it. To the core it is `Trouble`."""


class TurnedAway(Fault):
    """The request had no effect, for a reason that may pass."""


class Barred(Fault):
    """The request had no effect, and neither will the next."""


class Halt(Fault):
    """Trading must stop until a person has looked."""


class Declined(Fault):
    """The venue read the request and said no, with the error `code`."""

    code = 0
