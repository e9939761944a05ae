"""The env of dated.cpp, on 400 hours from the start of 2020. Its reward is its action."""

import subprocess
import tempfile
from functools import cache
from pathlib import Path

from support.cli import ROOT


@cache
def _compiled():
    folder = tempfile.TemporaryDirectory()
    words = ["c++", "-std=c++20", "-shared", "-fPIC", f"-I{ROOT / 'sdk/include'}"]
    source = Path(__file__).with_suffix(".cpp")
    subprocess.run([*words, source, "-o", Path(folder.name, "dated.so")], check=True)
    return folder


def dated(**parameters):
    return {
        "envrack": 1,
        "plugin_paths": [_compiled().name],
        "data": {"bars": {"type": "synthetic", "rows": 400}},
        "env": {"type": "dated", **parameters},
        "reward": {"type": "formula", "expression": "action"},
    }
