"""Named time zones, against Python's, from the system's files and from "slim" ones."""

import shutil
import subprocess
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pandas as pd
import pytest
from support.cli import ENVRACK, trading

SYSTEM = Path("/usr/share/zoneinfo")
ZONES = [
    "America/New_York",
    "America/Nuuk",  # Its summer starts at the hour -1.
    "Asia/Jerusalem",  # At the hour 26.
    "Asia/Tokyo",
    "Australia/Sydney",
    "Europe/Dublin",  # Its standard time is the summer's.
]


def with_slim_files(cli):
    """A command's prefix, under which it alone sees slim files in place of the system's."""
    zic = shutil.which("zic") or shutil.which("zic", path="/usr/sbin")
    prefix = ["unshare", "--map-root-user", "--mount"]
    if not zic or subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("needs zic and a mount namespace")
    slim = cli.folder / "slim"
    subprocess.run([zic, "-b", "slim", "-d", slim, SYSTEM / "tzdata.zi"], check=True)
    return [*prefix, "sh", "-c", f'mount --bind "$0" {SYSTEM} && exec "$@"', slim]


@pytest.mark.parametrize(("slim", "year"), [(False, 2037), (True, 2024)])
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
    prefix = with_slim_files(cli) if slim else []
    subprocess.run([*prefix, ENVRACK, *words], cwd=cli.folder, check=True, capture_output=True)
    trace = pd.read_csv(cli.folder / "t.csv")
    times = [datetime.fromisoformat(time) for time in trace["time"]]
    for key, zone in zip(features, ZONES, strict=True):
        expected = [time.astimezone(ZoneInfo(zone)).hour for time in times]
        assert trace[f"{key}[0]"].tolist() == expected, zone
