"""Examples and C scaffolds, built as a stranger would build them: against a moved installation.

The C++ scaffolds are built and played by the tutorials' test.
"""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import envrack
import numpy as np
import pytest
from gymnasium import spaces
from support import acme
from support.accounts import audit, equity_changes, order, order_action, record
from support.cli import BUILD, ROOT, STRICT_FLAGS, read_csv, trading
from support.processes import run

SCAFFOLDS = {
    "c-reward": ["reward", "--lang", "c"],
    "c-feature": ["feature", "--lang", "c"],
}
EXAMPLES = ROOT / "examples" / "plugins"
CMAKE_EXAMPLES = sorted(path.parent.name for path in EXAMPLES.glob("*/CMakeLists.txt"))


class Workshop:
    def __init__(self, folder):
        self.folder = folder
        run("cmake", "--install", BUILD, "--prefix", folder / "installed")
        self.prefix = (folder / "installed").rename(folder / "moved here")
        self.envrack = self.prefix / "bin" / "envrack"

    def build_all(self, names):
        """One project holds them all, as configuring costs more than compiling."""
        lines = ["cmake_minimum_required(VERSION 3.21)", "project(all_plugins C CXX)"]
        lines += ["find_package(envrack REQUIRED COMPONENTS decode zones)"]
        lines += ["get_target_property(exists envrack::decode TYPE)"]
        lines += ["get_target_property(exists envrack::zones TYPE)"]
        lines += [f"add_subdirectory({name} {name}/build)" for name in names]
        (self.folder / "CMakeLists.txt").write_text("\n".join(lines))
        options = [f"-DCMAKE_PREFIX_PATH={run(self.envrack, '--cmake-dir')}"]
        options += [f"-DCMAKE_{language}_FLAGS={STRICT_FLAGS}" for language in ("C", "CXX")]
        if shutil.which("ccache"):
            options.append("-DCMAKE_CXX_COMPILER_LAUNCHER=ccache")
        run("cmake", "-GNinja", "-DCMAKE_BUILD_TYPE=None", *options, ".", cwd=self.folder)
        run("ninja", "-j2", cwd=self.folder, env={"CCACHE_BASEDIR": str(self.folder)})

    def play(self, name, *options):
        trace = self.folder / "trace.csv"
        run(self.envrack, "run", self.folder / name / "manifest.json", "--trace", trace, *options)
        return read_csv(trace)

    def check(self, name):
        run(self.envrack, "check", self.folder / name / "manifest.json")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    shop = Workshop(tmp_path_factory.mktemp("workshop"))
    ignore = shutil.ignore_patterns("build", "target")
    shutil.copytree(EXAMPLES, shop.folder, ignore=ignore, dirs_exist_ok=True)
    for name, (kind, *options) in SCAFFOLDS.items():
        run(shop.envrack, "new", kind, name, *options, cwd=shop.folder)
    shop.build_all([*SCAFFOLDS, *CMAKE_EXAMPLES])
    return shop


@pytest.mark.parametrize("name", [*SCAFFOLDS, *CMAKE_EXAMPLES])
def test_it_passes_the_checks_and_exports_only_the_entry(shop, name):
    shop.check(name)
    exports = run("nm", "-D", "--defined-only", shop.folder / name / "build" / f"{name}.so")
    assert [line.split()[-1] for line in exports.splitlines()] == ["envrack_entry"]


def test_the_live_venue_goes_long_and_short_on_the_installed_core(shop, cli):
    plugin = shop.folder / "acme_venue" / "build" / "acme_venue.so"
    with closing(acme.Acme(cli.folder, plugin=plugin)) as venue:
        manifest = venue.manifest(action={"type": "levels", "levels": [-1, 0, 1]})
        rows = cli.play(manifest, [2, 0], env=acme.KEYS)
        assert rows[1]["position"] > 0 > rows[2]["position"] == float(venue()["holding"])


def test_every_public_header_compiles_alone(shop):
    """With relative paths ccache knows each header again, so only a changed one costs time."""
    include = shop.prefix / "include"
    headers = [path.relative_to(include) for path in include.rglob("*.h*")]
    public = [header for header in headers if "detail" not in header.parts]
    assert len(public) > 50

    def compile_alone(header):
        source = "_".join(header.parts) + (".c" if header.suffix == ".h" else ".cpp")
        (shop.folder / source).write_text(f"#include <{header}>\ntypedef int not_empty;\n")
        compiler = ["cc", "-std=c99"] if header.suffix == ".h" else ["c++", "-std=c++20"]
        cache = ["ccache"] if shutil.which("ccache") else []
        folder = include.relative_to(shop.folder)
        run(*cache, *compiler, *STRICT_FLAGS.split(), "-I", folder, "-c", source, cwd=shop.folder)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(compile_alone, public))


def test_the_example_in_the_guide_to_the_kit_compiles(shop, cli):
    code = (ROOT / "docs/reference/kit.md").read_text().split("```cpp\n")[1].split("```")[0]
    flags = [*STRICT_FLAGS.split(), "-std=c++20", "-fsyntax-only", "-I", shop.prefix / "include"]
    run("c++", *flags, cli.write("guide.cpp", code))


def test_the_trend_example_shows_the_z_scores_of_its_indicator(shop):
    parts = {"type": "window", "length": 16, "columns": ["close", "ema_20", "atr_14"]}
    options = [f"--set=features.parts={json.dumps(parts)}", "--set=env.episode.start=first"]
    rows = shop.play("trend_window", "--signals", "trend,parts", *options)
    assert len(rows) == 201
    for row in rows:
        shown = [value for key, value in row.items() if key.startswith("trend[")]
        given = [value for key, value in row.items() if key.startswith("parts[")]
        close, average, spread = np.reshape(given, (16, 3)).T
        trend = (close - average) / spread
        assert shown == pytest.approx((trend - trend.mean()) / trend.std(), abs=1e-3)


def test_the_c_reward_scaffold_pays_the_change_in_equity(shop):
    for row, change in equity_changes(shop.play("c-reward")):
        assert row["reward.c-reward"] == row["reward"] == change


def test_the_c_feature_scaffold_gives_the_return(shop):
    for row in shop.play("c-feature", "--signals", "equity,mine"):
        assert row["mine[0]"] == pytest.approx(row["equity"] / 10000 - 1, rel=1e-6)


def test_the_drawdown_example_charges_for_the_deepest_drawdown(shop):
    rows = shop.play("drawdown_reward", "--episodes", 2)
    for episode in (0, 1):
        equity = [row["equity"] for row in rows if row["episode"] == episode]
        deepest = max(1 - value / max(equity[: i + 1]) for i, value in enumerate(equity))
        paid = sum(row["reward"] for row in rows if row["episode"] == episode)
        assert paid == pytest.approx(equity[-1] / equity[0] - 1 - 2 * deepest)


def test_the_tiny_market_pays_for_the_position_held(shop):
    rows = shop.play("tiny_market", "--policy", "constant:long")
    assert rows[-1]["step"] == 100
    assert sum(row["reward"] for row in rows) == pytest.approx(rows[-1]["price"] - 100 - 0.05)


def test_the_maze_s_mask_keeps_random_play_off_the_walls(shop):
    rows = shop.play("coin_maze", "--lanes", 8, "--episodes", 3)
    assert sum(row["timeout"] for row in rows) == 24 and not any(row["crashed"] for row in rows)
    assert any(row["crashed"] for row in shop.play("coin_maze", "--policy", "constant:left"))


def test_a_formula_plays_the_maze(shop):
    rule = "move_mask[up] ? 0 : move_mask[down] ? 1 : move_mask[left] ? 2 : 3"
    policy = f'{{"type": "formula", "expression": "{rule}"}}'
    rows = shop.play("coin_maze", "--policy", policy)
    assert rows[-1]["timeout"] and len({row["move"] for row in rows}) > 1


def test_the_maze_s_image_shows_what_its_mask_and_its_reward_tell(shop):
    env = envrack.make(shop.folder / "coin_maze" / "manifest.json")
    assert env.observation_space["view"] == spaces.Box(0, 255, (36, 36, 3), np.uint8)
    env.action_space.seed(0)
    observation, info = env.reset(seed=0)
    for _ in range(50):
        around = observation["view"][[14, 22, 18, 18], [18, 18, 14, 22]]
        assert (around[:, 2] == 160).tolist() == (info["action_mask"] == 0).tolist()
        move = env.action_space.sample(info["action_mask"])
        observation, reward, _, _, info = env.step(move)
        assert around[move, 0] == 255 * reward
    assert info["results"]["coins"] > 0


def test_the_gate_example_closes_out_and_stays_out(shop):
    rows = shop.play("loss_limit_gate", "--policy", "constant:1", "--set", "data.bars.drift=-20")
    breach = next(i for i, row in enumerate(rows) if row["equity"] <= 9800)
    assert rows[breach]["position"] > 0
    assert {(row["position"], row["stopped"]) for row in rows[breach + 1 :]} == {(0, 1)}
    assert rows[-1]["total_rejected_orders"] > 0


def swaps(shop, cli, bars, orders, **pool):
    cli.write_bars(bars)
    manifest = trading(
        plugin_paths=[str(shop.folder / "pool_venue" / "build")],
        action=order_action("market"),
        exchange={"type": "pool", "depth": 10000, "cash": 5000} | pool,
    )
    played = record(cli, manifest, orders and [order(*one) for one in orders])
    audit(played)
    return played


def test_the_pool_keeps_the_product_of_its_reserves(shop, cli):
    # 100 units and 10,000 become 80 and 12,500.
    # At a price of 125, 80 and 10,000 become 100 and 8,000.
    played = swaps(shop, cli, [100, 100, 125], [("buy", 20), ("sell", 30)], fee=0.01)
    assert played.fills() == [(1, 20, 125, "market"), (2, -20, 100, "market")]
    assert played.column("equity") == pytest.approx([2475 + 20 * 100, 2475 + 2000 - 20])
    assert played.reports() == [(2, "trimmed", "no_short")]


def test_the_pool_sells_no_more_than_the_cash_buys(shop, cli):
    played = swaps(shop, cli, [100, 100], [("buy", 500)], cash=10100, fee=0.01)
    assert played.fills() == [(1, 50, 200, "market")]
    assert (played.column("cash"), played.reports()) == ([0], [(1, "trimmed", "unaffordable")])


def test_no_round_trip_through_the_pool_gains(shop, cli):
    played = swaps(shop, cli, [100] * 200, None, fee=0, depth=1e6)
    flat = [row["equity"] for row in played.rows if row["position"] == 0]
    assert played.rows[-1]["closed_trades"] > 20 and played.rows[-1]["winning_trades"] == 0
    assert flat == sorted(flat, reverse=True)


def test_the_c_example_builds_with_a_bare_compiler(shop, cli):
    source = shop.folder / "range_feature" / "range_feature.c"
    run("cc", "-shared", "-I", shop.prefix / "include", source, "-o", cli.folder / "bare.so")
    bars = cli.write_bars([(10, 12, 8, 11), (11, 16, 10, 14), (14, 15, 13, 13)])
    settings = {
        "plugin_paths": [str(cli.folder)],
        "data.bars": {"type": "bars", "path": str(bars)},
        "env.episode": {},
        "features.range.length": 2,
    }
    options = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
    rows = shop.play("range_feature", "--signals", "range", *options)
    assert [row["range[0]"] for row in rows] == [6 / 8, 3 / 6]


@pytest.mark.skipif(not shutil.which("cargo"), reason="Rust is not installed")
def test_the_rust_example_doubles_losses(shop):
    run("cargo", "build", "--release", "--offline", cwd=shop.folder / "rust_reward")
    shop.check("rust_reward")
    for row, change in equity_changes(shop.play("rust_reward")):
        assert row["reward"] == (change if change > 0 else 2 * change)


def test_a_scaffold_builds_alone_against_the_build_tree(cli):
    # CMake reserves this name for a target of its own.
    cli("new", "reward", "install/", "--lang", "c")
    package = cli("--cmake-dir").stdout.strip()
    run("cmake", "-GNinja", "-Sinstall", "-Bout", f"-DCMAKE_PREFIX_PATH={package}", cwd=cli.folder)
    run("cmake", "--build", "out", cwd=cli.folder)
    listed = json.loads(cli("list", "install/manifest.json", "--json").stdout)
    assert [entry["kind"] for entry in listed if entry["name"] == "install"] == ["reward"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["rewrd", "mine"], "did you mean 'reward'"),
        (["reward"], "NAME is missing"),
        *(
            (["reward", name], "cannot name")
            for name in ["", ".", "9a", "a b", 'a"', "é", "a" * 65]
        ),
        (["reward", "mine", "--lang", "go"], "unknown language 'go'"),
        (["env", "mine", "--lang", "c"], "only reward and feature"),
        (["reward", "nowhere/mine"], "cannot be made"),
        (["reward", "taken"], "already exists"),
        (["reward", "taken/file"], "already exists"),
    ],
)
def test_new_refuses_and_changes_nothing(cli, words, message):
    kept = cli.write("taken/file", "mine")
    assert message in cli("new", *words, expect=2).stderr
    assert sorted(cli.folder.rglob("*")) == [kept.parent, kept]
    assert kept.read_text() == "mine"


def test_new_warns_of_a_name_in_use(cli):
    done = cli("new", "reward", "pnl", "--json")
    assert "this kind and name too" in done.stderr
    assert json.loads(done.stdout)["files"] == sorted(os.listdir(cli.folder / "pnl"))
