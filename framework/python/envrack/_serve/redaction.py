"""What clients may know of an env. This class hides nothing, and a domain derives its own."""

from typing import Any

from .._gym.spaces import Declaration


class Redaction:
    def check_view(self) -> None:
        """Refuses a JSON view that could show what is hidden."""

    def lets_through(self, signal: Declaration) -> bool:
        """Whether a setting or a value of `info` may be known to clients."""
        return True

    def redacted(self, signal: Declaration) -> dict[str, Any]:
        """The declaration as clients see it, which always has `labels` and `categories`."""
        return {"labels": [[]] * len(signal["shape"]), "categories": [], **signal}
