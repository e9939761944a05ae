"""Writes the tables that this release's manifests read: those of the first, and some dividends."""

import runpy
from pathlib import Path

DIVIDENDS = [f"2023-{month:02}-10,{symbol},0.25" for month in range(1, 11) for symbol in "AB"]


def write(folder):
    runpy.run_path(Path(__file__).parents[1] / "v1" / "data.py")["write"](folder)
    (folder / "dividends.csv").write_text("\n".join(["date,symbol,dividend", *DIVIDENDS]) + "\n")
