"""The evaluator is the last reviewer of a stage that has terms."""

from __future__ import annotations

from harness.agents.callers import Caller
from harness.engine.judging import judgements
from harness.engine.judging.checking import LastReview
from harness.engine.state import ownership
from harness.gates.report import Report
from harness.gates.work import Work
from harness.model.records import Agent, Mission, Task
from harness.model.spec import Spec
from harness.project import Project
from harness.system.documents.parsing import Document
from harness.system.record import Json
from harness.workflows.evaluation import bench, fixes, verdict
from harness.workflows.evaluation.terms import GATE, ROLE
from harness.workspaces import worktrees


def last_review(task: Task) -> LastReview | None:
    return LastReview(GATE, ROLE, fixes.follow) if task.spec.terms else None


def is_evaluation(task: Task, gate: str) -> bool:
    return gate == GATE and bool(task.spec.terms)


def understand(project: Project, caller: Caller, task: Task, agent: Agent, document: Document) -> Report:
    runs = {event.data["number"]: event.data for event in bench.runs(project, agent)}
    # A person or a program runs things unseen, and a report from another machine was held to its runs there.
    by_itself = caller.identity is None or (GATE in task.reviews and bool(task.reviews[GATE].command))
    report = verdict.to_report(document, task.spec.terms, None if by_itself else runs)
    cited = sorted({run for item in report.details["criteria"] for run in item.get("runs", []) if run in runs})
    report.details["runs"] = [runs[number] for number in cited]
    return report


def trial(project: Project, caller: Caller, terms: Json, left_out: frozenset[str]) -> tuple[Mission, Task]:
    """Have the checkout evaluated as it is now. No gate runs, and nothing is fixed or merged."""
    repo = project.repo
    commit, source = worktrees.snapshot(repo, left_out), repo.branch() or "this checkout"
    work = Work(repo, project.config, repo.git("merge-base", project.config.ref, commit), commit, (commit,))
    question = judgements.Question(GATE, f"Evaluation of {source}", {GATE: ROLE}, Spec(terms=terms), branch=source)
    mission, task = judgements.begin(project, work, question)
    ownership.take(project, mission, caller.session)
    return mission, task
