import asyncio
import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import envrack
import jsonschema
import pytest
from support.cli import ROOT, trading
from support.serving import Server, say
from websockets.exceptions import ConnectionClosed, InvalidStatus

MANIFESTS = ROOT / "examples/manifests"
ALPHA = MANIFESTS / "relative_alpha.json"
MARKET = trading(
    data={"bars": {"type": "synthetic", "rows": 500}},
    env={"type": "trading", "episode": {"start": "random", "steps": 6, "to": "2020-01-10"}},
    exchange={"type": "simulated", "fee": 0.001},
    features={"market": {"type": "window", "length": 3}, "account": {"type": "account"}},
)
BLIND = trading(
    data={"bars": {"type": "synthetic", "symbols": ["ACME", "BOLT"], "price": 7777}},
    env={"type": "trading", "symbols": ["ACME", "BOLT"], "episode": {"steps": 3}},
    action={"type": "weights"},
    features={"market": {"type": "window", "length": 3, "normalize": "relative"}},
    serve={"hide": ["dates", "symbols", "prices"]},
)


def saved(tmp_path_factory, manifest):
    path = tmp_path_factory.mktemp("serve") / "manifest.json"
    path.write_text(json.dumps(manifest))
    return path


@pytest.fixture(scope="module")
def alpha():
    with Server(ALPHA) as server:
        yield server


@pytest.fixture(scope="module")
def market(tmp_path_factory):
    with Server(saved(tmp_path_factory, MARKET), token="sesame") as server:
        yield server


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    limits = ["--max-connections", 2, "--max-message-bytes", 2000, "--idle-seconds", 5]
    with Server(saved(tmp_path_factory, BLIND), *limits) as server:
        yield server


def pick(observation, step):
    stock = observation["available_stocks"][step % 3]
    return {"stock": stock, "direction": ["Bullish", "Bearish"][step % 2], "conviction": 0.8}


def episode(socket, choose, **options):
    results = [say(socket, "reset", **options)]
    while not results[-1]["done"]:
        results.append(say(socket, "step", **choose(results[-1]["observation"], len(results))))
    return results


def assert_fits_schema(server, results):
    schema = jsonschema.Draft202012Validator(server.http("/schema")[1]["observation"])
    for result in results:
        schema.validate(result["observation"] | {key: result[key] for key in ("reward", "done")})
    assert not schema.is_valid({})


def test_the_stock_client_plays_both_kinds_as_python_does(alpha, market):
    from openenv.core import GenericEnvClient

    async def rewards(server, choose):
        async with GenericEnvClient(base_url=server.url, headers=server.headers) as client:
            results = [await client.reset(seed=3, episode_id="mine")]
            while not results[-1].done:
                results.append(await client.step(choose(results[-1].observation, len(results))))
            assert await client.state() == {"episode_id": "mine", "step_count": len(results) - 1}
            return [result.reward for result in results[1:]]

    def expected(manifest, choose):
        env, paid, done = envrack.make(manifest), [], False
        env.reset(seed=3)
        while not done:
            _, reward, *ends, _ = env.step(choose(len(paid) + 1))
            paid, done = [*paid, reward], any(ends)
        assert any(paid)
        return paid

    by_index = lambda step: {"stock": step % 3, "direction": step % 2, "conviction": 0.8}  # noqa: E731
    assert asyncio.run(rewards(alpha, pick)) == expected(ALPHA, by_index)
    by_label = lambda _, step: {"action": ["flat", "long_1"][step % 2]}  # noqa: E731
    assert asyncio.run(rewards(market, by_label)) == expected(MARKET, lambda step: step % 2)


def test_openenvs_validator_passes(alpha):
    validator = [Path(sys.executable).with_name("openenv"), "validate", "--url", alpha.url]
    done = subprocess.run(validator, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_two_hundred_clients_each_get_the_episode_of_their_seed(alpha):
    everyone_is_in = threading.Barrier(200, timeout=300)

    def play(seed):
        with alpha.socket() as socket:
            everyone_is_in.wait()
            return episode(socket, pick, seed=seed, term="short")

    with ThreadPoolExecutor(200) as pool:
        together = list(pool.map(play, range(200)))
    with alpha.socket() as socket:
        assert together == [episode(socket, pick, seed=seed, term="short") for seed in range(200)]
    assert len({results[1]["reward"] for results in together}) > 150


@pytest.mark.parametrize("term", ["short", "medium", "long"])
def test_the_grader_agrees_with_the_servers_own_grade(alpha, term):
    def sometimes_pass(observation, step):
        action = pick(observation, step) | {"conviction": [0.2, 0.7, 0.9][step % 3]}
        return action | ({"stock": "NONE"} if step % 4 == 0 else {})

    with alpha.socket() as socket:
        for seed in range(8):
            results = episode(socket, sometimes_pass, seed=seed, term=term)
            info = results[-1]["metadata"]
            graded = alpha.http("/grader", {k: info[k] for k in ("task_id", "episode_results")})[1]
            assert graded["score"] == pytest.approx(info["score"], abs=1e-4)
    assert info["term"] == term
    assert_fits_schema(alpha, results)


def test_tasks_grader_and_baseline(alpha):
    tasks = alpha.http("/tasks")[1]
    assert tasks["episode_steps"] == {"short": 5, "medium": 10, "long": 15}
    assert tasks["action_schema"]["required"] == ["stock", "direction"]
    steps = [
        {"predicted": "bearish", "ground_truth": "Bearish", "conviction": 0.7},
        {"predicted": "Bearish", "ground_truth": "Bullish", "conviction": 0.8},
        {"predicted": "NONE", "ground_truth": "N/A"},
        {},
    ]
    for task, score in zip(tasks["tasks"], [0.5, 0.6 * 0.95, 0.5], strict=True):
        submission = {"task_id": task["id"], "episode_results": steps}
        assert alpha.http("/grader", submission)[1]["score"] == pytest.approx(score)
        assert alpha.http("/grader", submission | {"episode_results": []})[1]["score"] == 0.001
    assert alpha.http("/grader", {"task_id": "other", "episode_results": []})[0] == 404
    baseline = alpha.http("/baseline")[1]
    assert baseline["tasks"]["short_term_direction"]["breakdown"]["steps"] > 40
    assert 0.1 < baseline["overall_mean"] < 0.6


@pytest.mark.parametrize(
    ("step", "score"),
    [
        ({"predicted": "Neutral", "ground_truth": "neutral"}, 0.6),
        ({"predicted": "a,b\0", "ground_truth": "A,B\0"}, 0.5),
        ({"predicted": "", "conviction": 1e-7}, 0.5),
        ({"predicted": "Bearish,Bearish,1"}, 0.001),
    ],
)
def test_the_grader_takes_any_words(alpha, step, score):
    wrong = {"predicted": "Bearish", "ground_truth": "Bullish"}
    submission = {"task_id": "medium_term_direction", "episode_results": [step, wrong]}
    graded = alpha.http("/grader", submission)[1]
    assert graded["score"] == score and graded["num_episodes"] == graded["breakdown"]["active"] == 2


def test_every_promised_route_and_flag_holds(alpha, cli):
    paths = alpha.http("/openapi.json")[1]["paths"]
    routes = {f"{method} {path}" for path, methods in paths.items() for method in methods}
    gets = ["/health", "/metadata", "/schema", "/state", "/tasks", "/baseline"]
    assert {f"get {path}" for path in gets} | {
        "post /reset",
        "post /step",
        "post /grader",
    } <= routes
    flags = "--host --port --token --max-connections --max-message-bytes --idle-seconds --set"
    assert {*flags.split(), "--plugin-path", "--json"} <= set(cli("serve", "--help").stdout.split())
    with alpha.socket() as socket:
        info = say(socket, "reset", task_id="long_term_conviction", start="2021-01-04")["metadata"]
    assert info["term"] == "long"


def test_an_unknown_stock_or_direction_is_a_flagged_pass(alpha):
    with alpha.socket() as socket:
        stock = say(socket, "reset", seed=1)["observation"]["available_stocks"][0]
        for action in [("NOPE", "Bullish"), ("0", "Bullish"), (stock, "Sideways")]:
            result = say(socket, "step", stock=action[0], direction=action[1])
            assert (result["reward"], result["metadata"]["invalid_action"]) == (0, True)
        result = say(socket, "step", stock=f" {stock.lower()} ", direction="BULLISH", why="a hunch")
        assert result["reward"] != 0 and not result["metadata"]["invalid_action"]


def test_observations_carry_their_columns(market):
    with market.socket() as socket:
        results = episode(socket, lambda *_: {"action": 1}, seed=0)
    first, last = results[0], results[-1]
    assert first["observation"]["market"]["columns"] == ["open", "high", "low", "close", "volume"]
    assert first["observation"]["market"]["values"][-1][3] == pytest.approx(
        first["metadata"]["price"]
    )
    assert last["metadata"]["truncated"] and last["metadata"]["end_reasons"] == ["out_of_steps"]
    assert_fits_schema(market, results)


def test_bad_messages_get_errors_and_disturb_no_episode(market):
    with market.socket() as socket, market.socket() as other:
        assert say(socket, "step", action=1)["code"] == "EXECUTION_ERROR"
        expected = episode(socket, lambda *_: {"action": 1}, seed=5)
        assert say(socket, "step", action=1)["code"] == "EXECUTION_ERROR"
        say(socket, "reset", seed=5)
        for data in [
            {},
            {"action": 2},
            {"action": "up"},
            {"action": float("nan")},
            {"action": [1]},
        ]:
            assert say(socket, "step", **data)["code"] == "VALIDATION_ERROR"
        assert say(socket, "reset", seed=-1)["code"] == "VALIDATION_ERROR"
        assert say(socket, "dance")["code"] == "UNKNOWN_TYPE"
        for text, code in [("{", "INVALID_JSON"), ("[" * 99_999, "INVALID_JSON")]:
            other.send(text)
            assert json.loads(other.recv(60))["data"]["code"] == code
        assert say(socket, "step", action=1) == expected[1]
    for body in [
        b"{",
        b'{"action": {"action": NaN}}',
        b'{"action": {"\\ud800": 1}}',
        {"action": {"action": 1}},
    ]:
        assert market.http("/step", body)[0] == 422


def test_a_client_chooses_only_within_the_manifest(alpha, market):
    with market.socket() as socket:
        usual = say(socket, "reset", seed=2)
        wishes = {"manifest": str(ALPHA), "set": {"env.episode.to": None}, "plugin_paths": ["."]}
        assert say(socket, "reset", seed=2, **wishes) == usual
        chosen = say(socket, "reset", seed=2, start_time="2020-01-05")
        assert chosen["metadata"]["time"] == "2020-01-05T01:00:00Z"
        assert say(socket, "reset", start_time="2020-01-15")["code"] == "EXECUTION_ERROR"
        assert say(socket, "reset", seed=2) == usual
    with alpha.socket() as socket:
        assert say(socket, "reset", start="2023-06-01")["code"] == "EXECUTION_ERROR"
        assert say(socket, "reset", term="eternal")["code"] == "EXECUTION_ERROR"
        assert say(socket, "reset", sector="banking")["observation"]["sector"] == "banking"


def test_the_token_and_the_origin_are_checked(market):
    assert market.url.startswith("http://127.0.0.1:")
    assert market.http("/health", headers={})[0] == 200
    foreign = market.headers | {"Origin": "http://elsewhere.invalid"}
    for headers, status in [({}, 401), ({"Authorization": "Bearer wrong"}, 401), (foreign, 403)]:
        assert market.http("/schema", headers=headers)[0] == status
        with pytest.raises(InvalidStatus), market.socket(headers):
            pass


def test_a_page_under_a_strangers_name_for_this_address_is_refused(alpha):
    assert alpha.http("/schema", headers={"Origin": alpha.url})[0] == 200
    rebound = {"Origin": "http://elsewhere.invalid", "Host": "elsewhere.invalid"}
    assert alpha.http("/schema", headers=rebound)[0] == 403


def test_hidden_things_reach_no_client(strict):
    with strict.socket() as socket:
        results = episode(socket, lambda *_: {"action": [0.5, 0.4]}, start_time="2020-03-01")
        assert results == episode(socket, lambda *_: {"action": [0.5, 0.4]})
    assert results[0]["observation"]["market"]["axes"] == [["asset_1", "asset_2"], None]
    assert not {"price", "position", "time"} & results[-1]["metadata"].keys()
    everything = json.dumps(
        [results, *(strict.http(p) for p in ("/schema", "/metadata", "/openapi.json"))]
    )
    assert "ACME" not in everything and "2020-" not in everything
    assert_fits_schema(strict, results)


def test_limits_on_size_connections_and_idle_time(strict):
    assert strict.http("/reset", {"padding": "x" * 3000})[0] == 413
    with strict.socket() as socket, pytest.raises(ConnectionClosed, match="1009"):
        say(socket, "reset", padding="x" * 3000)
    with strict.socket() as first, strict.socket() as second:
        assert [say(socket, "state")["step_count"] for socket in (first, second)] == [0, 0]
        with strict.socket() as third:
            assert json.loads(third.recv(60))["data"]["code"] == "CAPACITY_REACHED"
        for socket in (first, second):
            with pytest.raises(ConnectionClosed, match="idle"):
                socket.recv(60)
    with strict.socket() as socket:
        assert not say(socket, "reset")["done"]


def test_what_cannot_be_served_is_refused(cli):
    cli.write_bars(range(100, 130))
    replayed = trading(
        data={
            "file": {"type": "bars", "path": "bars.csv"},
            "bars": {"type": "replay", "table": "file", "history": 5},
        }
    )
    # As on any command, each --set applies in its turn, and what is not JSON is text.
    turns = ["serve.hide=NaN", 'serve={"hide": []}', "serve.hide=NaN"]
    options = [word for turn in turns for word in ("--set", turn)]
    assert (
        "give a list"
        in cli("serve", cli.write("m.json", MARKET), *options, "--port", 0, expect=2).stderr
    )
    for manifest, words in [
        (replayed, "never served"),
        (MARKET | {"serve": {"hide": ["prices"]}}, "features.market may show price levels"),
    ]:
        assert words in cli("serve", cli.write("m.json", manifest), "--port", 0, expect=2).stderr


def test_the_example_agent_copes_with_unparsable_replies(alpha):
    replies = [
        'Thinking {of it}... ```json\n{"stock": "STOCK", "direction": "Bullish"}\n```',
        "I cannot give financial advice.",
        '{"stock": "STOCK", "direction": "Bullish", "conviction": 7}',
        '{"stock": "MADE_UP", "direction": "Bearish"}',
        None,
    ]
    heard = []

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            stock = json.loads(request["messages"][-1]["content"])["available_stocks"][0]
            reply = replies[len(heard)]
            heard.append((self.path, request["model"], self.headers["Authorization"]))
            message = {"role": "assistant", "content": reply and reply.replace("STOCK", stock)}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())

    with HTTPServer(("127.0.0.1", 0), Model) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        endpoint = f"http://127.0.0.1:{model.server_port}/v1"
        settings = {"API_BASE_URL": endpoint, "MODEL_NAME": "stand-in", "HF_TOKEN": "secret"}
        agent = [sys.executable, ROOT / "examples/serve/agent.py", "--url", alpha.url]
        output = subprocess.check_output([*agent, "--episodes", "1"], env=os.environ | settings)
        model.shutdown()
    outcome = json.loads(output)
    assert (outcome["step"], outcome["unusable_replies"]) == (5, 4)
    assert outcome["episode_return"] != 0
    assert heard == [("/v1/chat/completions", "stand-in", "Bearer secret")] * 5


def test_a_client_gets_the_action_s_mask(tmp_path_factory):
    manifest = MARKET | {"action": {"type": "hold_buy_sell", "mask": True}}
    with Server(saved(tmp_path_factory, manifest)) as server, server.socket() as socket:
        assert say(socket, "reset")["metadata"]["action_mask"] == [True, True, False]
        assert say(socket, "step", action="buy")["metadata"]["action_mask"] == [True] * 3
