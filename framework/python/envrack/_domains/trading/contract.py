"""What the trading contract asks of a component in Python."""

from ...components import Setup


def bound(setup: Setup) -> None:
    """`bar` is a row that native components read unchecked."""
    for signal in setup._signals:
        is_row = signal.name == "bar" and signal._writable
        if is_row and "execution_bars" in setup._host.table_names():
            signal.low, signal.high = 0, len(setup.table("execution_bars")) - 1
