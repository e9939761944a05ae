"""Every example manifest passes `envrack check`."""

import json

import pytest
from support.cli import ROOT

EXAMPLES = sorted((ROOT / "examples" / "manifests").rglob("*.json"))


def test_there_are_examples():
    assert EXAMPLES


@pytest.mark.parametrize("manifest", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_passes(cli, manifest):
    checks = json.loads(cli("check", manifest, "--json").stdout)["checks"]
    verdicts = {line["check"]: line for line in checks}
    external = "world outside" in verdicts["compose"]["detail"]
    assert external or verdicts["outputs"]["status"] == "ok"
    assert verdicts.get("leaks", {}).get("status") != "warning", verdicts["leaks"]["detail"]
    if "exchange" in json.loads(manifest.read_text()) and not external:
        assert verdicts["audit"]["status"] == "ok", verdicts["audit"]["detail"]
