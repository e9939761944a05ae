"""No gate drops a column of the orders in silence, and an old gate runs wherever it drops none."""

import envrack
import numpy as np
import pytest
from support.accounts import order, order_action
from support.cli import trading
from support.gym import market
from support.releases import FOLDER, compile_c

SIMULATED = {"type": "simulated"}


@pytest.fixture
def old_gates(old_cli):
    """Has `old_gate`, built with the headers of 1.0, and `v1_cap`, whose C++ source is as old."""
    cli = old_cli()
    headers = FOLDER / "v1" / "frozen" / "include"
    compile_c(FOLDER / "old_gate.c", headers, cli.folder / "plugins" / "old_gate.so")
    cli.write_bars([100] * 4)
    return cli


def behind(gate, **parameters):
    action = order_action("market", "limit", **parameters)
    return trading(plugin_paths=["plugins"], action=action, exchange=[{"type": gate}, SIMULATED])


@pytest.mark.parametrize(("gate", "held"), [("old_gate", [5, 5]), ("v1_cap", [3, 1])])
def test_an_old_gate_runs_where_no_new_column_is_used(old_gates, gate, held):
    rows = old_gates.play(behind(gate), [order("buy", 5), order("sell", 2)])
    assert [row["position"] for row in rows[1:]] == held


@pytest.mark.parametrize("gate", ["old_gate", "v1_cap"])
@pytest.mark.parametrize(
    ("parameter", "column"),
    [("reduce_only", "order_flags"), ("post_only", "order_flags"), ("cancel_one", "order_id")],
)
def test_an_old_gate_is_refused_where_it_would_drop_one(old_gates, gate, parameter, column):
    message = old_gates.refusal(behind(gate, **{parameter: True}))
    assert gate in message and f"edits 'order_count' but not '{column}'" in message
    assert "action (order) does not write" in message


class Noted(envrack.Component):
    """Sends a sale and two purchases, with a column that no gate has heard of."""

    def __init__(self, edited_with="order_count", needs=("market",), name="order_note"):
        self.edited_with, self.needs, self.name = edited_with, list(needs), name

    def create(self, setup):
        setup.publish_constant("trading.needs", self.needs)
        setup.declare("action", categories=["go"], flags="action")
        self.count = setup.declare("order_count", np.int64)
        self.size = setup.declare("order_size", shape=3)
        setup.declare("order_unit", np.int64, 3)
        self.note = setup.declare(self.name, np.int64, 3, edited_with=self.edited_with)

    def act(self, lanes):
        lanes[self.count], lanes[self.size], lanes[self.note] = 3, [-1, 2, 3], [10, 20, 30]


class Edits(envrack.Component):
    def __init__(self, *names):
        self.names = names

    def create(self, setup):
        pass

    def ready(self, setup):
        for name in self.names:
            setup.edit(name)


def test_a_shipped_gate_carries_a_column_that_is_newer_than_it():
    gate = {"type": "limits", "long_only": True}
    env = envrack.make(market(action=Noted(), exchange=[gate, SIMULATED]))
    env.reset(seed=0)
    env.step(0)
    assert env.signal("order_count") == 2
    assert env.signal("order_size")[:2].tolist() == [2, 3]
    assert env.signal("order_note")[:2].tolist() == [20, 30]


def test_a_python_gate_must_edit_what_goes_with_the_count():
    def make(*names):
        return envrack.make(market(action=Noted(), exchange=[Edits(*names), SIMULATED]))

    make("order_size").close()
    make("order_count", "order_note").close()
    with pytest.raises(envrack.InputError, match="edits 'order_count' but not 'order_note'"):
        make("order_count", "order_size")


@pytest.mark.parametrize("name", ["order_cuont", "equity"])
def test_edited_with_names_a_signal_of_the_same_component(name):
    with pytest.raises(envrack.Error, match="same component has already declared"):
        envrack.make(market(action=Noted(name)))


def test_an_action_cannot_send_ids_that_a_gate_could_drop():
    with pytest.raises(envrack.InputError, match="declare 'order_id' with edited_with"):
        envrack.make(market(action=Noted("", ["market", "id"], "order_id")))
