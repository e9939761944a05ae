"""A trained policy plays only where its observations and actions mean what they did."""

# ruff: noqa: E501

import json
import re
import subprocess

import envrack
import pytest
from support.components import Steps
from support.gym import market
from support.networks import save_toy
from support.releases import INCLUDE

BARS = {"type": "synthetic", "rows": 400, "seed": 1}
FIVE = BARS | {"symbols": ["A", "B", "C", "D", "E"]}
ALPHA = {"type": "derived", "table": "bars", "columns": {"trend": "close / sma(close, 5) - 1"}}
FEATURES = {
    "market": {"type": "window", "length": 4, "columns": ["close", "rsi_5"], "normalize": "zscore"},
    "trend": {
        "type": "window",
        "length": 2,
        "table": "alpha",
        "columns": ["trend"],
        "max_age": "9h",
    },
    "mood": {
        "type": "sentiment",
        "table": "mood",
        "column": "value",
        "delay": "1h",
        "max_age": "1d",
    },
    "hidden": {"type": "indicators", "names": ["sma_3", "sma_6"], "observe": False},
    "idle": {"type": "calendar", "observe": False},
    "gap": {"type": "formula", "outputs": {"gap": "hidden[0] / price - 1"}},
    "account": {"type": "account"},
}
MOOD = BARS | {"makes": "sentiment"}
SINGLE = market(
    data={"bars": BARS, "alpha": ALPHA, "mood": MOOD, "other": MOOD | {"seed": 2}},
    features=FEATURES,
)
PORTFOLIO = market(
    data={"bars": FIVE},
    env={"type": "trading", "symbols": ["A", "B", "C"]},
    action={"type": "weights"},
)
REWARDED = market(features={"last": {"type": "formula", "outputs": {"last": "prev_reward"}}})
MANIFESTS = {"single": SINGLE, "portfolio": PORTFOLIO, "rewarded": REWARDED}
MANIFESTS["ordering"] = market(
    action={"type": "order"}, features={"own": {"type": "window", "length": 2, "table": "bars"}}
)
MANIFESTS["adding"] = market(action={"type": "hold_buy_sell", "sell": "size"})
REPLAYED = {"past": BARS, "bars": {"type": "replay", "table": "past"}, "alpha": ALPHA, "mood": MOOD}


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    folder = tmp_path_factory.mktemp("policies")
    policies = {n: envrack.load_policy(save_toy(folder / n, m)) for n, m in MANIFESTS.items()}

    def notices(name, changes, **options):
        with envrack.make(MANIFESTS[name], set=changes) as env:
            return "\n".join(policies[name].check(env, **options))

    return notices


REFUSED = [
    ("single", {"action.levels": [1, 0, -1]}, "action.levels: it was [-1, 0, 1] in training, and is [1, 0, -1] now"),
    ("single", {"action.levels": [-0.5, 0, 1]}, "short_0.5"),
    ("single", {"action.levels": [0, 1]}, "action.levels"),
    ("single", {"action.repeat": 2}, "action.repeat"),
    ("single", {"action": {"type": "hold_buy_sell"}}, "action.type"),
    ("single", {"exchange.leverage": 5}, "trading.leverage: it was 2 in training, and is 5 now"),
    ("single", {"features.market.columns": ["rsi_5", "close"]}, "features.market.columns"),
    ("single", {"features.market.columns": ["open", "rsi_5"]}, "features.market.columns"),
    ("single", {"features.market.length": 5}, "features.market.length"),
    ("single", {"features.market.normalize": "minmax"}, "features.market.normalize"),
    ("single", {"features.market.timeframe": "2h"}, "timeframe: it was not set in training"),
    ("single", {"features.account.bounded": True}, "features.account.bounded"),
    ("single", {"features.account": None}, "the observation 'account' is missing"),
    ("single", {"features.idle.observe": True}, "the observation 'idle' was not there"),
    ("single", {"features.mood.table": "other"}, 'the table that it reads was "mood"'),
    ("single", {"features.mood.delay": "2h"}, "features.mood.delay"),
    ("single", {"features.gap.outputs.gap": "hidden[1] / price - 1"}, "features.gap.outputs.gap"),
    ("single", {"features.gap.inputs": {"price": "equity"}}, "features.gap.inputs"),
    ("single", {"features.hidden.names": ["sma_4", "sma_6"]}, "features.hidden.names"),
    ("single", {"data.alpha.columns.trend": "close / sma(close, 6) - 1"}, "data.alpha.columns.trend"),
    ("single", {"data.alpha.columns": {"low": "close", "trend": "low / sma(close, 5) - 1"}}, "trend"),
    ("single", {"data.bars.period": "30m"}, 'was "1h" in training, and is "30m" now'),
    ("single", {"env.execute_on": "2h"}, "env.execute_on"),
    ("single", {"env.timezone": "Asia/Tokyo"}, "env.timezone"),
    ("portfolio", {"env.symbols": ["B", "A", "C"]}, "env.symbols"),
    ("portfolio", {"env.symbols": ["A", "B", "D"]}, "env.symbols"),
    ("portfolio", {"env.symbols": None, "data.bars.symbols": ["A", "B", "E"]}, '["A", "B", "E"]'),
    ("portfolio", {"action.short": False}, "the range of 'action'"),
    ("ordering", {"exchange.short": False}, 'trading.sales_go_short: it was "yes" in training'),
    ("adding", {"exchange.short": False}, "trading.sales_go_short"),
    ("ordering", {"data.next": BARS | {"seed": 2}, "env.bars": "next"}, "does not play on 'bars'"),
    ("ordering", {"data.next": BARS | {"seed": 2}, "features.own.table": "next"}, "does not play on 'next'"),
    ("portfolio", dict.fromkeys(["env.symbols", "data.bars.symbols"], ("B/USD", "A/USD", "C/USD")), "axis 0"),
    ("portfolio", {"env.symbols": None, "data.bars.symbols": ["AX", "BX", "CX"]}, '"accept": ["names"]'),
    ("rewarded", {"reward": {"type": "pnl"}}, "'reward' is observed"),
    ("rewarded", {"reward.weight": 2}, "'reward' is observed"),
]  # fmt: skip


@pytest.mark.parametrize("name, changes, words", REFUSED)
def test_another_meaning_is_refused(check, name, changes, words):
    with pytest.raises(envrack.InputError, match=re.escape(words)):
        check(name, changes)


ACCEPTED = [
    ("single", {}),
    ("single", {"data.bars.seed": 5, "data.bars.rows": 900, "data.mood.seed": 5}),
    ("single", {"env.episode": {"from": "2020-01-05", "to": "2020-01-09"}, "env.bankrupt_below": 0}),
    ("single", {"env.execute_on": "60m", "action.levels": None, "action.mask": True}),
    ("single", {"features.mood.delay": "60m", "features.trend.max_age": "540m"}),
    ("single", {"exchange.fee": 0.002, "exchange.slippage": 0.001, "exchange.cash": 5}),
    ("single", {"exchange": [{"type": "limits", "max_weight": 1}, SINGLE["exchange"]]}),
    ("single", {"reward": [{"type": "pnl"}, {"type": "sharpe"}]}),
    ("single", {"features.idle": None, "features.more": {"type": "performance", "observe": False}}),
    ("single", {"features": {"account": FEATURES["account"]} | FEATURES}),
    ("single", {"data": {"prices": BARS, "alpha": ALPHA | {"table": "prices"}, "mood": MOOD}, "env.bars": "prices"}),
    ("single", {"data": REPLAYED, "env.episode": None}),
    ("portfolio", {"data.bars.symbols": ["C", "Z", "B", "A"]}),
    ("portfolio", {"env.symbols": None, "data.bars.symbols": ["A", "B", "C"]}),
    ("rewarded", {"exchange.fee": 0}),
]  # fmt: skip


@pytest.mark.parametrize("name, changes", ACCEPTED)
def test_the_same_meaning_is_accepted_in_silence(check, name, changes):
    assert check(name, changes) == ""


@pytest.mark.parametrize(
    "changes, words",
    [
        ({"features.mood.max_age": "3d"}, "features.mood.max_age"),
        ({"data.alpha.columns.spare": "close"}, "data.alpha.columns.spare"),
        ({"data.alpha.columns.trend": "close/sma(close,5)-1"}, "data.alpha.columns.trend"),
        ({"exchange.lot": 1}, "exchange.lot"),
        ({"env.episode.one_step": True}, "env.episode.one_step"),
    ],
)
def test_what_is_doubtful_gets_a_notice(check, changes, words):
    assert words in check("single", changes)


def test_a_venue_may_have_its_own_names_for_a_portfolio(check):
    def named(*symbols):
        return {"data.bars.symbols": symbols, "env.symbols": symbols}

    assert "B/USDT:USDT" in check("portfolio", named("A/USDT:USDT", "B/USDT:USDT", "c-usd"))
    assert '["X", "Y", "C"]' in check("portfolio", named("X", "Y", "C"), accept=["names"])
    for changes in (named("X", "C", "B"), named("X", "Y", "Z") | {"action.gross": 0.5}):
        with pytest.raises(envrack.InputError, match="mean something else"):
            check("portfolio", changes, accept=["names"])


def test_a_difference_can_be_accepted_unless_the_network_cannot_run(check):
    assert "repeat" in check("single", {"action.repeat": 2}, accept=["action.repeat"])
    with pytest.raises(envrack.InputError, match=r"action\.repeat"):
        check("single", {"action.repeat": 2}, accept=["action.rep"])
    with pytest.raises(envrack.InputError, match="the shape of 'market'"):
        check("single", {"features.market.length": 5}, accept=["features"])


def test_a_file_may_stand_in_but_should_be_read_as_before(cli, tmp_path):
    def on(**source):
        return market(data={"bars": {"type": "bars"} | source})

    first, second = (str(cli.write_bars(range(n, 99), f"{n}.csv")) for n in (50, 60))
    policy = envrack.load_policy(save_toy(tmp_path / "policy", on(path=first)))
    assert policy.check(envrack.make(market())) == []
    assert policy.check(envrack.make(on(path=second, timezone="Asia/Tokyo"))) == []
    for source in (
        {"path": first, "timezone": "Asia/Tokyo"},
        {"path": first, "adjust": False},
        {"path": second, "price_scale": 2},
    ):
        (notice,) = policy.check(envrack.make(on(**source)))
        assert notice.startswith(f"data.bars.{[*source][1]}")
    with pytest.raises(envrack.InputError, match="price_scale"):
        policy.check(envrack.make(on(path=first, price_scale=2)))


def test_one_series_may_have_another_name(tmp_path):
    def named(symbol):
        return market(data={"bars": BARS | {"symbols": [symbol]}}, action={"type": "weights"})

    policy = envrack.load_policy(save_toy(tmp_path, named("BTC")))
    assert '["BTCUSDT"]' in policy.check(envrack.make(named("BTCUSDT")))[0]


def test_another_version_is_refused_and_another_build_noticed(cli):
    source = """
        #include <envrack/envrack.h>
        static envrack_status create(const envrack_component* self, const envrack_host* host, void** model) {
          const envrack_signal one = {.struct_size = sizeof one, .type = ENVRACK_F32,
                                      .flags = ENVRACK_SIGNAL_OBSERVED, .description = WORDS};
          host->declare(host, &one);
          return ENVRACK_OK;
        }
        static const envrack_component mine = {.struct_size = sizeof mine, .name = "mine",
            .kind = ENVRACK_KIND_FEATURE, .version = VERSION, .create = create};
        ENVRACK_C_PLUGIN(&mine)
    """

    def built(version, words):
        library = cli.folder / f"{version}{words}.so"
        defined = [f"-DVERSION={json.dumps(version)}", f"-DWORDS={json.dumps(words)}"]
        file = cli.write("mine.c", source)
        subprocess.run(
            ["cc", "-shared", "-fPIC", "-I", INCLUDE, *defined, file, "-o", library], check=True
        )
        return market(plugin_paths=[str(library)], features={"mine": {"type": "mine"}})

    policy = envrack.load_policy(save_toy(cli.folder / "policy", built("1.0.0", "a")))
    assert policy.fingerprints["libraries"]["features.mine"]["version"] == "1.0.0"
    assert policy.fingerprints["data"]["bars"]["rows"] == 400
    assert "another build" in policy.check(envrack.make(built("1.0.0", "b")))[0]
    with pytest.raises(envrack.InputError, match=r'"1.0.0" in training, and is "1.1.0" now'):
        policy.check(envrack.make(built("1.1.0", "a")))


def test_a_component_in_python_is_known_by_its_class(tmp_path):
    policy = envrack.load_policy(save_toy(tmp_path, market(features={"steps": Steps(1)})))
    assert policy.check(envrack.make(market(features={"steps": Steps(1)}))) == []
    assert "attributes" in policy.check(envrack.make(market(features={"steps": Steps(2)})))[0]
