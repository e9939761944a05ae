"""Writes docs/reference/parameters from the components: python tools/reference.py ENVRACK

Parameters come from each component's schema. Example entries and signals come from the manifests in
examples/manifests.
"""

import html
import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]
Row = list[str]

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "docs" / "reference" / "parameters"
WIDTH = 100  # Of an example's lines.
NOTICE = "<!-- Written by ./dev reference. To change it, change the component. -->"
KINDS = {
    "source": "A source makes a table of data.",
    "env": "An env keeps the clock, and starts and ends episodes.",
    "action": "An action turns the agent's choice into what the env or the exchange takes.",
    "exchange": "An exchange fills orders and keeps the account, or is a gate in front of one.",
    "feature": "A feature computes a part of the observation.",
    "reward": "A reward computes what a step pays.",
    "policy": "A policy plays the agent.",
}
KIND_OF_SECTION = {"data": "source", "features": "feature"}  # The others are named for their kind.

# The page under docs/reference that explains each component.
EXPLAINED_IN = {
    "data.md#price-bars": ["source:bars"],
    "data.md#other-tables": ["source:table"],
    "data.md#generated-data": ["source:synthetic"],
    "components/derived.md": ["source:derived"],
    "live.md#live-data": ["source:replay"],
    "venues/alpaca.md": ["source:alpaca_bars", "exchange:alpaca"],
    "venues/binance.md": ["source:binance_bars", "exchange:binance"],
    "venues/ccxt.md": ["source:ccxt_bars", "exchange:ccxt"],
    "components/trading.md": ["env:trading", "exchange:simulated"],
    "components/trading.md#actions": ["action:levels", "action:continuous", "action:hold_buy_sell"],
    "components/orders.md#the-action-order": ["action:order"],
    "components/orders.md#brackets": ["action:bracket"],
    "components/instruments.md#portfolios": ["action:weights"],
    "components/instruments.md#futures": ["source:front_month"],
    "components/instruments.md#options": ["source:options", "feature:greeks"],
    "components/order-book.md": ["exchange:order_book"],
    "components/gates.md#limits": ["exchange:limits"],
    "components/gates.md#pattern_day_trader": ["exchange:pattern_day_trader"],
    "components/features.md#window": ["feature:window"],
    "components/features.md#indicators": ["feature:indicators"],
    "components/features.md#sentiment": ["feature:sentiment"],
    "components/features.md#order_book": ["feature:order_book"],
    "components/features.md#calendar": ["feature:calendar"],
    "components/features.md#account": ["feature:account"],
    "components/features.md#working_orders": ["feature:working_orders"],
    "components/formulas.md#the-feature-formula": ["feature:formula"],
    "components/rewards.md#built-in-rewards": [
        "reward:pnl",
        "reward:log_return",
        "reward:sharpe",
        "reward:sortino",
        "reward:differential_sharpe",
        "reward:drawdown_penalty",
    ],
    "components/rewards.md#beating-a-benchmark": ["reward:excess_return"],
    "components/rewards.md#your-own-as-a-formula": ["reward:formula"],
    "components/rewards.md#the-feature-performance": ["feature:performance"],
    "components/policies.md#the-trading-policies": [
        "policy:buy_and_hold",
        "policy:equal_weight",
        "policy:momentum",
        "policy:mean_reversion",
    ],
    "components/policies.md#formula": ["policy:formula"],
    "trained-policies.md": ["policy:trained"],
    "check.md": ["feature:books_audit", "feature:leak_audit"],
    "components/relative-alpha.md": ["env:relative_alpha", "reward:relative_alpha"],
    "components/conformer.md": ["env:conformer"],
    "components/conformer.md#actions": ["action:torsion_bins", "action:torsion_angles"],
    "components/conformer.md#features": ["feature:torsions", "feature:molecular_graph"],
    "components/conformer.md#rewards": [
        "reward:energy_threshold",
        "reward:gibbs",
        "reward:gibbs_pruned",
    ],
}
INTRODUCTION = """\
# Component reference

These pages list every shipped component, with its parameters and signals. The command line shows
the same for any plugin:

```sh
envrack list                  # every component that can be found
envrack describe simulated    # one component's parameters
```

`envrack describe MANIFEST` lists the signals of your own manifest.

## Reading a table of parameters

- `episode.steps` is the key `steps` within the object `episode`. If it is marked as required, that
  holds only when you give the object.
- `[]` stands for each item of a list, and `*` for each key of an object.
- Times and durations are text, such as `2021-03-12` and `4h`. [Values](../manifest.md#values) has
  their forms.
- [Every entry](../manifest.md#entries) takes a few more keys, such as `version` and `inputs`.

The column **Swap** says what happens if you [change the parameter during a
run](../swapping.md#what-carries-over):

| Swap | The change |
|---|---|
| keeps | Is accepted, and the component keeps its state, unless that state changes its shape. |
| restarts | Is accepted, and the component starts afresh. |
| refused | Is not accepted. |

## Reading a table of signals

A signal is a named value that a component writes, and that formulas and other components can read.
The tables show those of the example manifest that they name. Other parameters may give other
signals and shapes.

`KEY` stands for a feature's key in the manifest. Every reward also writes its unweighted value to
`reward.NAME`, where `NAME` is the term's name.

| Flag | The signal |
|---|---|
| action | Is a part of the action. |
| observed | Is a part of the observation. |
| info | Is in each step's `info`. |
| result | Is reported when an episode ends. |
| setting | Is written by you, and takes effect at the next reset. |
| terminates, truncates | Ends the episode when it is raised. |
| level_free | Gives no price level away, so [a server](../serving.md) need not hide it. |"""


class Example(NamedTuple):
    """A component's entry in one of the example manifests."""

    file: str
    section: str
    type: str
    held: Any  # What to show of the section. A gate comes with its venue, since it needs one.


class Parameter(NamedTuple):
    name: str
    schema: Json
    required: bool
    harmless: bool


def ask(envrack: Path, *words: str | Path) -> Any:
    return json.loads(subprocess.check_output([envrack, *words, "--json"]))


def shipped_components(envrack: Path) -> list[Json]:
    prefix = envrack.resolve().parents[1]
    listed = [one for one in ask(envrack, "list") if prefix in Path(one["path"]).parents]
    return [ask(envrack, "describe", f"{one['kind']}:{one['name']}") for one in listed]


def resolved(schema: Json, root: Json) -> Json:
    if "$ref" not in schema:
        return schema
    target = root
    for key in schema["$ref"].split("/")[1:]:
        target = target[key]
    return target | schema


def branches(schema: Json) -> list[Json]:
    return [*schema.get("anyOf", []), *schema.get("oneOf", [])]


def parameters(
    schema: Json, root: Json, at: str = "", harmless: bool = False
) -> Iterator[Parameter]:
    """Every named parameter at any depth, with each parent before its children."""
    schema = resolved(schema, root)
    for key, written in schema.get("properties", {}).items():
        child = resolved(written, root)
        name = f"{at}.{key}".lstrip(".")
        free = harmless or child.get("x-harmless", False)
        yield Parameter(name, child, key in schema.get("required", []), free)
        yield from parameters(child, root, name, free)
    for keyword, step in ("items", "[]"), ("additionalProperties", ".*"):
        if isinstance(schema.get(keyword), dict):
            yield from parameters(schema[keyword], root, at + step, harmless)
    for branch in branches(schema):
        yield from parameters(branch, root, at, harmless)


def code(value: Any) -> str:
    return f"`{json.dumps(value, ensure_ascii=False)}`"


def prose(text: str) -> str:
    """Text in which Markdown acts on nothing but backticks."""
    return re.sub(r"[\\*<]|(?<!\w)_|\](?=\()", r"\\\g<0>", text)


def number(value: float) -> str:
    """With no long run of zeros, as in 1e12."""
    exact = (
        f"{value:g}" if isinstance(value, float) and float(f"{value:g}") == value else str(value)
    )
    return re.sub(r"e\+?(-?)0?", r"e\1", exact)


def bounds(schema: Json) -> str:
    if "minimum" in schema and "maximum" in schema:
        return f" from {number(schema['minimum'])} to {number(schema['maximum'])}"
    signs = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
    return " and".join(f" {signs[key]} {number(schema[key])}" for key in signs if key in schema)


def how_many(schema: Json, of: str) -> str:
    least, most = schema.get(f"min{of}", 0), schema.get(f"max{of}")
    if most is None:
        return f"{least} or more" if least else ""
    return str(most) if least == most else f"{least} to {most}"


def of_type(kind: str, schema: Json, root: Json) -> str:
    if kind in ("integer", "number"):
        return kind + bounds(schema)
    if kind == "string":
        length = f" of {how_many(schema, 'Length')} characters" if "maxLength" in schema else ""
        return "text" + length + (f" matching `{schema['pattern']}`" if "pattern" in schema else "")
    if kind == "array":
        count = [how_many(schema, "Items"), "distinct" * schema.get("uniqueItems", False)]
        item = f"({allowed(schema['items'], root)})" if "items" in schema else "values"
        return " ".join(filter(None, ["list of", *count, item]))
    if kind == "object" and isinstance(schema.get("additionalProperties"), dict):
        return f"object of ({allowed(schema['additionalProperties'], root)})"
    return kind


def allowed(schema: Json, root: Json) -> str:
    """The values that a schema takes, in words."""
    schema = resolved(schema, root)
    if "enum" in schema:
        return ", ".join(map(code, schema["enum"]))
    kinds = schema.get("type", [])
    choices = [
        of_type(kind, schema, root) for kind in ([kinds] if isinstance(kinds, str) else kinds)
    ]
    choices = choices or [allowed(branch, root) for branch in branches(schema)]
    return re.sub(r"\((\w+)\)", r"\1", ", or ".join(choices)) or "anything"


def cell(text: str) -> str:
    """A bar becomes an entity, since MkDocs would show the backslash that GitHub needs in code."""
    parts = text.split("`")
    for at in range(1, len(parts), 2):
        has_bar = "|" in parts[at]
        parts[at] = f"<code>{html.escape(parts[at], False)}</code>" if has_bar else f"`{parts[at]}`"
    return "".join(parts).replace("|", "&#124;")


def table(header: Row, rows: list[Row]) -> str:
    lines = ["| " + " | ".join(map(cell, row)) + " |" for row in [header, *rows]]
    return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]])


def parameter_table(component: Json) -> str:
    root, kind = component["parameters"], component["kind"]
    otherwise = "restarts" if kind in ("feature", "reward", "policy") else "refused"
    rows = [["Parameter", "Takes", "Default", "Swap", "Meaning"]]
    for name, schema, required, harmless in parameters(root, root):
        has_default = "default" in schema and schema["default"] != {}
        default = "required" if required else code(schema["default"]) if has_default else ""
        swap = "keeps" if harmless else otherwise
        meaning = prose(schema.get("description", ""))
        rows.append([f"`{name}`", allowed(schema, root), default, swap, meaning])
    if kind == "source":  # It has no state: what a swap does depends on who reads its table.
        rows = [row[:3] + row[4:] for row in rows]
    return table(rows[0], rows[1:]) if rows[1:] else "It takes no parameters."


def example_manifests() -> list[Path]:
    """The plainest comes first."""
    paths = (ROOT / "examples" / "manifests").glob("*.json")
    return sorted(paths, key=lambda path: (path.stem != "trading", path.name))


def manifest_link(file: str) -> str:
    return f"[{file}](../../../examples/manifests/{file})"


def entries_of(path: Path) -> Iterator[Example]:
    for section, held in json.loads(path.read_text(encoding="utf-8")).items():
        if section in KIND_OF_SECTION:
            for key, entry in held.items():
                yield Example(path.name, section, entry["type"], {key: entry})
        elif section in KINDS:
            for entry in held if isinstance(held, list) else [held]:
                part = held if section == "exchange" else entry
                yield Example(path.name, section, entry["type"], part)


def example_entries() -> dict[tuple[str, str], Example]:
    """For a component's kind and name: its entry in the example of that name, or else the first."""
    found: dict[tuple[str, str], Example] = {}
    examples = [example for path in example_manifests() for example in entries_of(path)]
    for example in sorted(examples, key=lambda one: one.file != f"{one.type}.json"):
        kind = KIND_OF_SECTION.get(example.section, example.section)
        found.setdefault((kind, example.type), example)
    return found


def member(key: str, value: Any, indent: str = "") -> str:
    """A key and its value in JSON. An object or a list that is too wide gets a line an item."""
    start = f"{indent}{json.dumps(key)}: " if key else indent
    line = start + json.dumps(value, ensure_ascii=False)
    if len(line) < WIDTH or not isinstance(value, dict | list):
        return line
    is_object = isinstance(value, dict)
    items = value.items() if isinstance(value, dict) else [("", item) for item in value]
    inner = ",\n".join(member(name, item, indent + "  ") for name, item in items)
    opening, closing = "{}" if is_object else "[]"
    return f"{start}{opening}\n{inner}\n{indent}{closing}"


def shown(example: Example) -> str:
    return f"```json\n{member(example.section, example.held)}\n```"


def explanation(kind: str, name: str) -> str:
    """A link to the hand-written page on a component, under that page's title."""
    for target, components in EXPLAINED_IN.items():
        if f"{kind}:{name}" in components:
            page = (FOLDER.parent / target.partition("#")[0]).read_text(encoding="utf-8")
            return f"[{page.splitlines()[0].removeprefix('# ')}](../{target})"
    raise SystemExit(f"no page explains {kind}:{name}; add it to EXPLAINED_IN in {__file__}")


def signal_row(signal: Json) -> Row:
    section, _, key = signal["writer"].partition(".")
    name = signal["name"]
    if section == "features":
        name = re.sub(f"^{re.escape(key)}(?=_|$)", "KEY", name)
    form = f"{signal['type']}{signal['shape'] or ''}"
    return [f"`{name}`", f"`{form}`", ", ".join(signal["flags"]), prose(signal["description"])]


def example_signals(envrack: Path) -> dict[tuple[str, str], dict[str, list[Row]]]:
    """The signals that each component writes in each example, by its kind and name."""
    found: dict[tuple[str, str], dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for path in example_manifests():
        described = ask(envrack, "describe", path)
        for signal in described["signals"]:
            section, _, key = signal["writer"].partition(".")
            entry = described["manifest"].get(section, {"type": "host"})
            if key:
                entry = entry[int(key) if isinstance(entry, list) else key]
            if section == "reward" and signal["name"] == f"reward.{entry['name']}":
                continue  # Every reward has one, which the introduction says.
            kind = KIND_OF_SECTION.get(section, section)
            found[kind, entry["type"]][path.name].append(signal_row(signal))
    return found


def signal_tables(examples: dict[str, list[Row]]) -> Iterator[str]:
    """The signals of the example that has the most, and then what the others add."""
    listed: set[str] = set()
    for example, rows in sorted(examples.items(), key=lambda item: -len(item[1])):
        if new := {row[0]: row for row in reversed(rows) if row[0] not in listed}:
            yield f"{'Further signals' if listed else 'Signals'} in {manifest_link(example)}:"
            yield table(["Signal", "Type", "Flags", "Meaning"], [*new.values()][::-1])
            listed |= new.keys()


def summary(component: Json) -> str:
    return prose(component["summary"].removesuffix(".")) + "."


def component_section(component: Json, example: Example | None) -> Iterator[str]:
    yield f"## {component['name']}"
    yield summary(component)
    notes = [f"See {explanation(component['kind'], component['name'])} for how it works."]
    if example:
        yield shown(example)
        notes.insert(0, f"That is from {manifest_link(example.file)}.")
    yield "\n".join([*notes, f"This is version {component['version']}."])
    yield parameter_table(component)


def page_start(title: str, kind: str, example: Example, names: list[str]) -> Iterator[str]:
    yield f"# {title}"
    yield f"{KINDS[kind]} This one is from {manifest_link(example.file)}:"
    yield shown(example)
    yield "On this page: " + ", ".join(f"[`{name}`](#{name})" for name in names) + "."
    yield "The [index](README.md) says how to read the tables."


def pages(envrack: Path) -> dict[str, str]:
    """The text of each file of the reference, by its name."""
    components = sorted(shipped_components(envrack), key=lambda one: one["name"])
    entries, signals = example_entries(), example_signals(envrack)
    order = [path.name for path in example_manifests()]
    parts = {"README.md": [INTRODUCTION]}
    for kind in KINDS:
        plural = re.sub("y$", "ie", kind) + "s"
        title, file = plural.title(), f"{plural}.md"
        named = {one["name"]: one for one in components if one["kind"] == kind}
        examples = [example for (of, _), example in entries.items() if of == kind]
        plainest = min(examples, key=lambda example: order.index(example.file))
        parts[file] = [*page_start(title, kind, plainest, [*named])]
        for name, one in named.items():
            parts[file] += component_section(one, entries.get((kind, name)))
            parts[file] += signal_tables(signals[kind, name])
        index = [[f"[`{name}`]({file}#{name})", summary(one)] for name, one in named.items()]
        parts["README.md"] += [f"## {title}", table(["Type", "Summary"], index)]
    parts["README.md"] += ["## The host's own signals", *signal_tables(signals["host", "host"])]
    return {file: "\n\n".join([NOTICE, *texts]) + "\n" for file, texts in parts.items()}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file, text in pages(Path(sys.argv[1])).items():
        (FOLDER / file).write_text(text, encoding="utf-8")
