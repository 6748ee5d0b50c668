"""A repository that opted in, with its config and its run state."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path

from harness import config
from harness.git import Repo
from harness.store import Store


class Project:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo

    @cached_property
    def config(self) -> config.Config:
        return config.load(self.repo)

    @cached_property
    def store(self) -> Store:
        if not self.repo.state.exists():
            self.reload()  # raises where the repository did not opt in, before anything is written there
        return Store(self.repo.state)

    def reload(self) -> None:
        """Read the config again: the protected branch moves while a long command runs."""
        self.config = config.load(self.repo)

    def lock_file(self, *name: str) -> Path:
        return self.repo.state / "locks" / "-".join(name)
