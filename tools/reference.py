"""Writes docs/reference/parameters from the components: python tools/reference.py ENVRACK

Parameters come from each component's schema, and signals from the manifests in examples/manifests.
"""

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
KINDS = ["source", "env", "action", "exchange", "feature", "reward", "policy"]
NOTICE = "<!-- Written by ./dev reference. To change it, change the component. -->"
INTRODUCTION = """\
# Component reference

Every shipped component, with its parameters and signals. `envrack describe NAME` shows the same for
any plugin, and `envrack describe MANIFEST` the signals of your own manifest.

- A dotted name is a key of a nested object, and is required only if that object is given. `[]`
  stands for each item of a list. [Every entry](../manifest.md#entries) takes a few more keys.
- **Swap** says what a [swap](../swapping.md#what-carries-over) that changes the parameter does: it
  `keeps` the component's state (unless the state's shape changes), `restarts` it, or is `refused`.
- Signals are those of the example manifest that is named, and other parameters may give other
  signals and shapes. `KEY` is a feature's key in the manifest, and `NAME` a reward term's name."""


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


def bounds(schema: Json) -> str:
    if "minimum" in schema and "maximum" in schema:
        return f" from {schema['minimum']} to {schema['maximum']}"
    signs = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
    return " and".join(f" {sign} {schema[key]}" for key, sign in signs.items() if key in schema)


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


def table(header: Row, rows: list[Row]) -> str:
    lines = [
        "| " + " | ".join(cell.replace("|", r"\|") for cell in r) + " |" for r in [header, *rows]
    ]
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


def signal_row(signal: Json, entry: Json) -> Row:
    section, _, key = signal["writer"].partition(".")
    name = signal["name"]
    if section == "features":
        name = re.sub(f"^{re.escape(key)}(?=_|$)", "KEY", name)
    elif section == "reward" and name == f"reward.{entry['name']}":
        name = "reward.NAME"
    form = f"{signal['type']}{signal['shape'] or ''}"
    return [f"`{name}`", f"`{form}`", ", ".join(signal["flags"]), prose(signal["description"])]


def example_signals(envrack: Path) -> dict[tuple[str, str], dict[str, list[Row]]]:
    """The signals that each component writes in each example, by its kind and name."""
    found: dict[tuple[str, str], dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    examples = (ROOT / "examples" / "manifests").glob("*.json")
    for path in sorted(examples, key=lambda path: (path.stem != "trading", path.name)):
        described = ask(envrack, "describe", path)
        for signal in described["signals"]:
            section, _, key = signal["writer"].partition(".")
            entry = described["manifest"].get(section, {"type": "host"})
            if key:
                entry = entry[int(key) if isinstance(entry, list) else key]
            kind = {"data": "source", "features": "feature"}.get(section, section)
            found[kind, entry["type"]][path.name].append(signal_row(signal, entry))
    return found


def signal_tables(examples: dict[str, list[Row]]) -> Iterator[str]:
    """The signals of the example that has the most, and then what the others add."""
    shown: set[str] = set()
    for example, rows in sorted(examples.items(), key=lambda item: -len(item[1])):
        if new := {row[0]: row for row in reversed(rows) if row[0] not in shown}:
            link = f"[{example}](../../../examples/manifests/{example})"
            yield f"{'Further signals' if shown else 'Signals'} in {link}:"
            yield table(["Signal", "Type", "Flags", "Meaning"], [*new.values()][::-1])
            shown |= new.keys()


def pages(envrack: Path) -> dict[str, str]:
    """The text of each file of the reference, by its name."""
    components = sorted(shipped_components(envrack), key=lambda one: one["name"])
    signals = example_signals(envrack)
    parts = {"README.md": [INTRODUCTION]}
    for kind in KINDS:
        plural = re.sub("y$", "ie", kind) + "s"
        title, file = plural.title(), f"{plural}.md"
        parts[file] = [f"# {title}", "The [index](README.md) says how to read these tables."]
        index = []
        for one in (one for one in components if one["kind"] == kind):
            name, summary = one["name"], prose(one["summary"].removesuffix(".")) + "."
            index.append([f"[`{name}`]({file}#{name})", summary])
            parts[file] += [f"## {name}", f"{summary} Version {one['version']}."]
            parts[file] += [parameter_table(one), *signal_tables(signals[kind, name])]
        parts["README.md"] += [f"## {title}", table(["Type", "Summary"], index)]
    parts["README.md"] += ["## The host's own signals", *signal_tables(signals["host", "host"])]
    return {file: "\n\n".join([NOTICE, *texts]) + "\n" for file, texts in parts.items()}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file, text in pages(Path(sys.argv[1])).items():
        (FOLDER / file).write_text(text, encoding="utf-8")
