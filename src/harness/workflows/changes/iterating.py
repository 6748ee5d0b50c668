"""One change that the session makes itself, with the person present. It is a plain branch that has pauses."""

from __future__ import annotations

import re
import time
from dataclasses import replace
from pathlib import Path

from harness.agents.callers import Caller
from harness.engine.building import reservations, shell_env
from harness.engine.state import ownership, pauses, remote_target, rounds, writer
from harness.engine.state.mission_ids import new_mission_id
from harness.engine.steering import lifecycle
from harness.model.events import SentBack, Submitted
from harness.model.records import (
    DONE,
    HANDED_IN,
    HoldKind,
    Iteration,
    Mission,
    MissionKind,
    MissionState,
    Task,
    TaskState,
)
from harness.model.spec import Spec
from harness.project import Project
from harness.system.errors import BadInput, HarnessError, Refused, Waiting
from harness.system.text import digest, one_line
from harness.workflows.changes import branches
from harness.workflows.changes.branches import TASK
from harness.workspaces import provision, worktrees
from harness.workspaces.checkouts import furnishing
from harness.workspaces.worktrees import Workspace

TRIVIAL_FILES, TRIVIAL_LINES = 2, 20


def of_caller(project: Project, caller: Caller) -> Mission | None:
    """A session has only the change that it owns. Anyone else means the latest."""
    found = [
        each
        for each in project.store.all(Mission)
        if each.iteration and each.state not in (MissionState.COMPLETE, MissionState.STOPPED)
    ]
    return next((each for each in reversed(found) if not caller.session or each.owner == caller.session), None)


def task_of(project: Project, mission: Mission) -> Task:
    return project.store.require(Task, TASK, mission.id)


def start(project: Project, caller: Caller, title: str, plan: str, *, trivial: bool) -> Mission:
    remote_target.prepare(project)
    store, config = project.store, project.config
    base = config.tip(project.repo)
    with store.transaction():
        if (other := of_caller(project, caller)) and other.state == MissionState.AWAITING_APPROVAL:
            lifecycle.supersede(store, other, "plan")
        elif other and caller.session and other.is_open and _is_in_hand(project, other):
            raise Refused(
                f"this session is already making a change: {other.title}\nGo on with: harness iterate\n"
                'If the person has changed their mind about it: harness iterate --plan "THE WHOLE NEW PLAN"\n'
                f"The person can give it up with: /harness:approve {other.id}/{TASK} --drop"
            )
        iteration = Iteration(pauses.in_force(config, trivial=trivial), trivial)
        mission = Mission(
            id=new_mission_id(store),
            title=one_line(title),
            goal=plan.strip(),
            kind=MissionKind.BRANCH,
            target=config.branch,
            base=base,
            created=time.time(),
            hash=digest(title, plan),
            shown=not caller.session,
            iteration=iteration,
        )
        store.put(mission)
        # Reviewers hold the change against what the person approved.
        store.put(Task(id=TASK, mission=mission.id, title=mission.title, spec=Spec(description=mission.goal)))
        approved_by = "--trivial" if "plan" in pauses.in_force(config) else "approvals.iterate.plan: auto"
        return lifecycle.begin(project, mission, caller.session, "" if "plan" in iteration.pauses else approved_by)


def _is_in_hand(project: Project, mission: Mission) -> bool:
    task = task_of(project, mission)
    return not (task.is_done or task.held_for(HoldKind.MERGE))


def amend(project: Project, caller: Caller, mission: Mission, plan: str) -> Mission:
    """Replace the plan. Once work has begun, the person approves the new one together with the work."""
    store, plan = project.store, plan.strip()
    assert mission.iteration is not None
    if not _is_in_hand(project, mission):
        raise Refused(f'{mission.id} is over.\nStart another change: harness iterate "TITLE" --plan "PLAN"')
    if plan == mission.goal:
        return mission
    if mission.state == MissionState.AWAITING_APPROVAL:
        return start(project, caller, mission.title, plan, trivial=mission.iteration.trivial)
    reservations.interrupt(project, mission)
    with store.transaction():
        iteration = replace(mission.iteration, new_plan="plan" in mission.iteration.pauses)
        with store.editing(mission) as mission:
            mission.goal, mission.hash, mission.iteration = plan, digest(mission.title, plan), iteration
        task = task_of(project, mission)
        # The verdicts so far were about another plan. Repairs stay spent, or amending would be a way to get more.
        task.spec.description, task.since = plan, task.round
        store.put(task)
        store.log("note", mission.id, task.id, text="The plan was changed.", by=caller.name)
        if task.state in (*HANDED_IN, TaskState.HELD):
            writer.apply(project, task, SentBack("The plan was changed, so it has to be submitted again."))
    return mission


def passed(project: Project, mission: Mission, pause: str) -> None:
    """The person has said yes at this pause."""
    if pause == "work" and mission.iteration:
        iteration = replace(mission.iteration, new_plan=False)
        with project.store.editing(mission) as stored:
            stored.iteration = iteration


def folder(project: Project, mission: Mission) -> Path | None:
    """Where the change is made, once that is settled."""
    if not mission.is_running:
        return None
    if workspace := project.store.get(Workspace, TASK, mission.id):
        return Path(workspace.path)
    return Path(mission.home) if mission.home else None


def prepare(project: Project, mission: Mission) -> Mission:
    """Give the change its folder. A trivial one is made in place, unless something else is in hand there."""
    repo, task = project.repo, task_of(project, mission)
    if not mission.is_running or task.state in (*DONE, TaskState.FAILED) or folder(project, mission):
        return mission
    at_tip = repo.branch() == mission.target and repo.resolve("HEAD") == project.config.tip(repo)
    if mission.iteration and mission.iteration.trivial and at_tip and not branches.in_hand(project):
        with project.store.editing(mission) as mission:
            mission.home = str(repo.root)
        return mission
    return _add_worktree(project, mission, task.commit or project.config.tip(repo))


def _add_worktree(project: Project, mission: Mission, commit: str) -> Mission:
    repo, config = project.repo, project.config
    path = worktrees.editable_folder(repo, f"iterate-{mission.id}")
    workspace = Workspace(
        id=TASK,
        mission=mission.id,
        task=TASK,
        path=str(path),
        branch=f"harness/{mission.id}-{TASK}-{digest(str(mission.created))[:6]}",
        variables=provision.lease(repo, config, path, f"{mission.id}_{TASK}").variables,
    )
    project.store.put(workspace)
    with project.store.editing(mission) as mission:
        mission.home, mission.source = "", workspace.branch
    worktrees.create(repo, workspace, commit)
    worktrees.hide(repo, path)
    shell_env.write(project)
    try:
        furnishing.prepare(repo, config, provision.Site(path, workspace.variables))
    except HarnessError as error:
        raise BadInput(f"{error}\nThe worktree is ready otherwise, so you can set it up by hand: {path}") from None
    return mission


def submit(project: Project, mission: Mission, summary: str) -> Mission:
    """Commit what is in the change's folder, and hand it to its pauses and gates."""
    store, task, place = project.store, task_of(project, mission), folder(project, mission)
    if task.state == TaskState.FAILED:
        raise Waiting(f"{task.reason}\nThe person can allow more: harness approve {task.ref} --repairs 3")
    if place is None or task.is_done:
        raise Refused(f"{mission.id} has no work in hand to submit.\nSee where it stands: harness iterate")
    here = Project(project.repo.at(place))
    if mission.home and here.repo.branch() not in (mission.target, mission.source):
        raise Refused(
            f"{place} is now on another branch.\nGo back first: git switch {mission.source or mission.target}"
        )
    branches.commit_change(here, summary)
    commit, tip = here.repo.git("rev-parse", "HEAD"), project.config.tip(project.repo)
    if here.repo.contains(tip, commit):
        raise Refused(f"nothing has changed in {place}.\nMake the change there, then run this again.")
    rounds.protect(project, task, commit)
    if mission.home:
        source = here.repo.branch() or ""
        with store.editing(mission) as mission:
            mission.source = source
    if mission.iteration and mission.iteration.trivial and not _is_trivial(here, tip, commit):
        mission = _outgrown(project, mission, commit)
    reservations.interrupt(project, mission)
    with store.transaction():
        task = store.fresh(task)
        is_same = (task.commit, task.spec.summary) == (commit, summary.strip())
        if not is_same or task.state == TaskState.REJECTED:
            if task.since and task.since == task.round:  # the title was that of the old plan
                with store.editing(mission) as mission:
                    mission.title = task.title = one_line(summary.strip().splitlines()[0])
            task.attempts, task.spec.summary = task.attempts + 1, summary.strip()
            store.put(task)
            writer.apply(project, task, Submitted(commit))
    return mission


def _outgrown(project: Project, mission: Mission, commit: str) -> Mission:
    """A change that is not trivial after all gets every pause, and a worktree."""
    assert mission.iteration is not None
    names = pauses.in_force(project.config)
    is_unseen = mission.iteration.new_plan or ("plan" in names and "plan" not in mission.iteration.pauses)
    with project.store.editing(mission) as mission:
        mission.iteration = Iteration(names, trivial=False, new_plan=is_unseen)
    if not mission.home:
        return mission
    branches.leave(project, mission.home, mission.source)
    return _add_worktree(project, mission, commit)


def _is_trivial(project: Project, tip: str, commit: str) -> bool:
    rows = project.repo.git("diff", "--numstat", f"{tip}...{commit}").splitlines()
    lines = sum(int(number) for row in rows for number in re.findall(r"(?:^|\t)(\d+)(?=\t)", row))
    return len(rows) <= TRIVIAL_FILES and lines <= TRIVIAL_LINES


def limit(project: Project, session: str, trees: list[Path]) -> None:
    """Refuse a session's edit in these working trees if its change is not to be made there, or not yet."""
    for mission in ownership.owned(project, session):
        if not mission.iteration or not _is_in_hand(project, mission):
            continue
        if mission.state == MissionState.AWAITING_APPROVAL and trees:
            raise Refused(
                "the person has not approved the plan yet.\nAsk them to type /harness:approve, and end your turn."
            )
        place = folder(project, mission)
        if any(place is None or tree != place.resolve() for tree in trees):
            where = f"Work only in {place}" if place else "Get its folder with: harness iterate"
            raise Refused(f"this session is making the change {mission.id}, which has a folder of its own.\n{where}")
        return


def refuse_shortcut(project: Project, caller: Caller) -> None:
    """A session must not take its change to the door as a plain branch, which has no pauses."""
    mission = of_caller(project, caller) if caller.session else None
    if mission and _is_in_hand(project, mission):
        raise Refused(f'{mission.id} pauses for the person on its way.\nRun: harness iterate --submit "SUMMARY"')
