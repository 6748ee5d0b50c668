"""The project's own packages in a virtual environment: whether they only point at the source, or are built from it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from glob import iglob
from itertools import islice
from pathlib import Path
from posixpath import basename, dirname

from harness.system.git import Repo
from harness.system.text import digest

_BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_VERSION_FILES = ("__init__.py", "__about__.py", "__version__.py", "_version.py", "version.py")
# All that an editable install of plain Python puts in the environment.
_POINTER = re.compile(r"[^/]+\.pth,|(__pycache__/)?_\w*editable[^/]*,|[^/]+\.dist-info/|(\.\./)+bin/")
_CACHE_KEY = re.compile(r"""\{\s*file\s*=\s*["']([^"']+)""")
# What an install leaves among the source, and nothing needs afterwards.
_LITTER = re.compile(r"(.*/)?([^/]+\.egg-info/|__pycache__/|uv\.lock)")


def are_built(environments: Iterable[Path], products: Iterable[str]) -> bool:
    """Whether installing made something from the source: a copy, a compiled extension or a generated file.

    `products` are the untracked files that `setup` left outside the environments.
    """
    records = _records(environments)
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
    return digest(*sorted(packages), versions, here.git("rev-parse", "--symbolic", "--tags"))


def ask_for_rebuild(root: Path, manifests: Iterable[str]) -> None:
    """uv builds a project again only if a file that it watches has a new time, even when what it built is gone."""
    for file in (root / name for name in manifests if basename(name) in _BUILD_FILES):
        if not file.is_file():
            continue
        watched = [file.name]
        for pattern in _CACHE_KEY.findall(file.read_text(errors="replace")):
            watched += islice(iglob(pattern, root_dir=file.parent, recursive=True), 1)
        for path in (file.parent / name for name in watched):
            if path.resolve().is_relative_to(root):
                os.utime(path)


def install_times(environments: Iterable[Path]) -> set[tuple[Path, int]]:
    """Changes for each of the project's packages when it is installed again."""
    return {(record, record.stat().st_ctime_ns) for record in _records(environments) if record.exists()}


def _records(environments: Iterable[Path]) -> list[Path]:
    """For each package that was installed from a folder, the file that says what was installed."""
    records: list[Path] = []
    for environment in environments:
        records += environment.glob("lib/*/site-packages/*.egg-link")
        for origin in environment.glob("lib/*/site-packages/*.dist-info/direct_url.json"):
            if b'"dir_info"' in origin.read_bytes():
                records.append(origin.with_name("RECORD"))
    return records


def _only_points(record: Path) -> bool:
    return record.is_file() and all(map(_POINTER.match, record.read_text(errors="replace").splitlines()))
