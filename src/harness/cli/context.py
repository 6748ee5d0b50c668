"""What every command receives, and how it prints."""

from __future__ import annotations

import json
from functools import cached_property
from pathlib import Path

import click

from harness.git import Repo
from harness.project import Project
from harness.text import plain


class Context:
    token = ""

    @cached_property
    def repo(self) -> Repo:
        return Repo.find(Path.cwd())

    @cached_property
    def project(self) -> Project:
        return Project(self.repo)


def say(text: str) -> None:
    """An answer, on standard output."""
    click.echo(plain(text))


def say_json(value: object) -> None:
    click.echo(json.dumps(value))


def tell(text: str) -> None:
    """Narration, on standard error."""
    click.echo(plain(text), err=True)
