"""A uint8 is a pixel where its bounds say so, a flag where it holds 0 or 1, and never misread."""

import subprocess

import envrack
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env
from support.cli import Cli, read_csv
from support.components import dice
from support.gym import assert_same, market
from support.releases import INCLUDE, RELEASES
from support.serving import Server, say

# Shows `value` in each element of its state, from the first step on.
SOURCE = r"""
#include <envrack/envrack.h>
#include <string.h>

static envrack_status create(const envrack_component* self, const envrack_host* host, void** made) {
  const envrack_signal image = {.struct_size = sizeof image,
                                .type = (envrack_type)host->parameter(host, "as")->number,
                                .flags = ENVRACK_SIGNAL_OBSERVED | ENVRACK_SIGNAL_FINITE,
                                .rank = 3, .shape = {2, 2, 3},
                                .high = host->parameter(host, "high")->number};
  *made = (void*)(size_t)host->parameter(host, "value")->number;
  host->declare(host, &image);
  return ENVRACK_OK;
}

static envrack_status step(const void* model, const envrack_lanes* lanes) {
  memset((uint8_t*)lanes->columns[0] + 12 * lanes->begin, (int)(size_t)model,
         12 * (lanes->end - lanes->begin));
  return ENVRACK_OK;
}

static const envrack_component lamp = {
    .struct_size = sizeof lamp, .kind = ENVRACK_KIND_FEATURE, .name = "lamp", .create = create,
    .step = step, .schema = "{\"properties\": {\"as\": {}, \"high\": {}, \"value\": {}}}"};
ENVRACK_C_PLUGIN(&lamp)
"""
FLAG, U8 = 5, 8
IMAGE = spaces.Box(0, 255, (2, 2, 3), np.uint8)


@pytest.fixture(scope="module")
def lamp(tmp_path_factory):
    cli = Cli(tmp_path_factory.mktemp("lamp"))
    source = cli.write("lamp.c", SOURCE)
    for name, include in (("now", INCLUDE), ("first", RELEASES[0] / "frozen" / "include")):
        words = ["cc", "-shared", "-fPIC", "-I", include, source, "-o", cli.folder / f"{name}.so"]
        subprocess.run(words, check=True)

    def manifest(kind, high, value, built="now"):
        entry = {"type": "lamp", "as": kind, "high": high, "value": value}
        return market(plugin_paths=[str(cli.folder / f"{built}.so")], features={"lamp": entry})

    return manifest


def first_step(manifest, **options):
    env = envrack.make(manifest, **options)
    env.reset(seed=0)
    return env, env.step(1)[0]


@pytest.mark.parametrize(
    ("kind", "high", "built"), [(U8, 0, "now"), (FLAG, 255, "now"), (FLAG, 255, "first")]
)
def test_an_image_reaches_gymnasium_as_bytes(lamp, kind, high, built):
    env, observation = first_step(lamp(kind, high, 200, built))
    assert env.observation_space["lamp"] == IMAGE
    assert_same(observation["lamp"], np.full((2, 2, 3), 200, np.uint8))
    snapshot = env.snapshot()
    assert b"flag[2,2,3]" in snapshot, "as the first release stored it"
    assert not env.reset()[0]["lamp"].any()
    assert_same(env.restore(snapshot), observation)


def test_flags_stay_booleans(lamp):
    assert_same(first_step(lamp(FLAG, 0, 1))[1]["lamp"], np.ones((2, 2, 3), bool))


@pytest.mark.parametrize("built", ["first", "now"])
def test_a_pixel_among_flags_runs_as_it_did_with_one_notice(lamp, built, cli, caplog):
    env, observation = first_step(lamp(FLAG, 0, 3, built), flatten=True)
    assert observation.tolist() == env.step(1)[0].tolist() == [3] * 12
    (notice,) = caplog.messages
    assert "lamp[0] is 3" in notice and "low 0 and high 255" in notice
    manifest = cli.write("manifest.json", lamp(FLAG, 0, 3, built))
    assert cli("run", manifest, "--lanes", 3000).stderr.count("low 0 and high 255") == 1
    assert "holds 3" in cli("check", manifest, expect=1).stdout


def test_traces_and_checks_take_an_image(lamp, cli):
    manifest = cli.write("manifest.json", lamp(U8, 0, 200))
    cli("run", manifest, "--trace", "trace.csv", "--signals", "lamp")
    assert [row["lamp[11]"] for row in read_csv(cli.folder / "trace.csv")[:2]] == [0, 200]
    cli("check", manifest)
    assert "lamp" in cli("check", manifest, "--set", "features.lamp.high=99", expect=1).stdout


def test_a_server_sends_an_image_as_whole_numbers(lamp, cli):
    with Server(cli.write("manifest.json", lamp(U8, 0, 200))) as server, server.socket() as socket:
        say(socket, "reset")
        image = say(socket, "step", action=1)["observation"]["lamp"]["values"]
    assert_same(image, [[[200] * 3] * 2] * 2)


@pytest.mark.parametrize("flatten", [False, True])
def test_a_python_image_in_every_form(flatten):
    check_env(envrack.make(dice(), flatten=flatten), skip_render_check=True)
    envs = envrack.make_vec(dice(), 3, flatten=flatten, autoreset_mode="same_step")
    envs.reset(seed=0)
    while "final_obs" not in (info := envs.step([1, 1, 1])[4]):
        pass
    last = info["final_obs"][info["_final_obs"]][0]
    if flatten:
        assert last.tolist() == [7, *range(210, 234)]
        assert envs.single_observation_space.high[1:].tolist() == [255] * 24
    else:
        assert_same(last["image"], np.arange(210, 234, dtype=np.uint8).reshape(2, 4, 3))


def test_a_python_feature_reads_an_image_and_keeps_private_bytes_opaque(lamp):
    class Brightest(envrack.Component):
        def create(self, setup):
            self.image = setup.input("lamp", np.uint8)
            self.out = setup.observation(dtype=np.uint8)
            setup.state("notes", np.uint8, 5)

        def observe(self, lanes):
            lanes[self.out] = lanes[self.image].max(axis=(1, 2, 3))

    env, observation = first_step(lamp(U8, 0, 200), set={"features.most": Brightest()})
    assert observation["most"].tolist() == [200] and env.signal("most") == 200
    assert b"bytes[5]" in env.snapshot()
