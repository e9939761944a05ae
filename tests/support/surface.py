"""Compares the package with a list of what it has promised. Additions pass, and nothing else."""

import inspect
import math
import pkgutil
import typing
from inspect import Parameter

import numpy as np
from gymnasium.vector import AutoresetMode

SHAPING = "data=..., reward=..., set=..., plugin_paths=..., allow=..., max_episode_steps=..."
OPTIONS = f"{SHAPING}, flatten=..., info=..., render_mode=..."


def controls(owner):
    """What every adapter has."""
    return f"""
        {owner}.swap(self, path, value, *, data=None, allow_space_change=False, allow_cold=False)
        {owner}.reload(self, *, allow_space_change=False, allow_cold=False)
        {owner}.last_swap
        {owner}.reverts
        {owner}.snapshot(self)
        {owner}.restore(self, snapshot)
        {owner}.describe(self)
        {owner}.signal(self, name)
        {owner}.policy_actions(self)
        {owner}.set_setting(self, name, value, *, mask=None)
        {owner}.view_formats(self)
        {owner}.view(self, format, *, lane=0)
        {owner}.record_events(self, recording=True)
        {owner}.take_events(self)
    """


def _parameters(function):
    """With a keyword for each key of `**options: Unpack[...]`, whose default is not stated."""
    found = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if typing.get_origin(parameter.annotation) is typing.Unpack:
            for key in typing.get_args(parameter.annotation)[0].__annotations__:
                found[key] = Parameter(key, Parameter.KEYWORD_ONLY, default=...)
        else:
            found[name] = parameter
    return found


def signature_breaks(promised, function):
    """Why a call that fits the text of `promised` might fail, or mean something else."""
    names = {"inf": math.inf, "np": np, "AutoresetMode": AutoresetMode}
    old, new = _parameters(eval(f"lambda {promised}: None", names)), _parameters(function)
    for place, (name, was) in enumerate(old.items()):
        now = new.get(name)
        if now is None:
            yield f"{name} is gone"
        elif now.kind != was.kind:
            yield f"{name} is now {now.kind.description}"
        elif was.kind < Parameter.KEYWORD_ONLY and list(new).index(name) != place:
            yield f"{name} has moved"
        elif was.default is not Parameter.empty and now.default != was.default:
            yield f"{name} has another default"
    for name, now in new.items():
        gathers = now.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
        if name not in old and now.default is Parameter.empty and not gathers:
            yield f"{name} is new, and has no default"


def breaks(promises):
    """A line is `NAME`, `NAME(PARAMETERS)` or `CLASS < BASE BASE`."""
    found = []
    for line in filter(None, map(str.strip, promises.splitlines())):
        name, *bases = line.partition("(")[0].replace("<", " ").split()
        try:
            thing = pkgutil.resolve_name(name)
        except AttributeError:
            found.append(f"{name} is gone")
            continue
        parent, _, last = name.rpartition(".")
        home = pkgutil.resolve_name(parent)
        if inspect.ismodule(home) and not last.startswith("_") and last not in home.__all__:
            found.append(f"{name} is not in __all__")
        lost = [base for base in bases if not issubclass(thing, pkgutil.resolve_name(base))]
        found += [f"{name} no longer derives from {base}" for base in lost]
        if "(" in line:
            found += [f"{name}: {why}" for why in signature_breaks(line[len(name) + 1 : -1], thing)]
    return found
