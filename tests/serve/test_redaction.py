from contextlib import nullcontext

import envrack
import pytest
from envrack._composition import compose
from envrack._domains.trading.redaction import MarketRedaction
from envrack._serve.__main__ import _NO_TELEMETRY
from support.cli import ROOT

# Its view names the date, as a stranger's env might that knows nothing of hiding.
VIEWED = ROOT / "examples/manifests/relative_alpha.json"


def test_a_json_view_must_be_trusted_before_anything_counts_as_hidden(monkeypatch):
    for name, value in _NO_TELEMETRY.items():
        monkeypatch.setenv(name, value)
    from envrack._serve.offer import Offer  # It loads OpenEnv, which is slow.

    def offer(hidden, trusted):
        composition = compose(VIEWED, set={"serve.trust": trusted})
        return Offer(composition, MarketRedaction(composition, hidden, env_hides=False))

    with pytest.raises(envrack.Error, match="JSON view"):
        offer(["dates"], [])
    offer([], [])
    offer(["dates"], ["env"])


def test_a_calendar_may_not_tell_the_month_when_dates_are_hidden():
    def redaction(outputs):
        calendar = {"features.when": {"type": "calendar", "outputs": outputs}}
        return MarketRedaction(
            compose(VIEWED.with_name("trading.json"), set=calendar), ["dates"], False
        )

    redaction(["hour", "day_of_week"])
    with pytest.raises(envrack.Error, match=r"features\.when"):
        redaction(["hour", "month_sin"])


class Change(envrack.Component):
    def __init__(self, flags):
        self.flags = flags

    def create(self, setup):
        self.shown = setup.declare("", flags=f"observed {self.flags}")


@pytest.mark.parametrize(
    ("feature", "shows_levels"),
    [
        ({"type": "window", "length": 2}, True),
        ({"type": "window", "length": 2, "normalize": "relative"}, False),
        ({"type": "window", "length": 2, "normalize": {"close": "zscore"}}, True),
        ({"type": "indicators", "names": ["rsi_14"]}, False),
        ({"type": "indicators", "names": ["rsi_14", "atr_14"]}, True),
        ({"type": "sentiment", "table": "bars", "column": "close"}, True),
        (Change(""), True),
        (Change("level_free"), False),
    ],
)
def test_a_component_says_for_itself_whether_it_shows_levels(feature, shows_levels):
    composition = compose(VIEWED.with_name("trading.json"), set={"features.market": feature})
    refusal = pytest.raises(envrack.Error, match="market may show price levels")
    with refusal if shows_levels else nullcontext():
        MarketRedaction(composition, ["prices"], False)
