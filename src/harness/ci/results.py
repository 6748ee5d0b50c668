"""Take what runners returned into the store. A result is a claim: the gates here decide what it is worth."""

from __future__ import annotations

from pathlib import Path

from harness.agents import spend
from harness.agents.callers import Caller
from harness.ci import state
from harness.ci.runners import name_of
from harness.driver import reviews
from harness.engine.building import attempts, reservations
from harness.engine.state import rounds, writer
from harness.model.causes import Cause
from harness.model.events import Started, Submitted
from harness.model.records import Agent, AgentState, Task
from harness.model.transitions import FAULT_BOUNDS
from harness.project import Project
from harness.system.documents.parsing import parse, read_bytes
from harness.system.errors import BadInput, HarnessError
from harness.system.record import Json
from harness.system.text import one_line
from harness.workflows.loops import research


def take_all(project: Project, saved: str, folder: Path) -> list[str]:
    """End every agent of the wave. Returns a line for each result that was refused."""
    store, refused = project.store, []
    waiting = {name_of(agent): agent for agent in store.all(Agent, gone=False, runs="remote")}
    for path in sorted(folder.glob("*.json")):
        try:
            result = parse(read_bytes(path), path.name, "result").data
            if (result["state"], result["agent"]) != (saved, path.stem) or path.stem not in waiting:
                raise BadInput("it is late, or a duplicate")
            _take(project, waiting[path.stem], result, path.with_suffix(".bundle"))
            del waiting[path.stem]
        except HarnessError as error:
            refused.append(one_line(f"Refused the result {path.name}: {error}", 400))
    for agent in waiting.values():
        reservations.end(project, agent, Cause.RUNNER, "Its runner was lost, or returned nothing that could be used.")
    return refused


def _take(project: Project, agent: Agent, result: Json, bundle: Path) -> None:
    store = project.store
    task = store.require(Task, agent.task, agent.mission)
    for usage in result.get("usage", []):
        spend.record(store, agent, usage)
    for run in result.get("tried", []):
        store.log("tried", agent.mission, agent.task, **run | {"agent": agent.id})
    # Every cause has a bound, so no runner can keep a mission going for ever.
    known = (Cause.OWN, Cause.LIMIT, Cause.ACCOUNT, *FAULT_BOUNDS)
    cause, reason = Cause(result["cause"]) if result["cause"] in known else Cause.RUNNER, result["reason"]
    if not agent.gate:
        task = _receive(project, agent, task, result, bundle)
    try:
        if agent.gate and "review" in result:
            caller = Caller("reviewer", agent.role, agent=agent)
            reviews.record(project, caller, task, result["review"].encode(), f"the review by {agent.role}")
        elif task.read_only and "review" in result:
            caller = Caller("worker", agent.role, agent=agent)
            research.submit(project, caller, task, result["review"].encode(), f"the results of {agent.role}")
        elif not agent.gate and not task.read_only and result.get("submitted") and "commit" in result:
            commit = attempts.acceptable(project, task, result["commit"])
            with store.transaction():
                reservations.deliver(project, agent)
                writer.apply(project, task, Submitted(commit))
    except HarnessError as error:
        cause, reason = Cause.OWN, str(error)
    reservations.end(project, agent, cause, reason)


def _receive(project: Project, agent: Agent, task: Task, result: Json, bundle: Path) -> Task:
    """Count the worker's attempt, and keep its commits whether or not it submitted them."""
    store, repo = project.store, project.repo
    commit, kept = result.get("commit", ""), result.get("kept", "")
    if commit:
        state.unbundle(repo, bundle)
        rounds.protect(project, task, repo.git("rev-parse", "--verify", f"{commit}^{{commit}}"))
    if commit and kept not in ("", commit):
        ref = f"refs/harness/{task.mission}/{task.id}-{agent.id}"
        repo.git("update-ref", ref, kept)
        restore = f"git worktree add --detach ../restored-{name_of(agent)} {ref}"
        store.log("kept", task.mission, task.id, ref=ref, commit=kept, uncommitted=True, restore=restore)
    with store.transaction():
        for text in result.get("notes", []):
            store.log("note", task.mission, task.id, text=text, by=agent.role)
        agent.state, task.attempts, task.commit = AgentState.WORKING, task.attempts + 1, commit or task.commit
        store.put(agent)
        store.put(task)
        writer.apply(project, task, Started())
    return task
