"""What a result says beside its numbers. Advice is given only where the journal bears it out."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from ...._common.log import only_notices
from .attribution import Pair
from .record import MARKET, Journal

# A replay lacks costs and asks for early bars of its own accord.
_NOT_THE_USERS = ("trading costs are all zero", "begin only at")


def without_idle_notices() -> AbstractContextManager[None]:
    return only_notices(lambda notice: not any(words in notice for words in _NOT_THE_USERS))


def on_journal(whole: Journal, kept: Journal) -> list[str]:
    notes = []
    if whole.old_lines:
        notes.append(
            f"{whole.old_lines:,} lines are of format 1, which holds orders only as they were "
            "sent, and no quotes. There, slippage includes the spread and the delay, and neither "
            "rounding nor orders that were never sent can be seen."
        )
    if not whole.is_whole:
        notes.append(
            "The journal's first lines are missing. The replay starts with the positions of the "
            "first that is left, and without its open orders and brackets."
        )
    if len(leverages := whole.leverages()) > 1:
        notes.append(
            f"The runs had the leverages {', '.join(f'{one:g}' for one in leverages)}, and each "
            "order is sized by its own run's. The simulator has one leverage for all, so a "
            "liquidation may happen in one account alone."
        )
    if later := sum(ask.line >= len(kept.states) for ask in whole.asks):
        notes.append(f"The bars end before the last {later:,} of the orders, which are left out.")
    return notes


def on_rest(parts: dict[str, float], pairs: list[Pair], on_funding: Callable[[], str]) -> list[str]:
    """What the suggested settings leave, where there is something to do about it."""
    left = {name for name, amount in parts.items() if abs(amount) >= 0.005}
    advice = {
        "funding": on_funding() if "funding" in left else "",
        "charges": "see `borrow_rate`, `short_rate`, `margin` and `corporate_actions`",
        "refusals": "no setting gives those, so see why each order was refused or cut short",
        "missed": _on_missed([pair for pair in pairs if pair.parts["missed"]]),
        "remainder": "lines may be missing from the journal",
    }
    return [
        f"The suggestions leave {parts[name]:+,.2f} of {name}: {words}."
        for name, words in advice.items()
        if name in left and words
    ]


def _on_missed(pairs: list[Pair]) -> str:
    advice = []
    if any("liquidation" in pair.real.causes + pair.simulated.causes for pair in pairs):
        advice.append("for liquidations, see `maintenance_rate` and `margin`")
    if any(pair.ask and pair.ask.terms.type != MARKET for pair in pairs):
        advice.append("for orders that waited, see `max_volume_share`")
    return "; ".join(advice)
