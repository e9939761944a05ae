"""Time and peak memory of loading bars from a file, at a tenth of the rows and at all of them.

Both should grow linearly, and the peak should stay under 3 times the size of the table. Each
figure is that of the whole `envrack data` command. With --parquet the same rows are also read from
Parquet; its peak is that of the larger of two processes, the command and its helper.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

from support.cli import ENVRACK

MINUTES = 1440


def write_bars(path, rows, symbols):
    """Minute bars, by time and then symbol, with prices of 7 digits."""
    names = [f"S{number}," for number in range(symbols)] if symbols > 1 else [""]
    one_day = []
    for minute in range(MINUTES):
        price = 20000 + minute * 7919 % 100000 / 100
        prices = ",".join(f"{price + move:.2f}" for move in [0, 9.5, -8.25, 1.75])
        stamp = f"DATET{minute // 60:02}:{minute % 60:02}:00Z"
        one_day += [f"{name}{stamp},{prices},{minute * 0.137:.3f}\n" for name in names]
    with path.open("w") as file:
        file.write(("symbol," if symbols > 1 else "") + "timestamp,open,high,low,close,volume\n")
        for day, done in enumerate(range(0, rows, len(one_day))):
            lines = "".join(one_day[: rows - done])
            file.write(lines.replace("DATE", str(date(2000, 1, 1) + timedelta(day))))


def as_parquet(path):
    """In another process, since a child's peak memory starts at its parent's."""
    target = path.with_suffix(".parquet")
    code = "import sys; from pyarrow import csv, parquet; "
    code += "parquet.write_table(csv.read_csv(sys.argv[1]), sys.argv[2])"
    subprocess.run([sys.executable, "-c", code, path, target], check=True)
    return target


def measure(path):
    """Seconds, CPU seconds, peak bytes and the table's bytes."""
    start = time.perf_counter()
    with subprocess.Popen([ENVRACK, "data", path, "--json"], stdout=subprocess.PIPE) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    assert status == 0
    summary = json.loads(printed)
    cells = sum(c["width"] * (1 if c["holds"] == "flag" else 8) for c in summary["columns"])
    table = summary["rows"] * (16 + cells)
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--symbols", type=int, nargs="+", default=[1, 100])
    parser.add_argument("--parquet", action="store_true")
    arguments = parser.parse_args()
    print("format   symbols        rows  seconds  CPU s  CPU ns/row  table MB  peak MB  peak/table")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "bars.csv"
        for symbols in arguments.symbols:
            for rows in [arguments.rows // 10, arguments.rows]:
                write_bars(path, rows, symbols)
                for file in [path, as_parquet(path)] if arguments.parquet else [path]:
                    seconds, cpu, peak, table = measure(file)
                    print(
                        f"{file.suffix[1:]:8} {symbols:7} {rows:11,} {seconds:8.2f} {cpu:6.2f}"
                        f" {cpu / rows * 1e9:11.0f} {table / 1e6:9.0f} {peak / 1e6:8.0f}"
                        f" {peak / table:11.2f}"
                    )


if __name__ == "__main__":
    main()
