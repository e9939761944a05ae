"""Training, on Stable-Baselines3. See docs/reference/training.md.

Only `learner` and what it imports need PyTorch, so a training is planned and refused without it.
"""

from .folder import Study
from .study import train

__all__ = ["Study", "train"]
