"""How each JavaScript package manager spells its commands."""

from __future__ import annotations

import re
import shutil
from dataclasses import dataclass, replace
from shlex import quote

from harness.onboarding.survey import Survey
from harness.system.record import Json


@dataclass(frozen=True)
class Manager:
    name: str
    locks: tuple[str, ...]
    install: str
    install_unlocked: str
    add: str
    execute: str
    in_member: str
    in_all: str

    @property
    def other_installs(self) -> list[str]:
        """For a lock file that is out of date, peers that npm now refuses, and install scripts that fail."""
        loose = [self.install_unlocked]
        if self.name == "npm":
            loose.append(f"{self.install_unlocked} --legacy-peer-deps")
        if self.name == "yarn":
            loose.append(f"{self.install} --ignore-engines")
        no_scripts = [f"{install} --ignore-scripts" for install in (self.install, loose[-1])]
        return [each for each in dict.fromkeys([*loose, *no_scripts]) if each != self.install]

    def run(self, script: str, member: str = "") -> str:
        if member:
            return self.in_member.format(script=quote(script), member=quote(member))
        # `bun test` is its own runner, not the script.
        return f"{self.name} test" if script == "test" and self.name != "bun" else f"{self.name} run {quote(script)}"


# The start of a lock file, and a version of its manager that reads it.
_WRITTEN_BY = {
    r"lockfileVersion: '?9": "10",
    r"lockfileVersion: '?6": "8",
    r"lockfileVersion: '?5": "7",
    r"yarn lockfile v1": "1",
    r'"lockfileVersion"': "1",
}
_MANAGERS = (
    Manager(
        name="pnpm",
        locks=("pnpm-lock.yaml", "pnpm-workspace.yaml"),
        install="pnpm install --frozen-lockfile",
        install_unlocked="pnpm install --no-lockfile",
        add="pnpm add",
        execute="pnpm exec",
        in_member="pnpm --fail-if-no-match --filter {member} run {script}",
        in_all="pnpm -r run {script}",
    ),
    Manager(
        name="yarn",
        locks=("yarn.lock",),
        install="yarn install --frozen-lockfile",
        install_unlocked="yarn install",
        add="yarn add",
        execute="yarn run",
        in_member="yarn workspace {member} run {script}",
        # Yarn 1 fails on a member that lacks the script.
        in_all="npm run {script} --workspaces --if-present",
    ),
    Manager(
        name="bun",
        locks=("bun.lock", "bun.lockb"),
        install="bun install --frozen-lockfile",
        install_unlocked="bun install --no-save",
        add="bun add",
        execute="bun run",
        in_member="bun run --filter {member} {script}",
        in_all="bun run --filter '*' {script}",
    ),
    Manager(
        name="npm",
        locks=("package-lock.json", "npm-shrinkwrap.json"),
        install="npm ci",
        install_unlocked="npm install --no-package-lock",
        add="npm install",
        execute="npx --no-install",
        in_member="npm run {script} --workspace {member}",
        in_all="npm run {script} --workspaces --if-present",
    ),
)


def stand_in(survey: Survey, folder: str, manager: Manager) -> str:
    """What starts the project's version of a manager that is not on PATH. Empty if it is there, or cannot be had."""
    if shutil.which(manager.name) or not shutil.which("npx"):
        return ""
    named = re.match(rf"{manager.name}@([\d.]+)", str(survey.table(folder, "package.json").get("packageManager")))
    lock = survey.text(folder, *manager.locks[:1])[:300]
    version = named[1] if named else next((each for sign, each in _WRITTEN_BY.items() if re.search(sign, lock)), "")
    is_on_npm = manager.name != "yarn" or version.startswith("1")
    return f"npx --yes {manager.name}@{version}" if version and is_on_npm else ""


def manager_of(survey: Survey, folder: str, manifest: Json) -> Manager:
    named = str(manifest.get("packageManager", "")).partition("@")[0]
    likely = [each for each in _MANAGERS if each.name == named]
    likely += [each for each in _MANAGERS if survey.has(folder, *each.locks)]
    manager = likely[0] if likely else _MANAGERS[-1]
    if not survey.has(folder, *(lock for lock in manager.locks if "workspace" not in lock)):
        return replace(manager, install=manager.install_unlocked)
    if manager.name == "yarn" and survey.has(folder, ".yarnrc.yml"):
        return replace(manager, install="yarn install --immutable", in_all="yarn workspaces foreach -A run {script}")
    return manager
