"""The account vector against the exchange's own signals."""

import envrack
import numpy as np
import pandas as pd
import pytest
from support.cli import trading
from support.market import assert_close, traced

SIGNALS = [
    "account",
    "equity",
    "position",
    "price",
    "entry_price",
    "liquidation_price",
    "holding_time",
]


@pytest.mark.parametrize(
    ("symbols", "leverage", "action"),
    [
        (1, 1, {"type": "levels", "levels": [0, 0.5, 1]}),
        (1, 5, {"type": "levels", "levels": [-1, 0, 1]}),
        (3, 1, {"type": "weights"}),
    ],
)
def test_each_value_follows_its_formula(cli, symbols, leverage, action):
    manifest = trading(
        data={"bars": {"type": "synthetic", "rows": 12, "symbols": symbols}},
        action=action,
        exchange={"type": "simulated", "leverage": leverage, "fee": 0.001},
    )
    trace = pd.DataFrame(cli.play(manifest, None, "--lanes", 70, signals=SIGNALS))
    account, equity, quantity, price, entry, limit, held = (
        trace.filter(regex=rf"^{name}(\[|$)").to_numpy() for name in SIGNALS
    )
    side = np.sign(quantity)
    assert side.any()
    expected = [
        abs(quantity) * price / equity,
        side,
        side * (price / np.where(side == 0, 1, entry) - 1),
        held,
        np.full(side.shape, leverage),
        np.where(side * limit == 0, 1, np.maximum(0, side * (price - limit) / price)),
    ]
    assert_close(account.reshape(-1, symbols, 6), np.stack(expected, axis=-1))


NAMES = [
    "exposure",
    "direction",
    "unrealized_return",
    "holding_time",
    "leverage",
    "liquidation_distance",
]


def shown_by(cli, symbols, **settings):
    """What an entry shows beside the plain one, each as [rows, symbols, outputs]."""
    manifest = trading(
        data={"bars": {"type": "synthetic", "rows": 6, "symbols": symbols}},
        action={"type": "weights"},
        exchange={"type": "simulated", "leverage": 3},
        features={"all": {"type": "account"}, "own": {"type": "account"} | settings},
    )
    seen = traced(cli, manifest, ["all", "own"], "--lanes", 600 // symbols)
    return [values.reshape(len(values), symbols, -1) for values in seen.values()]


@pytest.mark.parametrize("symbols", [1, 3])
@pytest.mark.parametrize("outputs", [NAMES, NAMES[::-1], ["holding_time", "exposure"]])
def test_outputs_are_chosen_and_scaled(cli, symbols, outputs):
    plain, own = shown_by(cli, symbols, outputs=outputs, scale={"holding_time": 4})
    assert_close(own, (plain / [1, 1, 1, 4, 1, 1])[..., [NAMES.index(name) for name in outputs]])


@pytest.mark.parametrize("symbols", [1, 3])
def test_bounded_outputs_are_scaled_and_then_clipped(cli, symbols):
    plain, own = shown_by(cli, symbols, bounded=True, scale={"unrealized_return": 0.001})
    assert_close(own, np.clip(plain / [3, 1, 0.001, 100, 3, 1], -1, 1))
    assert {-1, 1} <= set(own[..., 2].flat)


def test_a_long_hold_stays_within_the_bounded_space():
    manifest = trading(data={"bars": {"type": "synthetic", "rows": 200}})
    manifest["features"]["account"]["bounded"] = True
    with envrack.make(manifest) as env:
        space = env.observation_space["account"]
        assert set(space.low) == {-1} and set(space.high) == {1}
        env.reset(seed=0)
        held = [env.step(1)[0]["account"][3] for _ in range(150)]
    assert_close(held, np.minimum(np.arange(1, 151) / 100, 1))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"outputs": ["exposur"]}, "account.outputs: unknown output 'exposur'; did you mean"),
        ({"outputs": ["exposure"], "scale": {"leverage": 2}}, "account.scale.leverage: unknown"),
        ({"scale": {"exposure": 0}}, "account.scale.exposure"),
    ],
)
def test_bad_input_is_refused_with_its_place(cli, settings, words):
    cli.write_bars([100] * 3)
    assert words in cli.refusal(trading(features={"account": {"type": "account"} | settings}))
