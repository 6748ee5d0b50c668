"""Where `setup` installs no dependencies, a checkout gets a copy of the user's. A link would let it change them."""

from __future__ import annotations

import os
import re
from pathlib import Path

from harness.system.git import Repo
from harness.workspaces.checkouts import copies
from harness.workspaces.checkouts.installers import Kind
from harness.workspaces.checkouts.leftovers import is_environment, remove
from harness.workspaces.provision import SetupFailed

_NAMES = {Kind.NODE: ("node_modules",), Kind.PYTHON: (".venv", "venv", "env")}
_BRINGS_ITS_OWN = {
    Kind.NODE: re.compile(r"\b(npm|pnpm|bun)(@[\d.]+)? (ci|i|install)\b|\byarn(@[\d.]+)?( install| --|$)"),
    Kind.PYTHON: re.compile(r"\b(venv|virtualenv)(\s|$)|\buv sync\b"),
}
_MANIFESTS = ("package.json", "pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "*requirements*")


def lent(repo: Repo, setup: str) -> dict[Kind, dict[str, Path]]:
    """What the user has installed and `setup` does not: each folder's name, and the checkout that it is in."""
    found: dict[Kind, dict[str, Path]] = {kind: {} for kind in Kind}
    kinds = [kind for kind in Kind if not _BRINGS_ITS_OWN[kind].search(setup)]
    homes = [repo.home()]
    # What a worker installed by hand is not there when its work is judged.
    if repo.root != homes[0].root and not (repo.branch() or "").startswith("harness/"):
        homes.append(repo)
    for home in homes:
        manifests = home.attempt("ls-files", "-z", "--", *(f":(glob)**/{name}" for name in _MANIFESTS)).stdout
        folders = sorted({os.path.dirname(name) for name in manifests.split("\0")} | {""})
        for kind in kinds:
            for name in (os.path.join(folder, name) for folder in folders for name in _NAMES[kind]):
                if _has_packages(home, name) if kind is Kind.NODE else is_environment(home.root / name):
                    found[kind][name] = home.root
    return found


def state(folders: dict[str, Path]) -> list[str]:
    """Changes when the user installs or removes a package."""
    found = []
    for name, home in folders.items():
        source = home / name
        # Tools keep their caches in hidden folders, which come and go.
        marks = [*source.glob("[!.]*"), *source.glob(".*.yaml"), *source.glob(".*.json")]
        marks += source.glob("lib/*/site-packages/*-info")
        found += [f"{mark} {mark.lstat().st_mtime_ns}" for mark in sorted(marks)]
    return found


def borrow(folders: dict[str, Path], root: Path) -> bool:
    """Whether any of them was missing from the checkout at `root`, and has been copied."""
    missing = {name: home for name, home in folders.items() if not os.path.lexists(root / name)}
    for name, home in missing.items():
        try:
            copies.copy(home / name, root / name)
            copies.relocate(root / name, (home / name).resolve(), home, root)
        except OSError as error:
            remove(root / name)
            fix = "Install the dependencies with `setup` in .harness/config.yaml."
            raise SetupFailed(f"Cannot copy {home / name}: {str(error)[:500]}\n{fix}") from None
    return bool(missing)


def _has_packages(home: Repo, name: str) -> bool:
    """In a project that depends on nothing, packages put there by hand are uncommitted code."""
    modules = home.root / name
    if not modules.is_dir():
        return False
    declared = ("grep", "-qE", '[dD]ependencies"|"workspaces"', "--", ":(glob)**/package.json")
    return (modules / ".bin").exists() or home.attempt(*declared).returncode == 0
