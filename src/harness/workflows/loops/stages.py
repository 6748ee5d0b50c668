"""The check job for tasks that have no commit to judge: read-only tasks, first slices, gathers and human gates."""

from __future__ import annotations

from harness.engine.judging import checking
from harness.engine.state import writer
from harness.model.events import Finished, Held
from harness.model.records import JUDGING, HoldKind, Mission, Stage, Task, TaskKind, TaskState
from harness.project import Project
from harness.system.text import one_line
from harness.workflows.loops import first_slice, results

ASK_SIZE = 540  # of a question with its results, which leaves the commands room in the lead's 1 KB


def concerns(task: Task) -> bool:
    return task.kind in (TaskKind.RESEARCH, TaskKind.CHECKPOINT)


def advance(project: Project, mission: Mission, task: Task) -> None:
    store = project.store
    with store.transaction():
        task = store.fresh(task)
        if task.read_only and task.state in JUDGING and not task.reviews:
            checking.check_results(project, mission, task)
        elif task.stage == Stage.GATHER and task.state == TaskState.READY:
            told = results.join(store, [task]).summary() if results.has_results(task) else "Its copies are done."
            writer.apply(project, task, Finished(told))
        elif task.is_stage and task.state == TaskState.READY:
            _gate(project, task)


def _gate(project: Project, task: Task) -> None:
    store = project.store
    # A yes counts for the question that was asked, and not for one that an amendment has put in its place.
    events = store.events(task.mission, task.id)
    asked = max((event.number for event in events if event.data.get("old") == TaskState.WAITING), default=0)
    answers = [event.data for event in events if event.kind == "approval" and event.number > asked]
    if by := next((answer["by"] for answer in answers if answer["decision"] == "approve"), ""):
        writer.apply(project, task, Finished(f"Approved by {by}."))
    elif task.stage == Stage.ASK:
        _ask(project, task)
    else:
        figures = first_slice.measure(store, task)
        store.log("pilot", task.mission, task.id, **figures._asdict())
        if project.config.approvals.plan == "auto" and figures.is_good:
            writer.apply(project, task, Finished(figures.describe()))
        else:
            question = f"{figures.describe()} Run the rest?"
            writer.apply(project, task, Held(HoldKind.DECISION, question, back=TaskState.READY))


def _ask(project: Project, task: Task) -> None:
    store = project.store
    question, sources = one_line(task.spec.question, 2000), results.sources_of(store, task)
    joined = results.join(store, sources)
    if sources:
        question += f" It rests on {joined.summary()}: `{results.command(sources)}`."
    glimpse = tuple(results.glimpse(joined, ASK_SIZE - len(question)))
    writer.apply(project, task, Held(HoldKind.DECISION, question, back=TaskState.READY, results=glimpse))
