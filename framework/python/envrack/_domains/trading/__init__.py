"""Markets: envs in which orders change the equity of an account."""

from .. import Description


def claims(description: Description) -> bool:
    signals = {signal["name"] for signal in description["signals"]}
    return (
        "execution_bars" in description["tables"] and {"order_count", "equity", "time"} <= signals
    )
