"""What the stacks found, and the gates that follow from it."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from harness.onboarding.survey import is_within
from harness.system.record import Json

# No package's gate runs for a change to these alone.
_PROSE = ("!/*.md", "!/docs/**")


@dataclass
class Member:
    """One package of a workspace."""

    folder: str
    tests: str  # the command, run in the workspace's folder; empty where it has none
    needs: set[str]  # the folders of the packages that it depends on, directly or not


@dataclass
class Project:
    """One thing that is installed and built as a whole: a package, or a workspace of them."""

    stack: str
    folder: str
    commands: dict[str, str] = field(default_factory=dict)  # for all of it, by purpose: format, lint, types, tests
    members: list[Member] = field(default_factory=list)
    needs: set[str] = field(default_factory=set)  # the folders of the packages that its own code depends on
    setup: list[str] = field(default_factory=list)
    allow: list[str] = field(default_factory=list)
    litter: list[str] = field(default_factory=list)  # what its tools leave behind, as in .gitignore
    junit: list[str] = field(default_factory=list)  # the reports that its tests write, where harness needs them
    python_path: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def shell(self, command: str) -> str:
        return f"cd {shlex.quote(self.folder)} && {command}" if self.folder else command


def outermost(folders: Iterable[str], read: Callable[[str], Project]) -> list[Project]:
    """The project in each folder that is no member of an earlier one."""
    projects: list[Project] = []
    for folder in folders:
        if not any(member.folder == folder for project in projects for member in project.members):
            projects.append(read(folder))
    return projects


def dependencies(start: str, direct: Mapping[str, Iterable[str]]) -> set[str]:
    """Everything that `start` depends on, directly or not."""
    found: set[str] = set()
    new = {start}
    while new := {need for each in new for need in direct.get(each, ())} - found:
        found |= new
    return found - {start}


def gates(projects: list[Project]) -> dict[str, Json]:
    """A package's tests run when it or a package that it depends on changes.

    Whatever belongs to no such package, be it a lock file, shared settings or a new package, runs the whole project's.
    """
    found: dict[str, Json] = {}
    for purpose in ("format", "lint", "types", "tests"):
        key = "tests" if purpose == "tests" else "run"
        for project in projects:
            members = [member for member in project.members if member.tests and purpose == "tests"]
            if purpose in project.commands:
                paths = _project_paths(project, members, projects)
                gate = {key: project.shell(project.commands[purpose]), **({"paths": paths} if paths else {})}
                gate |= {"junit": project.junit} if project.junit and purpose == "tests" else {}
                found[_name(found, purpose, project.folder, project.stack)] = gate
            for member in members:
                paths = [_below(folder) for folder in (member.folder, *sorted(member.needs))]
                gate = {key: project.shell(member.tests), "paths": paths}
                found[_name(found, purpose, member.folder, project.stack)] = gate
    return found


def _project_paths(project: Project, members: list[Member], projects: list[Project]) -> list[str]:
    if not project.folder and not members:
        return []
    wanted = {project.folder, *project.needs, *(need for member in project.members for need in member.needs)}
    if project.folder and not members and any(not other.folder for other in projects):
        # What lies outside it is the outer project's.
        return [_below(folder) for folder in sorted(wanted)]
    others = {other.folder for other in projects if not any(is_within(folder, other.folder) for folder in wanted)}
    covered = {member.folder for member in members} - project.needs
    prose = [
        pattern for pattern in _PROSE if not any(is_within(folder, "docs") and "docs" in pattern for folder in wanted)
    ]
    return ["**", *prose, *(f"!{_below(folder)}" for folder in sorted(others | covered))]


def _below(folder: str) -> str:
    return re.sub(r"[][*?!#\\]", r"\\\g<0>", folder) + "/**" if folder else "**"


def _name(taken: Mapping[str, Json], purpose: str, folder: str, stack: str) -> str:
    labels = [posixpath.basename(folder), folder, f"{folder}-{stack}", f"{len(taken)}"]
    cleaned = [re.sub(r"[^A-Za-z0-9_.]+", "-", label).strip("-")[-50:] for label in labels]
    return next(name for label in cleaned if (name := f"{purpose}:{label}" if label else purpose) not in taken)
