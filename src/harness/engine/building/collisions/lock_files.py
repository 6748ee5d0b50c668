"""Have a lock file's own tool write it again for a merged manifest, and check that both sides' versions survive."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from harness.workspaces.provision import Site

SECONDS = 600


@dataclass(frozen=True)
class Tool:
    command: str  # brings the lock file in line with the manifests, upgrading nothing and running no package's script
    versions: Callable[[str], set[str]]  # the packages that a lock file pins, each with its version
    reads_conflicts: bool = False  # it merges the two sides of a conflicted file itself


@dataclass(frozen=True)
class Texts:
    """One file's text at the fork, on the tip and in the task, and as git merged it."""

    base: str
    tip: str
    task: str
    merged: str


def _npm_versions(text: str) -> set[str]:
    packages = json.loads(text)["packages"]
    return {f"{path.rpartition('node_modules/')[2]} {entry.get('version')}" for path, entry in packages.items()}


def _pnpm_versions(text: str) -> set[str]:
    return set(re.findall(r"^  '?/?([^\s'(]+[@/]\d[^\s'(:]*)", text, re.MULTILINE))


def _yarn_versions(text: str) -> set[str]:
    found = re.findall(r'^"?(@?[^\s@]+)@.*\n  version:? "?([^"\s]+)', text, re.MULTILINE)
    return {f"{name} {version}" for name, version in found}


def _toml_versions(text: str) -> set[str]:
    found = re.findall(r'^\[\[package\]\]\s+name = "(.+)"\s+version = "(.+)"', text, re.MULTILINE)
    return {f"{name} {version}" for name, version in found}


_NPM = Tool("npm install --package-lock-only --ignore-scripts --no-audit --no-fund", _npm_versions, True)
_YARN_BERRY = Tool("yarn install --mode=update-lockfile --no-immutable", _yarn_versions, True)
_TOOLS = {
    "package-lock.json": _NPM,
    "npm-shrinkwrap.json": _NPM,
    "pnpm-lock.yaml": Tool("pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts", _pnpm_versions, True),
    "yarn.lock": Tool("yarn install --ignore-scripts --non-interactive", _yarn_versions, True),
    "uv.lock": Tool("uv lock", _toml_versions),
    # Poetry 1 upgrades everything unless it is given the option, which Poetry 2 no longer knows.
    "poetry.lock": Tool("poetry lock --no-update || poetry lock", _toml_versions),
    "Cargo.lock": Tool("cargo update --workspace", _toml_versions),
    # go.mod has the versions, and go.sum only their checksums.
    "go.sum": Tool("go mod tidy", lambda _: set()),
}


def is_lock_file(path: str) -> bool:
    return PurePosixPath(path).name in _TOOLS


def tool_for(path: str, text: str) -> Tool:
    name = PurePosixPath(path).name
    return _YARN_BERRY if name == "yarn.lock" and "\n__metadata:" in text else _TOOLS[name]


def regenerate(site: Site, path: str, sides: Texts) -> bool:
    """Write the lock file in the checkout. False if the tool fails, or would undo what either side chose."""
    tool, file = tool_for(path, sides.tip), site.path / path
    for start in dict.fromkeys(_starting_points(path, tool, sides)):
        file.write_bytes(start.encode(errors="surrogateescape"))
        result = Site(file.parent, site.variables).run(tool.command, SECONDS)
        if result.timed_out:
            return False
        if result.ok and file.is_file() and keeps_both(tool, sides, file.read_text(errors="replace")):
            return True
    return False


def _starting_points(path: str, tool: Tool, sides: Texts) -> Iterator[str]:
    if PurePosixPath(path).name == "go.sum":
        yield "".join(f"{line}\n" for line in sorted({*sides.tip.splitlines(), *sides.task.splitlines()}))
        return
    if tool.reads_conflicts or not _has_markers(sides.merged):
        yield sides.merged
    yield sides.tip
    yield sides.task


def _has_markers(text: str) -> bool:
    return bool(re.search(r"^(<{7}|>{7})", text, re.MULTILINE))


def keeps_both(tool: Tool, sides: Texts, result: str) -> bool:
    """Whether it pins all that either side added, and nothing that neither side has or that one of them replaced."""
    if _has_markers(result):
        return False
    try:
        base = tool.versions(sides.base) if sides.base else set()
        tip, task, now = (tool.versions(text) for text in (sides.tip, sides.task, result))
    except (ValueError, KeyError, TypeError, AttributeError):
        return False
    added = (tip | task) - base
    return added <= now <= added | (tip & task)
