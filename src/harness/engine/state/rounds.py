"""A task's rounds: each submitted commit, its reports, and what was cleared in it."""

from __future__ import annotations

from collections.abc import Mapping

from harness.agents import callers
from harness.engine.state import lookup, targets
from harness.gates.report import Report
from harness.gates.work import Promise
from harness.model.records import Mission, Round, Task
from harness.project import Project
from harness.system.store import Store


def promise(mission: Mission, task: Task) -> tuple[Promise, ...]:
    if mission.is_branch:
        return ()
    spec = task.spec
    return (
        Promise(
            task=task.id,
            needs_failing_test=spec.change_kind in ("feature", "fix"),
            tests=tuple(criterion.test for criterion in spec.criteria if criterion.test is not None),
            changes_tests=tuple(spec.changes_tests),
            verify=spec.verify,
            gathers=task.is_stage,
            paths=tuple(spec.paths),
            is_scaffold=spec.is_scaffold,
            is_fix=spec.change_kind == "fix",
            scaffold=task.scaffold,
        ),
    )


def base_and_promises(project: Project, token: str) -> tuple[str, tuple[Promise, ...]]:
    """What the caller's work is judged against. A worker's is its task's tip and promises; anyone else has none."""
    agent = callers.identify(project, token).agent
    task = project.store.get(Task, agent.task, agent.mission) if agent else None
    if task is None:
        return project.config.tip(project.repo), ()
    mission = lookup.mission_of(project.store, task)
    return targets.tip(project, mission, task), promise(mission, task)


def protect(project: Project, task: Task, commit: str) -> None:
    """Keep a commit that is about to be submitted, whatever happens to its branch."""
    project.repo.git("update-ref", f"refs/harness/{task.mission}/{task.id}-{commit[:12]}", commit)


def history(store: Store, task: Task) -> list[Round]:
    """Oldest first."""
    return [found for n in range(task.round) if (found := store.get(Round, f"{task.id}#{n + 1}", task.mission))]


def earlier(store: Store, task: Task) -> list[Round]:
    """The rounds before this one that judged the task as it now stands."""
    return history(store, task)[task.since : -1]


def current(store: Store, task: Task) -> Round:
    return store.require(Round, f"{task.id}#{task.round}", task.mission)


def excuses(task: Task, round: Round) -> dict[str, str]:
    return task.waived | round.cleared


def reports(task: Task, round: Round) -> dict[str, Report]:
    """The round's reports, with what was waived or cleared since."""
    return {gate: Report.from_json(data).excusing(excuses(task, round)) for gate, data in round.reports.items()}


def latest_reports(store: Store, task: Task) -> list[Report]:
    return list(reports(task, current(store, task)).values()) if task.round else []


def record(store: Store, task: Task, round: Round, found: Mapping[str, Report]) -> None:
    for gate, report in found.items():
        if gate not in round.reports or Report.from_json(round.reports[gate]) != report:
            facts = {"gate": gate, "round": task.round, "status": report.status, "seconds": report.seconds}
            store.log("report", task.mission, task.id, **facts, suite_runs=report.details.get("suite_runs", 0))
        round.reports[gate] = report.to_json()
    store.put(round)
