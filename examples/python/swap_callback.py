"""Swaps a feature in the middle of training: PPO earns nothing until it is shown the signal.

Needs envrack[sb3].
"""

from pathlib import Path

import torch
from envrack.sb3 import VecEnv
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback

MANIFEST = Path(__file__).parents[1] / "manifests" / "planted.json"


class ShowSignal(BaseCallback):  # type: ignore[misc]
    def __init__(self, envs: VecEnv, after_rollouts: int) -> None:
        super().__init__()
        self.envs, self.after_rollouts = envs, after_rollouts
        self.rewards: list[float] = []

    def _on_rollout_start(self) -> None:
        if len(self.rewards) == self.after_rollouts:
            feature = {"type": "window", "length": 1, "columns": ["signal"]}
            # The model acts next on the observation that it holds, so it needs the refreshed one.
            self.model._last_obs = self.envs.swap("features.hint", feature)
        self.rewards.append(0)

    def _on_step(self) -> bool:
        self.rewards[-1] += float(self.locals["rewards"].mean())
        return True


def main() -> list[float]:
    """The reward of an average lane in each rollout."""
    torch.set_num_threads(1)
    envs = VecEnv(MANIFEST, 64, set={"features.hint.columns": ["control"]}, flatten=True)
    callback = ShowSignal(envs, after_rollouts=4)
    model = PPO("MlpPolicy", envs, n_steps=64, batch_size=512, gamma=0.5, seed=0, device="cpu")
    model.learn(12 * 64 * 64, callback)
    return callback.rewards


if __name__ == "__main__":
    for rollout, reward in enumerate(main()):
        print(f"rollout {rollout:2}  {'control' if rollout < 4 else 'signal':8}{reward:6.2f}")
