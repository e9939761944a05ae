"""Settings of the simulated exchange that run, but are unlikely to be what was meant."""

import pytest
from support.accounts import simulated

RATES = {"rates": {"type": "table", "path": "rates.csv"}}


def notices(cli, manifest):
    done = cli(*cli.run_words(manifest), "--steps", 1)
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    ("name", "value", "means", "advice"),
    [
        ("fee", 0.1, "10% of each fill", "for 0.1%, write 0.001"),
        ("taker_fee", [0.01, 0.07], "7% of each fill", "for 0.07%, write 0.0007"),
        ("maker_fee", -0.05, "-5% of each fill", "for -0.05%, write -0.0005"),
        ("spread", 0.5, "50% of the price", "for 0.5%, write 0.005"),
        ("slippage", 0.1, "10% of the price", "for 0.1%, write 0.001"),
        ("cash_rate", 3, "300% a year", "for 3%, write 0.03"),
        ("borrow_rate", 6, "600% a year", "for 6%, write 0.06"),
        ("short_rate", 2, "200% a year", "for 2%, write 0.02"),
    ],
)
def test_a_percent_given_for_a_share_gets_a_notice(cli, name, value, means, advice):
    cli.write_bars([100] * 3)
    said = notices(cli, simulated(short=True, **{name: value}))
    assert f"`{name}` is a share" in said and f"means {means}; {advice}" in said


def test_high_costs_that_markets_do_have_get_none(cli):
    cli.write_bars([100] * 3)
    costs = {"fee": 0.02, "spread": [0.01, 0.05], "cash_rate": 0.4, "short_rate": 0.8}
    assert "is a share" not in notices(cli, simulated(short=True, **costs))


def funded(cli, rate, **episode):
    """Ten days of bars, with funding from the fourth to the sixth."""
    cli.write_bars([100] * 240)
    rows = [f"2024-01-0{day}T08:00:00Z,{rate}" for day in (4, 5, 6)]
    cli.write("rates.csv", "\n".join(["timestamp,funding_rate", *rows]))
    return notices(cli, simulated(env={"episode": episode}, data=RATES, funding={"table": "rates"}))


@pytest.mark.parametrize(("rate", "noticed"), [(8000, True), (-0.3, True), (0.02, False)])
def test_a_funding_column_that_holds_no_rates_gets_a_notice(cli, rate, noticed):
    assert ("name a column of rates" in funded(cli, rate)) == noticed


@pytest.mark.parametrize(
    ("episode", "noticed"),
    [
        ({}, True),
        ({"from": "2024-01-04"}, True),
        ({"to": "2024-01-06"}, True),
        ({"from": "2024-01-02", "to": "2024-01-06"}, True),
        ({"from": "2024-01-04", "to": "2024-01-06"}, False),
    ],
)
def test_funding_need_cover_only_the_episodes(cli, episode, noticed):
    assert ("funding is known only" in funded(cli, 0.0001, **episode)) == noticed
