"""Trains sb3-contrib's MaskablePPO on the maze's pixels. Build the plugin first."""

from pathlib import Path

import numpy as np
from envrack.sb3 import VecEnv
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecExtractDictObs

MANIFEST = Path(__file__).with_name("manifest.json")


def main(manifest: Path = MANIFEST) -> list[float]:
    """The mean coins of an episode, after each round of training."""
    envs = VecExtractDictObs(VecEnv(manifest, 32), "view")
    model = MaskablePPO(
        "CnnPolicy",
        envs,
        n_steps=50,
        batch_size=200,
        n_epochs=2,
        learning_rate=1e-3,
        gamma=0.8,
        policy_kwargs={"features_extractor_kwargs": {"features_dim": 64}},
        stats_window_size=32,
        seed=0,
    )
    coins = []
    for _ in range(15):
        model.learn(32 * 50, reset_num_timesteps=False)
        episodes = model.ep_info_buffer or []
        assert all(episode["l"] == 50 for episode in episodes), "the mask keeps it off the walls"
        coins.append(float(np.mean([episode["r"] for episode in episodes])))
        print(f"{model.num_timesteps} steps: {coins[-1]:.1f} coins an episode")
    return coins


if __name__ == "__main__":
    main()
