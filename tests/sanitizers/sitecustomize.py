"""Starts each Python that has this folder on its path again, with the sanitizer's runtime loaded.

The programs that it runs, such as a compiler, inherit none of this.
"""

import os
import sys
from importlib.machinery import PathFinder

# The runtime finds the C++ library's `throw` only if that is loaded at the start too.
PRELOAD = "@runtime@ libstdc++.so.6"
NO_LEAK_CHECK = ":detect_leaks=0"  # The interpreter does not free all that it has at exit.

options = os.environ.get("ASAN_OPTIONS", "")
if os.environ.pop("LD_PRELOAD", "") != PRELOAD:
    settings = {"LD_PRELOAD": PRELOAD, "ASAN_OPTIONS": options + NO_LEAK_CHECK}
    os.execve(sys.executable, sys.orig_argv, os.environ | settings)
os.environ["ASAN_OPTIONS"] = options.removesuffix(NO_LEAK_CHECK)

# A test may have a file of this name too, which this one hides.
others = [folder for folder in sys.path if os.path.join(folder, "sitecustomize.py") != __file__]
if hidden := PathFinder.find_spec("sitecustomize", others):
    exec(hidden.loader.get_code(hidden.name), {})
