"""The check job for tasks that have no commit to judge: read-only tasks, pilots, gathers and human gates."""

from __future__ import annotations

from dataclasses import replace

from harness.engine.judging import checking
from harness.engine.state import config_digest, rounds, states
from harness.model.records import JUDGING, VERIFICATION, VERIFIER, Mission, Stage, Task, TaskKind, TaskState
from harness.project import Project
from harness.system.store import Store
from harness.system.text import one_line
from harness.workflows.loops import pilot, results

ASK_SIZE = 540  # of a question with its results, which leaves the commands room in the lead's 1 KB


def concerns(task: Task) -> bool:
    return task.kind in (TaskKind.RESEARCH, TaskKind.CHECKPOINT)


def advance(project: Project, mission: Mission, task: Task) -> None:
    store = project.store
    with store.transaction():
        task = store.fresh(task)
        if task.read_only and task.state in JUDGING and not task.reviews:
            _judge(project, mission, task)
        elif task.stage == Stage.GATHER and task.state == TaskState.READY:
            told = results.join(store, [task]).summary() if results.has_results(task) else "Its copies are done."
            finish(store, task, told)
        elif task.stage and task.state == TaskState.READY:
            _gate(project, task)
        if task.state != TaskState.IN_REVIEW:
            states.settle(store, mission.id)


def finish(store: Store, task: Task, reason: str) -> None:
    """It has nothing for the door."""
    for state in ("submitted", "checking", "approved")[task.state == TaskState.CHECKING :]:
        states.move(store, task, state)
    states.move(store, task, "merged", reason)


def _judge(project: Project, mission: Mission, task: Task) -> None:
    store = project.store
    states.move(store, task, "checking")
    reports = rounds.latest_reports(store, task)
    if not reports:
        store.put(replace(rounds.current(store, task), config=config_digest.of_config(project.config)))
        task.reviews = {VERIFICATION: project.config.role(VERIFIER)}
        states.move(store, task, "in_review")
    elif not checking.send_back(project, mission, task, reports, retry="submitted"):
        finish(store, task, reports[0].summary)


def _gate(project: Project, task: Task) -> None:
    store = project.store
    # A yes counts for the question that was asked, and not for one that an amendment has put in its place.
    events = store.events(task.mission, task.id)
    asked = max((event.number for event in events if event.data.get("old") == "waiting"), default=0)
    answers = [event.data for event in events if event.kind == "approval" and event.number > asked]
    if by := next((answer["by"] for answer in answers if answer["decision"] == "approve"), ""):
        finish(store, task, f"Approved by {by}.")
    elif task.stage == Stage.ASK:
        _ask(store, task)
    else:
        figures = pilot.measure(store, task)
        store.log("pilot", task.mission, task.id, **figures._asdict())
        if project.config.approvals.plan == "auto" and figures.is_good:
            finish(store, task, figures.describe())
        else:
            states.hold(store, task, "decision", f"{figures.describe()} Run the rest?", back="ready")


def _ask(store: Store, task: Task) -> None:
    question, sources = one_line(task.spec.question, 2000), results.sources_of(store, task)
    joined = results.join(store, sources)
    if sources:
        question += f" It rests on {joined.summary()}: `{results.command(sources)}`."
    states.hold(store, task, "decision", question, back="ready")
    task.hold["results"] = results.glimpse(joined, ASK_SIZE - len(question))
    store.put(task)
