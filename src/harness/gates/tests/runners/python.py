"""Runs as each Python process starts, and attaches an adapter if the process goes on to import a test runner."""

from __future__ import annotations

import os
import sys

from . import own_code


def start() -> None:
    folder = os.path.dirname(os.path.dirname(__file__))
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    shims = os.path.join(folder, "bin")
    path = os.environ.get("PATH", "").split(os.pathsep)
    if shims not in path and not os.environ.get("HARNESS_RECORDING"):
        os.environ["PATH"] = os.pathsep.join([shims, *path])
    own_code.prefer_checkout(os.path.join(folder, "checkouts"))
    sys.meta_path.insert(0, _Watcher())
    _run_hidden_sitecustomize()


class _Watcher:
    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "_pytest":
            plugins = [os.environ.get("PYTEST_PLUGINS"), f"{__package__}.for_pytest"]
            os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, plugins))
        elif name == "unittest.main":  # which unittest imports once it has defined what the adapter needs
            from . import for_unittest

            for_unittest.attach()


def _run_hidden_sitecustomize() -> None:
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError:
        pass
    finally:
        sys.modules.setdefault("sitecustomize", ours)
