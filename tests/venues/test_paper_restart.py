"""Paper trading on a venue's bars, whose history moves on from one start to the next."""

from support.gym import market
from support.networks import save_toy

PAPER = {"type": "simulated", "leverage": 2}


def test_a_trained_policy_goes_on_paper_and_its_account_outlasts_an_outage(cli, binance):
    trained = market(exchange=PAPER)
    save_toy(cli.folder / "policy", trained)
    entries = {key: trained[key] for key in ("action", "features", "exchange")}
    manifest = binance.manifest(**entries, persist={"path": "paper.state"})
    before = cli.play(manifest, [2, 2])[-1]
    assert before["position"] > 0

    binance(skip=5 * 3600)
    rows = cli.play(manifest, None, "--policy", "policy", "--steps", 6)
    assert (rows[0]["position"], rows[0]["cash"]) == (before["position"], before["cash"])
    assert rows[0]["step"] >= before["step"] + 5
    closes = [float(bar[4]) for bar in binance()["bars"]]
    assert [row["price"] for row in rows] == closes[-7:]
    assert len({row["position"] for row in rows}) > 1

    binance(skip=30 * 3600)
    assert "a history that reaches it" in cli.refusal(manifest, [1])
    manifest["data"]["bars"]["history"] = 50
    assert cli.play(manifest, [1])[0]["position"] == rows[-1]["position"]
