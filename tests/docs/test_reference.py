"""The reference, and the JSON that the other pages show, agree with the components' schemas."""

import json
import runpy
from types import SimpleNamespace

import pytest
from support.cli import ENVRACK, ROOT
from support.markdown import PAGES, blocks

reference = SimpleNamespace(**runpy.run_path(str(ROOT / "tools" / "reference.py")))
ENTRY_KEYS = {"type", "version", "inputs", "observe", "name", "weight"}


@pytest.fixture(scope="module")
def components():
    return reference.shipped_components(ENVRACK)


def objects_in(text):
    """Every object, at any depth, of some whole values or of some members of an object."""
    found = []
    decoder = json.JSONDecoder(object_hook=lambda value: found.append(value) or value)
    rest = text if text.startswith("{") else f"{{{text}}}"
    while rest := rest.strip():
        rest = rest[decoder.raw_decode(rest)[1] :]
    return found


def test_the_reference_is_up_to_date():
    stored = {path.name: path.read_text(encoding="utf-8") for path in reference.FOLDER.iterdir()}
    assert stored == reference.pages(ENVRACK), "run ./dev reference"


def test_every_parameter_has_a_description(components):
    described = {
        f"{component['kind']} {component['name']}: {found.name}": found.schema.get("description")
        for component in components
        for found in reference.parameters(component["parameters"], component["parameters"])
    }
    assert described["env conformer: molecules[].smiles"], "the walk reaches lists and references"
    assert [name for name, description in described.items() if not description] == []


def test_the_entries_that_pages_show_have_only_real_parameters(components):
    known = {}
    for component in components:  # Kinds may share a name.
        keys = component["parameters"].get("properties", {})
        known[component["name"]] = known.get(component["name"], ENTRY_KEYS) | keys.keys()
    entries = [
        (block.place, entry)
        for page in PAGES
        for block in blocks(page)
        if block.language == "json"
        for entry in objects_in(block.text)
        if entry.get("type") in known
    ]
    unknown = [(at, key) for at, entry in entries for key in entry.keys() - known[entry["type"]]]
    assert entries and unknown == []
