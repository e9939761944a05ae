"""`envrack schema` agrees with the host on what a manifest may say."""

import copy
import json
import re

import pytest
from jsonschema import Draft7Validator
from support.c_reward import c_reward
from support.cli import ROOT, Cli, trading


@pytest.fixture(scope="module")
def schema(tmp_path_factory):
    return json.loads(Cli(tmp_path_factory.mktemp("schema"))("schema").stdout)


def test_it_is_draft_7_and_its_references_resolve(schema):
    Draft7Validator.check_schema(schema)
    for reference in re.findall(r'"\$ref": "#/(.*?)"', json.dumps(schema)):
        found = schema
        for step in reference.split("/"):
            found = found[step]


def objects_in(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from objects_in(part)


def test_every_example_and_template_is_valid_and_no_misspelling_of_one(schema):
    patterns = ("examples/**/manifest*.json", "examples/manifests/*.json", "sdk/templates/*/*.json")
    paths = [path for pattern in patterns for path in ROOT.glob(pattern)]
    assert len(paths) > 30
    validator = Draft7Validator(schema)
    for path in paths:
        manifest = json.loads(path.read_text())
        errors = list(validator.iter_errors(manifest))
        if "plugin_paths" in manifest:  # Its own plugin is not built here.
            leaves = [leaf for error in errors for leaf in error.context or [error]]
            assert {leaf.validator for leaf in leaves} <= {"enum", "type"}, path
            continue
        assert not errors, f"{path}: {errors[0].message}"
        assert validator.is_valid(manifest | {"extends": "base.json"}), path
        for entry in (part for part in objects_in(manifest) if "type" in part):
            entry["misspelt"] = 1
            assert not validator.is_valid(manifest), f"{path}: {entry}"
            del entry["misspelt"]


WHOLE = trading(
    data={"bars": {"type": "synthetic", "rows": 100}},
    reward={"type": "sharpe"},
    env={"type": "trading", "episode": {"steps": 5}},
)


@pytest.mark.parametrize(
    ("changes", "valid"),
    [
        ({"$schema": "x", "exchange": {"fee": 0.002}}, True),
        ({"exchange": {"fee": None}, "features": {"account": None}, "reward": None}, True),
        ({"env": {"episode": {"steps": None}}}, True),
        ({"reward": [{"type": "pnl", "weight": 2, "name": "x"}]}, True),
        ({"guard": {"isolate": [], "timeout": "2s", "on_failure": "revert"}}, True),
        ({"requires": {"reward:sharpe": {"version": ">=1", "install": "x"}}}, True),
        ({"exchange": {"fe": 0.002}}, False),
        ({"exchange": {"fee": "high"}}, False),
        ({"env": {"episode": {"step": 9}}}, False),
        ({"reward": {"type": "sharpe", "windw": 20}}, False),
        ({"reward": {"type": "sharp"}}, False),
        ({"reward": [{"weight": 2}]}, False),
        ({"action": {"observe": False}}, False),
        ({"guard": {"on_failure": "ignore"}}, False),
        ({"requires": {"reward:sharpe": {"versions": "1"}}}, False),
        ({"rewards": {}}, False),
    ],
    ids=str,
)
def test_it_judges_a_partial_manifest_as_the_host_does(cli, schema, changes, valid):
    cli.write("base.json", WHOLE)
    manifest = {"extends": "base.json"} | changes
    assert Draft7Validator(schema).is_valid(manifest) == valid
    cli("describe", cli.write("m.json", manifest), expect=0 if valid else 2)


def test_a_whole_manifest_needs_its_env_and_its_types(schema):
    validator = Draft7Validator(schema)
    assert validator.is_valid(WHOLE)
    assert not validator.is_valid(trading(env=None))
    assert not validator.is_valid(WHOLE | {"exchange": {"fee": 0.002}})


def test_it_has_the_plugins_of_a_manifest(cli):
    own = {
        "definitions": {"point": {"type": "object", "properties": {"x": {"type": "number"}}}},
        "properties": {"at": {"$ref": "#/definitions/point"}, "n": {"default": 1}},
        "required": ["at", "n"],
    }
    manifest = WHOLE | c_reward(cli, fields=f".schema = {json.dumps(json.dumps(own))}")
    schema = json.loads(cli("schema", cli.write("m.json", manifest)).stdout)
    for at, valid in (({"x": 1}, True), ({"y": 1}, False), (None, False)):
        tried = copy.deepcopy(manifest)
        tried["reward"] |= {"at": at} if at else {}
        assert Draft7Validator(schema).is_valid(tried) == valid
        cli("describe", cli.write("m.json", tried), expect=0 if valid else 2)


@pytest.mark.parametrize("section", ["", "guard"])
def test_it_offers_the_keys_that_the_host_allows(cli, schema, section):
    unknown = {section: {"x": 1}} if section else {"x": 1}
    allowed = cli.refusal(WHOLE | unknown).partition("Allowed: ")[2].strip().split(", ")
    offered = schema["else"]["properties"][section] if section else schema
    assert set(allowed) == set(offered["properties"])
