"""A table in memory, as the host takes it. The sources check it by the same rules as a file."""

from typing import Any

from . import _native
from ._columns import columns_of, is_a, named_columns, typed_columns
from ._errors import InputError


class Frame:
    """A private copy, so later changes to the original do not reach an environment."""

    def __init__(self, data: Any, where: str) -> None:
        columns = columns_of(named_columns(data, where), where)
        if not columns:
            raise InputError(f"{where}: the table has no columns")
        self.has_periods = is_a(getattr(data, "index", None), "pandas", "PeriodIndex")
        self.names = [name for name, _, _ in columns]
        self.times, table = typed_columns(columns, where)
        try:
            self.native = _native.Frame((table, len(table[0][2]), None, None, 0, 0))
        except InputError as error:
            raise InputError(f"{where}: {error}") from None

    def __getstate__(self) -> tuple[Any, ...]:
        return self.names, self.times, self.native.parts()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.names, self.times, self.native = state[0], state[1], _native.Frame(state[2])
