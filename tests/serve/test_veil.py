import envrack
import pytest
from envrack._composition import compose
from envrack._serve._veil import Veil
from support.cli import ROOT

# Its view names the date, as a stranger's env might that knows nothing of hiding.
VIEWED = ROOT / "examples/manifests/relative_alpha.json"


def test_a_json_view_must_be_trusted_before_anything_counts_as_hidden():
    with pytest.raises(envrack.Error, match="JSON view"):
        Veil(compose(VIEWED), ["dates"], env_hides=False)
    Veil(compose(VIEWED), [], env_hides=False)
    Veil(compose(VIEWED, set={"serve.trust": ["env"]}), ["dates"], env_hides=False)


def test_a_calendar_may_not_tell_the_month_when_dates_are_hidden():
    def veil(outputs):
        calendar = {"features.when": {"type": "calendar", "outputs": outputs}}
        return Veil(compose(VIEWED.with_name("trading.json"), set=calendar), ["dates"], False)

    veil(["hour", "day_of_week"])
    with pytest.raises(envrack.Error, match=r"features\.when"):
        veil(["hour", "month_sin"])
