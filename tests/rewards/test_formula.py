import math
from itertools import pairwise, product

import pytest
from support.cli import trading
from support.widths import at_width, wider_widths


def formula(expression):
    return {"type": "formula", "expression": expression}


def market(reward):
    return trading(
        data={"bars": {"type": "synthetic", "rows": 500}},
        env={"type": "trading", "episode": {"start": "random", "steps": 30}},
        features={"market": {"type": "window", "length": 2}},
        reward=reward,
    )


def nested(step):
    return 1 if step < 3 else 7 if step == 5 else 2 if step < 9 else 3


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        (
            "sqrt(equity/prev_equity) - 0.1*abs(position)",
            lambda was, now: math.sqrt(now["equity"] / was["equity"]) - 0.1 * abs(now["position"]),
        ),
        ("(equity - initial_equity) / 3", lambda _, now: (now["equity"] - 10000) / 3),
        (
            "filled_orders >= 1 && step != 2 ? 1 : -2^2",
            lambda _, now: 1 if now["filled_orders"] and now["step"] != 2 else -4,
        ),
        ("prev_reward + 1e-1 + truncated", lambda was, now: was["reward"] + 0.1 + now["truncated"]),
        ("clip(step, 3, 5) + max(1, 2, sign(-7))", lambda _, now: min(max(now["step"], 3), 5) + 2),
        ("time - prev_time", lambda *_: 3600),
        ("step < 3 ? 1 : step < 9 ? (step == 5 ? 7 : 2) : 3", lambda _, now: nested(now["step"])),
        ("step > 9 ? sqrt(step - 9) : 0", lambda _, now: math.sqrt(max(now["step"] - 9, 0))),
        (
            "2^3^2 - +step * -(0 || step <= 4)",
            lambda _, now: 512 + (now["step"] <= 4) * now["step"],
        ),
        ("min(step) + min(9, step, 4, 6)", lambda _, now: now["step"] + min(now["step"], 4)),
        ("floor(step / 4) * ceil(-step / 4)", lambda _, now: -((now["step"] // 4) ** 2)),
        ("log10(1000) + log2(1/8) + (-3)^3 + exp(0) + ln(1)", lambda *_: -26),
    ],
)
def test_a_formula_pays_its_value(cli, expression, value):
    rows = cli.play(market(formula(expression)))
    assert len(rows) == 31
    assert [row["reward"] for row in rows[1:]] == [value(*pair) for pair in pairwise(rows)]


# What each term is given, from a number x that varies between 0 and 1.
SMALL, SIGNED, LARGE = "x^20", "8*x - 4", "1e14 * x^9"
FUNCTIONS = {
    "exp": [SIGNED, "1400*x - 750"],
    "log": ["x", LARGE, "x * 1e-300 * 1e-10"],
    "log2": ["2*x", LARGE],
    "log10": ["2*x", SMALL],
    "log1p": [SMALL, "-x", LARGE],
    "sin": [SIGNED, SMALL, LARGE, "floor(99*x) * 3.141592653589793"],
    "cos": [SIGNED, LARGE],
    "tanh": [SIGNED, SMALL, "99*x"],
    "pow": [f"x, {SIGNED}", "-9*x, floor(9*x) - 4", "0.5 + x, 900*x", "floor(2*x), x"],
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_agrees_with_the_c_library_at_every_vector_width(cli, name):
    terms = [formula("1e3*price - floor(1e3*price)") | {"name": "u"}]
    for k, arguments in enumerate(FUNCTIONS[name]):
        parts = arguments.replace("x", "reward.u").split(", ")
        terms += [formula(part) | {"name": f"a{k}_{i}"} for i, part in enumerate(parts)]
        terms.append(formula(f"{name}({', '.join(parts)})") | {"name": f"f{k}"})
    manifest = market([term | {"weight": 0} for term in terms])
    signals = [f"reward.{term['name']}" for term in terms]

    def play(vectors):
        return cli.play(manifest, None, "--lanes", 21, signals=signals, env=at_width(vectors))

    rows = play("baseline")
    for row, k in product(rows, range(len(FUNCTIONS[name]))):
        if row["step"]:
            given = [value for key, value in row.items() if key.startswith(f"reward.a{k}_")]
            right = getattr(math, name)(*given)
            # The library's own tanh and log10 may be 2 ulps out.
            ulps = 3 if name in ("tanh", "log10") else 1
            assert abs(row[f"reward.f{k}"] - right) <= ulps * math.ulp(right), given
    for width in wider_widths():
        assert play(width) == rows


def test_it_reads_earlier_terms_and_elements_of_arrays(cli):
    rows = cli.play(market([{"type": "pnl", "weight": 0}, formula("2*reward.pnl + market[8]")]))
    for row in rows[1:]:
        assert row["reward"] == pytest.approx(2 * row["reward.pnl"] + row["price"], abs=1e-4)


def test_threads_do_not_share_a_stack(cli):
    def rewards(threads):
        manifest = market(formula("tanh(equity - prev_equity) * price"))
        rows = cli.play(manifest, None, "--lanes", 1500, "--threads", threads, signals=["equity"])
        return {(row["lane"], row["step"]): row["reward"] for row in rows}

    assert rewards(1) == rewards(4)


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("equty - 1", "did you mean 'equity'"),
        ("equity - prev_equty", "did you mean 'prev_equity'"),
        ("previous_equity", "did you mean 'prev_equity'"),
        ("sqr(equity)", "did you mean 'sqrt'"),
        ("rnd()", "unknown function 'rnd'"),
        ("equity = 3", "cannot assign"),
        ("equity === 3", "cannot assign"),
        ("0,5 * equity", "comma"),
        ("equity ** 2", "a^b"),
        ("(equity", "parenthesis"),
        ("market", "market[0] to market[9]"),
        ("market[10]", "market[0] to market[9]"),
        ("reward + 1", "prev"),
    ],
)
def test_bad_formulas_are_refused_when_composing(cli, expression, words):
    path = cli.write("manifest.json", market(formula(expression)))
    assert words in cli("describe", path, expect=2).stderr


def test_a_value_that_is_not_finite_is_reported_with_its_operands(cli):
    assert "position = 0" in cli.refusal(market(formula("max(1, position/position)")), [0])


@pytest.mark.parametrize(
    "expression", ["log(position)", "log1p(-2)", "(-2)^0.5", "position^-1", "exp(710)", "sin(1/0)"]
)
def test_a_function_gives_no_number_outside_its_domain(cli, expression):
    assert "not a finite number" in cli.refusal(market(formula(expression)), [0])


@pytest.mark.parametrize(
    ("expression", "value", "words"),
    [("3 < step < 2", 1, "30 < x && x < 70"), ("min(step)", None, "use lowest")],
)
def test_a_slip_keeps_its_value_and_gets_a_notice(cli, expression, value, words):
    manifest = market(formula(expression))
    assert words in cli("describe", cli.write("m.json", manifest), "--json").stdout
    for row in cli.play(manifest, signals=["step", "reward"])[1:]:
        assert row["reward"] == (value or row["step"])
