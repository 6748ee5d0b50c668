"""A mission's own branch, and its delivery.

The delivery is the mission's last task. Its commit is the branch, and it is judged against the protected branch. So
it meets the same gates, door, holds and budgets as any task, and gets a worker only when it needs a repair.
Once it is `approved`, `door_job.land` hands it to the door: that is the place for any other way of delivering it.
"""

from __future__ import annotations

import re
from dataclasses import replace

from harness.config import config_digest
from harness.engine.state import rounds, states, targets
from harness.gates import graph
from harness.gates.report import Finding, Report
from harness.gates.work import Work
from harness.model.events import Submitted
from harness.model.records import DELIVERY, Mission, Round, Stage, Task, TaskState
from harness.model.spec import Spec
from harness.project import Project
from harness.system.errors import Refused
from harness.system.store import Store
from harness.system.text import digest

OWN_TESTS = "the mission's own tests"
REPAIR = (
    "The mission's tasks are all here, and the whole must now merge into {branch}. Repair what stops it, and keep both "
    "the mission's behaviour and that of {branch}, with the tests of both."
)


def branch_name(mission: Mission) -> str:
    """Mission ids repeat between clones, so the name ends in something that does not."""
    words = re.findall(r"[a-z0-9]+", mission.title.lower())[:5]
    return f"harness/{'-'.join([mission.id, *words])[:50].rstrip('-')}-{digest(mission.hash, str(mission.created))[:6]}"


def find_branch(project: Project, mission_id: str) -> str:
    """The ref of the branch of a mission whose record is lost, if it had one. A worker's ends in its agent's id."""
    refs = project.repo.git("for-each-ref", "--format=%(refname)", f"refs/heads/harness/{mission_id}-*").split()
    return next((ref for ref in refs if re.search(r"-[0-9a-f]{6}$", ref)), "")


def task_for(mission_id: str, others: list[Task], protected: str) -> Task:
    return Task(
        id=DELIVERY,
        mission=mission_id,
        title=f"Deliver the whole to {protected}",
        stage=Stage.DELIVERY,
        needs=[task.id for task in others],
        spec=Spec(kind="chore", description=REPAIR.format(branch=protected)),
    )


def begin(project: Project, mission: Mission, task: Task) -> None:
    """Submit the mission's branch as it stands, for a stage whose needs are done."""
    store, commit = project.store, targets.tip(project, mission)
    empty = not project.repo.resolve(f"refs/heads/{mission.target}")
    rounds.protect(project, task, commit)
    with store.transaction():
        if (task := store.fresh(task)).state != TaskState.READY:
            return
        if empty:
            states.move(store, task, TaskState.DROPPED, "No task merged, so there is nothing to deliver.")
        else:
            if task.stage == Stage.DELIVERY:
                _inherit(store, task)
            states.record(store, task, Submitted(commit))
        states.settle(store, mission.id)


def _inherit(store: Store, task: Task) -> None:
    """What was declared, waived or cleared for a task holds for the whole."""
    merged = built(store, task.mission)
    for other in (other for other in merged if other.round):
        task.waived |= rounds.excuses(other, rounds.current(store, other))
    task.spec.changes_tests = sorted({name for other in merged for name in other.spec.changes_tests})
    task.scaffold = next((other.merged for other in merged if other.spec.is_scaffold), "")


def built(store: Store, mission_id: str) -> list[Task]:
    return [task for task in store.all(Task, mission_id, state=TaskState.MERGED) if task.merged]


def came_through_door(project: Project, task: Task) -> bool:
    """Whether this is a delivery that holds only what the door merged: no repair, and nobody's direct commit."""
    if task.stage != Stage.DELIVERY:
        return False
    moves = [event.data for event in project.store.events(task.mission, kind="landed")]
    moves = [move for move in moves if move["branch"] != project.config.branch]
    unbroken = [move["new"] for move in moves] == [*(move["old"] for move in moves[1:]), task.commit]
    return unbroken and project.repo.contains(project.config.ref, moves[0]["old"])


def task_commits(project: Project, task: Task) -> tuple[str, ...]:
    """Where each task is one commit and this delivers nothing else: those commits, oldest first. They stay apart."""
    if not project.config.squashes or not came_through_door(project, task):
        return ()
    options = ("--reverse", "--parents", task.commit, "--not", project.config.ref, "--")
    commits = [line.split() for line in project.repo.git("rev-list", *options).splitlines()]
    return tuple(commit[0] for commit in commits) if all(len(commit) == 2 for commit in commits) else ()


def as_reviewed(project: Project, work: Work, task: Task) -> dict[str, Report]:
    """For what came through the door: the reviews that every task has had, and so need no repeat."""
    judged, gates = _last_rounds(project.store, task.mission), config_digest.of_gates(work.config)
    return {
        name: Report(name, "each task was reviewed by itself")
        for name, gate in work.config.gates.items()
        if gate.kind == "agent"
        and (not work.changed or all(config_digest.holds(round, gates, name) for round in judged))
    }


def same_rules(project: Project, work: Work, task: Task) -> bool:
    """Whether every task was held for a person by the config that is in force now."""
    return {round.config for round in _last_rounds(project.store, task.mission)} == {
        config_digest.of_config(work.config)
    }


def _last_rounds(store: Store, mission_id: str) -> list[Round]:
    """Each built task's last round. A recovered task gets an empty one, as nothing is known to have judged it."""
    nothing = Round(id="", commit="")
    return [rounds.current(store, task) if task.round else nothing for task in built(store, mission_id)]


def own_tests(project: Project, mission: Mission, work: Work) -> Report:
    """What a repair did to the tests that the mission added, of which the protected branch knows nothing."""

    def questions(base: str, head: str) -> dict[str, Finding]:
        reports = graph.judge(Work(work.repo, work.config, base, head, (head,), at_door=True), kinds=("tests",))
        return {each.id: each for report in reports.values() for each in report.findings if each.holds and each.test}

    tip = targets.tip(project, mission)
    found = questions(tip, work.head)
    # What the protected branch did to its own tests in the meantime is not the repair's doing.
    theirs = questions(work.repo.git("merge-base", tip, work.base), work.base) if found else {}
    # With ids of their own, so that what was agreed for a task's change to a test does not cover the repair's.
    own = (replace(each, instance=OWN_TESTS) for name, each in found.items() if name not in theirs)
    return Report(OWN_TESTS, findings=tuple(own))


def refuse_unevaluated(project: Project, commit: str, tip: str) -> None:
    """A mission's work must not reach the door as a plain branch, which no evaluator sees."""
    repo, store = project.repo, project.store
    for task in store.all(Task, stage=Stage.DELIVERY):
        if not task.spec.terms or task.is_merged:
            continue
        moves = [event.data for event in store.events(task.mission, kind="landed")]
        first = next((move["new"] for move in moves if move["branch"] != project.config.branch), None)
        if first and repo.contains(commit, first) and not repo.contains(tip, first):
            raise Refused(
                f"this branch holds the work of {task.mission}, which has to pass its evaluator first.\n"
                f"See where that stands: harness status {task.ref}"
            )


def clean_up(project: Project, mission: Mission, task: Task) -> None:
    """Remove the delivered branch, unless someone stands on it or has added to it. refs/harness/ keeps its commits."""
    repo, ref = project.repo, f"refs/heads/{mission.target}"
    tip = repo.resolve(ref)
    delivered = tip and any(repo.contains(round.commit, tip) for round in rounds.history(project.store, task))
    if tip and delivered and mission.target not in repo.worktrees().values():
        repo.attempt("update-ref", "-d", ref, tip)
