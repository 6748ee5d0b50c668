"""A repository that opted in, with its config and its run state."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path

from harness.config import loading
from harness.config.settings import Config
from harness.system.git import Repo
from harness.system.secrets import masking
from harness.system.store import Store
from harness.workspaces import provision


class Project:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        masking.watch(repo.common, self)

    @cached_property
    def config(self) -> Config:
        return loading.load(self.repo)

    @cached_property
    def store(self) -> Store:
        if not self.repo.state.exists():
            self.reload()  # raises where the repository did not opt in, before anything is written there
        return Store(self.repo.state)

    def reload(self) -> None:
        """Read the config again: the protected branch moves while a long command runs."""
        self.config = loading.load(self.repo)

    def copied_files(self) -> dict[str, Path]:
        return provision.copied_files(self.repo, self.config)

    def is_public(self, value: str) -> bool:
        """Whether it is in the repository's path or on its protected branch."""
        if value in str(self.repo.common):
            return True
        search = ("grep", "-qIwF", "-f", "-", self.config.ref, "--", ":/")
        return "\n" not in value and self.repo.attempt(*search, stdin=value).returncode == 0
