"""Trains a policy on a manifest, and saves it in a folder that `run` and `evaluate` play."""

import argparse
import json
import logging
import signal
import sys
from collections.abc import Callable
from contextlib import nullcontext, redirect_stdout
from typing import Any

from .. import _native
from .._common.commands import printable, run
from .._common.log import log
from .._composition import Shaping
from .._errors import Error, InputError
from .._recipe import Recipe
from . import cluster
from .algorithms import ALGORITHMS
from .folder import Study, as_json
from .plan import trainable
from .study import Options, prepare, run_training


def _count(words: str) -> int:
    try:
        if float(words).is_integer():
            return int(float(words))
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"give a whole number, such as 200000 or 2e5, not {words!r}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="envrack train", description=__doc__, allow_abbrev=False)

    def section(title: str) -> Callable[..., None]:
        group = parser.add_argument_group(title)

        def add(flag: str, value: str | None, meaning: str, **more: Any) -> None:
            kind: dict[str, Any] = {"metavar": value} if value else {"action": "store_true"}
            kind |= {"type": _count} if value in ("N", "S") else {}
            group.add_argument(flag, help=meaning, **kind | more)

        return add

    parser.add_argument("manifest", metavar="MANIFEST")
    add = section("the run")
    add("--out", "DIR", "the folder for the policy, its curves and its checkpoint", required=True)
    add("--steps", "N", "steps to learn from, summed over the lanes, for each seed and fold")
    add("--seed", "S", "the first seed (default 0)")
    add("--seeds", "N", "train this many seeds (default 1)")
    add("--resume", None, "go on with the training in DIR; --steps may raise its total")
    add("--watch", None, "swap in edits to the manifest, and rebuilt plugins")
    add = section("the learner")
    add("--algorithm", "NAME", f"{', '.join(ALGORITHMS)} (default ppo)")
    add("--hyper", "NAME=VALUE", "a hyperparameter, such as gamma=0.9; repeatable", action="append")
    add("--network", "A,B", "the widths of the hidden layers (default 64,64)")
    add("--lanes", "N", "copies of the environment (default: up to 128)", dest="num_envs")
    add("--grid", "N", "values for an amount, in an action that also has choices (default 11)")
    add("--no-normalize", None, "leave observations and rewards as they are")
    add = section("dates (a RANGE is FROM..TO, or a duration such as 90d at the training's end)")
    add("--from", "TIME", "where training starts (default: as in the manifest)", dest="start")
    add("--to", "TIME", "where it ends", dest="end")
    add("--validation", "RANGE", "chooses the checkpoint")
    add("--test", "RANGE", "is held out for `evaluate`")
    add("--walk-forward", "TRAIN,TEST", "train on folds of these durations, such as 730d,180d")
    add("--anchored", None, "every fold's training starts where the first does")
    add("--embargo", "DURATION", "the least gap between a range and the next")
    add("--validation-episodes", "N", "episodes a validation (default 64); needs no dates")
    add(
        "--validate-every",
        "N",
        "steps between validations (default: a tenth of --steps, up to 1e6)",
    )
    add = section("the machine")
    add("--threads", "N", "for the network (default 1) and the lanes (default: one a core)")
    add("--device", "NAME", "PyTorch's device (default cpu)", default="cpu")
    add("--ray", None, "spread seeds and folds over this machine's cores, with Ray")
    add("--ray-address", "ADDRESS", "spread them over this Ray cluster")
    add = section("as in every command")
    add("--set", "KEY.PATH=VALUE", "override a value", action="append", default=[])
    add("--plugin-path", "DIR", "look for plugins here first", action="append")
    add("--json", None, "print the result as JSON")
    add("--quiet", None, "show no progress bar")
    return parser


def _hyperparameters(assignments: list[str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for words in assignments:
        if "=" not in words:
            raise InputError(f"--hyper: give NAME=VALUE, such as gamma=0.9, not {words!r}")
        path, value = _native.parse_assignment(words)
        *outer, last = path.split(".")
        place = values
        for key in outer:
            if not isinstance(place := place.setdefault(key, {}), dict):
                raise InputError(f"--hyper: {key} already has a value, so {path} cannot be set")
        place[last] = json.loads(value)
    return values


def _range(words: str | None) -> Any:
    if words is None or ".." not in words:
        return words
    return [time.strip() or None for time in words.split("..", 1)]


def _options(given: argparse.Namespace) -> dict[str, Any]:
    options = {
        name: value for name, value in vars(given).items() if name in Options.__annotations__
    }
    del options["set"]
    options |= {"validation": _range(given.validation), "test": _range(given.test)}
    if given.hyper:
        options["hyperparameters"] = _hyperparameters(given.hyper)
    if given.network is not None:
        widths = given.network.split(",") if given.network else []
        options["network"] = [int(one) if one.strip().isdecimal() else one for one in widths]
    if given.no_normalize:
        options["normalize"] = False
    if (given.start, given.end) != (None, None):
        options["training"] = given.start, given.end
    if given.walk_forward is not None:
        if len(lengths := given.walk_forward.split(",")) != 2:
            raise InputError("--walk-forward: give two durations, such as 730d,180d")
        options["folds"] = {"train": lengths[0], "test": lengths[1], "anchored": given.anchored}
    elif given.anchored:
        raise InputError("--anchored: it is for folds; also give --walk-forward")
    return options


def _summary(study: Study) -> str:
    lines = []
    for one in study.runs:
        score = one.validation_score
        kept = f"kept step {one.saved_at}" + ("" if score is None else f", scoring {score:.6g}")
        mark = " (chosen)" if one is study.chosen and len(study.runs) > 1 else ""
        lines.append(printable(f"{one.folder}: {one.steps} steps, {kept}{mark}"))
        lines += [f"  {name:10}  {span[0]} to {span[1]}" for name, span in one.ranges.items()]
    return "\n".join([*lines, f"trials: {study.trials}"])


def _train(given: argparse.Namespace) -> None:
    if given.steps is None and not given.resume:
        raise InputError("--steps: say how many steps to learn from, such as 200000")
    options = _options(given)
    composition = trainable(Recipe(given.manifest, given.plugin_path).assigned(given.set))
    manner = {name: getattr(given, name) for name in ("resume", "watch", "threads", "device")}
    training = prepare(composition, given.out, given.steps, options, **manner)
    address = given.ray_address or (cluster.LOCAL if given.ray else None)
    if address and given.watch:
        raise InputError(cluster.NO_WATCHING)
    with redirect_stdout(sys.stderr), cluster.joined(address) if address else nullcontext():
        study, interrupted = run_training(training, ray=bool(address), progress=not given.quiet)
    result = {"out": str(study.folder), **as_json(study), "interrupted": interrupted}
    print(json.dumps(result) if given.json else _summary(study), flush=True)
    if interrupted:
        raise Error("interrupted; add --resume to go on")


def _in_flags(message: str) -> str:
    """A refusal starts with the keyword of `train` that is at fault."""
    name, colon, rest = message.partition(": ")
    flags = {"num_envs": "lanes", "hyperparameters": "hyper", "folds": "walk-forward"}
    flags |= {
        "training": "from and --to",
        "folds.train": "walk-forward",
        "folds.test": "walk-forward",
    }
    own = ("out", "steps", "resume", "watch", "threads", "device")
    if (
        name in (*flags, *own)
        or name in Options.__annotations__.keys() - Shaping.__annotations__.keys()
    ):
        return f"--{flags.get(name, name.replace('_', '-'))}{colon}{rest}"
    return message


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        over_the_bar = "\r\x1b[K" if sys.stderr.isatty() else ""
        lines = map(printable, record.getMessage().splitlines())
        print(over_the_bar + "\n".join(lines), file=sys.stderr)


def main() -> int:
    given = _parser().parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    log.addHandler(_Notices())

    def work() -> None:
        try:
            _train(given)
        except InputError as error:
            raise InputError(_in_flags(str(error))) from None

    smaller = "use fewer lanes, or a smaller rollout or buffer"
    return run("train", work, extra="train", smaller=smaller)


if __name__ == "__main__":
    sys.exit(main())
