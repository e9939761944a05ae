"""Named time zones, against Python's, from the system's files and from "slim" ones."""

import os
import shutil
import subprocess
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pandas as pd
import pytest
from support.cli import ENVRACK, trading
from support.data import bars_text, column, load, refusal

SYSTEM = Path("/usr/share/zoneinfo")
ZONES = [
    "America/New_York",
    "America/Nuuk",  # Its summer starts at the hour -1.
    "Asia/Jerusalem",  # At the hour 26.
    "Asia/Tokyo",
    "Australia/Sydney",
    "Europe/Dublin",  # Its standard time is the summer's.
    "Europe/Lisbon",  # Its slim file ends just after a change of its standard time.
]


def slim_files(cli):
    zic = shutil.which("zic") or shutil.which("zic", path="/usr/sbin")
    assert zic, "it comes with the C library"
    slim = cli.folder / "slim"
    subprocess.run([zic, "-b", "slim", "-d", slim, SYSTEM / "tzdata.zi"], check=True)
    return slim


@pytest.mark.parametrize(("slim", "year"), [(False, 2037), (False, 2250), (True, 2024)])
def test_clocks_change_after_the_last_listed_change(cli, slim, year):
    calendar = {"type": "calendar", "outputs": ["hour"]}
    features = {f"z{i}": calendar | {"timezone": zone} for i, zone in enumerate(ZONES)}
    bars = {"type": "synthetic", "start": f"{year}-07-01", "rows": 24 * 500}
    words = cli.run_words(trading(data={"bars": bars}, features=features))
    words += [
        "--policy",
        "constant:0",
        "--trace",
        "t.csv",
        "--signals",
        ",".join(["time", *features]),
    ]
    env = os.environ | {"TZDIR": str(slim_files(cli) if slim else SYSTEM)}
    subprocess.run([ENVRACK, *words], cwd=cli.folder, env=env, check=True, capture_output=True)
    trace = pd.read_csv(cli.folder / "t.csv")
    times = [datetime.fromisoformat(time) for time in trace["time"]]
    for key, zone in zip(features, ZONES, strict=True):
        expected = [time.astimezone(ZoneInfo(zone)).hour for time in times]
        assert trace[f"{key}[0]"].tolist() == expected, zone


def test_skipped_and_repeated_hours_after_the_last_listed_change(cli):
    zone = {"timezone": "america/new_york", "period": "30m"}
    assert "line 2" in refusal(cli, bars_text(["2040-03-11 02:30"]), **zone)
    rows = load(
        cli,
        bars_text(f"2040-11-04 {time}" for time in ["01:30", "01:00"]),
        repeated_hour="second",
        **zone,
    )[0]
    assert column(rows, "timestamp")[0] == "2040-11-04T06:00:00Z"


@pytest.mark.parametrize("name", ["America", "right/UTC", "../zoneinfo/Asia/Tokyo", "zone.tab"])
def test_a_path_is_no_zone(cli, name):
    assert "unknown time zone" in refusal(cli, bars_text(["2024-01-10"]), timezone=name)
