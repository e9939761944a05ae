"""Plays a traced episode again, to learn what a trace does not hold."""

import pandas as pd

from ..._errors import InputError
from ..._report.record import Record
from .result import MarketEvaluation
from .traced import Periods


class Rerun:
    def __init__(self, record: Record) -> None:
        self._record = record

    def periods(self) -> Periods | None:
        return None

    def judged(self, episode: pd.DataFrame) -> MarketEvaluation:
        raise InputError(self._record.lack or "use `envrack evaluate`")
