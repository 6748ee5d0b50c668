"""What follows a failed evaluation: fix tasks and another round, or a person. Call inside a transaction."""

from __future__ import annotations

import itertools

from harness.engine.state import writer
from harness.gates.report import Finding, Report
from harness.model.events import Deferred, Held, SentBack
from harness.model.records import DELIVERY, HoldKind, Mission, Stage, Task, TaskState
from harness.model.spec import Criterion, Spec
from harness.project import Project
from harness.system.store import Store
from harness.system.text import count, one_line
from harness.workflows.evaluation.terms import GATE
from harness.workflows.evaluation.verdict import is_broken

MAX_TASKS = 6
_ASK = (
    "The evaluator used the running product, and found what follows. Reproduce it, fix the cause, and add a test that "
    "fails without your fix, or a scenario if only a browser shows it. Other problems have tasks of their own."
)


def follow(project: Project, mission: Mission, stage: Task, report: Report, repaired: bool) -> None:
    """Act on a failed evaluation. `repaired` says that the stage has commits which the mission's branch lacks."""
    store = project.store
    faults = [finding for finding in report.findings if finding.blocks]
    fixed = [event.data["round"] for event in store.events(mission.id, stage.id, "fixes")]
    failures = 1 + sum(stage.since < number < stage.round for number in fixed)
    reason = f"The evaluation failed ({report.summary}): {one_line(faults[0].summary, 160)}"
    if failures >= project.config.budgets.evaluations + stage.granted:
        question = (
            f"No round is left after {count(failures, 'failed evaluation')}. Approve to accept it as it is, or add "
            f"--repairs 1 for another round of fixes. {reason}"
        )
        open_points = tuple(finding.id for finding in report.findings if finding.blocks or finding.holds)
        writer.apply(project, stage, Held(HoldKind.DECISION, question, back=TaskState.SUBMITTED, findings=open_points))
        return
    tasks = [] if repaired else _tasks(store, stage, faults)
    store.log("fixes", mission.id, stage.id, round=stage.round, tasks=[task.id for task in tasks])
    if repaired:
        writer.apply(project, stage, SentBack(reason))
        return
    last = store.get(Task, DELIVERY, mission.id) if stage.stage == Stage.MILESTONE else None
    for waiting in filter(None, (stage, last)):
        waiting.needs += [task.id for task in tasks]
    for task in filter(None, (*tasks, last, stage)):
        store.put(task)
    writer.apply(project, stage, Deferred(f"{reason} Fixes: {', '.join(task.id for task in tasks)}."))


def _described(fault: Finding) -> str:
    """The detail of a failed criterion begins with its summary."""
    detail = fault.detail.removeprefix(f"{fault.summary}\n")
    return f"{fault.describe(2000)}\n{detail}"


def _tasks(store: Store, stage: Task, faults: list[Finding]) -> list[Task]:
    """Tasks that fix these faults. They share a lock, so they run by priority and each builds on the last."""
    groups = [*([fault] for fault in faults[: MAX_TASKS - 1]), faults[MAX_TASKS - 1 :]]
    free = (name for n in itertools.count(1) if not store.get(Task, name := f"fix{n}", stage.mission))
    return [
        Task(
            id=name,
            mission=stage.mission,
            title=one_line(group[0].summary, 160) + (f" (and {len(group) - 1} more)" if group[1:] else ""),
            rank=stage.rank + MAX_TASKS - place,
            spec=Spec(
                # A low score or a matter of looks may have no test that fails first.
                kind="fix" if any(map(is_broken, group)) else "chore",
                description="\n\n".join([_ASK, *map(_described, group)]),
                criteria=[Criterion(f"This is no longer so: {one_line(fault.summary, 400)}") for fault in group],
                lock=f"{GATE} of {stage.ref}",
                fixes=stage.id,
            ),
        )
        for place, (group, name) in enumerate(zip(filter(None, groups), free, strict=False))
    ]
