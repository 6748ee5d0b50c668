"""Make Python import the project from the checkout under test, wherever it was installed from.

An editable install points at the user's checkout or at another workspace, and a plain install is a copy of one.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder


def prefer_checkout(listing: str) -> None:
    """`listing` names the checkout under test, then every other checkout of the repository."""
    with open(listing, "rb") as file:
        root, *others = os.fsdecode(file.read()).split("\0")
    finder = _Redirect(root, others)
    sys.path[:] = [finder.moved(entry) for entry in sys.path]
    sys.meta_path.insert(0, finder)


class _Redirect:
    def __init__(self, root: str, others: list[str]) -> None:
        self.root = root
        # Longest first, because a worktree may lie inside another.
        self.checkouts = sorted([root, *others], key=len, reverse=True)
        self.editable = [finder for finder in sys.meta_path if "editable" in finder.__module__]
        sys.meta_path[:] = [finder for finder in sys.meta_path if finder not in self.editable]
        sys.meta_path.extend(_Moved(finder, self) for finder in self.editable)
        source = os.path.join(root, "src")
        self.packages = set(os.listdir(source)) if os.path.isdir(source) else set()

    def moved(self, path: str) -> str:
        """The same place in the checkout under test. Installed packages and the interpreter stay where they are."""
        real = os.path.realpath(path) + os.sep
        home = next((checkout for checkout in self.checkouts if real.startswith(checkout + os.sep)), self.root)
        prefixes = (os.path.realpath(prefix) + os.sep for prefix in (sys.prefix, sys.base_prefix))
        installed = "site-packages" in real or any(real.startswith(p) and p.startswith(home) for p in prefixes)
        return path if home == self.root or installed else os.path.normpath(self.root + real[len(home) :])

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        """Prefer src/NAME to a copy of it that was installed from another checkout."""
        if path or not self.packages & {name, f"{name}.py"}:
            return None
        spec = PathFinder.find_spec(name)
        folder, installed, _ = ((spec and spec.origin) or "").partition("site-packages")
        if installed and self._installed_from_elsewhere(folder + installed):
            return PathFinder.find_spec(name, [os.path.join(self.root, "src")])
        return None

    def _installed_from_elsewhere(self, site: str) -> bool:
        import json
        from pathlib import Path
        from urllib.parse import unquote

        urls = (json.loads(file.read_bytes()).get("url", "") for file in Path(site).glob("*/direct_url.json"))
        sources = (unquote(url[len("file://") :]) for url in urls if url.startswith("file://"))
        return any(source != self.root and self.moved(source) == self.root for source in sources)


class _Moved:
    """Stands in for the import hook of an editable install."""

    def __init__(self, finder: object, redirect: _Redirect) -> None:
        self.finder, self.redirect = finder, redirect

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        from importlib.util import spec_from_file_location

        spec: ModuleSpec | None = self.finder.find_spec(name, path, target)  # type: ignore[attr-defined]
        if not spec or not spec.origin or (origin := self.redirect.moved(spec.origin)) == spec.origin:
            return spec
        return spec_from_file_location(name, origin) if os.path.exists(origin) else None
