"""The merge queue: test approved work as one batch on the current tip, land it, and bisect on failure."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from harness.config.settings import Config
from harness.door import upstream
from harness.door.branch import Landing, TipMoved, advance
from harness.gates import graph
from harness.gates.report import Report
from harness.gates.work import Promise, Work
from harness.project import Project
from harness.system.errors import Waiting
from harness.system.git import Author, CannotCommit, Repo


@dataclass(frozen=True)
class Entry:
    task: str
    commit: str
    message: str
    promises: tuple[Promise, ...]
    excuses: Mapping[str, str]
    author: Author | None = None
    parts: tuple[str, ...] = ()  # its commits, where each is a task that should land as one


@dataclass(frozen=True)
class Outcome:
    # "refused" is by its reports. "passed" is on `base`, with no branch moved.
    kind: Literal["landed", "conflict", "refused", "moved", "waiting", "fault", "passed"]
    entries: list[Entry]
    reports: dict[str, Report] = field(default_factory=dict)
    reason: str = ""
    paths: list[str] = field(default_factory=list)
    base: str = ""


@dataclass
class Queue:
    """Merges entries in batches. The caller holds the door's lock, and records each outcome as it comes."""

    project: Project
    config: Config
    mission: str
    branch: str
    base: str  # the tip that the entries were chosen for, and then the queue's own last merge
    tip: Callable[[], str]
    still_wanted: Callable[[list[Entry]], bool]
    moves: bool = True  # False where GitHub merges

    def process(self, entries: list[Entry]) -> Iterator[Outcome]:
        """An entry that conflicts only with another in its batch gets no outcome, and waits for the next call."""
        repo = self.project.repo
        base = head = self.base
        merges: dict[str, str] = {}
        for entry in entries:
            tree, conflicts = repo.merge_tree(head, entry.commit)
            if not conflicts:
                try:
                    head = merges[entry.task] = self._commit(tree, head, entry)
                except CannotCommit as error:
                    yield Outcome("fault", entries, reason=str(error))
                    return
            elif head == base:
                yield Outcome("conflict", [entry], paths=conflicts)
        batch = [entry for entry in entries if entry.task in merges]
        if not batch:
            return
        outcome = self._try(
            batch, Landing(id=head, mission=self.mission, branch=self.branch, old=base, new=head, merges=merges)
        )
        if outcome is None:
            return
        if outcome.kind in ("refused", "waiting") and len(batch) > 1:
            for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
                # Somebody else's commit may bring other rules, or take away what an entry builds on.
                if self.tip() == self.base:
                    yield from self.process(half)
                else:
                    yield Outcome("moved", half, reason=str(TipMoved(self.branch)))
        else:
            yield outcome

    def _commit(self, tree: str, head: str, entry: Entry) -> str:
        if entry.parts and (last := _rebased(self.project.repo, entry.parts, head, tree)):
            return last
        parents = [head, entry.commit]
        if self.config.squashes:
            # Upstream's commits are not ours to squash: the next pull would meet the same conflicts again.
            parents = [head, *upstream.taken_in(self.project.repo, self.branch, head, entry.commit)]
        return self.project.repo.commit(tree, *parents, message=entry.message, author=entry.author)

    def _try(self, batch: list[Entry], landing: Landing) -> Outcome | None:
        repo, store = self.project.repo, self.project.store
        commits = tuple(entry.commit for entry in batch)
        promises = tuple(promise for entry in batch for promise in entry.promises)
        # One task's waiver says nothing of another's work. A batch that needs one is halved until that task is alone.
        shared = set.intersection(*(set(entry.excuses) for entry in batch))
        excuses = {finding: batch[0].excuses[finding] for finding in shared}
        work = Work(repo, self.config, landing.old, landing.new, commits, promises, at_door=True)
        began = time.monotonic()
        reports = {gate: found.excusing(excuses) for gate, found in graph.judge(work, kinds=graph.CHECKS).items()}
        passed = all(report.status in ("passed", "skipped") for report in reports.values())
        runs = sum(report.details.get("suite_runs", 0) for report in reports.values())
        seconds = round(time.monotonic() - began, 3)
        store.log("door", self.mission, tasks=list(landing.merges), passed=passed, suite_runs=runs, seconds=seconds)
        if not passed:
            return Outcome("refused", batch, reports)
        if not self.moves:
            return Outcome("passed", batch, reports, base=landing.old)
        with store.transaction():
            if not self.still_wanted(batch):
                return None
            store.put(landing)
        try:
            advance(repo, self.branch, landing.old, landing.new)
        except TipMoved as error:
            return Outcome("moved", batch, reason=str(error))
        except Waiting as error:
            return Outcome("waiting", batch, reason=str(error))
        self.base = landing.new
        return Outcome("landed", batch, reports)


def _rebased(repo: Repo, commits: Sequence[str], tip: str, tree: str) -> str | None:
    """Put the commits on `tip` one by one, and return the last. None if one conflicts or they do not make `tree`."""
    for commit in commits:
        parent, name, email, message = repo.git("log", "-1", "--format=%P%n%an%n%ae%n%B", commit, "--").split("\n", 3)
        if parent == tip:
            tip = commit
            continue
        moved, conflicts = repo.apply(parent, commit, onto=tip)
        if conflicts:
            return None
        tip = repo.commit(moved, tip, message=message, author=Author(name, email))
    return tip if repo.resolve(f"{tip}^{{tree}}") == tree else None
