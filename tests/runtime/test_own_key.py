"""A component finds its own key in the manifest as a constant."""

import json

from support.c_reward import c_reward
from support.cli import trading

TELL = "host->notice(host, host->find_constant(host, ENVRACK_OWN_KEY)->text);"


def test_each_entry_of_one_type_is_told_its_own_key(cli):
    own = c_reward(cli, create=TELL)
    terms = [own["reward"], own["reward"] | {"name": "second"}]
    market = trading(
        data={"bars": {"type": "synthetic"}}, exchange={"type": "simulated", "fee": 0.001}
    )
    manifest = market | own | {"reward": terms}
    described = json.loads(cli("describe", cli.write("m.json", manifest), "--json").stdout)
    assert described["notices"] == ["reward.0: own", "reward.1: second"]
    assert "own.key" not in described["constants"]
