"""`envrack check`, on frames and Python components too. A child process runs the components."""

import contextlib
import json
import os
import pickle
import sys
import tempfile
from dataclasses import dataclass, field
from importlib.machinery import PathFinder
from numbers import Real
from pathlib import Path
from typing import Any, Unpack

import cloudpickle

from . import _native
from ._bridge import keeping
from ._common.values import require_known
from ._composition import Shaping, native_arguments, shaped
from ._environments import Options
from ._errors import InputError
from ._plugins import package_paths
from ._recipe import Manifest, Recipe

# The child finds this package, and the modules of the user's classes, where its parent does.
_CHILD = """
import json, sys
sys.path[:] = json.loads(sys.argv[1])
from envrack._check import make_checks
make_checks(sys.argv[2], int(sys.argv[3]))
"""
_OF_ADAPTERS = ("flatten", "info", "render_mode")


@dataclass(frozen=True, repr=False)
class CheckResult:
    """True if nothing failed. It prints as `envrack check` does."""

    passed: bool
    #: Each has `subject`, `check`, `status` and `detail`.
    checks: list[dict[str, str]]
    _text: str = field(compare=False)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self._text.rstrip()


def check(manifest: Manifest, *, timeout: float = 30, **options: Unpack[Options]) -> CheckResult:
    """Makes the checks of `envrack check` on what `make` would make of the same arguments.

    Composing or one step may take `timeout` seconds before it counts as a hang.
    """
    given: dict[str, Any] = dict(options)
    require_known(given, [*Shaping.__annotations__, *_OF_ADAPTERS], "argument")
    if isinstance(timeout, bool) or not isinstance(timeout, Real) or not 1 <= float(timeout) <= 1e6:
        raise InputError(f"timeout: give from 1 to 1000000 seconds, not {timeout!r}")
    recipe = shaped(manifest, **{key: given[key] for key in given.keys() - _OF_ADAPTERS})
    pickled = _pickled(recipe)
    is_file = isinstance(manifest, str | os.PathLike)
    search_path = json.dumps([entry for entry in sys.path if isinstance(entry, str)])
    with tempfile.TemporaryDirectory(prefix="envrack-check-") as folder:
        file = Path(folder, "recipe")
        file.write_bytes(pickled)
        as_json, as_text = _native.check(
            recipe.manifest,
            recipe.manifest.parts()[0].name if is_file else "the manifest",
            [sys.executable, "-P", "-c", _CHILD, search_path, str(file)],
            recipe.plugin_paths,
            package_paths(),
            round(1000 * timeout),
        )
    report = json.loads(as_json)
    return CheckResult(report["passed"], report["checks"], as_text)


def _pickled(recipe: Recipe) -> bytes:
    """A module that the child could not import, such as one loaded by its path, goes by value."""
    homes = {definition.origin.__module__ for definition in recipe.definitions.values()}
    homes = (homes & sys.modules.keys()) - cloudpickle.list_registry_pickle_by_value()
    with contextlib.ExitStack() as stack:
        for home in homes:
            if not PathFinder.find_spec(home.partition(".")[0]):
                cloudpickle.register_pickle_by_value(sys.modules[home])
                stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[home])
        try:
            return pickle.dumps(recipe)
        except Exception as error:
            raise InputError(
                f"the checks run in another process, and a component cannot be pickled ({error}); "
                "make what cannot be, such as a lock or an open file, in its `create`"
            ) from error


def make_checks(file: str, first: int) -> None:
    _native.begin_checks()
    recipe = pickle.loads(Path(file).read_bytes())  # It keeps the Python components alive.
    arguments = native_arguments(recipe)
    # A component's exception is raised again at the end, by when it has been reported.
    with keeping(set()), contextlib.suppress(BaseException):
        _native.make_checks(*arguments, first)
