"""How a network sees a composition's observations."""

from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.preprocessing import is_image_space, is_image_space_channels_first

from .._composition import Composition
from .._gym.spaces import observation_space

_SMALLEST_SIDE = 36  # That the convolutions of Stable-Baselines3 take.


class ObservationLayout:
    """One vector, unless there are images for convolutions. Then it is a dict."""

    def __init__(self, composition: Composition) -> None:
        signals = list(composition.description["observation_space"].values())
        parts: Any = observation_space(signals, False)
        images = {name: part for name, part in parts.items() if is_image_space(part)}
        orders = {is_image_space_channels_first(part) for part in images.values()}
        large = all(sorted(part.shape)[1] >= _SMALLEST_SIDE for part in images.values())
        self.flat = not (len(orders) == 1 and large)
        self.channels_last = not self.flat and orders == {False}
        #: The keys that hold no image, or None for one vector.
        self.numbers = None if self.flat else [name for name in parts if name not in images]
        self.space = observation_space(signals, True) if self.flat else parts
        for name in self.numbers or ():  # Rollouts keep the space's type, even once normalised.
            parts[name] = spaces.Box(-np.inf, np.inf, parts[name].shape, np.float32)

    def seen(self, observation: Any) -> Any:
        for name in self.numbers or ():
            observation[name] = observation[name].astype(np.float32, copy=False)
        return observation
