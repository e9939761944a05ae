"""Relative alpha for language models: forgiving actions, and IndicatorsEnv's further routes."""

import json
import random
from collections.abc import Mapping
from contextlib import closing
from functools import cache, cached_property
from typing import Any
from urllib.parse import quote

from fastapi import FastAPI, HTTPException
from openenv.core.env_server import Action
from pydantic import BaseModel, ConfigDict, Field

from ..._batch import Batch, Info
from ..._common.values import unknown
from ..._composition import Composition
from ..._errors import InputError
from ..._serve.offer import Offer
from ..trading.redaction import MarketRedaction, hidden_by
from . import claims

_DIRECTIONS = ["bullish", "bearish", "none"]
_BASELINE_SEED, _BASELINE_EPISODES = 42, 10


class Pick(Action):  # type: ignore[misc]
    """Any stock or direction but those listed is a pass, flagged as `invalid_action`."""

    model_config = ConfigDict(extra="ignore")

    stock: str = Field(description="One of available_stocks, or NONE to pass")
    direction: str = Field(description="Bullish, Bearish, or NONE to pass")
    conviction: float = Field(0.5, ge=0, le=1, description="The size of the bet")


class GradedStep(BaseModel):
    predicted: str | None = None
    ground_truth: str | None = None
    conviction: float = Field(0.5, ge=0, le=1)

    def words(self) -> str:
        """As the env's view `grade:` takes them. Quoting keeps a comma within its word."""
        names = ("none" if self.predicted is None else self.predicted, self.ground_truth or "")
        quoted = (quote(name.lower(), errors="surrogatepass") for name in names)
        return ",".join([*quoted, repr(self.conviction)])


class Submission(BaseModel):
    task_id: str
    episode_results: list[GradedStep]


def _view(batch: Batch, name: str) -> Any:
    return json.loads(batch.rack.view(0, name))


def offer_of(composition: Composition) -> Offer | None:
    if not claims(composition.description):
        return None
    env = composition.description["manifest"]["env"]
    hidden = sorted({*hidden_by(composition), *env.get("hide", [])})
    composition = composition.edited({"env.hide": hidden} if hidden else {})
    return AlphaOffer(composition, MarketRedaction(composition, hidden, env_hides=True))


class AlphaOffer(Offer):
    @cached_property
    def catalogue(self) -> Any:
        return self._ask("tasks")

    def grade(self, term: str, steps: list[GradedStep]) -> dict[str, Any]:
        counts = self._ask(",".join([f"grade:{term}", *(step.words() for step in steps)]))
        # `num_episodes` counts steps, as IndicatorsEnv's does.
        return {"score": counts.pop("score"), "num_episodes": len(steps), "breakdown": counts}

    def add_routes(self, app: FastAPI) -> None:
        _add_routes(app, self)

    def settings_in(self, options: Mapping[str, Any]) -> dict[str, Any]:
        chosen = {"next_sector": options.get("sector"), "start_time": options.get("start")}
        for key in ("term", "task_id"):
            if (task := options.get(key)) is not None:
                chosen["next_task"] = _term_of(task, key, self.catalogue["tasks"])
        return super().settings_in({**chosen, **options})

    def action_for(self, batch: Batch, action: Action) -> tuple[dict[str, Any], Info]:
        stocks = [*(name.lower() for name in _view(batch, "info")["symbols"]), "none"]
        stock, direction = action.stock.strip().lower(), action.direction.strip().lower()
        invalid = stock not in stocks or direction not in _DIRECTIONS
        if invalid:
            stock = direction = "none"
        parts = {"stock": stocks.index(stock), "direction": _DIRECTIONS.index(direction)}
        return parts | {"conviction": action.conviction}, {"invalid_action": invalid}

    def info(self, batch: Batch, done: bool) -> Info:
        return super().info(batch, done) | _view(batch, "info")  # type: ignore[no-any-return]

    def _action_model(self) -> type[Action]:
        return Pick

    def _ask(self, view: str) -> Any:
        with closing(self.new_batch()) as batch:
            batch.reset(0)
            return _view(batch, view)


def _term_of(task: Any, key: str, tasks: list[dict[str, Any]]) -> str:
    terms: dict[str, str] = {listed["term"]: listed["id"] for listed in tasks}
    for term, task_id in terms.items():
        if str(task).lower() in (term, task_id):
            return term
    raise InputError(f"{key}: {unknown('task', task, [*terms, *terms.values()])}")


def _play_randomly(offer: AlphaOffer, term: str, dice: random.Random) -> list[GradedStep]:
    batch = offer.new_batch()
    batch.set_setting("next_task", term)
    steps = []
    for episode in range(_BASELINE_EPISODES):
        batch.reset(None if episode else _BASELINE_SEED)
        done = False
        while not done:
            action = {"stock": dice.randrange(4), "direction": dice.randrange(2)}
            done = any(batch.step(action | {"conviction": round(dice.uniform(0.3, 0.9), 2)})[2:4])
        steps += [GradedStep(**step) for step in _view(batch, "info")["episode_results"]]
    return steps


def _add_routes(app: FastAPI, offer: AlphaOffer) -> None:
    catalogue = offer.catalogue
    terms = {task["id"]: task["term"] for task in catalogue["tasks"]}
    schema = Pick.model_json_schema()

    def described(task: dict[str, Any]) -> dict[str, Any]:
        rules = (
            f"{task['episode_steps']} picks among three stocks, {task['step_spacing_days']} "
            f"trading days apart, stopping at a drawdown above {task['drawdown_limit']:.0%}."
        )
        name = task["id"].replace("_", " ").capitalize()
        return task | {"name": name, "description": rules, "action_schema": schema}

    @app.get("/tasks")
    def tasks() -> dict[str, Any]:
        listed = catalogue["tasks"]
        return {
            "tasks": [described(task) for task in listed],
            "total": len(listed),
            "action_schema": schema,
            "episode_steps": {task["term"]: task["episode_steps"] for task in listed},
            "step_spacing": {task["term"]: task["step_spacing_days"] for task in listed},
        }

    @app.post("/grader")
    def grader(submission: Submission) -> dict[str, Any]:
        if submission.task_id not in terms:
            raise HTTPException(404, unknown("task", submission.task_id, list(terms)))
        graded = offer.grade(terms[submission.task_id], submission.episode_results)
        return {"task_id": submission.task_id} | graded

    @cache
    def baseline_results() -> dict[str, Any]:
        dice = random.Random(_BASELINE_SEED)
        results: dict[str, Any] = {}
        for task_id, term in terms.items():
            try:
                results[task_id] = offer.grade(term, _play_randomly(offer, term, dice))
            except InputError:
                results[task_id] = {"score": None, "error": "the data is too short for this task"}
        scores = [result["score"] for result in results.values() if result["score"] is not None]
        mean = round(sum(scores) / len(scores), 4)
        return {"agent": "random", "seed": _BASELINE_SEED, "tasks": results, "overall_mean": mean}

    @app.get("/baseline")
    def baseline() -> dict[str, Any]:
        return baseline_results()
