"""Starts each Python that has this folder on its path again, with the sanitizer's runtime loaded.

The programs that it runs, such as a compiler, inherit none of this.
"""

import os
import sys
from importlib.machinery import PathFinder

# The runtime finds the C++ library's `throw` only if that is loaded at the start too.
PRELOAD = "@runtime@ libstdc++.so.6"
ONLY_IN_PYTHON = {
    "ASAN_OPTIONS": ":detect_leaks=0",  # The interpreter does not free all that it has at exit.
    "TSAN_OPTIONS": ":detect_deadlocks=0",  # At a fork, Arrow holds more locks than it can track.
}

if os.environ.pop("LD_PRELOAD", "") != PRELOAD:
    settings = {name: os.environ.get(name, "") + more for name, more in ONLY_IN_PYTHON.items()}
    os.execve(sys.executable, sys.orig_argv, os.environ | settings | {"LD_PRELOAD": PRELOAD})
for name, more in ONLY_IN_PYTHON.items():
    os.environ[name] = os.environ.get(name, "").removesuffix(more)

if "libtsan" in PRELOAD:
    # Polars crashes, as it starts threads behind the runtime's back. TA-Lib and statsmodels would
    # import it.
    sys.modules["polars"] = None

# A test may have a file of this name too, which this one hides.
others = [folder for folder in sys.path if os.path.join(folder, "sitecustomize.py") != __file__]
if hidden := PathFinder.find_spec("sitecustomize", others):
    exec(hidden.loader.get_code(hidden.name), {})
