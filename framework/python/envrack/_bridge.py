"""The Python side of a Python component; components.cpp is the other.

C++ holds only weak proxies. A definition keeps its models alive and a batch its lane objects, so
the collector sees every cycle.
"""

import copy
import hashlib
import inspect
import io
import os
import pickle
import re
import secrets
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import cloudpickle

from . import _native
from ._domains import domain_modules
from ._errors import Error, Failure, InputError
from .components import Component, Lanes, Setup, Signal

_KINDS = ("source", "env", "action", "exchange", "feature", "reward", "policy")
_STAGES = ("reset", "validate", "act", "advance", "step", "observe", "idle")
_ABILITIES = (*_STAGES, "ready", "grow", "open", "view", "parse")
_REFUSED, _FAILED, _CANCELLED = 1, 2, 3

_keeper: ContextVar[set[object]] = ContextVar("keeper")


@contextmanager
def keeping(keeper: set[object]) -> Iterator[None]:
    """Lane objects that are made inside live as long as `keeper`."""
    token = _keeper.set(keeper)
    try:
        yield
    finally:
        _keeper.reset(token)


def status_of(error: BaseException) -> tuple[int, str]:
    """The status and the message for an exception that a component raised."""
    words = str(error).encode(errors="replace").decode()
    if isinstance(error, Error):
        return _REFUSED if isinstance(error, InputError) else _FAILED, words
    status = _FAILED if isinstance(error, Exception) else _CANCELLED
    return status, f"{type(error).__name__}: {words}"


def is_component(value: Any) -> bool:
    if inspect.isclass(value):
        return issubclass(value, Component) or hasattr(value, "compute")
    return isinstance(value, Component) or hasattr(type(value), "compute") or callable(value)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Leaves one class out, so that state can move to a class that was defined again."""

    own_class: type

    def persistent_id(self, item: Any) -> str | None:
        return "class" if item is self.own_class else None


class _Unpickler(pickle.Unpickler):
    own_class: type

    def persistent_load(self, name: Any) -> type:
        return self.own_class


def _dump(value: Any) -> bytes:
    pickler = _Pickler(file := io.BytesIO())
    pickler.own_class = type(value)
    pickler.dump(value)
    return file.getvalue()


def _load(data: bytes, own_class: type) -> Any:
    unpickler = _Unpickler(io.BytesIO(data))
    unpickler.own_class = own_class
    return unpickler.load()


def _as_component(given: Any) -> Any:
    """A reward that is a function, or has `compute`, takes arguments that a domain defines."""
    if isinstance(given, Component):
        return copy.copy(given)
    return next(domain_modules("lane_reward")).LaneReward(given)


class Definition:
    """A component as the user gave it."""

    def __init__(self, kind: str, given: Any, where: str) -> None:
        if inspect.isclass(given) and issubclass(given, Component):
            given = given()
        if not isinstance(given, Component) and kind != "reward":
            raise InputError(f"{where}: a {kind} in Python must derive from envrack.Component")
        self.kind = kind
        self.origin = given if inspect.isclass(given) or inspect.isroutine(given) else type(given)
        self.label = re.sub(r"[^A-Za-z0-9_]", "", self.origin.__name__) or "python"
        try:
            self._fingerprint = b"" if given is self.origin else _dump(given)
        except Exception:  # Then it equals no other.
            self._fingerprint = secrets.token_bytes(16)
        self._fingerprint = hashlib.sha256(self._fingerprint).digest()
        self._component = _as_component(given)
        self._native: _native.Code | None = None
        self._models: set[object] = set()

    def type_name(self, place: str) -> str:
        digest = hashlib.sha256(self._fingerprint + place.encode()).hexdigest()
        return f"python.{self.label}.{digest[:8]}"

    def native(self, name: str) -> _native.Code:
        if self._native is None:
            component = self._component
            self._native = _native.python_code(
                weakref.proxy(self),
                _KINDS.index(self.kind) + 1,
                name,
                bool(component.external),
                tuple(
                    name for name in _ABILITIES if callable(getattr(type(component), name, None))
                ),
                tuple(component.formats),
            )
        return self._native

    def create(self, host: _native.HostCall) -> Any:
        model = _Model(copy.copy(self._component), self._models)
        setup = Setup(host, model.signals)
        model.call("create", setup)
        setup._finish()
        observes = callable(getattr(type(self._component), "observe", None))
        if observes and not any("derived" in signal.flags for signal in model.signals):
            setup.notice(
                "its `observe` is never called, since none of its signals is an observation or has "
                'the flag "derived"; add that flag, or write them in `reset` and `step`'
            )
        self._models.add(model)
        return weakref.proxy(model)

    def __getstate__(self) -> bytes:
        """By value where need be, so that a class from a notebook reaches another process."""
        return bytes(cloudpickle.dumps(vars(self) | {"_native": None, "_models": set()}))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))


class _Model:
    def __init__(self, component: Component, keeper: set[object]) -> None:
        self.component = component
        self.signals: list[Signal] = []
        self._keeper = keeper
        self._warned = False

    def release(self) -> None:
        self._keeper.discard(self)

    def call(self, method: str, *arguments: Any) -> Any:
        """Through the class, since a signal may well be kept as `self.step` or `self.open`."""
        return getattr(type(self.component), method)(self.component, *arguments)

    def ready(self, host: _native.HostCall) -> None:
        self.call("ready", Setup(host, self.signals))

    def grow(self, host: _native.HostCall, timeout: int) -> None:
        self.call("grow", Setup(host, []), timeout / 1e9)

    def run(self, call: _native.LanesCall, stage: str) -> None:
        lanes = Lanes(call, self.signals, stage)
        before = dict(vars(self.component))
        if self.call(stage, lanes) is not None:
            raise Failure(
                f"`{stage}` returned a value, which nothing reads; write lanes[signal] = values, "
                "or raise envrack.InputError to refuse"
            )
        lanes._write_back()
        self._warn_of_changes(before, lanes)

    def _warn_of_changes(self, before: dict[str, Any], lanes: Lanes) -> None:
        if self._warned or self.component.external:
            return
        for name, value in vars(self.component).items():
            if name not in before or before[name] is not value:
                self._warned = True
                return lanes.notice(
                    f"a stage set self.{name}, which all lanes share and no reset or snapshot "
                    "covers; keep what changes in setup.state(...)"
                )

    def view(self, call: _native.LanesCall, format: str) -> bytes:
        shown = self.call("view", Lanes(call, self.signals, "view"), format)
        return shown.encode() if isinstance(shown, str) else bytes(memoryview(shown))

    def parse(self, call: _native.LanesCall, handle: int, text: str) -> float:
        action = next(signal for signal in self.signals if signal._handle == handle)
        return float(self.call("parse", Lanes(call, self.signals, "parse"), action, text))

    def open(self, call: _native.LanesCall) -> Any:
        return weakref.proxy(_Slot(self, self.call("open", call.facts()[0])))

    def save(self, call: _native.LanesCall) -> bytes:
        return _dump(call.objects()[0].value)

    def load(self, call: _native.LanesCall, data: bytes) -> None:
        slot = call.objects()[0]
        opened, slot.value = slot.value, _load(data, type(slot.value))
        self.close(opened)

    def close(self, value: Any) -> None:
        if callable(getattr(type(self.component), "close", None)):
            self.call("close", value)


class _Slot:
    """Holds one lane's object."""

    def __init__(self, model: _Model, value: Any) -> None:
        self.value = value
        self._model: _Model | None = model
        self._process = os.getpid()
        # A rack that undoes a swap opens objects in the middle of a step.
        self._keeper = _keeper.get(model._keeper)
        self._keeper.add(self)

    def release(self, process: Any = os.getpid) -> None:
        model, self._model = self._model, None
        self._keeper.discard(self)
        if model is not None and (self._process == process() or not model.component.external):
            model.close(self.value)

    __del__ = release
