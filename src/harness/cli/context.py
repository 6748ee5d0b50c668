"""What every command receives, and how it prints."""

from __future__ import annotations

import json
import os
import sys
from functools import cached_property
from pathlib import Path

from harness.agents import callers
from harness.agents.callers import Caller
from harness.engine.state import lookup
from harness.model.records import Mission, Task
from harness.project import Project
from harness.system.documents.parsing import MAX_BYTES, read_bytes
from harness.system.git import Repo
from harness.system.text import each_text, plain, recorded


class Context:
    token = ""
    prompt = ""  # the host's id for the prompt in which a person typed this command
    host = 0  # the process id of the Claude Code in which they typed it, if they are there
    needs_model = True  # or else the command's answer is all that there is to say, and no request is made

    @cached_property
    def repo(self) -> Repo:
        return Repo.find(Path(os.environ.get("HARNESS_REPOSITORY") or Path.cwd()))

    @cached_property
    def project(self) -> Project:
        return Project(self.repo)

    @cached_property
    def caller(self) -> Caller:
        return callers.identify(self.project, self.token)

    def mission(self, name: str | None) -> Mission:
        return lookup.mission(self.project.store, self.caller, name)

    def task(self, name: str) -> Task:
        return lookup.task(self.project.store, self.caller, name)

    def mission_or_task(self, name: str | None) -> Mission | Task:
        if name is None:
            return self.mission(None)
        return self.project.store.get(Mission, name) or self.task(name)

    def mission_of(self, found: Mission | Task) -> Mission:
        return lookup.mission_of(self.project.store, found) if isinstance(found, Task) else found


def say(text: str) -> None:
    """An answer, on standard output."""
    print(plain(text), flush=True)


def say_json(value: object) -> None:
    print(json.dumps(each_text(value, recorded)), flush=True)


def tell(text: str) -> None:
    """Narration, on standard error."""
    print(plain(text), file=sys.stderr, flush=True)


def read_input(path: Path) -> tuple[bytes, str]:
    """A file argument's content, and its name for errors. `-` is standard input."""
    if str(path) == "-":
        return sys.stdin.buffer.read(MAX_BYTES + 1), "standard input"
    return read_bytes(path), str(path)
