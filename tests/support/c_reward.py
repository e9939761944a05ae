"""Compiles a reward in C from a few lines."""

import subprocess

from support.cli import ROOT

SOURCE = """
#include <envrack/envrack.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

%(above)s

static envrack_status create(const envrack_component* self, const envrack_host* host, void** out) {
  envrack_signal value = {.struct_size = sizeof value, .type = ENVRACK_F64};
  host->declare(host, &value);
  %(create)s
  return ENVRACK_OK;
}

static envrack_status step(const void* model, const envrack_lanes* lanes) {
  %(step)s
  return ENVRACK_OK;
}

static const envrack_component reward = {
    .struct_size = sizeof reward, .kind = ENVRACK_KIND_REWARD, .name = "%(name)s",
    .version = "%(version)s", .summary = "For a test", .state_revision = %(revision)d,
    .create = create, .step = step, %(fields)s};
ENVRACK_C_PLUGIN(&reward)
"""


def c_reward(cli, *, name="own", version="1", revision=0, above="", create="", step="", fields=""):
    """Writes own.so, and gives the entries by which a manifest uses it."""
    pieces = {"name": name, "revision": revision, "above": above, "create": create, "step": step}
    source = cli.write("own.c", SOURCE % (pieces | {"version": version, "fields": fields}))
    words = ["cc", "-shared", "-fPIC", f"-I{ROOT / 'sdk/include'}", source]
    subprocess.run([*words, "-o", cli.folder / "own.so"], check=True)
    return {"plugin_paths": ["own.so"], "reward": {"type": name}}
