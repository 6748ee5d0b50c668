"""What the gates are asked to judge."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from harness.config.empty_project import is_empty
from harness.config.settings import Config, Gate
from harness.system.errors import BadInput, Refused
from harness.system.git import Repo
from harness.system.globs import matching


class Conflict(Refused):
    def __init__(self, branch: str, paths: list[str]) -> None:
        listed = "".join(f"  {path}\n" for path in paths)
        super().__init__(f"The work conflicts with {branch} in:\n{listed}Resolve that with: git merge {branch}")
        self.paths = paths


@dataclass(frozen=True)
class Promise:
    """What the plan says of one task's tests."""

    task: str
    needs_failing_test: bool = False  # a feature or a fix
    tests: tuple[str, ...] = ()  # named by its criteria
    changes_tests: tuple[str, ...] = ()
    verify: str = ""
    gathers: bool = False  # it stands for several tasks, each of which was judged alone
    paths: tuple[str, ...] = ()  # its expected scope
    is_scaffold: bool = False
    is_fix: bool = False
    scaffold: str = ""  # the commit of a scaffold that is among the tasks which it stands for


@dataclass(frozen=True)
class Work:
    repo: Repo
    config: Config
    base: str  # the tip of the branch that the work would land on
    head: str  # the work merged with that tip
    commits: tuple[str, ...]  # the work's own heads: one, or several in a batch at the door
    promises: tuple[Promise, ...] = ()  # none for a plain branch
    at_door: bool = False

    @classmethod
    def merging(cls, repo: Repo, config: Config, base: str, commit: str, promises: tuple[Promise, ...] = ()) -> Work:
        """`commit` as it would be once merged into `base`. Raises Conflict."""
        if not (own := repo.resolve(f"{commit}^{{commit}}")):
            raise BadInput(f"{commit} is not a commit. Commit the work first.")
        if repo.contains(own, base):
            head = own
        elif repo.contains(base, own):
            head = base
        else:
            tree, conflicts = repo.merge_tree(base, own)
            if conflicts:
                raise Conflict(config.branch, conflicts)
            head = repo.scratch_commit(tree, base, own)
        return cls(repo, config, base, head, (own,), tuple(promises))

    @cached_property
    def changed(self) -> list[str]:
        return self.repo.changed(self.base, self.head)

    @property
    def is_scaffold(self) -> bool:
        """Whether it creates the project, so that no gate and no set-up can be expected to work on the base."""
        return any(promise.is_scaffold for promise in self.promises)

    @cached_property
    def is_first_code(self) -> bool:
        """A scaffold may also add an app to a repository that has code, whose gates and pages then still count."""
        return self.is_scaffold and is_empty(self.repo.files(self.base))

    def diff(self, path: str) -> str:
        return self.repo.git("--literal-pathspecs", "diff-tree", "-p", "-U1", self.base, self.head, "--", path)

    def touches(self, gate: Gate) -> bool:
        """With no change at all, as on the protected branch itself, every gate applies."""
        return not gate.paths or not self.changed or bool(matching(gate.paths, self.changed))
