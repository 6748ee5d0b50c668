"""Make a checkout ready to run in: copied files, a port and a name of its own, `env`, `setup` and `teardown`."""

from __future__ import annotations

import os
import random
import re
import shutil
import socket
from dataclasses import dataclass
from pathlib import Path
from string import Template

from harness import credentials, process
from harness.config import GATE_SECONDS, Config
from harness.errors import BadInput
from harness.git import Repo, clean_environment
from harness.text import digest, tail

# Below the range that the kernel hands to outgoing connections.
PORTS = range(20000, 32000)


class SetupFailed(BadInput):
    """A checkout could not be prepared. That is never the worker's fault."""


@dataclass(frozen=True)
class Site:
    """A checkout, and the variables that every command run there gets."""

    path: Path
    variables: dict[str, str]

    @property
    def env(self) -> dict[str, str]:
        # The token is whoever started harness, and the programs that it runs must not act as them.
        inherited = {name: value for name, value in clean_environment().items() if name != "HARNESS_TOKEN"}
        return inherited | self.variables

    def run(self, command: str, timeout: float = GATE_SECONDS, **extra: str) -> process.Result:
        return process.run(command, cwd=self.path, env=self.env | extra, timeout=timeout)

    def anywhere(self, output: str) -> str:
        """`output` without this checkout's path, name and port, so that it reads the same from any other."""
        output = output.replace(f"{self.path}/", "").replace(str(self.path), ".")
        output = output.replace(self.variables["HARNESS_WORKSPACE"], "$HARNESS_WORKSPACE")
        return re.sub(rf"\b{self.variables['PORT']}\b", "$PORT", output)


def repository_key(repo: Repo) -> str:
    """Tells this repository's checkouts and databases from another's."""
    return digest(str(repo.common))[:8]


def lease(repo: Repo, config: Config, path: Path, name: str) -> Site:
    """`name` is unique in the repository, and holds only what a database's name may."""
    own = {"HARNESS_WORKSPACE": f"h{repository_key(repo)}_{name}", "PORT": str(_lease_port(repo))}
    known = os.environ | own | {"PWD": str(path)}
    configured = {key: Template(value).safe_substitute(known) for key, value in config.data.get("env", {}).items()}
    return Site(path, own | configured)


def prepare(repo: Repo, config: Config, site: Site) -> None:
    _copy_files(repo, config, site.path)
    if command := config.data.get("setup"):
        result = site.run(command)
        if not result.ok:
            ending = "timed out" if result.timed_out else f"exited {result.status}"
            raise SetupFailed(
                f"The set-up command `{command}` {ending}.\n{tail(without_secrets(repo, config, result.output))}\n"
                "Fix it, or `setup` in .harness/config.yaml."
            )


def release(repo: Repo, config: Config, site: Site) -> None:
    if (command := config.data.get("teardown")) and site.path.is_dir():
        site.run(command)
    (repo.state / "ports" / site.variables["PORT"]).unlink(missing_ok=True)


def copied_files(repo: Repo, config: Config) -> dict[str, Path]:
    """The files that `copy` names, from the main checkout. Tracked files come from the commit instead."""
    if not (patterns := config.data.get("copy")):
        return {}
    home = repo.at(next(iter(repo.worktrees())))
    names = home.names("ls-files", "--others", "--", *(f":(glob){pattern}" for pattern in patterns))
    return {name: home.root / name for name in names if (home.root / name).is_file()}


def without_secrets(repo: Repo, config: Config, text: str) -> str:
    """`text` with the values in the copied files masked, for anything that is stored or shown."""
    return str(credentials.masker(copied_files(repo, config))(text))


def _copy_files(repo: Repo, config: Config, folder: Path) -> None:
    for name, source in copied_files(repo, config).items():
        target = folder / name
        if not target.parent.resolve().is_relative_to(folder.resolve()):
            raise SetupFailed(
                f"{name} would be copied through a link that leaves the workspace. Remove it from `copy`."
            )
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)
        shutil.copy2(source, target)


def _lease_port(repo: Repo) -> int:
    leases = repo.state / "ports"
    leases.mkdir(parents=True, exist_ok=True)
    for port in random.sample(PORTS, 200):
        try:
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
            (leases / str(port)).touch(exist_ok=False)
        except OSError:
            continue
        return port
    raise SetupFailed(f"No port between {PORTS.start} and {PORTS.stop} is free. Remove stale leases from {leases}.")
