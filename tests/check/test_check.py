"""Each check is proved by a plugin with the fault that it is there to catch."""

import json
import platform
import shutil

import pytest
from support.cli import BUILD

PLUGINS = BUILD / "test-plugins" / "check"


def walk(fault="none", env="walk"):
    return {
        "envrack": 1,
        "plugin_paths": [str(PLUGINS / "faults.so")],
        "data": {"bars": {"type": "synthetic", "rows": 300}},
        "env": {"type": env, "fault": fault},
        "reward": {"type": "pnl"},
    }


def lines(cli, target, *options, expect=0):
    if isinstance(target, dict):
        target = cli.write("checked.json", target)
    report = json.loads(cli("check", target, "--json", *options, expect=expect).stdout)
    assert report["passed"] == (expect == 0)
    return report["checks"]


def having(status, found):
    return {line["check"]: line["detail"] for line in found if line["status"] == status}


@pytest.mark.parametrize("habit", ["none", "picky", "chatty"])
def test_a_sound_env_passes_every_check(cli, habit):
    found = lines(cli, walk(habit))
    assert len(found) == 16
    assert {line["check"] for line in found if line["status"] != "ok"} <= {"vectors"}


@pytest.mark.parametrize(
    ("fault", "check", "words"),
    [
        ("crash_in_create", "compose", "crashed"),
        ("crash", "outputs", "crashed"),
        ("exit", "outputs", "exited"),
        ("error", "outputs", "no good"),
        ("nan", "outputs", "'view' of env (walk) holds nan"),
        ("out_of_bounds", "outputs", "holds -1"),
        ("overrun", "outputs", "outside its declared shape"),
        ("endless", "episodes", "none ended"),
        ("huge_reward", "rewards", "reward.pnl"),
        ("unfilled", "observe", "write every element"),
        ("by_recording", "seed", "events recorded"),
        ("leaks_across_resets", "resets", "'equity'"),
        ("by_lane_number", "lanes", "played alone"),
        ("by_first_lane", "lanes", "played alone"),
        ("crash_alone", "lanes", "crashed"),
        ("forgetful_load", "snapshot", "after a restore"),
        ("next_close", "look-ahead", "'view' of env (walk)"),
        ("next_direction", "look-ahead", "'view'"),
        ("next_colour", "look-ahead", "'view'"),
        ("late_peek", "look-ahead", "'view'"),
        ("whole_mean", "look-ahead", "'view'"),
        ("whole_maximum", "look-ahead", "'view'"),
    ],
)
@pytest.mark.crashes
def test_a_fault_fails_its_own_check_alone(cli, fault, check, words):
    failed = having("failed", lines(cli, walk(fault), expect=1))
    assert list(failed) == [check]
    assert words in failed[check]


@pytest.mark.parametrize(
    ("fault", "check", "words"),
    [
        ("rounding", "float-mode", "rounding mode"),
        ("impure", "observe", "observing changed"),
        ("global_state", "seed", "same seed"),
        ("unsteady_create", "swap", "'equity'"),
        ("crash_in_destroy", "unload", "crashed"),
    ],
)
@pytest.mark.crashes
def test_a_fault_that_spreads_fails_its_own_check_too(cli, fault, check, words):
    assert words in having("failed", lines(cli, walk(fault), expect=1))[check]


def test_results_must_not_depend_on_vector_width(cli):
    if "vectors" in having("skipped", lines(cli, walk())):
        pytest.skip(f"this {platform.machine()} has one vector width")
    assert list(having("failed", lines(cli, walk("by_vectors"), expect=1))) == ["vectors"]


def test_a_hang_is_a_failed_line(cli):
    found = lines(cli, walk("hang"), "--timeout", 3, expect=1)
    assert "hung" in having("failed", found)["outputs"]
    assert having("skipped", found)["look-ahead"] == "'outputs' failed"


def test_a_constant_reward_is_only_a_warning(cli):
    assert "always 0" in having("warning", lines(cli, walk("no_reward")))["rewards"]


@pytest.mark.parametrize(
    ("fault", "words"),
    [("no_clock", "no signal `time`"), ("whole_number_clock", "not one value of the type Time")],
)
def test_an_env_that_reads_times_is_told_to_declare_its_own(cli, fault, words):
    said = having("warning", lines(cli, walk(fault)))["look-ahead"]
    assert words in said and "env (walk) reads the table 'bars'" in said
    assert "declare<envrack::Time>" in said


def test_the_library_of_a_component_that_is_not_shipped_is_named(cli):
    said = having("ok", lines(cli, walk()))["abi"]
    assert said == f"3 libraries with sound descriptors; env walk is from {PLUGINS / 'faults.so'}"


@pytest.mark.parametrize(
    ("file", "status", "words"),
    [
        ("sound.so", "failed", "sound.so: it is truncated"),
        ("other.so", "warning", "other.so: it is truncated"),
        ("notes.txt", "warning", "holds no library"),
    ],
)
@pytest.mark.parametrize("named_by", ["manifest", "option"])
def test_a_broken_build_is_not_hidden_by_an_installed_one(cli, named_by, file, status, words):
    cli.write(f"build/{file}", "")
    manifest, options = walk() | {"reward": {"type": "age"}}, []
    if named_by == "manifest":
        manifest["plugin_paths"].append("build")
    else:
        options = ["--plugin-path", "build"]
    manifest["plugin_paths"].append(str(PLUGINS / "sound.so"))
    said = having(status, lines(cli, manifest, *options, expect=int(status == "failed")))["abi"]
    assert words in said and str(PLUGINS / "sound.so") in said


def test_what_acts_on_the_world_outside_is_not_even_created(cli):
    found = lines(cli, walk(env="outside"))
    assert list(having("ok", found)) == ["abi", "exports"]
    assert "world outside" in having("skipped", found)["compose"]


def test_a_bare_library_is_run_in_a_stand_in(cli):
    found = lines(cli, PLUGINS / "sound.so")
    assert "look-ahead" in having("ok", found)
    assert found[-1]["subject"].startswith("reward age")
    found = lines(cli, PLUGINS / "faults.so", "--set", "env.fault=next_close", expect=1)
    assert list(having("failed", found)) == ["look-ahead"]


def test_a_library_is_run_in_the_manifest_above_it(cli):
    (cli.folder / "build").mkdir()
    shutil.copy(PLUGINS / "faults.so", cli.folder / "build")
    cli.write("manifest.json", walk("unfilled") | {"plugin_paths": ["elsewhere"]})
    assert list(having("failed", lines(cli, "build/faults.so", expect=1))) == ["observe"]


def test_a_component_that_no_stand_in_suits_is_skipped(cli):
    found = lines(cli, PLUGINS / "sound.so", "--set", "reward.colour=1")
    assert "not run" in having("skipped", found)["compose"]


def test_faults_of_a_library_file(cli):
    assert "helper" in having("failed", lines(cli, PLUGINS / "leaky.so", expect=1))["exports"]
    manifest = walk() | {"reward": {"type": "age"}}
    found = lines(cli, manifest, "--plugin-path", PLUGINS / "leaky.so", expect=1)
    assert "leaky.so" in having("failed", found)["exports"]
    cut = cli.write("cut.so", (PLUGINS / "sound.so").read_bytes()[:3000])
    assert "truncated" in having("failed", lines(cli, cut, expect=1))["abi"]


def test_bad_input_is_not_a_failed_check(cli):
    assert "no such file" in cli("check", "missing.so", expect=2).stderr
    cli("check", cli.write("broken.json", "{"), expect=2)
    typo = cli.write("typo.json", walk(env="wlak"))
    assert "'walk'" in cli("check", typo, expect=2).stderr


def test_the_text_has_a_line_for_each_check(cli):
    text = cli("check", cli.write("m.json", walk("next_close")), expect=1).stdout.splitlines()
    assert [line.split()[1] for line in text if "FAILED" in line] == ["look-ahead"]
    assert len(text) == 1 + 16 + 2
    assert text[-1].startswith("1 failed, ")
