"""A plain branch goes through the same gates and door, as a mission of one task that is already built."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from harness.agents import budgets
from harness.agents.callers import Caller
from harness.door import submodules, upstream
from harness.engine.building import reservations, rewrites
from harness.engine.state import delivery, remote_target, rounds, writer
from harness.engine.state.mission_ids import new_mission_id
from harness.engine.steering import control, lifecycle
from harness.model.events import Submitted
from harness.model.records import (
    HANDED_IN,
    OVER,
    HoldKind,
    Mission,
    MissionKind,
    MissionState,
    Task,
    TaskState,
)
from harness.project import Project
from harness.system.errors import BadInput, HarnessError, Refused
from harness.system.git import Repo
from harness.system.record import Record
from harness.system.text import count, one_line
from harness.workspaces import worktrees

TASK = "change"
SHIP_PREFIX = "harness/ship-"  # of the branches that a change made on the protected one moves to
LESSON_PREFIX = "harness/lesson-"  # of the branches that `apply` makes


@dataclass(kw_only=True)
class KeptBack(Record):
    """What `merge -m` left uncommitted on the branch that is its id. That stays out until the branch has merged."""

    names: list[str]


class Committed(NamedTuple):
    names: list[str]
    left: list[str]  # changed too, and still uncommitted


def commit_chosen(project: Project, message: str) -> Committed:
    """Commit what is staged. With nothing staged, commit all that an earlier call did not leave out."""
    repo = project.repo
    _require_message(message)
    merging = repo.under_way() == "merge"
    if merging:
        _require_resolved(repo)
    else:
        _require_at_rest(repo)
    changed, before = in_hand(project), _source(repo)
    staged = repo.names("diff", "--cached", "--name-only", "--no-renames", "--ignore-submodules=none")
    if staged or merging:
        unstaged = {*repo.names("diff", "--name-only"), *repo.names("ls-files", "--others", "--exclude-standard")}
        done = Committed(staged, [name for name in changed if name in unstaged])
        _commit(project, message)
    else:
        earlier = _kept_back(project)
        done = Committed(
            [name for name in changed if name not in earlier], [name for name in changed if name in earlier]
        )
        _commit_files(project, message, done.names)
    if before != _source(repo):
        _take_reviews_along(project, _source(repo))
    if done.left:
        project.store.put(KeptBack(id=_source(repo), names=done.left))
    else:
        project.store.delete(KeptBack(id=_source(repo), names=[]))
    return done._replace(left=[*done.left, *submodules.stale(repo)])


def commit_change(project: Project, message: str) -> None:
    """Commit everything in hand, in a folder that holds nothing but this change."""
    _require_message(message)
    _require_at_rest(project.repo)
    _commit_files(project, message, in_hand(project))


def _require_message(message: str) -> None:
    if not message.strip():
        raise BadInput('The message is empty.\nSay what the change does: harness merge -m "Fix the rounding"')


def _commit_files(project: Project, message: str, names: list[str]) -> None:
    repo = project.repo
    if not names:
        return
    for name in names:
        if (repo.root / name / ".git").exists() and worktrees.uncommitted(repo.at(repo.root / name)):
            raise Refused(f"the submodule {name} has changes of its own.\nCommit or stash them there first.")
    before = repo.git("write-tree")
    worktrees.stage(repo, frozenset(worktrees.uncommitted(repo)).difference(names))
    try:
        _commit(project, message)
    except HarnessError:
        repo.git("reset", "--quiet", before, "--", ":/")  # or the next call would take these for the person's choice
        raise


def _commit(project: Project, message: str) -> None:
    """Commit the index, on a new branch if this is the protected one."""
    repo = project.repo
    on_protected = repo.branch() == project.config.branch
    own = f"{SHIP_PREFIX}{int(time.time() * 1000):x}"
    if on_protected:
        worktrees.require_room(repo)
        repo.git("branch", "--no-track", own)
        _point_head(repo, own)
    done = repo.attempt("commit", "--quiet", "--file=-", stdin=message)
    if done.returncode:
        if on_protected:
            _point_head(repo, project.config.branch)
            repo.git("update-ref", "-d", f"refs/heads/{own}")
        raise Refused(f"git would not commit the change.\n{done.stdout}{done.stderr}Fix that, then run this again.")


def _take_reviews_along(project: Project, branch: str) -> None:
    """What `--dry-run` found while the change was in hand on the protected branch still counts on its new one."""
    store, tip = project.store, project.config.tip(project.repo)
    for mission in store.all(Mission, source=project.config.branch):
        task = store.get(Task, TASK, mission.id)
        if not mission.is_branch or mission.lands or not task or task.state in OVER:
            continue
        if task.commit and project.repo.contains(task.commit, tip):
            with store.editing(mission) as stored:
                stored.source = branch


def _point_head(repo: Repo, branch: str) -> None:
    """Change to a branch at the same commit. `git switch` refuses during a merge, and `git checkout` forgets it."""
    repo.git("symbolic-ref", "-m", f"checkout: moving from {repo.branch()} to {branch}", "HEAD", f"refs/heads/{branch}")


def _require_resolved(repo: Repo) -> None:
    if names := list(dict.fromkeys(worktrees.unmerged(repo))):
        raise Refused(
            f"the merge that is under way still has conflicts in {one_line(', '.join(names))}.\n"
            "Resolve them, `git add` the files, then run this again."
        )


def _source(repo: Repo) -> str:
    return repo.branch() or f"detached in {repo.root}"


def _kept_back(project: Project) -> frozenset[str]:
    found = project.store.get(KeptBack, _source(project.repo))
    return frozenset(found.names if found else ())


def _require_at_rest(repo: Repo) -> None:
    """Refuse while a rebase or the like is under way, since HEAD is then only half of the branch."""
    if command := repo.under_way():
        raise Refused(f"a git {command} is under way here.\nFinish or abort it, then run this again. See: git status")


def in_hand(project: Project) -> list[str]:
    return [name for name in worktrees.uncommitted(project.repo, left_out(project)) if not name.endswith("/")]


def left_out(project: Project) -> frozenset[str]:
    """Copied secrets, submodules that lag behind, and draft specs, which would hold the change for a person."""
    drafts = project.repo.names("ls-files", "--others", "--", ".harness/specs")
    return frozenset([*project.copied_files(), *submodules.stale(project.repo), *drafts])


def offer(project: Project, caller: Caller, *, lands: bool) -> tuple[Mission, Task]:
    """Submit the current branch, or pick up where its last submission stands."""
    if lands:
        remote_target.prepare(project)
    repo, config = project.repo, project.config
    head, tip = _commit_to_judge(project, lands), config.tip(repo)
    commit, landed = _after_squashes(project, head, tip)
    squashed = config.squashes and not repo.changed(tip, repo.merge_tree(tip, commit)[0])
    pulled = upstream.taken_in(repo, config.branch, tip, head)
    if (squashed and not pulled) or repo.contains(tip, commit):
        raise Refused(
            f"there is nothing here that {config.branch} lacks.\nMake a change, then run: harness merge -m MESSAGE"
        )
    if lands and caller.kind != "person":
        delivery.refuse_unevaluated(project, commit, tip)
    source = _source(repo)
    subjects = repo.git(
        "log", "--reverse", "--no-merges", "--format=%s", "HEAD", "--not", tip, *landed, *pulled, "--"
    ).splitlines()
    if pulled and not subjects:
        subjects = [repo.git("log", "-1", "--format=%s", head)]
    title = one_line(subjects[0] if subjects else f"Work in hand on {source}")
    home = str(repo.root) if source.startswith(SHIP_PREFIX) else ""
    return submit(project, caller, commit, source, title, lands=lands, home=home, head=head, landed=landed)


def _after_squashes(project: Project, head: str, tip: str) -> tuple[str, list[str]]:
    """The commit to judge, and the head of what has landed already, for a branch that went on after a squash.

    git knows nothing of that squash, and would see a conflict wherever the branch changed its own lines again.
    """
    repo = project.repo
    if project.config.pull_requests:
        return head, []
    own = set(repo.git("rev-list", head, "--not", tip, "--").split())
    for task in reversed(project.store.all(Task, id=TASK, state=TaskState.MERGED)):
        earlier = task.spec.head or task.commit
        if earlier not in own or not repo.contains(tip, task.merged):
            continue
        if repo.contains(head, task.merged):
            return head, [earlier]
        tree, conflicts = repo.apply(earlier, head, onto=task.merged)
        return head if conflicts else repo.scratch_commit(tree, head, task.merged), [earlier]
    return head, []


def submit(
    project: Project,
    caller: Caller,
    commit: str,
    source: str,
    title: str,
    *,
    lands: bool,
    home: str = "",
    head: str = "",
    landed: Sequence[str] = (),
) -> tuple[Mission, Task]:
    store, tip = project.store, project.config.tip(project.repo)
    with store.transaction():
        mission, task = _find(project, source) or _create(project, source, tip)
    if task.commit != commit:
        reservations.interrupt(project, mission)
        rounds.protect(project, task, commit)
    with store.transaction():
        mission, task = store.fresh(mission), store.fresh(task)
        if task.state == TaskState.FAILED and caller.kind == "session":
            raise Refused(f"{task.reason}\nA person can allow more: harness approve {task.ref} --repairs 3")
        if caller.kind != "session":
            task.granted = task.spent  # the budget bounds a model's loop, not a person's
        if caller.kind == "person" or (caller.kind == "script" and task.commit != commit):
            budgets.renew(store, mission.id)
        mission.title, mission.lands, mission.home, task.title = title, lands, home or mission.home, title
        if head:
            task.spec.head, task.spec.landed = head, list(landed)
        lifecycle.reopen(store, mission)
        store.put(mission)
        store.put(task)
        if task.commit != commit or task.state not in (*HANDED_IN, TaskState.HELD):
            task.attempts += 1
            rewrites.note_start(project, task, tip)
            store.put(task)
            writer.apply(project, task, Submitted(commit))
        control.retry(project, mission, HoldKind.FAULT, HoldKind.CHECKOUT)
        return lifecycle.begin(project, mission, caller.session), store.fresh(task)


def _commit_to_judge(project: Project, lands: bool) -> str:
    repo = project.repo
    if not lands:
        return worktrees.snapshot(repo, left_out(project))
    _require_at_rest(repo)
    meant = _kept_back(project).union(submodules.stale(repo)) - set(repo.names("diff", "--name-only", "--cached"))
    if dirty := [name for name in repo.names("diff", "--name-only", "HEAD", "--") if name not in meant]:
        raise Refused(
            f"{count(len(dirty), 'file')} here would be left out, uncommitted: {one_line(', '.join(dirty))}\n"
            'Commit and merge in one step with: harness merge -m "What it does"'
        )
    return repo.git("rev-parse", "HEAD")


def _find(project: Project, source: str) -> tuple[Mission, Task] | None:
    for mission in project.store.all(Mission, source=source):
        task = project.store.get(Task, TASK, mission.id)
        if not mission.is_branch or not task or mission.state == MissionState.COMPLETE:
            continue
        if not task.is_done:
            return mission, task
        if mission.state == MissionState.STOPPED:  # it was only reviewed, and then dropped
            lifecycle.complete(project.store, mission)
    return None


def _create(project: Project, source: str, tip: str) -> tuple[Mission, Task]:
    store = project.store
    mission = Mission(
        id=new_mission_id(store),
        title=source,
        kind=MissionKind.BRANCH,
        state=MissionState.STOPPED,
        target=project.config.branch,
        base=tip,
        created=time.time(),
        source=source,
    )
    task = Task(id=TASK, mission=mission.id, title=source)
    store.put(mission)
    store.put(task)
    return mission, task


def go_home(project: Project, mission: Mission) -> None:
    """Put a checkout that `merge -m` moved back on the protected branch, unless its owner has gone on working."""
    task = project.store.get(Task, TASK, mission.id)
    if task and task.is_merged:
        project.store.delete(KeptBack(id=mission.source, names=[]))
        if mission.source.startswith(LESSON_PREFIX) and mission.source not in project.repo.worktrees().values():
            project.repo.attempt("update-ref", "-d", f"refs/heads/{mission.source}", task.commit)
    if not (mission.home and task and (task.is_merged or (mission.iteration and task.state == TaskState.DROPPED))):
        return
    home = project.repo.at(mission.home)
    if home.branch() == mission.source and home.resolve("HEAD") == (task.spec.head or task.commit):
        leave(project, mission.home, mission.source)


def leave(project: Project, folder: str, branch: str) -> None:
    home = project.repo.at(folder)
    before = home.git("rev-parse", "HEAD")
    if home.attempt("switch", "--quiet", "--no-overwrite-ignore", project.config.branch).returncode == 0:
        home.git("update-ref", "-d", f"refs/heads/{branch}")
        submodules.follow(home, before, "HEAD")
