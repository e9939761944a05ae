"""A write just past a signal's end is laid at the door of the component that made it."""

import json

import pytest
from support.c_reward import c_reward
from support.cli import trading

CREATE = """
  envrack_signal state = {.struct_size = sizeof state, .type = ENVRACK_I32, .name = "counts",
                          .flags = ENVRACK_SIGNAL_PRIVATE, .rank = 1, .shape = {3}};
  host->declare(host, &state);
  host->use(host, "equity", ENVRACK_F64, 1, ENVRACK_READ);
"""
STEP = """
  double* reward = lanes->columns[0];
  int32_t* counts = lanes->columns[1];
  double* equity = lanes->columns[2];
  for (uint32_t i = lanes->begin; i < lanes->end; ++i) {
    reward[i] = equity[i];
    %s;
  }
"""


@pytest.mark.parametrize(
    ("mistake", "signal"),
    [
        ("reward[i + 1] = 0", "'reward.own' of reward (own)"),
        ("reward[lanes->end] += 1", "'reward.own' of reward (own)"),
        ("counts[3 * i + 3] = 0", "'reward.own/counts'"),
        ("if (lanes->end == 4) counts[3 * lanes->end] = 0", "'reward.own/counts'"),
        ("if (lanes->step[i] == 7) equity[i + 1] = 0", "'equity' of exchange (simulated)"),
    ],
)
def test_the_writer_and_the_signal_are_named(cli, mistake, signal):
    entries = c_reward(cli, create=CREATE, step=STEP % mistake)
    manifest = trading(data={"bars": {"type": "synthetic", "rows": 100}}, **entries)
    checks = json.loads(cli("check", cli.write("m.json", manifest), "--json", expect=1).stdout)
    (failed,) = [line["detail"] for line in checks["checks"] if line["status"] == "failed"]
    assert failed.startswith("reward (own)")
    assert f"wrote past the end of {signal}" in failed
