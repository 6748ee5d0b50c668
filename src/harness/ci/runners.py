"""One agent on a runner of its own: it works over a copy of the store, and returns only a result."""

from __future__ import annotations

import json
from pathlib import Path

from harness.ci import actions, state
from harness.ci.judging import with_files_of
from harness.driver import children
from harness.engine.scheduling import schedule
from harness.engine.scheduling.schedule import Start
from harness.engine.state import lookup, targets
from harness.gates import hygiene, order
from harness.gates.work import Work
from harness.model.causes import Cause
from harness.model.records import Agent, AgentState, Task
from harness.project import Project
from harness.system.errors import Refused
from harness.system.record import Json
from harness.system.text import one_line, tail

CLEANING_PASSES = 10  # the check names only so many files at a time


def name_of(agent: Agent) -> str:
    return f"{agent.mission}-{agent.id}"


def work(project: Project, saved: str, name: str, folder: Path) -> None:
    store = project.store
    agent = next((each for each in store.all(Agent, gone=False) if name_of(each) == name), None)
    task = store.get(Task, agent.task, agent.mission) if agent else None
    if agent is None or task is None:
        raise Refused(f"the state has no work reserved for {one_line(name)}.")
    seen = store.last_event(agent.mission)
    cause, reason = children.run(project, agent, Start(task, schedule.role_of(project, task, agent.gate), agent.gate))
    events = store.events(agent.mission, task.id, after=seen)
    result: Json = {"agent": name, "state": saved, "cause": cause, "reason": tail(reason)}
    result["notes"] = [event.data["text"] for event in events if event.kind == "note"][:200]
    result["usage"] = [_usage(event.data) for event in events if event.kind == "usage"]
    result["tried"] = [event.data for event in events if event.kind == "tried"]  # an evaluator's evidence
    for event in events:
        if event.kind == "review":
            result["review"] = json.dumps(event.data["document"], ensure_ascii=False)
        elif event.kind == "kept":
            result["kept"] = event.data["commit"]
    if not agent.gate and not task.read_only and (task := store.fresh(task)).commit:
        result |= {"commit": task.commit, "submitted": store.fresh(agent).state == AgentState.DELIVERED}
        _hand_over(project, task, result, folder / f"{name}.bundle")
    actions.write_artifact(folder / f"{name}.json", result)


def _usage(data: Json) -> Json:
    used = {
        model: {kind: amount for kind, amount in amounts.items() if isinstance(amount, int | float)}
        for model, amounts in (data.get("modelUsage") or {}).items()
    }
    return {"modelUsage": used} | {
        key: data[key] for key in ("total_cost_usd", "answered") if data.get(key) is not None
    }


def _hand_over(project: Project, task: Task, result: Json, path: Path) -> None:
    """Whoever can read the repository can read a bundle, so a secret is taken out before it leaves the runner."""
    repo = project.repo
    tip = targets.tip(project, lookup.mission_of(project.store, task), task)
    last = result.get("kept", task.commit)
    fork = repo.git("merge-base", tip, last)
    work = Work(repo, project.config, fork, last, (last, task.commit))
    for _ in range(CLEANING_PASSES):
        if not (leaks := _leaks(work)):
            state.bundle(project, work.commits, path, tip)
            return
        clean = with_files_of(repo, work.head, fork, [name for name in leaks if name in work.changed])
        places = one_line(", ".join(name or "a commit message" for name in leaks), 400)
        reason = f"There was a secret in {places}. That was undone, and the rest is now one commit."
        result |= {"commit": clean, "kept": clean, "submitted": False, "cause": Cause.OWN, "reason": reason}
        work = Work(repo, project.config, fork, clean, (clean,))
    raise Refused("the work holds secrets that could not be taken out, so none of it is handed over.")


def _leaks(work: Work) -> list[str]:
    findings = hygiene.run(work, order.HYGIENE).findings
    return sorted({each.file for each in findings if "a secret" in each.summary})
