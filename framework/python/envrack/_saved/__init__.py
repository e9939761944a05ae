"""Trained policies: their folders, and what they may be played on.

See docs/reference/trained-policies.md.

A helper process imports this package, so nothing here loads the native module or PyTorch until a
policy is saved.
"""

from .policy import TrainedPolicy, load_policy
from .saving import save_policy

__all__ = ["TrainedPolicy", "load_policy", "save_policy"]
