"""Makes a Stable-Baselines3 model, and takes and restores all that it has learned."""

import inspect
import pkgutil
import random
import typing
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Real
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.noise import NormalActionNoise
from stable_baselines3.common.vec_env import VecNormalize, VecTransposeImage

from .._common.values import require_known, truth
from .._errors import InputError
from .algorithms import ALGORITHMS, defaults
from .lanes import TrainingLanes
from .plan import TrainingConfig

_COUNTERS = ("num_timesteps", "_n_updates", "_n_calls", "_episode_num", "exploration_rate")
_IN_PLAY = ("_last_obs", "_last_original_obs", "_last_episode_starts")
_REPLAYED = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts")


@contextmanager
def own_globals(threads: int | None) -> Iterator[None]:
    """Stable-Baselines3 seeds the global generators. The caller gets its own back."""
    generators, before = _generators(), torch.get_num_threads()
    torch.set_num_threads(threads or 1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
        _set_generators(generators)


def make(config: TrainingConfig, lanes: TrainingLanes, seed: int) -> Any:
    name, layout = config.choices["algorithm"], lanes.layout
    kind = pkgutil.resolve_name(ALGORITHMS[name].home)
    parameters = inspect.signature(kind).parameters
    require_known(config.hyperparameters, parameters, f"hyperparameter of {name}")
    given = {k: _typed(k, v, parameters[k].annotation) for k, v in config.hyperparameters.items()}
    settings = defaults(name, lanes.num_envs, lanes.batch.composition, given) | given
    settings["policy_kwargs"] = _network(config, settings.get("policy_kwargs", {}))
    if name in ("td3", "ddpg"):  # They explore by nothing else.
        size = np.ones(lanes.action_space.shape)
        settings.setdefault("action_noise", NormalActionNoise(0 * size, 0.1 * size))
    normalize = config.choices["normalize"]
    envs = VecNormalize(
        VecTransposeImage(lanes) if layout.channels_last else lanes,
        norm_obs=normalize,
        norm_reward=normalize,
        gamma=settings.get("gamma", parameters["gamma"].default),
        norm_obs_keys=layout.numbers,
    )
    policy = (
        ("Mlp" if layout.flat else "MultiInput") + "Lstm" * ALGORITHMS[name].recurrent + "Policy"
    )
    try:
        return kind(policy, envs, seed=seed, device=_device(config.device), **settings)
    except (AssertionError, TypeError, ValueError, KeyError, RuntimeError) as error:
        raise InputError(f"{name} cannot be set up so: {error}") from error


def state_of(model: Any) -> dict[str, Any]:
    """Arrays and plain values only."""
    normaliser, buffer = model.get_vec_normalize_env(), getattr(model, "replay_buffer", None)
    state = {
        "parameters": _mapped(model.get_parameters(), torch.Tensor, _array),
        "variables": {name: _array(value) for name, value in _variables(model).items()},
        "counters": {name: getattr(model, name) for name in _COUNTERS if hasattr(model, name)},
        "statistics": [vars(one) for one in _statistics(normaliser)],
        "generators": _generators() | {"space": model.action_space.np_random.bit_generator.state},
        "in_play": {name: getattr(model, name) for name in _IN_PLAY},
        "returns": normaliser.returns,
        "memory": _mapped(getattr(model, "_last_lstm_states", None), torch.Tensor, _array),
    }
    if buffer is not None:
        rows = buffer.size()
        arrays = {name: getattr(buffer, name, None) for name in _REPLAYED}
        filled = _mapped(arrays, np.ndarray, lambda values: values[:rows])
        state["replay"] = {"pos": buffer.pos, "full": buffer.full, "arrays": filled}
    return state


def restore(model: Any, state: Mapping[str, Any], *, mid_episode: bool) -> None:
    """Unless the lanes stand `mid_episode` as they did, the model will reset them."""

    def tensor(values: Any) -> Any:
        return torch.from_numpy(values).to(model.device)

    normaliser = model.get_vec_normalize_env()
    model.set_parameters(_mapped(state["parameters"], np.ndarray, torch.from_numpy))
    for name, variable in _variables(model).items():
        variable.data = tensor(state["variables"][name])
    vars(model).update(state["counters"])
    for statistics, values in zip(_statistics(normaliser), state["statistics"], strict=True):
        vars(statistics).update(values)
    if replay := state.get("replay"):
        model.replay_buffer.pos, model.replay_buffer.full = replay["pos"], replay["full"]
        for name, values in replay["arrays"].items():
            _fill(getattr(model.replay_buffer, name, None), values)
    _set_generators(state["generators"])
    model.action_space.np_random.bit_generator.state = state["generators"]["space"]
    if mid_episode:
        vars(model).update(state["in_play"])
        normaliser.returns = state["returns"]
        if state["memory"] is not None:
            memory = _mapped(state["memory"], np.ndarray, tensor)
            model._last_lstm_states = type(model._last_lstm_states)(*memory)


def forget(model: Any, lanes: TrainingLanes, *, observations: bool) -> None:
    """After a swap: drops what was measured under the old manifest, and looks again."""
    normaliser = model.get_vec_normalize_env()
    seen = lanes.observe()
    if lanes.layout.channels_last:
        seen = normaliser.venv.transpose_observations(seen)
    normaliser.returns[:] = 0
    normaliser.ret_rms = type(normaliser.ret_rms)()
    if observations and normaliser.norm_obs:
        parts = [seen] if lanes.layout.numbers is None else [seen[n] for n in lanes.layout.numbers]
        for statistics, part in zip(_statistics(normaliser)[1:], parts, strict=True):
            vars(statistics).update(vars(type(statistics)(shape=statistics.mean.shape)))
            statistics.update(part)
    if hasattr(model, "replay_buffer"):
        model.replay_buffer.reset()
    model._last_original_obs, model._last_obs = seen, normaliser.normalize_obs(seen)


def is_finite(model: Any) -> bool:
    return all(bool(weights.isfinite().all()) for weights in model.policy.parameters())


def _typed(name: str, value: Any, annotation: Any) -> Any:
    """A plain value must have a type that the algorithm declares: "false" would be true."""
    if isinstance(value, list):
        return tuple(value)
    kinds = typing.get_args(annotation) or (annotation,)
    if bool in kinds:
        return truth(value, name)
    if not isinstance(value, Real | str | None) or (type(value) in kinds):
        return value
    if isinstance(value, Real) and not isinstance(value, bool):
        if float in kinds:
            return float(value)
        if int in kinds and float(value).is_integer():
            return int(float(value))
    wanted = "a number" if float in kinds else "a whole number" if int in kinds else annotation
    raise InputError(f"{name}: give {wanted}, not {value!r}")


def _network(config: TrainingConfig, given: Mapping[str, Any]) -> dict[str, Any]:
    settings = dict(given)
    if "network" in config.choices:
        if "net_arch" in settings:
            raise InputError("network: policy_kwargs.net_arch says the same; give one of them")
        settings["net_arch"] = config.choices["network"]
    algorithm = ALGORITHMS[config.choices["algorithm"]]
    settings.setdefault("net_arch", [64, 64])
    if algorithm.recurrent:
        settings.setdefault("lstm_hidden_size", 64)
    if config.choices["algorithm"] == "qrdqn":  # An update takes time with their square.
        settings.setdefault("n_quantiles", 32)
    if isinstance(name := settings.get("activation_fn"), str):
        require_known([name], torch.nn.modules.activation.__all__, "activation", "activation_fn")
        settings["activation_fn"] = getattr(torch.nn, name)
    return settings


def _device(name: str) -> str:
    """Stable-Baselines3 would fall back on the CPU in silence."""
    try:
        torch.zeros(1, device=name)
    except (AssertionError, RuntimeError, ImportError) as error:
        raise InputError(f"device: '{name}' cannot be used: {str(error).splitlines()[0]}") from None
    return name


def _statistics(normaliser: Any) -> list[Any]:
    """Those of returns come first."""
    observed = normaliser.obs_rms if normaliser.norm_obs else {}
    return [normaliser.ret_rms, *(observed.values() if isinstance(observed, dict) else [observed])]


def _variables(model: Any) -> dict[str, Any]:
    return {name: getattr(model, name) for name in model._get_torch_save_params()[1]}


def _generators() -> dict[str, Any]:
    return {
        "python": random.getstate(),
        "numpy": np.random.get_state(),
        "torch": torch.get_rng_state().numpy(),
    }


def _set_generators(states: Mapping[str, Any]) -> None:
    random.setstate(states["python"])
    np.random.set_state(states["numpy"])
    torch.set_rng_state(torch.from_numpy(states["torch"]))


def _array(tensor: Any) -> Any:
    return tensor.detach().cpu().numpy()


def _mapped(tree: Any, leaf: type, change: Callable[[Any], Any]) -> Any:
    if isinstance(tree, Mapping):
        return {key: _mapped(part, leaf, change) for key, part in tree.items()}
    if isinstance(tree, list | tuple):
        parts = [_mapped(part, leaf, change) for part in tree]
        return parts if isinstance(tree, list) else tuple(parts)
    return change(tree) if isinstance(tree, leaf) else tree


def _fill(target: Any, values: Any) -> None:
    if isinstance(values, Mapping):
        for name, part in values.items():
            _fill(target[name], part)
    elif values is not None:
        target[: len(values)] = values
