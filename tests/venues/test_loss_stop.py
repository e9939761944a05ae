"""The gate `limits` before a real account."""

DAILY_LOSS = 18


def test_a_daily_loss_stop_outlasts_a_restart(cli, binance):
    hour = int(cli.play(binance.manifest(), [0])[-1]["time"][11:13])
    zone = f"{(12 - hour) % 24 - 11:+03}:00"  # Where the day has just begun.
    manifest = binance.manifest(action={"type": "levels", "levels": [0, 0.5, 1]})
    gate = {"type": "limits", "max_daily_loss": 0.05, "timezone": zone}
    manifest["exchange"] = [gate, manifest["exchange"]]

    binance(skip=0)
    binance(closes=[100] * 3 + [80] * 20)
    rows = cli.play(manifest, [1] * 4)
    assert (rows[0]["loss_stopped"], rows[-1]["loss_stopped"]) == (0, 1)
    rows = cli.play(manifest, [2])
    assert (rows[0]["loss_stopped"], rows[1]["order_reason"]) == (1, DAILY_LOSS)
    assert len(binance()["sent"]) == 1
