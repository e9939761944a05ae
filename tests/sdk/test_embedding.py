"""The host as a library, used from a moved installation."""

import ctypes
import json
import re
import shutil

import pytest
from support.c_reward import c_reward
from support.cli import BUILD, ROOT, STRICT_FLAGS, read_csv, trading
from support.gym import market
from support.processes import run

pytestmark = pytest.mark.unsanitized("its programs are built without the sanitizer's runtime")

EXAMPLE = ROOT / "examples" / "embedding"
LIBRARY = BUILD / "lib" / "libenvrack-host.so"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The example's programs, and the guide's."""
    folder = tmp_path_factory.mktemp("embedding")
    run("cmake", "--install", BUILD, "--prefix", folder / "installed")
    prefix = (folder / "installed").rename(folder / "moved here")
    source = shutil.copytree(EXAMPLE, folder / "example")
    guide = (ROOT / "docs/reference/embedding.md").read_text()
    (source / "guide.cpp").write_text(guide.split("```cpp\n")[1].split("```")[0])
    shutil.copy(ROOT / "tests" / "sdk" / "embedder.cpp", source)
    with open(source / "CMakeLists.txt", "a") as lists:
        for name in ("guide", "embedder"):
            lists.write(f"add_executable({name} {name}.cpp)\n")
            lists.write(f"target_link_libraries({name} envrack::host)\n")
    flags = [f"-DCMAKE_{language}_FLAGS={STRICT_FLAGS}" for language in ("C", "CXX")]
    run("cmake", "-GNinja", "-B", folder / "build", f"-DCMAKE_PREFIX_PATH={prefix}", *flags, source)
    run("cmake", "--build", folder / "build", "-j2")
    return folder / "build"


def test_the_examples_give_the_returns_of_the_command_line(built, cli):
    manifest = EXAMPLE / "manifest.json"
    options = ["--lanes", 4, "--seed", 7, "--steps", 100, "--policy", "constant:1"]
    cli("run", manifest, *options, "--trace", "trace.csv")
    rows = read_csv(cli.folder / "trace.csv")
    expected = [row["episode_return"] for row in rows if row["step"] == 100]
    assert len(expected) == 4 and all(expected)
    assert list(map(float, run(built / "play_c", manifest).split())) == expected
    doubled = [number for value in expected for number in (value, 2 * value)]
    assert list(map(float, run(built / "play_cpp", manifest).split())) == doubled
    assert run(built / "guide", cwd=EXAMPLE)


def test_the_wrapper_and_the_calls_behind_it(built, cli):
    """embedder.cpp has the assertions. It puts next.so in place of own.so, and reloads."""
    step = "for (uint32_t i = lanes->begin; i < lanes->end; ++i) ((double*)lanes->columns[0])[i]"
    c_reward(cli, step=f"{step} = 2;")
    (cli.folder / "own.so").rename(cli.folder / "next.so")
    entries = c_reward(cli, step=f"{step} = 1;")
    action = {"type": "hold_buy_sell", "mask": True}
    cli.write("manifest.json", market(3, action=action, exchange={"type": "simulated"}, **entries))
    data = {"past": {"type": "synthetic", "rows": 40}}
    data["bars"] = {"type": "replay", "table": "past", "history": 5}
    cli.write("live.json", trading(data=data))
    described = run(built / "embedder", cwd=cli.folder)
    expected = json.loads(cli("describe", "manifest.json", "--json").stdout)
    assert json.loads(described)["signals"] == expected["signals"]


def test_it_finds_its_plugins_by_a_relative_path_after_a_change_of_folder(built, cli):
    script = (
        "import ctypes as c, os, struct, sys; host = c.CDLL('lib/libenvrack-host.so'); "
        "os.chdir('/'); file = c.create_string_buffer(os.fsencode(sys.argv[1])); "
        "options = struct.pack('I20xP64x', 96, c.addressof(file)); "
        "sys.exit(host.envrack_open(options, c.byref(c.c_void_p())))"
    )
    run("python3", "-c", script, EXAMPLE / "manifest.json", cwd=built.parent / "moved here")


def test_it_exports_what_the_header_declares_and_nothing_else():
    header = (ROOT / "sdk" / "include" / "envrack" / "embed.h").read_text()
    declared = re.findall(r"^ENVRACK_EMBED_API .*?(envrack_\w+)\(", header, re.MULTILINE)
    exported = [
        line.split()[-1] for line in run("nm", "-D", "--defined-only", LIBRARY).splitlines()
    ]
    assert sorted(exported) == sorted(declared)
    pins = (ROOT / "tests" / "compatibility" / "abi_pins.c").read_text()
    assert sorted(re.findall(r"^FUNCTION\((\w+)", pins, re.MULTILINE)) == sorted(declared)
    assert ctypes.CDLL(LIBRARY).envrack_embed_version() == 1


def test_an_installation_without_the_library_says_so(built, cli):
    package = built.parent / "moved here" / "lib" / "cmake"
    shutil.copytree(package, cli.folder / "prefix" / "lib" / "cmake")
    cli.write("CMakeLists.txt", "project(none NONE)\nfind_package(envrack REQUIRED host)\n")
    with pytest.raises(AssertionError, match="ENVRACK_HOST_LIBRARY=ON"):
        run("cmake", "-B", "build", "-DCMAKE_PREFIX_PATH=prefix", ".", cwd=cli.folder)
