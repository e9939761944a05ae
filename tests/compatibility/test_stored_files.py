"""What each release stored opens in this one. Never mend a failure here by changing a fixture:
docs/reference/compatibility.md says what to do."""

import json
import re
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from envrack._report.trace import read_trace
from support import releases
from support.cli import read_csv
from support.releases import RELEASES
from support.venues import KEYS, StandIn

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
SNAPSHOTS = sorted(releases.FOLDER.glob("v*/frozen/snapshots/*.snapshot"))


@each_release
def test_nothing_of_a_release_has_been_edited(release):
    assert releases.checksums(release) == (release / "frozen" / "SHA256SUMS").read_text()


def test_a_release_is_not_frozen_twice():
    words = [sys.executable, releases.FOLDER / "freeze.py", "v1"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 1 and "never written again" in done.stderr


@each_release
def test_components_keep_their_parameters_and_defaults(cli, release):
    today = releases.shipped_components(cli)
    for name, defaults in json.loads((release / "frozen" / "components.json").read_text()).items():
        assert {path: today[name].get(path, "gone") for path in defaults} == defaults, name


def test_every_component_that_can_be_saved_is_in_a_snapshot(cli):
    def types_in(snapshot):
        data = snapshot.read_bytes()
        header = json.loads(data[24 : 24 + int.from_bytes(data[16:24], "little")])
        for place, saved in header["components"].items():
            kind = re.sub("^gate$", "exchange", place.split(".")[0]).removesuffix("s")
            yield f"{kind}:{saved['type']}"

    shipped = {f"{one['kind']}:{one['name']}" for one in json.loads(cli("list", "--json").stdout)}
    missing = shipped - {name for snapshot in SNAPSHOTS for name in types_in(snapshot)}
    # Greeks have no state, and their bars depend on the system's mathematics library.
    missing -= {"exchange:alpaca", "exchange:binance", "exchange:ccxt", "feature:greeks"}
    missing -= {"feature:books_audit", "feature:leak_audit"}  # They live within `envrack check`.
    assert [name for name in missing if not name.startswith("source:")] == []


@pytest.mark.parametrize("snapshot", SNAPSHOTS, ids=lambda path: f"{path.parts[-4]}-{path.stem}")
def test_a_snapshot_goes_on_as_it_did(old_cli, snapshot):
    minimises = snapshot.stem.startswith("conformer")

    def assert_same(found, expected, what):
        if np.asarray(expected).dtype.kind == "U":
            assert found == expected, what
        else:
            # Libraries differ in their last bits, which a minimiser makes much of.
            tolerance = 0.02 if minimises else 1e-6 if what in observed else 1e-9
            found, expected = np.array(found, float), np.array(expected, float)
            np.testing.assert_allclose(found, expected, tolerance, tolerance, err_msg=what)

    def numbers_of(action):
        return np.column_stack([*action.values()]) if isinstance(action, dict) else action

    future = json.loads(snapshot.with_suffix(".json").read_text())
    with releases.open_lanes(old_cli(snapshot.parents[2]).folder / f"{snapshot.stem}.json") as envs:
        observed = envs.describe()["observation_space"]
        envs.restore(snapshot.read_bytes())
        for part in ("", "later_"):
            today = releases.signals_of(envs)
            for name, expected in future[f"{part}signals"].items():
                assert_same(today[name], expected, name)
            for number, (action, expected) in enumerate(future[f"{part}steps"]):
                if releases.has_policy(envs):
                    assert_same(numbers_of(envs.policy_actions()), numbers_of(action), "action")
                assert_same(releases.outcome_of(envs, action), expected, f"{part}steps {number}")


def test_an_order_book_order_from_before_ids_gets_one_and_is_published(old_cli):
    release = releases.FOLDER / "v1"
    with releases.open_lanes(old_cli(release).folder / "order_book.json") as envs:
        envs.restore((release / "frozen/snapshots/order_book.snapshot").read_bytes())
        assert envs.signal("working_count").tolist() == [1, 0, 0]
        assert envs.signal("working_id")[0].tolist() == [10**9, 0, 0, 0]
        assert envs.signal("working_limit")[0, 0] > 0


@each_release
@pytest.mark.parametrize("versions", ["as recorded", "since raised"])
def test_a_run_replays_to_the_same_trace(old_cli, release, versions):
    cli = old_cli(release)
    record = (release / "frozen" / "trace.csv.run.json").read_text()
    if versions == "since raised":
        record, count = re.subn(r'"version": "[^"]*"', '"version": "0.0.1"', record)
        assert count > 0
    cli("run", "--replay", cli.write("old.run.json", record), "--trace", "again.csv")
    releases.assert_same_trace(cli.folder / "again.csv", release / "frozen" / "trace.csv")


@each_release
def test_the_report_reads_a_trace(release):
    path = release / "frozen" / "trace.csv"
    rewards = read_trace(path)["reward"].sum()
    assert rewards == pytest.approx(sum(row["reward"] for row in read_csv(path)))


@each_release
def test_a_journal_gives_the_account_back(cli, release):
    text = (release / "frozen" / "binance.journal").read_text()
    cli.write("journal", text)
    book = json.loads(text.splitlines()[-1])
    with closing(StandIn("binance", cli.folder)) as binance:
        binance(holding=float(book["position"]) + float(book["untouched"]))
        first, sold = cli.play(binance.manifest(), [0], env=KEYS)
        again = cli.play(binance.manifest(), [0], env=KEYS)[0]
    assert sold["position"] == again["position"] == 0 < first["position"]
    assert again["cash"] == pytest.approx(sold["cash"], abs=0.01)
    header, *lines = (cli.folder / "journal").read_text().splitlines()
    assert json.loads(header)["envrack_journal"] == 2
    assert "\n".join(lines).startswith(text.partition("\n")[2])
    assert [first["cash"], first["position"]] == [float(book["cash"]), float(book["position"])]
    assert first["entry_price"] == book["entry_price"] > 0
