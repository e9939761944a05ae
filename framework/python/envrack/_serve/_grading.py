"""Relative alpha's graders, for steps that a client submits.

The env grades the episodes that it plays, in game.hpp. The ABI cannot hand it other steps, so the
rules are stated here too, and tests/serve keeps the two equal.
"""

from typing import Any

from pydantic import BaseModel, Field

NOTES = {
    "short": "The share of picks that are correct.",
    "medium": "The share of correct picks, weighted 1.5 where the truth is not Bullish, "
    "times 0.9 + 0.1 x picks / steps.",
    "long": "A correct pick earns 1 at a conviction of 0.7 or more, and otherwise 0.5. "
    "A wrong one loses 0.1 at 0.8 or more. The score is (the mean + 0.1) / 1.1.",
}


class GradedStep(BaseModel):
    predicted: str | None = None
    ground_truth: str | None = None
    conviction: float = Field(0.5, ge=0, le=1)

    def is_pick(self) -> bool:
        return self.predicted is not None and self.predicted.lower() != "none"

    def truth(self) -> str:
        return (self.ground_truth or "").lower()

    def is_correct(self) -> bool:
        return self.predicted is not None and self.predicted.lower() == self.truth()


def _credit(pick: GradedStep) -> float:
    if pick.is_correct():
        return 1 if pick.conviction >= 0.7 else 0.5
    return -0.1 if pick.conviction >= 0.8 else 0


def _raw_score(term: str, picks: list[GradedStep], steps: int) -> float:
    if term == "long":
        return (sum(map(_credit, picks)) / len(picks) + 0.1) / 1.1
    weighted = term == "medium"
    weights = [1.5 if weighted and p.truth() in ("bearish", "neutral") else 1 for p in picks]
    earned = sum(weight for weight, p in zip(weights, picks, strict=True) if p.is_correct())
    share = earned / sum(weights)
    return share * (0.9 + 0.1 * len(picks) / steps) if weighted else share


def grade(term: str, steps: list[GradedStep]) -> dict[str, Any]:
    picks = [step for step in steps if step.is_pick()]
    score = _raw_score(term, picks, len(steps)) if picks else 0
    correct = sum(pick.is_correct() for pick in picks)
    return {
        "score": round(min(max(score, 0.001), 0.999), 4),
        "num_episodes": len(steps),  # It counts steps, as IndicatorsEnv's does.
        "breakdown": {"steps": len(steps), "active": len(picks), "correct": correct},
    }
