"""A plain branch goes through the same gates and door, as a mission of one task that is already built."""

from __future__ import annotations

import time

from harness import provision, workspaces
from harness.errors import BadInput, Refused
from harness.git import Repo
from harness.mission import agents, budgets, control, delivery, outgoing, ownership, rounds, states
from harness.mission.callers import Caller
from harness.mission.records import JUDGING, Mission, Task, new_mission_id
from harness.project import Project
from harness.text import count, one_line

TASK = "change"
SHIP_PREFIX = "harness/ship-"  # of the branches that a change made on the protected one moves to
LESSON_PREFIX = "harness/lesson-"  # of the branches that `apply` makes


def commit_change(project: Project, message: str) -> None:
    """Commit everything in hand, on a new branch if this is the protected one."""
    repo = project.repo
    if not message.strip():
        raise BadInput('The message is empty.\nSay what the change does: harness merge -m "Fix the rounding"')
    _require_at_rest(repo)
    if not (names := in_hand(project)):
        return
    for name in names:
        if (repo.root / name / ".git").exists() and workspaces.uncommitted(repo.at(repo.root / name)):
            raise Refused(f"the submodule {name} has changes of its own.\nCommit or stash them there first.")
    on_protected = repo.branch() == project.config.branch
    if on_protected:
        workspaces.require_room(repo)
        repo.git("switch", "--quiet", "--no-track", "--create", f"{SHIP_PREFIX}{int(time.time() * 1000):x}")
    workspaces.stage(repo, left_out(project))
    done = repo.attempt("commit", "--quiet", "--file=-", stdin=message)
    if done.returncode:
        if on_protected:
            leave(project, str(repo.root), repo.branch() or "")
        raise Refused(f"git would not commit the change.\n{done.stdout}{done.stderr}Fix that, then run this again.")


def _require_at_rest(repo: Repo) -> None:
    """Half-way through a rebase, HEAD is half of the branch."""
    if command := repo.under_way():
        raise Refused(f"a git {command} is under way here.\nFinish or abort it, then run this again. See: git status")


def in_hand(project: Project) -> list[str]:
    return [name for name in workspaces.uncommitted(project.repo, left_out(project)) if not name.endswith("/")]


def left_out(project: Project) -> frozenset[str]:
    """Copied secrets, and draft specs, which would hold an unrelated change for a person."""
    drafts = project.repo.names("ls-files", "--others", "--", ".harness/specs")
    return frozenset([*provision.copied_files(project.repo, project.config), *drafts])


def offer(project: Project, caller: Caller, *, lands: bool) -> tuple[Mission, Task]:
    """Submit the current branch, or pick up where its last submission stands."""
    if lands:
        outgoing.prepare(project)
    repo, config = project.repo, project.config
    commit, tip = _commit_to_judge(project, lands), config.tip(repo)
    squashed = config.data.get("merge") == "squash" and not repo.changed(tip, repo.merge_tree(tip, commit)[0])
    if squashed or repo.contains(tip, commit):
        raise Refused(
            f"there is nothing here that {config.branch} lacks.\nMake a change, then run: harness merge -m MESSAGE"
        )
    if lands and caller.kind != "person":
        delivery.refuse_unevaluated(project, commit, tip)
    source = repo.branch() or f"detached in {repo.root}"
    subjects = repo.git("log", "--reverse", "--no-merges", "--format=%s", f"{tip}..HEAD").splitlines()
    title = one_line(subjects[0] if subjects else f"Work in hand on {source}")
    home = str(repo.root) if source.startswith(SHIP_PREFIX) else ""
    return submit(project, caller, commit, source, title, lands=lands, home=home)


def submit(
    project: Project, caller: Caller, commit: str, source: str, title: str, *, lands: bool, home: str = ""
) -> tuple[Mission, Task]:
    store, tip = project.store, project.config.tip(project.repo)
    with store.transaction():
        mission, task = _find(project, source) or _create(project, source, tip)
    if task.commit != commit:
        agents.interrupt(project, mission)
        rounds.protect(project, task, commit)
    with store.transaction():
        mission, task = store.fresh(mission), store.fresh(task)
        if task.state == "failed" and caller.kind == "session":
            raise Refused(f"{task.reason}\nA person can allow more: harness approve {task.ref} --repairs 3")
        if caller.kind != "session":
            task.granted = task.spent  # the budget bounds a model's loop, not a person's
        if caller.kind == "person" or (caller.kind == "script" and task.commit != commit):
            budgets.renew(store, mission.id)
        mission.title, mission.lands, mission.home, task.title = title, lands, home or mission.home, title
        if mission.state != "running":
            states.move_mission(store, mission, "running")
        store.put(mission)
        store.put(task)
        if task.commit != commit or task.state not in (*JUDGING, "approved", "held"):
            task.attempts += 1
            rounds.open_round(store, task, commit)
        control.retry(project, mission, "fault", "checkout")
        ownership.take(project, mission, caller.session)
        return states.settle(store, mission.id), store.fresh(task)


def _commit_to_judge(project: Project, lands: bool) -> str:
    repo = project.repo
    if not lands:
        return workspaces.snapshot(repo, left_out(project))
    _require_at_rest(repo)
    if dirty := repo.names("diff", "--name-only", "HEAD", "--"):
        raise Refused(
            f"{count(len(dirty), 'file')} here would be left out, uncommitted: {one_line(', '.join(dirty))}\n"
            'Commit and merge in one step with: harness merge -m "What it does"'
        )
    return repo.git("rev-parse", "HEAD")


def _find(project: Project, source: str) -> tuple[Mission, Task] | None:
    for mission in project.store.all(Mission, source=source):
        task = project.store.get(Task, TASK, mission.id)
        if mission.kind == "branch" and task and mission.state != "complete":
            return mission, task
    return None


def _create(project: Project, source: str, tip: str) -> tuple[Mission, Task]:
    store = project.store
    mission = Mission(
        id=new_mission_id(store),
        title=source,
        kind="branch",
        state="stopped",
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
    own = mission.source.startswith(LESSON_PREFIX) and mission.source not in project.repo.worktrees().values()
    if own and task and task.state == "merged":
        project.repo.attempt("update-ref", "-d", f"refs/heads/{mission.source}", task.commit)
    if not (mission.home and task and (task.state == "merged" or (mission.iteration and task.state == "dropped"))):
        return
    home = project.repo.at(mission.home)
    if home.branch() == mission.source and home.resolve("HEAD") == task.commit:
        leave(project, mission.home, mission.source)


def leave(project: Project, folder: str, branch: str) -> None:
    home = project.repo.at(folder)
    if home.attempt("switch", "--quiet", "--no-overwrite-ignore", project.config.branch).returncode == 0:
        home.git("update-ref", "-d", f"refs/heads/{branch}")
