"""What a release left unfinished goes on in this one: a run, a paper account and a strategy."""

import json
from contextlib import closing
from decimal import Decimal

import envrack
import pytest
import xxhash
from support import perpetuals, releases

pytestmark = pytest.mark.parametrize(
    "release", [one for one in releases.RELEASES if one.name != "v1"], ids=lambda path: path.name
)


def move_here(checkpoint):
    """It holds the absolute paths of the folder that it was written in."""
    data = checkpoint.read_bytes()
    end = 24 + int.from_bytes(data[16:24], "little")
    old_folder = json.loads(data[24:end])["manifest"]["folder"]
    header = data[24:end].replace(old_folder.encode(), bytes(checkpoint.parent))
    moved = data[:16] + len(header).to_bytes(8, "little") + header + data[end:-8]
    checkpoint.write_bytes(moved + xxhash.xxh3_64_intdigest(moved).to_bytes(8, "little"))


def test_a_checkpoint_resumes_to_the_same_trace(old_cli, release):
    cli = old_cli(release)
    move_here(cli.folder / "run.ckpt")
    told = cli("run", "--resume", "run.ckpt", "--trace", "resumed.csv").stderr
    assert told.count("swapped") == 1
    releases.assert_same_trace(cli.folder / "resumed.csv", cli.folder / "unbroken.csv")


def test_a_paper_account_goes_on(old_cli, release):
    cli = old_cli(release)
    cli(*releases.PAPER_SESSION, "--trace", "today.csv")
    releases.assert_same_trace(cli.folder / "today.csv", cli.folder / "restarted.csv")


def test_a_study_is_judged(old_cli, release):
    cli = old_cli(release)
    assert envrack.load_policy(cli.folder / "policy").training["steps"] == 512
    words = ["evaluate", "trained.json", "--policy", "policy", "--json"]
    assert json.loads(cli(*words).stdout)["trials"] == 1


def test_a_journal_of_several_perpetuals_gives_the_account_back(cli, release):
    text = (release / "frozen" / "ccxt.journal").read_text()
    cli.write("journal", text)
    book = json.loads(text.splitlines()[-1])
    held = [Decimal(holding["position"]) for holding in book["holdings"].values()]
    with closing(perpetuals.Perpetuals("bybit", cli.folder)) as venue:
        venue(leverage=2, trade=["BTC", float(held[0])])
        venue(trade=["ETH", float(held[1])])
        manifest = releases.three_perpetuals(venue)
        first, _ = cli.play(manifest, [[0, 0, 0]], signals=["position"], env=venue.keys)
        assert not any(venue()["positions"].values())
    assert held[0] > 0 > held[1]
    assert [first[key] for key in first if key.startswith("position[")] == [*map(float, held)]
