"""Check the installation, and the repository's set-up where there is one.

To add a check, write a function that yields a Diagnosis for each thing it looks at, and list it below.
"""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from harness.config import loading, optin
from harness.config.settings import Config
from harness.door.github.api import GitHub
from harness.driver import claude, conversation
from harness.gates import blind_spots
from harness.gates.browser import health
from harness.knowledge import upkeep
from harness.knowledge.citations import Tree
from harness.onboarding import changes, detect, matrix, stores
from harness.onboarding.survey import Survey
from harness.system import process, remote
from harness.system.errors import HarnessError
from harness.system.git import Repo
from harness.system.places import claude_name, scratch_root
from harness.system.text import count, one_line
from harness.workspaces import provision


@dataclass(frozen=True)
class Diagnosis:
    status: Literal["ok", "note", "problem"]
    subject: str
    text: str  # the fact observed and, unless it is ok, the fix


def examine(folder: Path) -> Iterator[Diagnosis]:
    for check in MACHINE:
        yield from check()
    try:
        repo = Repo.find(folder)
    except (HarnessError, ValueError):
        yield Diagnosis("note", "repository", "This is not a git working tree, so only the machine was checked.")
        return
    try:
        rules = loading.load(repo)
    except HarnessError as error:
        has_one = (repo.root / optin.CONFIG_PATH).exists()
        yield Diagnosis("problem" if has_one else "note", "config", str(error))
        return
    yield Diagnosis("ok", "config", f"{count(len(rules.gates), 'gate')} before {rules.branch}")
    for repository_check in REPOSITORY:
        try:
            yield from repository_check(repo, rules)
        except HarnessError as error:
            yield Diagnosis("problem", repository_check.__name__.strip("_").replace("_", " "), str(error))


def program(subject: str, name: str, oldest: str, why: str, *, required: bool = False) -> Diagnosis:
    """Whether a program is there and new enough. `why` says what harness needs it for."""
    if not shutil.which(name):
        missing = f"{name} was not found. Install {subject} {oldest} or newer {why}."
        return Diagnosis("problem" if required else "note", subject, missing)
    try:
        done = process.run_to_end([name, "--version"], env=os.environ, timeout=30)
    except OSError as error:
        return Diagnosis("problem", subject, f"{name} does not start ({error}). Install it again.")
    if done.timed_out:
        return Diagnosis("problem", subject, f"{name} does not start (timed out after 30 seconds). Install it again.")
    if done.status or not (version := re.search(r"\d+(\.\d+)+", done.output)):
        said = one_line(done.output + done.errors)
        return Diagnosis("problem", subject, f"`{name} --version` gave no version ({said}). Install it again.")
    return _version(subject, version[0], oldest, why)


def _version(subject: str, version: str, oldest: str, why: str) -> Diagnosis:
    if [*map(int, version.split("."))] < [*map(int, oldest.split("."))]:
        return Diagnosis("problem", subject, f"{version} is too old. Install {oldest} or newer {why}.")
    return Diagnosis("ok", subject, version)


def _programs() -> Iterator[Diagnosis]:
    yield _version("Python", ".".join(map(str, sys.version_info[:3])), "3.10", "to run harness")
    yield program("git", "git", "2.38", "to merge without touching a checkout", required=True)
    yield program("Claude Code", claude_name(), "2.1.295", "to run agents under hooks that block when they fail")
    yield program("gh", "gh", "2.0", "to open and merge pull requests")


def _cache() -> Iterator[Diagnosis]:
    try:
        yield Diagnosis("ok", "checkouts", str(scratch_root()))
    except OSError as error:
        yield Diagnosis("problem", "checkouts", str(error))


def _identity(repo: Repo, rules: Config) -> Iterator[Diagnosis]:
    if repo.attempt("var", "GIT_COMMITTER_IDENT").returncode:
        fix = "git config user.name NAME && git config user.email ADDRESS"
        yield Diagnosis("problem", "identity", f"git does not know who you are, so workers cannot commit. Run: {fix}")


def _worktrees(repo: Repo, rules: Config) -> Iterator[Diagnosis]:
    if not changes.is_ignored(repo, changes.WORKTREES):
        yield Diagnosis("note", "worktrees", f"git does not ignore {changes.WORKTREES}. Run: harness init --yes")


def _guard(repo: Repo, rules: Config) -> Iterator[Diagnosis]:
    if shutil.which(claude_name()) and claude.try_start(repo.root).unguarded:
        yield Diagnosis("problem", "guard", conversation.HOOKS_ARE_OFF)


def _roles(repo: Repo, rules: Config) -> Iterator[Diagnosis]:
    yield from (Diagnosis("problem", "roles", fault) for fault in matrix.faults(repo, rules))


def _runners(repo: Repo, rules: Config) -> Iterator[Diagnosis]:
    """Check the versions of Node and Bun: older ones do not take the options that a tests gate sets."""
    commands = [gate.tests for gate in rules.gates.values() if gate.kind == "tests" and gate.junit is None]
    if not commands:
        return
    survey = Survey(repo)
    packages = [survey.text(folder, "package.json") for folder in survey.projects("package.json")]
    why = "to read the result of each test"
    if packages and shutil.which("node"):
        yield program("Node", "node", "20", why)
    if re.search(r"\bbun test\b", "\n".join([*commands, *packages])):
        yield program("Bun", "bun", "1.2.15", why)


def _databases(repo: Repo, rules: Config) -> Iterator[Diagnosis]:
    if rules.databases:
        yield program("psql", "psql", "13", "to make each workspace's database", required=True)
    kept = {*rules.databases, *rules.env}
    found = stores.detect(Survey(repo))
    if provision.copied_files(repo, rules) and (shared := {*found.databases, *found.env} - kept):
        text = f"Workspaces share your own {', '.join(sorted(shared))}. List it under `databases`, or set it in `env`."
        yield Diagnosis("note", "databases", text)


def _package_scopes(repo: Repo, rules: Config) -> Iterator[Diagnosis]:
    """Note each package's gate whose `paths` lack a dependency that the package has since gained."""
    if not any(gate.paths for gate in rules.gates.values() if ":" in gate.name):
        return
    for name, found in detect.draft(repo).data["gates"].items():
        paths = rules.gates[name].paths if name in rules.gates else []
        if paths and "**" not in paths and (lacking := [each for each in found.get("paths", []) if each not in paths]):
            text = f"Its package now depends on more. Add to its `paths`: {', '.join(lacking)}"
            yield Diagnosis("note", f"gate {name}", text)


def _blind_spots(repo: Repo, rules: Config) -> Iterator[Diagnosis]:
    yield from (Diagnosis("note", "gates", text) for text in blind_spots.warnings(repo, rules))


def _knowledge(repo: Repo, rules: Config) -> Iterator[Diagnosis]:
    stale = [Diagnosis("note", "knowledge", fault) for fault in upkeep.all_faults(Tree(repo))]
    yield from stale or [Diagnosis("ok", "knowledge", "no entry, rule or AGENTS.md is broken or cites a missing file")]


def _browser(repo: Repo, rules: Config) -> Iterator[Diagnosis]:
    if rules.browser_gates:
        problems = [Diagnosis("problem", "browser", fault) for fault in health.faults(repo, rules)]
        yield from problems or [Diagnosis("ok", "browser", "Chromium starts, and the scenarios are valid")]


def _pull_requests(repo: Repo, rules: Config) -> Iterator[Diagnosis]:
    if not rules.pull_requests:
        return
    if rules.ref != remote.tracking(rules.branch):
        text = f"No work can start until the config is on origin. Run: git push origin {rules.branch}"
        yield Diagnosis("note", "pull requests", text)
        return
    github = GitHub.of(repo)
    if github.get("").get("permissions", {}).get("push", True):
        yield Diagnosis("ok", "pull requests", f"they go to {github.name}")
    else:
        text = f"You cannot push to {github.name}. Ask for write access, or remove `deliver: pr` from the config."
        yield Diagnosis("problem", "pull requests", text)


MACHINE: list[Callable[[], Iterator[Diagnosis]]] = [
    _programs,
    _cache,
]
REPOSITORY: list[Callable[[Repo, Config], Iterator[Diagnosis]]] = [
    _identity,
    _worktrees,
    _guard,
    _roles,
    _runners,
    _databases,
    _package_scopes,
    _blind_spots,
    _knowledge,
    _browser,
    _pull_requests,
]
