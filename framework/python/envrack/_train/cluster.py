"""Runs as tasks on Ray."""

import os
import secrets
import site
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._composition import Composition
from .._errors import Error, Failure, InputError
from .._helper import need
from .._recipe import Recipe
from .console import Console
from .folder import RECORD
from .plan import PlannedRun, TrainingConfig

LOCAL = "local"
NO_WATCHING = "watch: it works in this process only; leave Ray out"
_PAUSE = 0.5  # Seconds between reports.


@contextmanager
def joined(address: str) -> Iterator[None]:
    """For the command, whose process has not imported Ray: it reads its settings when it is."""
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_USAGE_STATS_REPORT_URL="")
    if address == LOCAL:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # On any system: loopback only.
    ray = need("ray", "--ray", "ray")
    with tempfile.TemporaryDirectory(prefix="envrack-") as home:
        try:
            if address == LOCAL:
                _start(ray, home)
            else:
                ray.init(address, logging_level="ERROR")
        except (ConnectionError, ValueError) as error:
            raise InputError(f"--ray: {address} cannot be joined: {error}") from None
        try:
            yield
        finally:
            ray.shutdown()


def _start(ray: Any, home: str) -> None:
    """Even with its statistics off, Ray asks the clouds' metadata services where it is, unless it
    finds this file in its home, and no TPU. So it gets a home of its own."""
    Path(home, "ray_bootstrap_config.yaml").write_text("{}")
    own = {name: os.path.expanduser("~") for name in ("HOME", "USERPROFILE")}
    os.environ.update(dict.fromkeys(own, home), PYTHONUSERBASE=site.getuserbase())
    # Ray would keep its token in that home, where tasks, which get the real one, do not look.
    (token := Path(home, "token")).write_text(secrets.token_hex(32))
    os.environ["RAY_AUTH_TOKEN_PATH"] = str(token)
    try:
        ray.init(
            LOCAL,
            include_dashboard=False,
            resources={"TPU": 0},
            runtime_env={"env_vars": own},
            logging_level="ERROR",
            _node_ip_address="127.0.0.1",
        )
    finally:
        os.environ.update(own)


def require_joined(config: TrainingConfig) -> None:
    if config.watch:
        raise InputError(NO_WATCHING)
    if not need("ray", "ray=True", "ray").is_initialized():
        raise InputError("ray: call ray.init first, to choose the cluster")


class _Board:
    """Where the tasks leave their progress, and learn that they should stop."""

    def __init__(self) -> None:
        self._news: dict[str, tuple[int, float | None]] = {}
        self._stopping = False

    def post(self, run: str, steps: int, score: float | None) -> bool:
        self._news[run] = steps, score
        return self._stopping

    def collect(self, stopping: bool) -> dict[str, tuple[int, float | None]]:
        self._stopping = stopping
        news, self._news = self._news, {}
        return news

    def is_stopping(self) -> bool:
        return self._stopping


def spread(
    config: TrainingConfig, composition: Composition, runs: list[PlannedRun], console: Console
) -> None:
    """When one run fails, the others stop as on Ctrl-C."""
    import ray

    config = replace(config, threads=config.threads or 1)
    board = ray.remote(num_cpus=0)(_Board).remote()
    gpus = int(config.device.startswith("cuda"))
    task = ray.remote(num_cpus=config.threads, num_gpus=gpus, max_retries=0)(_run)
    recipe = ray.put(composition.recipe)
    tasks = [task.remote(config, recipe, run, board) for run in runs]
    errors: list[Exception] = []
    try:
        while tasks:
            ended, tasks = ray.wait(tasks, timeout=_PAUSE)
            try:
                errors += filter(None, ray.get(ended))
            except ray.exceptions.RayError as error:
                errors.append(Failure(f"a run on Ray failed: {error}"))
            for run, news in ray.get(
                board.collect.remote(console.stopping or bool(errors))
            ).items():
                console.report(run, *news)
    finally:
        for unfinished in tasks:
            ray.cancel(unfinished, force=True)
        ray.kill(board)
    if errors:
        raise errors[0]


def _run(config: TrainingConfig, recipe: Recipe, run: PlannedRun, board: Any) -> Error | None:
    """An error is returned, since Ray would wrap one that is raised."""
    import ray

    reported = 0.0

    def report(name: str, steps: int, score: float | None) -> bool:
        nonlocal reported
        if time.monotonic() - reported < _PAUSE and steps < config.steps:
            return False
        reported = time.monotonic()
        return bool(ray.get(board.post.remote(name, steps, score)))

    if not (config.out / RECORD).exists():
        return InputError(f"out: a node cannot see {config.out}; name a folder that all share")
    if ray.get(board.is_stopping.remote()):
        return None
    from . import learner

    try:
        learner.learn(config, Composition(recipe), run, report)
    except Error as error:
        return error
    return None
