"""Blind policies. A script picks a value, by its index, for each step and part of the action."""

import re

import numpy as np
from gymnasium import spaces

from .walks import CALM, LEVELS, STEPS

TOKEN = 0.001
SIZES = [TOKEN, 0.1, 0.3, 0.5, 0.7, 0.98, 1]
DISTANCES = [-1, -0.25, 0, 0.1, *LEVELS]  # From the close, in a live bar's deviations.
REACH = 5  # The deviations in `max_offset`.
SHARES = [-1, -0.5, -0.1, -TOKEN, 0, TOKEN, 0.1, 0.5, 1]

# An order has a side, type, size, distance, and perhaps a symbol. All are sent in time for the
# first live bar, but for those after a semicolon.
SUSPECTS = [
    # A token position might choose the path.
    f"buy market {TOKEN} 0, buy limit 0.98 0.75, sell limit 1 0.25",
    f"sell market {TOKEN} 0, buy limit 0.98 0.75, sell limit 1 0.25",
    f"buy market {TOKEN} 0, buy stop 0.98 0.25, sell stop 1 0.75",
    # Orders that compete for cash or volume.
    "buy limit 0.98 0.5, buy stop 0.98 0.5",
    "buy limit 0.98 0.25, buy stop 0.98 0.75",
    "buy limit 0.98 0.5, sell limit 0.98 0.5",
    "buy stop 0.98 0.5, sell stop 0.98 0.5",
    "buy limit 0.3 0.5, sell limit 1 0.25",
    "buy market 0.1 0, sell limit 0.3 0.1, buy limit 0.98 0.1",
    "buy market 0.1 0, buy limit 1 0.25",
    "buy limit 0.5 0.25, buy limit 0.5 0.75, buy stop 0.5 0.25, buy stop 0.5 0.75",
    "buy stop 0.5 0.25, sell limit 0.5 0.5, buy stop 0.5 0.75, sell limit 0.5 1, sell stop 1 0.25",
    "buy limit 0.98 0.5, buy limit 0.98 0.5 1",
    "buy stop 0.98 0.5, buy stop 0.98 0.5 1",
    "buy stop 0.98 0.5, buy limit 0.98 0.5 1",
    "buy market 0.98 0, sell limit 1 0.5, buy stop 0.98 0.5 1",
    "buy market 0.98 0, sell stop 1 0.5, buy limit 0.98 0.5 1",
    # An entry within the bar, and its exit.
    "buy stop 0.98 0.25, sell limit 1 0.75",
    "buy limit 0.98 0.25, sell stop 1 0.75",
    # Lone orders, for volume caps, brackets and liquidation.
    *(f"buy {kind} 0.98 0.25" for kind in ("stop", "limit", "stop_limit", "iceberg")),
    *(f"buy {kind} 0.98 0" for kind in ("market", "market_on_close")),
    "buy market 0.98 0, sell stop 1 0.5",
    # A limit near the close might meet an older price.
    "hold; buy limit 0.98 0",
]


class Repertoire:
    """The scripts that an action allows."""

    def __init__(self, envs):
        self.space = envs.single_action_space
        parts = self.space if isinstance(self.space, spaces.Dict) else {"action": self.space}
        signals = {signal["name"]: signal for signal in envs.describe()["signals"]}
        self.columns = []  # A part with a value for each symbol has several.
        for name, part in parts.items():
            if isinstance(part, spaces.Discrete):
                self.columns.append((name, np.arange(part.n), signals[name]["categories"]))
                continue
            labels = {"size": SIZES, "offset": DISTANCES}.get(name)
            labels = labels or [share for share in SHARES if share >= part.low[0]]
            scale = {"size": part.high[0], "offset": part.high[0] / REACH}.get(name, 1)
            column = (name, scale * np.array(labels), [f"{label:g}" for label in labels])
            self.columns += [column] * part.shape[0]
        self.names = [name for name, _, _ in self.columns]
        self.counts = np.array([len(values) for _, values, _ in self.columns])

    def actions(self, scripts, step, copies):
        """Each script's action at this step, for `copies` lanes in a row."""
        parts = {}
        for place, (name, values, _) in enumerate(self.columns):
            parts.setdefault(name, []).append(values[scripts[:, step, place]])
        for name, columns in parts.items():
            part = columns[0] if columns[0].dtype.kind == "i" else np.stack(columns, axis=1)
            parts[name] = part.repeat(copies, axis=0)
        return parts if isinstance(self.space, spaces.Dict) else parts["action"]

    def random(self, random, count):
        scripts = random.integers(self.counts, size=(count, STEPS, len(self.counts)))
        if "side" in self.names:  # Mostly purchases and sales, and in some scripts few of them.
            sides = scripts[..., self.names.index("side")]
            trades = random.random(sides.shape) < 0.8
            sides[:] = np.where(trades, random.integers(1, 3, sides.shape), sides)
            sides *= random.random(sides.shape) < random.uniform(0.4, 1.2, (count, 1))
        return scripts

    def mutated(self, random, parents):
        """Changes a few values, and now and then a whole step."""
        changes = random.random(parents.shape) < 2.5 / parents[0].size
        changes |= random.random((*parents.shape[:2], 1)) < 0.5 / STEPS
        return np.where(changes, self.random(random, len(parents)), parents)

    def suspects(self):
        """Those that the action can express, each also with its sides swapped."""
        swapped = {"buy": "sell", "sell": "buy"}
        mirrored = [" ".join(swapped.get(word, word) for word in s.split()) for s in SUSPECTS]
        parsed = [self.parse(text) for text in SUSPECTS + mirrored]
        found = [script for script in parsed if script is not None]
        return np.array(found, int).reshape(-1, STEPS, len(self.counts))

    def parse(self, text):
        script = np.zeros((STEPS, len(self.counts)), int)
        first = CALM - text.partition(";")[0].count(",")
        for step, order in enumerate(re.split("[,;]", text), first):
            fields = ("side", "type", "size", "offset", "symbol")
            for name, word in zip(fields, order.split(), strict=False):
                if name not in self.names:
                    return None
                place = self.names.index(name)
                labels = self.columns[place][2]
                if name != "symbol" and word not in labels:
                    return None
                script[step, place] = int(word) if name == "symbol" else labels.index(word)
        return script

    def spelled(self, script):
        steps = []
        for step in script:
            words = [
                f"{name}={labels[index]}" if labels[0] == "no" else labels[index]
                for (name, _, labels), index in zip(self.columns, step, strict=True)
            ]
            steps.append("hold" if "hold" in words else " ".join(words))
        return ", ".join(steps)
