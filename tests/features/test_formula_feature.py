"""The feature `formula`, and the names that it shares with the reward, against NumPy."""

import json

import envrack
import numpy as np
import pandas as pd
import pytest
from support.cli import ROOT, trading
from support.market import assert_close, traced
from support.widths import at_width, wider_widths

SYMBOLS = ["7203", "BRK.B", "BTC/USD"]
READ = ["step", "position", "price", "equity", "account", "market", "reward", "f"]


def formula(expression=None, **more):
    return {"type": "formula"} | ({"expression": expression} if expression else {}) | more


def market(feature, later=None, **entries):
    features = {
        "account": {"type": "account"},
        "market": {"type": "window", "length": 4, "columns": ["open", "close"]},
        "f": feature,
    }
    return trading(
        data={"bars": {"type": "synthetic", "rows": 60, "symbols": SYMBOLS}},
        env={"type": "trading", "episode": {"start": "random", "steps": 12}},
        action={"type": "weights"},
        exchange={"type": "simulated", "leverage": 2, "fee": 0.001},
        features=features | (later or {}),
        **entries,
    )


def space_of(cli, manifest, key="f"):
    described = cli("describe", cli.write("m.json", manifest), "--json").stdout
    return json.loads(described)["observation_space"][key]


def before(values):
    return np.r_[values[:1], values[:-1]]


def weights(s):
    return s["position"] * s["price"] / s["equity"]


def windows(s):
    return s["market"].reshape(-1, 3, 4, 2)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("equity / initial_equity - 1", lambda s: s["equity"] / 10000 - 1),
        ("position * price / equity", weights),
        ("log(price / prev_price)", lambda s: np.log(s["price"] / before(s["price"]))),
        ("price / initial_price", lambda s: s["price"] / s["price"][0]),
        ("position[1] + price[-1]", lambda s: s["position"][:, 1] + s["price"][:, 2]),
        ("price[BRK.B] / price[BTC/USD]", lambda s: s["price"][:, 1] / s["price"][:, 2]),
        ("price['7203'] - prev_price[ 0 ]", lambda s: (s["price"] - before(s["price"]))[:, 0]),
        ("account[direction] * step", lambda s: np.sign(s["position"]) * s["step"]),
        ("account[exposure][BRK.B]", lambda s: abs(weights(s))[:, 1]),
        ("market[-1, close] / market[0, 0]", lambda s: s["price"] / windows(s)[:, :, 0, 0]),
        ("market[close] - market[open]", lambda s: windows(s)[..., 1] - windows(s)[..., 0]),
        ("market[BTC/USD, 2, open]", lambda s: windows(s)[:, 2, 2, 0]),
        ("sum(abs(position * price)) / equity", lambda s: abs(weights(s)).sum(1)),
        ("price - mean(price)", lambda s: s["price"] - s["price"].mean(1, keepdims=True)),
        ("highest(price) - lowest(price) + sum(2)", lambda s: np.ptp(s["price"], axis=1) + 2),
        ("mean((price - mean(price))^2)", lambda s: s["price"].var(1)),
        ("prev_reward", lambda s: before(s["reward"])),
        ("prev_reward.pnl", lambda s: before(s["reward"])),
    ],
)
def test_it_shows_its_value(cli, expression, value):
    s = traced(cli, market(formula(expression)), READ)
    assert s["position"].any()
    assert_close(s["f"], value(s).reshape(13, -1))


def test_named_outputs_take_the_last_axis_and_one_number_fills_its_column(cli):
    manifest = market(formula(outputs={"weight": "position * price / equity", "age": "step / 12"}))
    s = traced(cli, manifest, READ)
    expected = np.stack([weights(s), np.tile(s["step"] / 12, 3)], axis=-1)
    assert_close(s["f"].reshape(13, 3, 2), expected)
    assert space_of(cli, manifest)["labels"] == [SYMBOLS, ["weight", "age"]]
    assert space_of(cli, market(formula("step")))["shape"] == [1]


def test_a_reward_reads_the_same_names(cli):
    reward = formula("f[b] - sum(abs(position - prev_position) * price) + price[BTC/USD]")
    s = traced(cli, market(formula(outputs={"a": "1", "b": "step"}), reward=reward), READ)
    turnover = (abs(s["position"] - before(s["position"])) * s["price"]).sum(1)
    assert_close(s["reward"][1:, 0], (s["step"][:, 0] - turnover + s["price"][:, 2])[1:])


def test_a_signal_may_have_the_name_of_a_function(cli):
    manifest = market(
        formula("step"), later={"mean": formula("f"), "g": formula("mean(mean) + mean")}
    )
    s = traced(cli, manifest, ["step", "g"])
    assert_close(s["g"], 2 * s["step"])


def test_it_can_build_on_its_own_past(cli):
    s = traced(cli, market(formula("step == 0 ? price : 0.75*prev_f + 0.25*price")), READ)
    assert_close(s["f"], pd.DataFrame(s["price"]).ewm(alpha=0.25, adjust=False).mean())


def test_its_own_past_is_0_at_a_reset_and_survives_a_snapshot():
    with envrack.make(market(formula("prev_f + 1"))) as env:
        for _ in range(2):
            assert env.reset(seed=0)[0]["f"] == [1]
            saved = env.unwrapped.snapshot()
            assert [env.step(np.zeros(3))[0]["f"][0] for _ in range(3)] == [2, 3, 4]
        env.unwrapped.restore(saved)
        assert env.step(np.zeros(3))[0]["f"] == [2]


def test_bounds_clip_and_are_the_space(cli):
    manifest = market(formula("log(step)", low=-1, high=2))
    assert_close(traced(cli, manifest, ["f"])["f"][:, 0], [-1, *np.log(range(1, 8)), *[2] * 5])
    space = space_of(cli, manifest)
    assert (space["low"], space["high"]) == (-1, 2)


@pytest.mark.parametrize(
    ("settings", "shown", "notices"),
    [({}, 0, 1), ({"low": 0.5}, 0.5, 1), ({"undefined": -7}, -7, 0)],
)
def test_an_undefined_value_is_shown_as_a_number_and_told_of_once(cli, settings, shown, notices):
    manifest = market(formula("step / step", **settings))
    assert_close(traced(cli, manifest, ["f"])["f"][:, 0], [shown, *[1] * 12])
    said = cli(*cli.run_words(manifest), "--episodes", 3, "--lanes", 5).stderr
    assert said.count('"step / step" is not a finite number with step = 0') == notices


@pytest.mark.parametrize(
    ("expression", "words"),
    [("1 / position", "element 0 of position = 0"), ("exp(100)", "too large for float32")],
)
def test_an_undefined_value_can_stop_the_run(cli, expression, words):
    message = cli.refusal(market(formula(expression, undefined="error")))
    assert "features.f" in message and words in message


def test_no_number_depends_on_lanes_threads_or_vectors(cli):
    manifest = market(formula(outputs={"a": "tanh(position / sum(price))", "b": "log(equity)"}))

    def first_lane(vectors, *options):
        rows = cli.play(manifest, None, *options, signals=["f"], env=at_width(vectors))
        return [row for row in rows if row["lane"] == 0]

    alone = first_lane("baseline")
    assert first_lane("baseline", "--lanes", 300, "--threads", 2) == alone
    for width in wider_widths():
        assert first_lane(width, "--lanes", 300, "--threads", 2) == alone


def test_it_vouches_for_no_more_than_what_it_reads(cli):
    def flags(expression):
        return {"level_free", "tells_date"} & set(
            space_of(cli, market(formula(expression)))["flags"]
        )

    assert flags("account[exposure]") == {"level_free"}
    assert flags("account[exposure] * price") == set()
    assert flags("time - prev_time") == {"tells_date"}


def test_it_serves_another_domain(cli):
    manifest = json.loads((ROOT / "examples/manifests/conformer_threshold.json").read_text())
    manifest["features"] = {
        "f": formula("energy - prev_energy"),
        "past": {"type": "window", "signal": "f", "length": 2},
    }
    s = traced(cli, manifest, ["energy", "f", "past"], "--steps", 4)
    change = s["energy"] - before(s["energy"])
    assert change.any()
    assert_close(s["past"], np.c_[before(change), change])


@pytest.mark.parametrize(
    ("entry", "place", "cause"),
    [
        (formula("equty"), ".expression", "did you mean 'equity'"),
        (formula("sqr(equity)"), ".expression", "did you mean 'sqrt'"),
        (formula("price[-1] +"), ".expression", 'cannot read "price[-1] +"'),
        (formula("price[BRK.A]"), ".expression", "unknown label 'BRK.A'; did you mean 'BRK.B'"),
        (formula("price[7203]"), ".expression", "a label that is a number in quotes"),
        (formula("price[-4]"), ".expression", "price[0] to price[2]"),
        (formula("price[0, 1]"), ".expression", "more axes than the 1"),
        (formula("market[4, close]"), ".expression", "4 is not on its axis; give 0 to 3"),
        (formula("price[0"), ".expression", "bracket out of place"),
        (formula("price[0]x"), ".expression", "bracket out of place"),
        (formula("price * account"), ".expression", "the 18 numbers of 'account' do not go with"),
        (formula("1+" * 2000 + "1"), ".expression", "4000"),
        (formula(), ".expression", "missing"),
        (formula("1", outputs={"a": "1"}), ".expression", "not both"),
        (formula(outputs={}), ".outputs", "from 1 to 1000"),
        (formula(outputs={f"x{i}": "1" for i in range(1001)}), ".outputs", "from 1 to 1000"),
        (formula(outputs={"a": "price", "b": "market"}), ".outputs.b", "shapes differ"),
        (formula("1", low=1, high=1), ".high", "above `low`"),
        (formula("1", low=0, undefined=-1), ".undefined", "from `low` to `high`"),
        (formula("1", undefined="nan"), ".undefined", 'give a number, or "error"'),
        (formula("f / 100"), ".expression", "own output; write prev_f"),
        (formula(outputs={"a": "1", "b": "f[a]"}), ".outputs.b", "own output"),
        (formula("reward"), "", "read 'prev_reward'\n"),
        (formula("0 < price[0] < 9"), ".expression", "write 30 < x && x < 70"),
        (formula("max(price)"), ".expression", "use highest"),
        (formula("lag(price, 1)"), ".expression", "prev_x is x a step ago"),
        (formula("rank(price)"), ".expression", "the source `derived`"),
        (formula("later[0]"), "", "list this entry after that one"),
        (formula("prev_later"), "", "list this feature after that one"),
    ],
)
def test_bad_input_is_refused_with_its_place(cli, entry, place, cause):
    message = cli.refusal(market(entry, later={"later": {"type": "account"}}))
    assert f"features.f{place}" in message and cause in message


def test_arrays_with_other_labels_do_not_go_together(cli):
    manifest = market(formula("price / market"))
    manifest["features"]["market"] |= {"length": 1, "columns": ["close"], "symbols": SYMBOLS[::-1]}
    assert "labels differ" in cli.refusal(manifest)
