"""The tests need every optional part. This says which one a build has left out, and why."""

import json

from support.cli import BUILD


def test_no_optional_plugin_was_left_out(cli):
    built = {f"{one['kind']}:{one['name']}" for one in json.loads(cli("list", "--json").stdout)}
    notes = [path.read_text().splitlines() for path in BUILD.glob("lib/envrack/plugins/*.absent")]
    assert notes
    assert {name: advice for names, advice in notes for name in set(names.split()) - built} == {}
