"""Which config counts: the protected branch's, a commit's or a file's."""

from __future__ import annotations

from pathlib import Path

from harness.config import optin
from harness.config.settings import Config
from harness.config.validating import validated
from harness.system.documents.parsing import read_bytes
from harness.system.errors import BadInput
from harness.system.git import Repo


def load(repo: Repo) -> Config:
    """The config on the protected branch. Work under judgement never supplies it."""
    if found := optin.committed_config(repo):
        return _as_fetched(repo, Config.of(*found))
    if (repo.root / optin.CONFIG_PATH).exists():
        raise BadInput(
            f"{optin.CONFIG_PATH} is not committed on the branch that it protects, so it does not count yet.\n"
            f"Commit it there yourself: git add -f {optin.CONFIG_PATH} && git commit -m 'Set up harness'"
        )
    raise BadInput(f"This repository has no {optin.CONFIG_PATH}.\nWrite one with: harness init --yes")


def _as_fetched(repo: Repo, local: Config) -> Config:
    """With pull requests the protected branch is the remote's, as it was last fetched."""
    ref = f"refs/remotes/origin/{local.branch}"
    if local.pull_requests and optin.is_local(repo) and repo.resolve(ref):
        return Config.of(ref, local.written)
    if not local.pull_requests or not (blob := repo.resolve(f"{ref}:{optin.CONFIG_PATH}")):
        return local
    fetched = Config.of(ref, optin.read_config(repo, blob, f"origin/{local.branch}:{optin.CONFIG_PATH}"))
    return fetched if fetched.pull_requests else local


def at_commit(repo: Repo, current: Config, commit: str) -> Config:
    """The config that a commit brings, for work whose change to it a person has approved."""
    blob = repo.resolve(f"{commit}:{optin.CONFIG_PATH}")
    return Config.of(current.ref, optin.read_config(repo, blob, optin.CONFIG_PATH)) if blob else current


def in_working_tree(repo: Repo) -> Config:
    """The config in the working tree, for setting up and for checking the files beside it."""
    data = validated(read_bytes(repo.root / optin.CONFIG_PATH), optin.CONFIG_PATH)
    return Config.of(f"refs/heads/{data.get('branch') or repo.branch()}", data)


def trial(repo: Repo, path: Path) -> Config:
    """A config from a file, to try out. Its results never count at the door."""
    data = validated(read_bytes(path), str(path))
    names = [data["branch"]] if "branch" in data else [*optin.USUAL, repo.branch()]
    for name in names:
        if repo.resolve(f"refs/heads/{name}"):
            return Config.of(f"refs/heads/{name}", data)
    raise BadInput(f"{path}: branch: There is no commit on '{names[0]}'. Commit once, or name another branch.")
