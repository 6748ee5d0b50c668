"""Start and end agents: the reservation that stops two from holding one job, and what a death costs."""

from __future__ import annotations

from harness.agents import budgets, callers
from harness.agents.callers import Identity
from harness.engine.building import api_failures, kept_work
from harness.engine.scheduling import schedule
from harness.engine.state import lookup, states
from harness.model.causes import Cause
from harness.model.events import Faulted
from harness.model.records import STARTABLE, WORKING, Agent, AgentState, Mission, Runs, Task, TaskState
from harness.model.transitions import signature
from harness.project import Project
from harness.system.errors import Refused
from harness.system.store import Store
from harness.workspaces.worktrees import Workspace


def reserve(project: Project, task: Task, gate: str, *, runs: Runs, **known: str) -> Agent:
    """Take the job if `next` offers it now, or say why it does not."""
    store = project.store
    with store.transaction():
        task, mission = store.fresh(task), lookup.mission_of(store, task)
        agenda = schedule.agenda(project, mission, only=task.id)
        start = next((start for start in agenda.starts if start.gate == gate), None)
        if start is None:
            raise Refused(f"{_obstacle(project, mission, task, gate, agenda)}\nSee what can happen now: harness next")
        if start.role.limited and runs == "host":
            raise Refused(f"a subagent cannot be held to {mission.id}'s limits.\nRun in the background: harness step")
        agent = Agent(
            id=f"a{store.count(Agent, mission.id) + 1}",
            mission=mission.id,
            task=task.id,
            role=start.role.name,
            gate=gate,
            round=task.round,
            attempt=task.attempts if gate else task.attempts + 1,
            runs=runs,
        )
        vars(agent).update(known)
        store.put(agent)
        budgets.agent_started(store, agent)
        role = start.role
        details = {"agent": agent.id, "role": role.name, "gate": gate, "model": role.model, "command": role.command}
        store.log("agent_started", mission.id, task.id, **details)
    return agent


def take_in_session(project: Project, identity: Identity, task: Task, gate: str) -> Agent:
    """Give a subagent the reservation that its launch made, or a new one if it was started some other way."""
    store = project.store
    with store.transaction():
        reserved = store.all(
            Agent, task.mission, task=task.id, gate=gate, state=AgentState.RESERVED, session=identity.session
        )
        agent = next((agent for agent in reserved if agent.host_id in ("", identity.host_id)), None)
        agent = agent or reserve(project, task, gate, runs="host", session=identity.session)
        agent.host_id = identity.host_id
        store.put(agent)
        callers.assign(store, identity, agent)
    return agent


def _obstacle(project: Project, mission: Mission, task: Task, gate: str, agenda: schedule.Agenda) -> str:
    if task.state == TaskState.FAILED:
        return f"{task.id} has spent its repair budget. {task.reason}"
    if not mission.is_running:
        return f"{task.id} cannot start, because {mission.id} is {mission.state_in_words}."
    if any(agent.active and (agent.task, agent.gate) == (task.id, gate) for agent in agenda.agents):
        return f"another agent already holds {task.id}."
    if gate and gate not in task.reviews:
        return f"{task.id} is {task.state}, and does not await a review for {gate}."
    if task.state == TaskState.WAITING:
        return f"{task.id} cannot start until these have merged: {', '.join(task.needs)}."
    if not gate and task.state not in STARTABLE:
        return f"{task.id} is {task.state}, so it needs no worker."
    if not gate and (holder := schedule.lock_holders(project).get(task.spec.lock, task.ref)) != task.ref:
        return f"{task.id} must wait for {holder}, which holds the lock {task.spec.lock}."
    account = budgets.account(project.store, mission.id)
    if shortfall := budgets.shortfall(project.config, account):
        return f"nothing new starts in {mission.id}. {shortfall}"
    if any(job.kind == "backoff" for job in (*agenda.jobs, *agenda.busy)):
        return f"{task.id} must wait: the model's API has just failed, and {mission.id} is backing off."
    return f"{task.id} must wait: as many agents are running as `budgets.workers` allows."


def deliver(project: Project, agent: Agent) -> None:
    """Accept the agent's result, inside the transaction that records it. A replaced agent's is refused."""
    agent = project.store.fresh(agent)
    if not agent.active:
        past = "already delivered its result" if agent.state == AgentState.DELIVERED else "was ended or replaced"
        raise Refused(f"this attempt at {agent.task} {past}, so nothing more from it counts.\nEnd your turn.")
    agent.state, agent.gone = AgentState.DELIVERED, agent.runs == "hand"
    budgets.agent_delivered(project.store, agent)
    project.store.put(agent)


def end(project: Project, agent: Agent, cause: Cause, reason: str = "") -> None:
    """The agent is gone. If it delivered nothing, `cause` decides the price."""
    store = project.store
    if cause == Cause.OWN and not agent.gate and (obstacle := api_failures.of_signing(project, store.fresh(agent))):
        cause, reason = Cause.SIGNING, obstacle
    last_commit = kept_work.of_agent(project, agent) if store.fresh(agent).active else ""
    snapshot = None
    if last_commit and cause in api_failures.CUT_SHORT and (workspace := store.get(Workspace, agent.id, agent.mission)):
        snapshot = project.repo.resolve(workspace.kept_ref)
    with store.transaction():
        agent = store.fresh(agent)
        if agent.gone:
            return
        was_active, delivered = agent.active, agent.state == AgentState.DELIVERED
        agent.state, agent.gone = AgentState.LOST if was_active else agent.state, True
        store.put(agent)
        store.log("agent_ended", agent.mission, agent.task, agent=agent.id, cause="" if delivered else cause)
        task = store.get(Task, agent.task, agent.mission)
        if task is not None and was_active:
            _pass_on_work(store, task, last_commit, snapshot)
            _charge(project, task, agent, Cause.INTERRUPTED if cause in api_failures.FREE else cause, reason)
            states.settle(store, agent.mission)
        api_failures.agent_ended(project, agent, None if delivered else cause, reason)


def _pass_on_work(store: Store, task: Task, last_commit: str, snapshot: str | None) -> None:
    """The next attempt goes on from what this one left, unless that would lose the work of earlier ones."""
    if not last_commit or task.state == TaskState.CLAIMED:  # the earlier work may not be in the workspace yet
        return
    # After a rewrite of the branch, the workspace begins at the tip and the earlier work is not yet committed.
    tips = [event.data["tip"] for event in store.events(task.mission, task.id, "began")]
    if snapshot and snapshot != last_commit:
        task.commit, task.unsaved = last_commit, snapshot
    elif not task.commit or last_commit not in tips:
        task.commit = last_commit


def _charge(project: Project, task: Task, agent: Agent, cause: Cause, reason: str) -> None:
    store = project.store
    if agent.gate:
        if cause != Cause.INTERRUPTED and task.state == TaskState.IN_REVIEW and agent.gate in task.reviews:
            why = f"The {agent.gate} reviewer ended without a report. {reason}".strip()
            kind = Cause.TRANSIENT if cause == Cause.TRANSIENT else Cause.REVIEW
            states.record(store, task, Faulted(f"{kind} {agent.gate}", why, retry=TaskState.IN_REVIEW))
        return
    if task.state in WORKING and cause == Cause.OWN:
        # Its words differ each time, so only the commit shows that it got no further than the worker before it.
        failure = "" if task.read_only else signature(["not submitted", task.commit])
        states.reject(project, task, f"The worker ended without submitting. {reason}".strip(), failure=failure)
        store.log("failure", task.mission, task.id, reason=task.reason)
        return
    if task.state in WORKING:
        task.attempts -= 1
    is_repair = task.spent or task.round or task.state == TaskState.REJECTED
    retry = TaskState.REJECTED if is_repair else TaskState.READY
    if cause == Cause.INTERRUPTED and task.state in WORKING:
        states.move(store, task, retry, "The last attempt was interrupted.")
    elif cause != Cause.INTERRUPTED and task.state in (*WORKING, *STARTABLE):
        why = reason or "The worker ended without claiming the task."
        states.record(store, task, Faulted(Cause.START if cause == Cause.OWN else cause, why, retry=retry))


def interrupt(project: Project, mission: Mission, task_id: str = "") -> None:
    """End the mission's agents, or one task's, at no cost. Whatever they send afterwards is refused."""
    for agent in project.store.all(Agent, mission.id, gone=False):
        if task_id in ("", agent.task):
            end(project, agent, Cause.INTERRUPTED)
