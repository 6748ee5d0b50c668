"""Installed dependencies in a pooled checkout: when they stay, and where they come from if nothing installs them."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from posixpath import dirname

from harness.checkouts.borrowing import copy_installed
from harness.checkouts.leftovers import is_environment
from harness.config import Config
from harness.git import Repo
from harness.text import digest

_MANIFESTS = (
    *("package.json", "*.lock", "*.lockb", "*-lock.*", "npm-shrinkwrap.json", "pnpm-workspace.yaml", ".npmrc"),
    *(".yarnrc*", "*.patch", "*.prisma", ".nvmrc", ".tool-versions", ".python-version", "pyproject.toml"),
    *("setup.py", "setup.cfg", "Pipfile", "*requirements*.txt", "*requirements*/*", "constraints*.txt"),
)
_INSTALLS_PACKAGES = re.compile(r"\b(npm|pnpm|bun) (ci|i|install)\b|\byarn( install| --|$)")
_MAKES_ENVIRONMENT = re.compile(r"\b(venv|virtualenv)(\s|$)|\buv sync\b")
_ONLY_INSTALLS = re.compile(r"\s*((npm|pnpm|bun) (ci|i|install)|yarn( install)?)( +--[\w=-]+)*\s*")
# With these an install does more than fill node_modules from the manifests.
_SIDE_EFFECTS = r'"((pre|post)?(install|prepare)|prepublish)" *: *"([^h]|h[^u])|"file:|"injected"'


class Dependencies:
    def __init__(self, repo: Repo, config: Config, clone: Repo) -> None:
        self._config, self._clone = config, clone
        self._setup: str = config.data.get("setup", "")
        self._stamp = clone.common / "harness-dependencies"
        manifests = clone.names("ls-files", "--stage", "--", *(f":(glob)**/{name}" for name in _MANIFESTS))
        self._lent = self._find_lent(repo, {dirname(line.partition("\t")[2]) for line in manifests} | {""})
        states = [_state(source) for _, source in self._lent.values()]
        self._key = digest(json.dumps([self._setup, config.data.get("env"), os.environ.get("PATH"), states, manifests]))
        self.current = self._stamp.exists() and self._stamp.read_text() == self._key

    def forget(self) -> None:
        """An install that is interrupted must not pass for a whole one."""
        self._stamp.unlink(missing_ok=True)

    def remember(self) -> None:
        self._stamp.write_text(self._key)

    def config(self, installed: bool) -> Config:
        """The config, without a `setup` that would only install again what is there. `npm ci` starts from nothing."""
        if installed and _ONLY_INSTALLS.fullmatch(self._setup) and not self._declares(_SIDE_EFFECTS):
            return Config(self._config.ref, {**self._config.data, "setup": ""})
        return self._config

    def borrow(self) -> bool:
        """Copy the user's own node_modules and environments. A link would let a gate change them."""
        missing = {name: lent for name, lent in self._lent.items() if not os.path.lexists(self._clone.root / name)}
        for name, (home, source) in missing.items():
            copy_installed(source, self._clone.root / name, home, self._clone.root)
        return bool(missing)

    def _find_lent(self, repo: Repo, folders: set[str]) -> dict[str, tuple[Path, Path]]:
        """What the user has installed and `setup` does not, each with the checkout that it is in."""
        names = [] if _INSTALLS_PACKAGES.search(self._setup) else ["node_modules"]
        names += [] if _MAKES_ENVIRONMENT.search(self._setup) else [".venv", "venv", "env"]
        lent = {}
        for home in (repo.home().root, repo.root):
            for source in (home / folder / name for folder in sorted(folders) for name in names):
                if self._is_installed(source) if source.name == "node_modules" else is_environment(source):
                    lent[str(source.relative_to(home))] = home, source
        return lent

    def _is_installed(self, modules: Path) -> bool:
        """In a project that depends on nothing, packages put there by hand are uncommitted code."""
        if not modules.is_dir() or (modules / ".bin").exists():
            return modules.is_dir()
        return self._declares(r'[dD]ependencies"|"workspaces"')

    def _declares(self, pattern: str) -> bool:
        return self._clone.attempt("grep", "-qE", pattern, "--", ":(glob)**/package.json").returncode == 0


def _state(source: Path) -> list[object]:
    """Changes when a package is installed or removed."""
    marks = [source, *source.glob(".*.yaml"), *source.glob(".*.json"), *source.glob("lib/*/site-packages")]
    return [str(source), *(mark.lstat().st_mtime_ns for mark in sorted(marks))]
