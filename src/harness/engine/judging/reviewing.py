"""A reviewer's turn: take a gate that awaits review, then record the report."""

from __future__ import annotations

from harness.agents.callers import Caller
from harness.config import config_digest
from harness.engine.building import reservations
from harness.engine.judging import relaxed_review
from harness.engine.state import criteria, rounds
from harness.gates import agent as agent_gate
from harness.gates.report import Finding, Report
from harness.model.records import Agent, AgentState, Round, Task
from harness.project import Project
from harness.system.documents.parsing import Document
from harness.system.errors import BadInput, Refused


def require_reviewer(caller: Caller) -> None:
    caller.require("record a review", "reviewer", "person", instead="Start the reviewer that `harness next` names.")


def take(project: Project, caller: Caller, task: Task, gate: str | None = None) -> Agent:
    """The caller's hold on one of the task's reviews."""
    store, identity = project.store, caller.identity
    with store.transaction():
        if caller.agent and (held := store.fresh(caller.agent)).active:
            if (held.mission, held.task) != (task.mission, task.id):
                raise Refused(f"you were started to review {held.task}.\nRun: harness brief {held.task}")
            return held
        task = store.fresh(task)
        gates = [name for name, role in task.reviews.items() if not identity or role.agent == identity.agent_type]
        if gate is not None:
            gates = [name for name in gates if name == gate]
        if not gates:
            raise Refused(f"{task.id} is {task.state}, and awaits no review from you.\nSee: harness status")
        if identity:
            reserved = store.all(Agent, task.mission, task=task.id, state=AgentState.RESERVED)
            reserved.sort(key=lambda agent: agent.host_id != identity.host_id)
            first = next((agent.gate for agent in reserved if agent.gate in gates), gates[0])
            return reservations.take_in_session(project, identity, task, first)
        if len(gates) > 1:
            raise BadInput(f"{task.id} awaits several reviews.\nName yours with --gate: {', '.join(gates)}")
        return reservations.reserve(project, task, gates[0], runs="hand")


def earlier_review(project: Project, task: Task, gate: str) -> tuple[Round | None, list[Finding]]:
    """The last earlier round that the gate judged as it is now, and everything that it has found so far."""
    last, gates = None, rounds.current(project.store, task).gates
    found: dict[str, Finding] = {}
    for old in rounds.earlier(project.store, task):
        report = rounds.reports(task, old).get(gate)
        if report and report.outcome == "judged" and config_digest.holds(old, gates, gate):
            last = old
            found |= {finding.id: finding for finding in report.findings if not finding.hold}
    return last, list(found.values())


def record(
    project: Project, task: Task, agent: Agent, document: Document, report: Report, cleared: dict[str, str]
) -> None:
    """`cleared` is each held finding that the reviewer answered, and why it no longer holds."""
    store = project.store
    with store.transaction():
        reservations.deliver(project, agent)
        task = store.fresh(task)
        if task.round != agent.round or agent.gate not in task.reviews:
            raise Refused(f"{task.id} has moved on since this review began, so it does not count.\nEnd your turn.")
        round = rounds.current(store, task)
        for finding, why in cleared.items():
            round.cleared[finding] = why
            store.log("cleared", task.mission, task.id, finding=finding, why=why, by=agent.role)
        if agent.runs == "remote":  # it has to travel to the store that counts
            store.log("review", task.mission, task.id, agent=agent.id, document=document.data)
        rounds.record(store, task, round, {agent.gate: report})
        del task.reviews[agent.gate]
        store.put(task)


def understand(project: Project, task: Task, gate: str, document: Document) -> tuple[Report, dict[str, str]]:
    round = rounds.current(project.store, task)
    last, earlier = earlier_review(project, task, gate)
    changed = project.repo.changed(round.base, round.head)
    report = agent_gate.to_report(gate, document, round.commit, earlier, changed)
    if last:
        report = agent_gate.converge(
            project.repo, report, agent_gate.Reviewed(last.base, last.head, earlier), round.head
        )
    report = relaxed_review.relaxed(project.config, report, changed)
    known = criteria.named(project.store, task)
    cleared: dict[str, str] = {}
    changed_tests = [
        each for old in rounds.reports(task, round).values() for each in old.findings if each.hold == "changed_test"
    ]
    for number, item in enumerate(document.data.get("test_changes", [])):
        named = [finding for finding in changed_tests if item["test"] in (finding.test, finding.id)]
        if not named:
            document.fail(("test_changes", number, "test"), "The brief lists no such changed test. Use a name from it.")
        if not (criterion := known.get(item["criterion"]) or known.get(f"{task.id}.{item['criterion']}")):
            listed = f"{len(known)} criteria" + (f" ({', '.join(known)})" if known else "")
            problem = f"The task has {listed}. Name one by its number, or leave the test for a person."
            document.fail(("test_changes", number, "criterion"), problem)
        why = f"the {gate} reviewer agreed that this criterion needs the change: {criterion.text}"
        cleared |= {finding.id: why for finding in named}
    return report, cleared
