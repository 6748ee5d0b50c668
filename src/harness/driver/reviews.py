"""Take in a reviewer's report, read as the kind of review that the task awaits."""

from __future__ import annotations

from harness.agents.callers import Caller
from harness.engine.building import reservations
from harness.engine.judging import reviewing
from harness.gates import agent as agent_gate
from harness.gates.report import Report
from harness.model.causes import Cause
from harness.model.records import Task
from harness.project import Project
from harness.system.documents.parsing import parse
from harness.system.errors import BadInput
from harness.system.text import each_text, recorded
from harness.workflows.evaluation import judging
from harness.workflows.loops import verifying


def record(project: Project, caller: Caller, task: Task, source: bytes, name: str, gate: str | None = None) -> Report:
    awaited = [caller.agent.gate] if caller.agent else task.reviews
    evaluating = any(judging.is_evaluation(task, each) for each in awaited)
    if evaluating or task.read_only:
        document = parse(source, name, "evaluation" if evaluating else "verification")
    else:
        document = agent_gate.read(source, name)
    document.data.update(each_text(document.data, recorded))  # as stored, so that its findings keep their ids
    # A reviewer that was replaced keeps its old place, so that its late report is refused.
    agent = caller.agent
    if agent is None or (agent.mission, agent.task) != (task.mission, task.id):
        agent = reviewing.take(project, caller, task, gate)
    try:
        if evaluating:
            report, cleared = judging.understand(project, caller, task, agent, document), dict[str, str]()
        elif task.read_only:
            report, cleared = verifying.understand(project, task, document), {}
        else:
            report, cleared = reviewing.understand(project, task, agent.gate, document)
    except BadInput:
        if agent.runs == "hand":
            reservations.end(project, agent, Cause.INTERRUPTED)
        raise
    reviewing.record(project, task, agent, document, report, cleared)
    return report
