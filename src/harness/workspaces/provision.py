"""Make a checkout ready to run in: copied files, a port and a name of its own, `env`, `setup` and `teardown`."""

from __future__ import annotations

import os
import random
import re
import shutil
import socket
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from string import Template
from typing import NamedTuple

from harness.config.settings import GATE_SECONDS, Config
from harness.system import process
from harness.system.errors import BadInput
from harness.system.git import Repo, clean_environment
from harness.system.secrets import credentials, masking
from harness.system.text import digest, plain, tail
from harness.workspaces import databases

# Below the range that the kernel hands to outgoing connections.
PORTS = range(20000, 32000)


class SetupFailed(BadInput):
    """A checkout could not be prepared. `output` is what the set-up command printed, if it ran."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


class Site(NamedTuple):
    """A checkout, and the variables that every command run there gets."""

    path: Path
    variables: dict[str, str]

    @property
    def env(self) -> dict[str, str]:
        # The token is whoever started harness, and the programs that it runs must not act as them.
        inherited = {name: value for name, value in clean_environment().items() if name != "HARNESS_TOKEN"}
        return inherited | self.variables

    def run(self, command: str, timeout: float = GATE_SECONDS, **extra: str) -> process.Result:
        from harness.system.shell_script import strict  # noqa: PLC0415 - tree-sitter is slow to load

        return process.run(strict(command), cwd=self.path, env=self.env | extra, timeout=timeout)

    def anywhere(self, output: str) -> str:
        """`output` without this checkout's path, name and port, so that it reads the same from any other."""
        output = output.replace(f"{self.path}/", "").replace(str(self.path), ".")
        output = output.replace(self.variables["HARNESS_WORKSPACE"], "$HARNESS_WORKSPACE")
        return re.sub(rf"\b{self.variables['PORT']}\b", "$PORT", output)


def repository_key(repo: Repo) -> str:
    """Tells this repository's checkouts and databases from another's."""
    return f"{zlib.crc32(bytes(repo.common)):08x}"


def lease(repo: Repo, config: Config, path: Path, name: str) -> Site:
    """`name` is unique in the repository, and holds only what a database's name may."""
    own = {"HARNESS_WORKSPACE": f"h{repository_key(repo)}_{name}", "PORT": str(_lease_port(repo))}
    configured = configured_variables(config, os.environ | own | {"PWD": str(path)})
    try:
        for variable, url in _database_urls(repo, config, configured).items():
            with _about_database(variable):
                configured[variable] = databases.own_url(url, own["HARNESS_WORKSPACE"])
    except SetupFailed:
        (repo.state / "ports" / own["PORT"]).unlink()
        raise
    return Site(path, own | configured)


def configured_variables(config: Config, known: dict[str, str]) -> dict[str, str]:
    """The config's `env`, with the variables that its values use filled in from `known`."""
    return {name: Template(value).safe_substitute(known) for name, value in config.env.items()}


def prepare(repo: Repo, config: Config, site: Site, remainder: str | None = None) -> None:
    """`remainder` runs in place of `setup`, where a part of that is already done."""
    _copy_files(repo, config, site)
    if command := config.teardown:
        # A run that was killed never undid its set-up, and what it left would make this one fail.
        if (mark := _mark(repo, site)).exists():
            site.run(command)
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()
    for url, variable in _own_databases(config, site).items():
        with _about_database(variable):
            databases.create(url, site.variables["HARNESS_WORKSPACE"])
    if needed := config.setup if remainder is None else remainder:
        result = site.run(needed)
        if not result.ok:
            output = tail(site.anywhere(plain(result.output)))
            fix = "Fix it, or `setup` in .harness/config.yaml."
            raise SetupFailed(f"The set-up command `{config.setup}` {result.ending}.\n{output}\n{fix}", output)


def release(repo: Repo, config: Config, site: Site) -> None:
    try:
        if (command := config.teardown) and site.path.is_dir():
            site.run(command)
            _mark(repo, site).unlink(missing_ok=True)
    finally:
        for url in _own_databases(config, site):
            with suppress(BadInput):
                databases.drop(url, site.variables["HARNESS_WORKSPACE"])
        (repo.state / "ports" / site.variables["PORT"]).unlink(missing_ok=True)
        _remove_copies(repo, config, site)


def _remove_copies(repo: Repo, config: Config, site: Site) -> None:
    """A pooled checkout outlives its use, and the secrets that were copied into it must not."""
    for name, source in copied_files(repo, config).items():
        target = site.path / name
        is_inside = target.parent.resolve().is_relative_to(site.path.resolve())
        if is_inside and target.is_file() and not target.samefile(source):
            with suppress(OSError):
                target.unlink()


def copied_files(repo: Repo, config: Config) -> dict[str, Path]:
    """The files that `copy` names, from the main checkout. Tracked files come from the commit instead."""
    if not (patterns := config.copy):
        return {}
    home = repo.home()
    names = home.names("ls-files", "--others", "--", *(f":(glob){pattern}" for pattern in patterns))
    return {name: home.root / name for name in names if (home.root / name).is_file()}


def _database_urls(repo: Repo, config: Config, configured: dict[str, str]) -> dict[str, str]:
    """The user's own value of each variable in `databases`: from `env`, else a .env file, else the environment."""
    if not (wanted := config.databases):
        return {}
    home = repo.home()
    tracked = [home.root / name for name in home.names("ls-files", "--", ":(glob)**/.env", ":(glob)**/.env.test")]
    files = [*copied_files(repo, config).values(), *filter(Path.is_file, tracked)]
    known = os.environ | credentials.dotenv(files) | configured
    return {variable: known[variable] for variable in wanted if known.get(variable)}


def _own_databases(config: Config, site: Site) -> dict[str, str]:
    return {site.variables[name]: name for name in config.databases if site.variables.get(name)}


@contextmanager
def _about_database(variable: str) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise SetupFailed(f"The workspace cannot have its own database for {variable}.\n{error}") from None


def _mark(repo: Repo, site: Site) -> Path:
    """Exists from a workspace's set-up until its teardown."""
    return repo.state / "prepared" / digest(site.variables["HARNESS_WORKSPACE"])


def _copy_files(repo: Repo, config: Config, site: Site) -> None:
    files = copied_files(repo, config)
    masking.learn(files)
    for name, source in files.items():
        target = site.path / name
        if target == source:
            continue
        if not target.parent.resolve().is_relative_to(site.path.resolve()):
            raise SetupFailed(
                f"{name} would be copied through a link that leaves the workspace. Remove it from `copy`."
            )
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)
        if credentials.is_dotenv(source):
            target.touch(mode=0o600)
            target.write_bytes(credentials.overridden(source.read_bytes(), site.variables))
        else:
            shutil.copy2(source, target)


def _lease_port(repo: Repo) -> int:
    leases = repo.state / "ports"
    leases.mkdir(parents=True, exist_ok=True)
    for port in random.sample(PORTS, 200):
        try:
            # macOS's sandbox refuses every bind. Nothing in it can listen then, so the lease alone is enough.
            with suppress(PermissionError), socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
            (leases / str(port)).touch(exist_ok=False)
        except OSError:
            continue
        return port
    raise SetupFailed(f"No port between {PORTS.start} and {PORTS.stop} is free. Remove stale leases from {leases}.")
