"""Drives the `envrack` command as a user would, in a scratch folder."""

import csv
import json
import os
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ENVRACK_BUILD", ROOT / "build" / "dev")).resolve()
ENVRACK = BUILD / "bin" / "envrack"
STRICT_FLAGS = "-Wall -Wextra -Wpedantic -Wshadow -Werror"


def trading(**entries):
    """A small trading manifest on bars.csv. An entry replaces the default, and None removes it."""
    manifest = {
        "envrack": 1,
        "data": {"bars": {"type": "bars", "path": "bars.csv"}},
        "env": {"type": "trading"},
        "action": {"type": "levels", "levels": [0, 1]},
        "exchange": {"type": "simulated"},
        "features": {"account": {"type": "account"}},
    } | entries
    return {key: entry for key, entry in manifest.items() if entry is not None}


def read_csv(path):
    """The rows of a CSV file, with numbers as floats."""

    def cell(text):
        try:
            return float(text)
        except ValueError:
            return text

    with open(path, newline="", encoding="utf-8") as file:
        return [{key: cell(text) for key, text in row.items()} for row in csv.DictReader(file)]


class Cli:
    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *words, expect=0, env=None, timeout=300):
        done = subprocess.run(
            [ENVRACK, *map(str, words)],
            cwd=self.folder,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
        )
        assert done.returncode == expect, f"exit {done.returncode}: {done.stderr}{done.stdout}"
        return done

    def write(self, name, content):
        """Writes bytes or text as they are, and anything else as JSON."""
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def with_module(self, name, source):
        """The variables under which a Python that starts finds this module before any installed."""
        folder = self.write(f"with_{name}/{name}.py", source).parent
        # The build's folder stays first: a sanitizer starts from its sitecustomize.
        return {"PYTHONPATH": f"{os.environ['PYTHONPATH']}{os.pathsep}{folder}"}

    def write_bars(self, bars, name="bars.csv", start="2024-01-01", period=timedelta(hours=1)):
        """Each bar is a price, (open, high, low, close), or those and a volume."""
        first = datetime.fromisoformat(start).replace(tzinfo=UTC)
        lines = ["timestamp,open,high,low,close,volume"]
        for row, bar in enumerate(bars):
            values = [*bar, 1000][:5] if isinstance(bar, tuple | list) else [bar] * 4 + [1000]
            stamp = f"{first + row * period:%Y-%m-%dT%H:%M:%SZ}"
            lines.append(",".join([stamp, *(repr(float(value)) for value in values)]))
        return self.write(name, "\n".join(lines) + "\n")

    def run_words(self, manifest, actions=None):
        """Each action is a value, a list for an array, or a dict of named parts."""
        words = ["run", self.write("manifest.json", manifest)]
        if actions is None:
            return words

        def columns(name, value):
            if isinstance(value, list | tuple):
                return {f"{name}[{i}]": item for i, item in enumerate(value)}
            return {name: value}

        rows = []
        for action in actions:
            parts = action if isinstance(action, dict) else {"action": action}
            rows.append({k: v for part in parts.items() for k, v in columns(*part).items()})
        lines = [rows[0].keys(), *(row.values() for row in rows)]
        text = "".join(",".join(map(str, line)) + "\n" for line in lines)
        return [*words, "--actions", self.write("actions.csv", text)]

    def play(self, manifest, actions=None, *options, signals=None, env=None):
        """Runs a manifest, on random actions if there are none, and returns the trace's rows."""
        chosen = ["--signals", ",".join(signals)] if signals else []
        self(*self.run_words(manifest, actions), "--trace", "trace.csv", *chosen, *options, env=env)
        return read_csv(self.folder / "trace.csv")

    def refusal(self, manifest, actions=None, *options):
        """The message of a run that must be refused as bad input."""
        return self(*self.run_words(manifest, actions), *options, expect=2).stderr
