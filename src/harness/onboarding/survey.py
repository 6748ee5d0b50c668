"""Read a repository as its owner left it: the files that git does not ignore, and what they say."""

from __future__ import annotations

import json
import posixpath
import re
import sys
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

import tomli
import yaml

from harness.system import process
from harness.system.errors import BadInput
from harness.system.git import Repo, clean_environment
from harness.system.globs import matching
from harness.system.record import Json

# A manifest under one of these is a sample or somebody else's, and not a project to build.
_ASIDE = re.compile(
    r"(^|/)(\.[^/]+|node_modules|vendor|third[_-]party|venv|tests?|testdata|__tests__|_*fixtures?_*|_?examples?|samples?"
    r"|templates?|docs?|bench|benches|benchmarks?|fuzz|playground)/"
)
_PARSERS: dict[str, Callable[[str], Any]] = {".json": json.loads, ".toml": tomli.loads, ".yaml": yaml.safe_load}
_AUTOMATION = [
    *("/.github/workflows/*", "/.gitlab-ci.yml", "/.circleci/config.yml", "/.pre-commit-config.yaml"),
    *("/Makefile", "/justfile", "/Taskfile.yml", "/tox.ini", "/noxfile.py", "/scripts/check*", "/scripts/lint*"),
]


class Survey:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        listed = repo.names("ls-files", "--cached", "--others", "--exclude-standard")
        self.files = sorted({name for name in listed if (repo.root / name).is_file()})
        self._known = set(self.files)

    def has(self, folder: str, *names: str) -> bool:
        """Whether any of these is in the folder."""
        return any(join(folder, name) in self._known for name in names)

    def exists(self, folder: str, name: str) -> bool:
        """Whether this is a file or a folder that holds some."""
        path = join(folder, name)
        return bool(name) and path != folder and any(is_within(file, path) for file in self.files)

    def under(self, folder: str, *patterns: str) -> list[str]:
        """The files below a folder that match, relative to it."""
        prefix = f"{folder}/" if folder else ""
        return matching(patterns, [name.removeprefix(prefix) for name in self.files if name.startswith(prefix)])

    def projects(self, *manifests: str) -> list[str]:
        """The folders that hold one of these files, outermost first. The root is the empty string."""
        found = {posixpath.dirname(name) for name in self.files if posixpath.basename(name) in manifests}
        return sorted((folder for folder in found if not _ASIDE.search(f"{folder}/")), key=lambda f: (len(f), f))

    def outermost(self, *manifests: str) -> list[str]:
        """Those of the projects that lie in no other, for tools that build a whole tree from its top."""
        folders = self.projects(*manifests)
        return [each for at, each in enumerate(folders) if not any(is_within(each, outer) for outer in folders[:at])]

    def members(self, root: str, manifest: str, patterns: Iterable[str]) -> list[str]:
        """The folders of a workspace's packages. A pattern that starts with `!` takes some out."""
        globs = [
            f"{'!' if pattern.startswith('!') else ''}/{posixpath.normpath(pattern.lstrip('!'))}/{manifest}"
            for pattern in patterns
        ]
        names = self.under(root, *globs)
        return [join(root, posixpath.dirname(name)) for name in names if "/" in name and "node_modules/" not in name]

    def text(self, folder: str, *names: str) -> str:
        """The content of these files, for searching. One that is missing is empty."""
        paths = [self.repo.root / join(folder, name) for name in names if self.has(folder, name)]
        return "\n".join(path.read_text(encoding="utf-8-sig", errors="replace") for path in paths)

    def table(self, folder: str, name: str) -> Json:
        """A JSON, TOML or YAML file's data. One that is missing is empty."""
        return parse_table(self.repo.root, join(folder, name)) if self.has(folder, name) else {}

    def mentions(self, folder: str, pattern: str, *globs: str) -> bool:
        """Whether a regular expression occurs in the matching files below a folder."""
        return any(re.search(pattern, self.text(folder, name)) for name in self.under(folder, *globs))

    @cached_property
    def automation(self) -> str:
        """What the project's CI, hooks and task runners say, for telling which tools it relies on."""
        return self.text("", *self.under("", *_AUTOMATION))

    @cached_property
    def python_minor(self) -> int:
        """Of the machine's Python 3, asked away from the project, whose own choice may not be installed."""
        done = process.run("python3 -V", cwd=Path("/"), env=clean_environment(), timeout=60)
        version = re.search(r"Python 3\.(\d+)", done.output)
        return int(version[1]) if version else sys.version_info.minor

    def passes(self, folder: str, command: str) -> bool:
        """Try a quick command that changes nothing."""
        return process.run(command, cwd=self.repo.root / folder, env=clean_environment(), timeout=60).ok


def parse_table(root: Path, name: str) -> Json:
    try:
        text = (root / name).read_text(encoding="utf-8-sig")
        data = _PARSERS[PurePosixPath(name).suffix or ".toml"](text) if text.strip() else None
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        raise BadInput(f"{name}: {error}\nMend that file, then run this again.") from None
    if not isinstance(data, dict | None):
        raise BadInput(f"{name}: It must hold keys and values. Mend that file, then run this again.")
    return data or {}


def dig(data: Any, *keys: str) -> Json:
    """The table under these keys. Anything else counts as an empty one."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def strings(value: Any) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def member_patterns(workspace: Json) -> list[str]:
    """Those of a uv or a Cargo workspace."""
    return [*strings(workspace.get("members")), *(f"!{each}" for each in strings(workspace.get("exclude")))]


def join(folder: str, name: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, name))
    return "" if path == "." else path


def is_within(folder: str, outer: str) -> bool:
    return not outer or f"{folder}/".startswith(f"{outer}/")
