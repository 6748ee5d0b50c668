"""The project's own packages in a virtual environment: whether they only point at the source, or are built from it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path
from posixpath import basename, dirname

from harness.git import Repo
from harness.text import digest

_BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_VERSION_FILES = ("__init__.py", "__about__.py", "__version__.py", "_version.py", "version.py")
# All that an editable install of plain Python puts in the environment.
_POINTER = re.compile(r"[^/]+\.pth,|(__pycache__/)?_\w*editable[^/]*,|[^/]+\.dist-info/|(\.\./)+bin/")
# What an install leaves among the source, and nothing needs afterwards.
_LITTER = re.compile(r"(.*/)?([^/]+\.egg-info/|__pycache__/|uv\.lock)")


def are_built(environments: Iterable[Path], products: Iterable[str]) -> bool:
    """Whether installing made something from the source: a copy, a compiled extension or a generated file.

    `products` are the untracked files that `setup` left outside the environments.
    """
    records = []
    for environment in environments:
        if any(environment.glob("lib/*/site-packages/*.egg-link")):
            return True
        for origin in environment.glob("lib/*/site-packages/*.dist-info/direct_url.json"):
            if b'"dir_info"' in origin.read_bytes():
                records.append(origin.with_name("RECORD"))
    if records and not all(map(_LITTER.fullmatch, products)):
        return True
    return not all(map(_only_points, records))


def outline(here: Repo, tracked: set[str]) -> str:
    """What an editable install takes from the source: the names at the top of each project, and its version."""
    projects = {dirname(name) for name in tracked if basename(name) in _BUILD_FILES}
    tops = projects | {os.path.join(project, "src") for project in projects}
    packages = [name for name in tracked if name.endswith("/__init__.py") and dirname(dirname(name)) in tops]
    files = [f":(glob)**/{name}" for name in _VERSION_FILES]
    versions = here.attempt("grep", "-iE", "^_*version_* *[:=]", "--", *files).stdout
    versions += here.attempt("grep", "-e", "", "--", ":(glob)**/VERSION*").stdout
    return digest(*sorted(packages), versions)


def ask_for_rebuild(root: Path, manifests: Iterable[str]) -> None:
    """uv builds a project again only if one of these has a new time, even when what it built is gone."""
    for name in manifests:
        if basename(name) in _BUILD_FILES and (root / name).is_file():
            os.utime(root / name, follow_symlinks=False)


def _only_points(record: Path) -> bool:
    return record.is_file() and all(map(_POINTER.match, record.read_text(errors="replace").splitlines()))
