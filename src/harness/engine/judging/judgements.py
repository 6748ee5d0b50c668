"""Judge a commit for its own sake: for an evaluation, an audit or a review in CI. Nothing is repaired or merged.

`gates.graph.judge` runs every other kind of gate, and stores nothing. A reviewer reports later and from another
process, so what it is asked is stored, as a mission of the kind `judgement`. Its agenda holds only the reviewers.
"""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from harness.engine.state import rounds, states
from harness.engine.state.mission_ids import new_mission_id
from harness.gates.report import Report
from harness.gates.work import Work
from harness.model.events import Submitted
from harness.model.records import JUDGING, Mission, MissionKind, MissionState, Stage, Task, TaskState
from harness.model.spec import Spec
from harness.project import Project


@dataclass(frozen=True)
class Question:
    """What the reviewers are told, and who they are."""

    name: str
    title: str
    reviewers: Mapping[str, str]  # gate -> role
    spec: Spec = field(default_factory=Spec)  # the criteria, or an evaluator's terms
    known: Mapping[str, Report] = field(default_factory=dict)  # from the gates that have run already
    branch: str = ""  # that the work is on, if not the protected one


def begin(project: Project, work: Work, question: Question) -> tuple[Mission, Task]:
    """Drive the mission until its agenda is empty, and `rounds.latest_reports` has the answers."""
    store = project.store
    with store.transaction():
        mission = Mission(
            id=new_mission_id(store),
            title=question.title,
            kind=MissionKind.JUDGEMENT,
            state=MissionState.RUNNING,
            target=question.branch or work.config.branch,
            base=work.base,
            created=time.time(),
            lands=False,
        )
        task = Task(id=question.name, mission=mission.id, title=question.title, spec=question.spec, attempts=1)
        if task.spec.terms:  # they are about the whole product, which is nobody's attempt
            task.stage, task.attempts = Stage.TRIAL, 0
        store.put(mission)
        states.record(store, task, Submitted(work.commits[0]))
        round = rounds.current(store, task)
        round.base, round.head = work.base, work.head
        rounds.record(store, task, round, question.known)
        states.move(store, task, TaskState.CHECKING)
        task.reviews = {gate: work.config.role(role) for gate, role in question.reviewers.items()}
        states.move(store, task, TaskState.IN_REVIEW)
    rounds.protect(project, task, work.head)
    return mission, task


def conclude(project: Project, task: Task) -> None:
    """Its check job, due once every reviewer has reported, and again after a person waives a finding."""
    store = project.store
    with store.transaction():
        task = store.fresh(task)
        if task.state not in JUDGING or task.reviews:
            return
        reports = [report for report in rounds.latest_reports(store, task) if report.outcome != "skipped"]
        passed = bool(reports) and all(report.status == "passed" for report in reports)
        summary = "; ".join(report.summary for report in reports if report.summary)
        states.move(store, task, TaskState.CHECKING)
        states.move(store, task, TaskState.APPROVED if passed else TaskState.REJECTED, summary)
        states.settle(store, task.mission)
