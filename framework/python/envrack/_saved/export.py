"""Turns a Stable-Baselines3 model into one ONNX graph, from raw observations to actions."""

import io
import math
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.preprocessing import is_image_space, preprocess_obs

from .._common.values import DTYPES, Array
from .._errors import Failure, InputError
from .._gym.spaces import bounds_of, choices_of, is_float
from .._trainers import ActionCode
from .network import MASK, OBSERVATION, STATE, Interface, Network

_OPSET = 17
_SAMPLES, _STEPS = 64, 3
_TOLERANCE = 1e-3  # Of an amount's range.
_TIES = 0.02  # The share of choices that rounding may decide the other way.


def _require_fit(model: Any, observations: Mapping[str, Any], actions: Mapping[str, Any]) -> None:
    seen, chosen = model.observation_space, model.action_space
    if isinstance(seen, spaces.Dict):
        sees = set(seen) == set(observations)
    else:
        sees = seen.shape == (sum(math.prod(one["shape"]) for one in observations.values()),)
    elements = [one for one in actions.values() for _ in range(math.prod(one["shape"]))]
    counts = np.ravel(getattr(chosen, "nvec", getattr(chosen, "n", [0] * math.prod(chosen.shape))))
    acts = len(counts) == len(elements) and all(
        is_float(one) or count == choices_of(one)
        for one, count in zip(elements, counts, strict=True)
    )
    if not (sees and acts):
        raise InputError(
            f"the model goes from {seen} to {chosen}, which are not this environment's "
            "observations and actions; save it with the one that trained it"
        )


class _Graph(torch.nn.Module):  # type: ignore[misc]
    """What `model.predict` does when it is deterministic, with no branch on any value."""

    def __init__(self, model: Any, normaliser: Any, description: Mapping[str, Any]) -> None:
        super().__init__()
        self.observations, actions = description["observation_space"], description["action_space"]
        _require_fit(model, self.observations, actions)
        self.policy, self.seen = model.policy, model.observation_space
        self.code = ActionCode(actions, model.action_space)
        self.normaliser = normaliser if normaliser is not None and normaliser.norm_obs else None
        self.lstm = getattr(self.policy, "lstm_actor", None)
        masked = hasattr(getattr(self.policy, "action_dist", None), "apply_masking")
        self.interface = Interface(
            observations=list(self.observations),
            actions=list(actions),
            masked=[name for name, one in actions.items() if masked and not is_float(one)],
            state=2 * self.lstm.num_layers * self.lstm.hidden_size if self.lstm else 0,
        )

    def forward(self, *tensors: Any) -> tuple[Any, ...]:
        inputs = dict(zip(self.interface.inputs(), tensors, strict=True))
        scores, state = self._scores(self._observation(inputs), inputs.get(STATE))
        code = self.code
        chosen = self._choices(scores, inputs) if code.counts else self._amounts(scores)
        values = torch.tensor(code.offset) + torch.tensor(code.scale) * chosen.double()
        parts = values.clip(torch.tensor(code.low), torch.tensor(code.high)).split(code.widths, 1)
        shaped = [
            part.reshape(-1, *action["shape"]).to(getattr(torch, DTYPES[action["type"]].name))
            for part, action in zip(parts, code.actions.values(), strict=True)
        ]
        return (*shaped, *state)

    def _observation(self, inputs: Mapping[str, Any]) -> Any:
        given = {name: inputs[OBSERVATION + name] for name in self.interface.observations}
        statistics = self.normaliser.obs_rms if self.normaliser else None
        if not isinstance(self.seen, spaces.Dict):
            flat = torch.cat([part.flatten(1).float() for part in given.values()], 1)
            return self._normalised(flat, statistics)
        parts = {}
        for name, space in self.seen.items():
            part = given[name].float() if space.dtype == np.float32 else given[name]
            part = self._normalised(part, (statistics or {}).get(name))
            if (
                is_image_space(space)
                and list(space.shape or ()) != self.observations[name]["shape"]
            ):
                part = part.permute(0, 3, 1, 2)
            parts[name] = part
        return parts

    def _normalised(self, values: Any, statistics: Any) -> Any:
        if statistics is None:
            return values
        assert self.normaliser is not None
        deviation = torch.tensor(np.sqrt(statistics.var + self.normaliser.epsilon))
        scaled = (values.double() - torch.tensor(statistics.mean)) / deviation
        return scaled.clamp(-self.normaliser.clip_obs, self.normaliser.clip_obs).float()

    def _scores(self, observation: Any, state: Any) -> tuple[Any, list[Any]]:
        """Logits, values of choices or amounts; and the next state, if there is one."""
        policy = self.policy
        if hasattr(policy, "q_net"):
            return policy.q_net(observation), []
        if hasattr(policy, "quantile_net"):
            return policy.quantile_net(observation).mean(1), []
        if hasattr(policy, "actor"):
            if hasattr(policy.actor, "latent_pi"):
                return policy.actor.get_action_dist_params(observation)[0].tanh(), []
            return policy.actor(observation), []
        prepared = preprocess_obs(observation, policy.observation_space, policy.normalize_images)
        features = policy.pi_features_extractor(prepared)
        states: list[Any] = []
        if self.lstm:
            features, states = self._remember(features, state)
        scores = policy.action_net(policy.mlp_extractor.forward_actor(features))
        return scores.tanh() if policy.squash_output else scores, states

    def _remember(self, features: Any, state: Any) -> tuple[Any, list[Any]]:
        """A lane's state is each layer's output, and then each layer's cell."""
        assert self.lstm is not None
        shape = 2, self.lstm.num_layers, self.lstm.hidden_size
        before = state.reshape(-1, *shape).permute(1, 2, 0, 3)
        output, after = self.lstm(features[None], (before[0], before[1]))
        return output[0], [torch.stack(after).permute(2, 0, 1, 3).flatten(1)]

    def _choices(self, scores: Any, inputs: Mapping[str, Any]) -> Any:
        elements, best = iter(scores.split(self.code.counts, 1)), []
        for name, width in zip(self.code.actions, self.code.widths, strict=True):
            part = torch.stack([next(elements) for _ in range(width)], 1)
            if name in self.interface.masked:
                part = torch.where(
                    inputs[MASK + name].reshape(part.shape), part, torch.tensor(-1e8)
                )
            best.append(part.argmax(2))
        return torch.cat(best, 1)

    def _amounts(self, scores: Any) -> Any:
        box: Any = self.code.space
        low, high = (torch.tensor(bound.ravel()).double() for bound in (box.low, box.high))
        amounts = scores.double()
        return low + 0.5 * (amounts + 1) * (high - low) if self.policy.squash_output else amounts


def export(model: Any, normaliser: Any, description: Mapping[str, Any]) -> tuple[bytes, Interface]:
    """Raises a Failure unless ONNX Runtime gives the model's own actions."""
    graph = _Graph(model, normaliser, description)
    interface, random = graph.interface, np.random.default_rng(0)
    example = _sample(graph, random, 2)
    names = interface.inputs() + interface.outputs()
    device, was_training, stream = model.policy.device, model.policy.training, io.BytesIO()
    try:
        graph.cpu().eval()
        # The newer exporter takes seconds, and training saves each time that it has improved.
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                graph,
                tuple(torch.from_numpy(example[name]) for name in interface.inputs()),
                stream,
                input_names=interface.inputs(),
                output_names=interface.outputs(),
                dynamic_axes={name: {0: "lanes"} for name in names},
                opset_version=_OPSET,
                dynamo=False,
            )
        _verify(model, graph, Network(stream.getvalue(), interface, "the exported policy"), random)
    finally:
        model.policy.to(device).set_training_mode(was_training)
    return stream.getvalue(), interface


def _sample(graph: _Graph, random: np.random.Generator, lanes: int) -> dict[str, Array]:
    """Inputs that are spread as the normaliser found them, so that few are clipped."""
    inputs, start = {}, 0
    statistics = graph.normaliser.obs_rms if graph.normaliser else {}
    for name, signal in graph.observations.items():
        low, high = bounds_of(signal)
        values = random.normal(size=(lanes, low.size))
        if not isinstance(statistics, dict):
            part = slice(start, start := start + low.size)
            values = statistics.mean[part] + values * np.sqrt(statistics.var[part])
        elif name in statistics:
            values = statistics[name].mean.ravel() + values * np.sqrt(statistics[name].var.ravel())
        elif "low" in signal and "high" in signal:
            values = random.uniform(signal["low"], signal["high"], values.shape)
        inputs[OBSERVATION + name] = (
            values.reshape(-1, *low.shape).clip(low, high).astype(low.dtype)
        )
    for name in graph.interface.masked:
        action = graph.code.actions[name]
        chances = random.random((lanes, math.prod(action["shape"]), choices_of(action)))
        inputs[MASK + name] = (chances >= chances.max(2, keepdims=True) / 2).reshape(lanes, -1)
    inputs[STATE] = np.zeros((lanes, graph.interface.state), np.float32)
    return inputs


def _verify(model: Any, graph: _Graph, network: Network, random: np.random.Generator) -> None:
    code, interface = graph.code, graph.interface
    state, own_state = np.zeros((_SAMPLES, interface.state), np.float32), None
    ranges = np.nan_to_num(code.high - code.low, posinf=1.0)
    allowed = _TOLERANCE * (code.scale if code.counts else ranges)
    for _ in range(_STEPS):
        inputs = _sample(graph, random, _SAMPLES) | {STATE: state}
        observation: Any = {name: inputs[OBSERVATION + name] for name in interface.observations}
        if not isinstance(graph.seen, spaces.Dict):
            observation = _joined(observation.values()).astype(np.float32)
        if graph.normaliser:
            observation = graph.normaliser.normalize_obs(observation)
        more = {}
        if interface.masked:
            masks = {name: inputs[MASK + name] for name in interface.masked}
            more["action_masks"] = code.masks(masks, _SAMPLES)
        wanted, own_state = model.predict(observation, own_state, deterministic=True, **more)
        wanted = _joined(code.parts(wanted).values())
        outputs = network.run(inputs)
        if interface.state:
            state = outputs.pop()
        gaps = np.abs(_joined(outputs).astype(np.float64) - wanted)
        wrong = ~(gaps <= allowed)
        agrees = wrong.mean() <= (_TIES if code.counts else 0)
        if not agrees:
            raise Failure(
                f"the policy was not saved: as ONNX, this {type(model.policy).__name__} acts "
                f"otherwise than the model does, by up to {gaps.max():g}"
            )


def _joined(parts: Any) -> Array:
    return np.concatenate([part.reshape(len(part), -1) for part in parts], axis=1)
