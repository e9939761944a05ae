"""The gate `limits` on groups of symbols."""

import numpy as np
import pytest
from support.cli import trading
from support.market import traced
from support.widths import PACKS, at_width, probed, wider_widths

GROSS, NET = 14, 15
SYMBOLS = ["A", "B", "C", "D"]
SECTORS = "date,symbol,sector\n" + "".join(
    f"2020-01-01,{row}\n" for row in ["A,Tech", "B,Tech", "C,Oil", "D,Oil", "E,Food"]
)
BY_SECTOR = {"table": "sectors", "column": "sector"}


def group(symbols, **caps):
    return {"symbols": list(symbols)} | caps


def gated(cli, action=None, venue=None, sectors=SECTORS, **limits):
    """Prices stay at 100 and equity at 10,000, so a weight of 0.1 is 10 units."""
    for symbol in SYMBOLS:
        cli.write_bars([100] * 14, f"stocks/{symbol}.csv")
    cli.write("sectors.csv", sectors)
    return trading(
        data={
            "bars": {"type": "bars", "path": "stocks"},
            "sectors": {"type": "table", "path": "sectors.csv"},
        },
        action=action or {"type": "weights"},
        exchange=[
            {"type": "limits"} | limits,
            {"type": "simulated", "fill": "close", "short": True} | (venue or {}),
        ],
    )


def held(cli, manifest, actions, *options):
    """The positions after each step, and the reasons."""
    rows = cli.play(manifest, actions, *options, signals=["position", "order_reason"])[1:]
    positions = [[round(row[f"position[{i}]"], 6) for i in range(4)] for row in rows]
    return positions, [row["order_reason"] for row in rows]


def test_a_group_is_scaled_evenly_and_the_rest_goes_through(cli):
    manifest = gated(cli, groups={"tech": group("AB", max_gross=0.3)})
    positions, reasons = held(cli, manifest, [[0.4, -0.2, 0.3, 0], [0.1, -0.2, 0.1, 0.5]])
    assert positions == [[20, -10, 30, 0], [10, -20, 10, 50]]
    assert reasons == [GROSS, 0]


def test_a_hedge_within_a_group_passes_and_cannot_be_half_closed(cli):
    manifest = gated(cli, groups={"tech": group("AB", max_net=0.1)})
    positions, reasons = held(cli, manifest, [[0.3, -0.3, 0, 0], [0.3, 0, 0, -0.3]])
    assert positions == [[30, -30, 0, 0], [30, -20, 0, -30]]
    assert reasons == [0, NET]


def test_a_cut_in_a_group_cannot_break_the_accounts_hedge(cli):
    manifest = gated(cli, max_net=0.05, groups={"tech": group("AB", max_gross=0.2)})
    assert held(cli, manifest, [[0.4, 0, -0.4, 0]])[0] == [[20, 0, -25, 0]]


def test_a_symbol_counts_in_each_of_its_groups(cli):
    groups = {"tech": group("AB", max_gross=0.3), "large": group("BC", max_gross=0.1)}
    assert held(cli, gated(cli, groups=groups), [[0.2, 0.2, 0.05, 0.4]])[0] == [[15, 7.5, 2.5, 40]]


@pytest.mark.parametrize(
    ("caps", "expected"), [(0.2, [10, 10, 5, 15]), ({"Oil": 0.1, "Food": 0}, [20, 20, 2.5, 7.5])]
)
def test_a_table_sorts_symbols_into_groups(cli, caps, expected):
    manifest = gated(cli, group_by=BY_SECTOR | {"max_gross": caps})
    assert held(cli, manifest, [[0.2, 0.2, 0.1, 0.3]])[0] == [expected]


def test_a_table_of_groups_needs_no_times(cli):
    rows = SECTORS.replace("date,", "").replace("2020-01-01,", "")
    manifest = gated(cli, sectors=rows, group_by=BY_SECTOR | {"max_gross": 0.2})
    assert held(cli, manifest, [[0.2, 0.2, 0.1, 0.3]])[0] == [[10, 10, 5, 15]]


def test_a_table_may_list_a_symbol_in_two_groups_and_repeat_itself(cli):
    rows = SECTORS + "2020-01-01,A,Oil\n"
    rows += rows.split("\n", 1)[1].replace("2020", "2021")
    manifest = gated(cli, sectors=rows, group_by=BY_SECTOR | {"max_gross": {"Oil": 0.2}})
    assert held(cli, manifest, [[0.2, 0.2, 0.1, 0.1]])[0] == [[10, 20, 5, 5]]


ORDER = {"type": "order", "sizing": "quantity", "max_size": 40, "max_offset": 0.5}


def test_working_orders_count_until_they_are_cancelled(cli):
    def order(symbol, side, size=0, kind="market", offset=0):
        return {"symbol": symbol, "side": side, "type": kind, "size": size, "offset": offset}

    manifest = gated(cli, ORDER, groups={"tech": group("AB", max_gross=0.4)})
    far = order("A", "buy", 30, "limit", 0.2)
    buy_b, buy_c = order("B", "buy", 25), order("C", "buy", 25)
    positions, _ = held(cli, manifest, [far, buy_b, buy_c, order("A", "cancel"), buy_b])
    assert [row[1:3] for row in positions] == [[0, 0], [10, 0], [10, 25], [10, 25], [35, 25]]


def test_a_swap_changes_the_groups_and_keeps_the_gates_state(cli):
    manifest = gated(cli, max_turnover=0.5)
    swap = '1:exchange.0.groups={"tech": {"symbols": ["A", "B"], "max_gross": 0.3}}'
    actions = [[0.2, 0, 0, 0], [0.2, 0.2, 0, 0], [0.2, 0.1, 0.5, 0]]
    positions, _ = held(cli, manifest, actions, "--swap", swap)
    assert positions == [[20, 0, 0, 0], [20, 10, 0, 0], [20, 10, 20, 0]]


def overlapping_groups(cli, seed, venue):
    random = np.random.default_rng(seed)
    caps = {
        members: {"max_gross": random.uniform(0.2, 0.8), "max_net": random.uniform(0, 0.2)}
        for members in ("AB", "BC", "ACD", "ABCD")
    }
    groups = {members: group(members, **caps[members]) for members in list(caps)[:3]}
    return gated(cli, venue=venue | {"leverage": 2}, groups=groups, **caps["ABCD"]), caps


@pytest.mark.parametrize("venue", [{}, {"lot": 3}], ids=["fractions", "lots"])
@pytest.mark.parametrize("seed", range(4))
def test_random_orders_break_no_limit_of_overlapping_groups(cli, seed, venue):
    manifest, caps = overlapping_groups(cli, seed, venue)
    weights = traced(cli, manifest, ["position"], "--lanes", 43)["position"] / 100
    assert abs(weights).sum(1).max() > 0.1
    for members, cap in caps.items():
        own = weights[:, [SYMBOLS.index(symbol) for symbol in members]]
        assert abs(own).sum(1).max() <= cap["max_gross"] + 1e-8
        assert abs(own.sum(1)).max() <= cap["max_net"] + 1e-8


@pytest.mark.parametrize(
    ("settings", "place", "cause"),
    [
        ({"groups": {"g": group(["A", "Z"], max_net=1)}}, "groups.g.symbols.1", "symbol 'Z'"),
        ({"groups": {"g": group("A")}}, "groups.g", "limits nothing"),
        ({"groups": {"g": group("A", max_gross=-1)}}, "groups.g.max_gross", "0"),
        ({"groups": {"g": group("A", max_weight=1)}}, "groups.g", "max_weight"),
        ({"groups": {f"g{i}": group("A", max_net=1) for i in range(1001)}}, "groups", "of 1000"),
        ({"group_by": BY_SECTOR}, "group_by", "limits nothing"),
        ({"group_by": BY_SECTOR | {"max_net": {"Teck": 1}}}, "group_by.max_net.Teck", "'Tech'?"),
        (
            {"group_by": BY_SECTOR | {"max_net": 1, "column": "secto"}},
            "group_by.column",
            "'sector'?",
        ),
        (
            {"group_by": {"table": "bars", "column": "close", "max_net": 1}},
            "group_by.column",
            "text",
        ),
    ],
)
def test_bad_settings_are_refused_with_their_place(cli, settings, place, cause):
    message = cli.refusal(gated(cli, **settings))
    assert f"exchange.0.{place}" in message and cause in message


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (SECTORS.replace("D,Oil", "F,Oil"), "no 'sector' for the symbol 'D'"),
        (SECTORS.replace("D,Oil", "D,"), "no 'sector' for the symbol 'D'"),
        (SECTORS + "2023-05-01,B,Oil\n", "changes the 'sector' of 'B' at 2023-05-01"),
    ],
)
def test_a_table_must_give_each_symbol_one_lasting_answer(cli, rows, cause):
    message = cli.refusal(gated(cli, sectors=rows, group_by=BY_SECTOR | {"max_net": 1}))
    assert "exchange.0.group_by.table" in message and cause in message


@pytest.mark.parametrize(
    ("limits", "short"),
    [
        ({"max_gross": 0.3}, -30),
        ({"groups": {"tech": group("AB", max_gross=0.3)}}, -30),
        ({"max_weight": 0.3}, -19.5),
    ],
)
def test_a_reversal_of_what_has_drifted_over_a_limit(cli, limits, short):
    manifest = gated(cli, **limits)
    cli.write_bars([100, 100] + [200] * 12, "stocks/A.csv")
    positions, _ = held(cli, manifest, [[1, 0, 0, 0], [1, 0, 0, 0], [-1, 0, 0, 0]])
    assert [row[0] for row in positions] == [30, 30, short]


@pytest.mark.parametrize("venue", [{}, {"lot": 3}], ids=["fractions", "lots"])
@pytest.mark.parametrize("seed", range(4))
def test_overlapping_groups_are_judged_alike_at_every_width(cli, seed, venue):
    manifest, _ = overlapping_groups(cli, seed, venue)

    def positions(width):
        signals = ["position", "probe_gate_pack"]
        seen = traced(cli, probed(manifest), signals, "--lanes", 43, env=at_width(width))
        assert set(seen["probe_gate_pack"].flat) - {0} == PACKS[width]
        return seen["position"]

    narrow = positions("baseline")
    for width in wider_widths():
        np.testing.assert_array_equal(positions(width), narrow)
