"""Start again from a damaged database: each plan is also a file, and git knows which tasks merged."""

from __future__ import annotations

import json
import re
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from harness.agents.callers import Caller
from harness.engine.building import housekeeping
from harness.engine.state import delivery
from harness.engine.state.mission_ids import LostMissions, has_forgotten
from harness.engine.steering import lifecycle
from harness.model.records import DELIVERY, Task, TaskState
from harness.project import Project
from harness.system.errors import Refused
from harness.system.git import Repo
from harness.system.locks import is_held
from harness.system.store import Store
from harness.system.text import count
from harness.workflows.plans import plan as plans

_WAS = "was"  # `was.m1` in a mission's folder: its commits and its branch may carry that earlier id


def recover(project: Project, caller: Caller) -> list[str]:
    """Set the database aside and plan again what had not merged. Returns what to tell the person."""
    repo, store = project.repo, project.store
    if _is_sound(store.path) and not _has_forgotten(store):
        raise Refused("the run state is sound, so there is nothing to recover.\nSee: harness status")
    if any(map(is_held, repo.locks.glob("*"))):
        raise Refused("a harness process is still at work here.\nEnd it, then run: harness doctor --recover")
    aside = Path(tempfile.mkdtemp(prefix="damaged-", dir=repo.state))
    for file in repo.state.glob(f"{store.path.name}*"):
        file.rename(aside / file.name)
    # Old numbers stay taken, since they name kept work and stand in commits' trailers.
    names = f"{' '.join(path.name for path in repo.state.iterdir())} {repo.git('for-each-ref', 'refs/harness')}"
    store.put(LostMissions(id="all", count=max(map(int, re.findall(r"\bm(\d+)\b", names)), default=0)))
    lines = [f"The damaged database is in {aside}. Its history, verdicts and approvals are not carried over."]
    for saved in sorted(repo.state.glob(f"m*/{plans.SAVED}"), key=lambda file: int(file.parent.name[1:])):
        lines += _plan_again(project, caller, saved)
    left = [str(path) for path, branch in repo.worktrees().items() if branch.startswith("harness/")]
    lines += [f"This worktree is left as it was: {path}" for path in left]
    return [*lines, "List the work that did not merge with: git for-each-ref refs/harness"]


def _is_sound(database: Path) -> bool:
    try:
        with closing(sqlite3.connect(database)) as db:
            # SQLite checks its pages, and not the text that they hold.
            if db.execute("PRAGMA user_version").fetchone()[0]:
                for (text,) in db.execute("SELECT body FROM records UNION ALL SELECT data FROM events"):
                    json.loads(text)
            return bool(db.execute("PRAGMA integrity_check").fetchone()[0] == "ok")
    except (sqlite3.DatabaseError, ValueError):
        return False


def _has_forgotten(store: Store) -> bool:
    """On a connection of its own, since the files are about to move."""
    own = Store(store.path.parent)
    with closing(own.db):
        return has_forgotten(own)


def _plan_again(project: Project, caller: Caller, saved: Path) -> list[str]:
    store, old = project.store, saved.parent.name
    plan = json.loads(saved.read_bytes())
    names = [old, *(file.suffix[1:] for file in saved.parent.glob(f"{_WAS}.*"))]
    branch = next(filter(None, (delivery.find_branch(project, name) for name in names)), "")
    named = _named_in_trailers(project, names, branch)
    merged = {task: commit for mission, task, commit in named if _is_our_merge(project.repo, mission, task, commit)}
    ended = {task for _, task, _ in named} if _was_archived(project.repo, old) else merged.keys()
    saved.rename(saved.with_suffix(".recovered"))
    if (not branch and ended >= {task["id"] for task in plan["tasks"]}) or DELIVERY in ended:
        return []
    seen = project.repo.git("rev-parse", branch or project.config.ref) if merged else ""
    with store.transaction():
        mission = plans.freeze(project, caller, plan, str(saved))
        for name in names:
            (saved.parent.parent / mission.id / f"{_WAS}.{name}").touch()
        target = branch.removeprefix("refs/heads/") or mission.target
        store.put(mission := replace(store.fresh(mission), target=target, seen=seen))
        lifecycle.restore_merged(store, mission, merged)
    lifecycle.recovered(project, mission, old)
    done = count(len(store.all(Task, mission.id, state=TaskState.MERGED)), "task")
    return [f"{old} is now {mission.id}, with {done} merged. Take it up with: harness resume {mission.id}"]


def _named_in_trailers(project: Project, names: list[str], branch: str) -> list[tuple[str, str, str]]:
    """The mission, task and commit of each merge that bears one of these mission ids."""
    trailers = "--format=%(trailers:key=Harness-Task,valueonly,separator=) %H"
    log = project.repo.git("log", trailers, project.config.ref, *filter(None, [branch]), "--")
    return re.findall(rf"^({'|'.join(names)})/(\S+) (\w+)$", log, re.MULTILINE)


def _is_our_merge(repo: Repo, mission: str, task: str, commit: str) -> bool:
    """Every clone has an m1/T1. Ours was handed in here, and merged after that."""
    handed_in = _handed_in(repo, mission, task)
    return bool(handed_in) and not any(repo.contains(each, commit) for each in handed_in)


def _was_archived(repo: Repo, mission: str) -> bool:
    """The refs of a mission that is complete go into the archive, which keeps no names."""
    return bool(repo.git("for-each-ref", housekeeping.ARCHIVE)) and not _handed_in(repo, mission, "*")


def _handed_in(repo: Repo, mission: str, task: str) -> list[str]:
    rounds = f"refs/harness/{mission}/{task}-{'[0-9a-f]' * 12}"
    return repo.git("for-each-ref", "--format=%(objectname)", rounds).split()
