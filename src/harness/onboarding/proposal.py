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
CHECKS = ("format", "lint", "types", "migrations", "workflows")  # the purposes of gates, besides the tests
TESTS = "tests"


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
    commands: dict[str, str] = field(default_factory=dict)  # for all of it, by purpose
    members: list[Member] = field(default_factory=list)
    needs: set[str] = field(default_factory=set)  # the folders of the packages that its own code depends on
    setup: list[str] = field(default_factory=list)
    allow: list[str] = field(default_factory=list)
    litter: list[str] = field(default_factory=list)  # what its tools leave behind, as in .gitignore
    paths: list[str] = field(default_factory=list)  # where its gates apply, if that does not follow from its folder
    python_path: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    awaits_tests: bool = False  # it has none, and its test command is for those to come
    is_incidental: bool = False  # loose tests in a C project, whose build may not run them

    # What is tried, in order, where the first choice does not work.
    other_setups: list[list[str]] = field(default_factory=list)
    fuller_setup: list[str] = field(default_factory=list)  # for tests that lack a module
    newer_runner: list[str] = field(default_factory=list)  # more steps of set-up, for a runner that cannot start
    test_helpers: list[str] = field(default_factory=list)  # more steps of set-up, for tests that are red without
    other_commands: dict[str, list[str]] = field(default_factory=dict)
    last_resorts: list[str] = field(default_factory=list)  # may run only part of a suite that cannot run whole
    # Checks that the test command includes. They get gates only if one of `tests_alone` takes its place.
    within_tests: dict[str, str] = field(default_factory=dict)
    tests_alone: list[str] = field(default_factory=list)

    def rewrite(self, change: Callable[[str], str]) -> None:
        """Change each command that it has or may come to try."""
        lists = [self.setup, self.allow, self.last_resorts, self.tests_alone]
        for commands in (*lists, *self.other_setups, *self.other_commands.values()):
            commands[:] = map(change, commands)
        for table in (self.commands, self.within_tests):
            table.update({purpose: change(command) for purpose, command in table.items()})
        for member in self.members:
            member.tests = change(member.tests)

    def shell(self, command: str) -> str:
        return f"cd {shlex.quote(self.folder)} && {command}" if self.folder else command


@dataclass(frozen=True)
class ProposedGate:
    project: Project
    purpose: str
    member: Member | None
    written: Json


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


def gates(projects: list[Project]) -> dict[str, ProposedGate]:
    """A package's tests run when it or a package that it depends on changes.

    Whatever belongs to no such package, be it a lock file, shared settings or a new package, runs the whole project's.
    """
    found: dict[str, ProposedGate] = {}
    for purpose in (*CHECKS, TESTS):
        for project in projects:
            key = "tests" if purpose == TESTS else "run"
            members = [member for member in project.members if member.tests and purpose == TESTS]
            if purpose in project.commands:
                paths = project.paths or _project_paths(project, members, projects)
                gate = {key: project.shell(project.commands[purpose]), **({"paths": paths} if paths else {})}
                found[_name(found, purpose, project.folder, project.stack)] = ProposedGate(project, purpose, None, gate)
            for member in members:
                paths = [_below(folder) for folder in (member.folder, *sorted(member.needs))]
                gate = {key: project.shell(member.tests), "paths": paths}
                name = _name(found, purpose, member.folder, project.stack)
                found[name] = ProposedGate(project, purpose, member, gate)
    return found


def _project_paths(project: Project, members: list[Member], projects: list[Project]) -> list[str]:
    if not project.folder and not members:
        return []
    projects = [other for other in projects if not other.paths]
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


def _name(taken: Mapping[str, ProposedGate], purpose: str, folder: str, stack: str) -> str:
    labels = [posixpath.basename(folder), folder, f"{folder}-{stack}", f"{len(taken)}"]
    cleaned = [re.sub(r"[^A-Za-z0-9_.]+", "-", label).strip("-")[-50:] for label in labels]
    return next(name for label in cleaned if (name := f"{purpose}:{label}" if label else purpose) not in taken)
