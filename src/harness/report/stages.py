"""For the receipt: how far each stage of a loop came."""

from __future__ import annotations

from collections import Counter

from harness.engine.state.history import History
from harness.model.records import DONE, VERIFICATION, AgentState, Mission, MissionState, Stage, Task
from harness.report import figures
from harness.system.record import Json
from harness.system.store import Event
from harness.system.text import count, one_line
from harness.workflows.loops import afterwards, results
from harness.workflows.loops.first_slice import Figures
from harness.workflows.plans import loop_contract
from harness.workflows.plans.loop_contract import Loop

UNUSED = ("not used", "")
State = tuple[str, str]  # how far it came, and the facts


def facts(history: History, lessons: list[Json]) -> Json:
    plans = history.of_kind("plan")
    loop = loop_contract.of_plan(history.project.store, plans[-1].data["plan"]) if plans else None
    researched = [story.task for story in history.stories.values() if story.task.read_only]
    return {
        "loop": vars(loop) if loop else None,
        "stages": _stages(history, loop, lessons),
        "refuted": results.join(history.project.store, researched).refutations,
    }


def taken_elsewhere(history: History) -> list[Event]:
    """What the ledger has on the contract's keys, under any other mission or none."""
    store, own = history.project.store, history.mission
    keys = afterwards.actions(store, own)
    others = ["", *(each.id for each in store.all(Mission) if each.id != own.id)] if keys else []
    return [event for name in others for event in store.events(name, "", "action") if event.data["key"] in keys]


def sections(receipt: Json) -> dict[str, list[str]]:
    rows = [[each["stage"], each["state"], one_line(each["detail"], 600)] for each in receipt["stages"]]
    found = {
        "Stages": figures.table(rows),
        "Loop": loop_contract.describe(Loop(**receipt["loop"])) if receipt["loop"] else [],
        "Refuted results": [results.describe_refuted(each) for each in receipt["refuted"]],
    }
    return {title: lines for title, lines in found.items() if lines}


def _stages(history: History, loop: Loop | None, lessons: list[Json]) -> list[Json]:
    """Empty for a mission that is no loop: it has no contract, fan-out, read-only task or human gate."""
    mission = history.mission
    tasks = [story.task for story in history.stories.values()]
    if not loop and not any(task.read_only or task.stage in (Stage.GATHER, Stage.ASK) for task in tasks):
        return []
    sources = {task.id for task in tasks if results.has_results(task)}
    copies = [task for task in tasks if task.spec.item]
    summaries = [task for task in tasks if task.read_only and sources.intersection(task.needs)]
    writers = [task for task in tasks if not task.read_only and task.stage in (Stage.NONE, Stage.DELIVERY)]
    approvals = [event.data for event in history.of_kind("approval") if not event.task]
    keys = afterwards.actions(history.project.store, mission)
    actions = {key: afterwards.state_of(history.project, mission, key) for key in keys}
    due = ", ".join(key for key, state in actions.items() if not state.startswith("done"))
    ending = ("waiting", f"for the outside action {due}") if due else ("done", "")
    if mission.state != MissionState.COMPLETE:
        ending = (mission.state_in_words, mission.reason)
    stages = {
        "contract": ("done", f"{loop.id}, shape {loop.terms['shape']}") if loop else UNUSED,
        "pilot": _of(history, [task for task in tasks if task.stage == Stage.FIRST_SLICE], _first_slices(history)),
        "plan": ("done", f"approved by {approvals[0]['by']}") if approvals else ("waiting", ""),
        "fan-out": _of(history, copies, _done(copies, "item")),
        "verify": _verify(history, [task for task in tasks if not task.is_stage]),
        "synthesise": _of(
            history, summaries, "; ".join(f"{task.id}: {task.reason or task.state}" for task in summaries)
        ),
        "human gate": _gates(history, tasks, actions, due=bool(due)),
        "apply": _apply(history, writers),
        "learn": ("done", count(len(lessons), "lesson")) if lessons else ("not done", f"harness learn {mission.id}"),
        "complete": ending,
    }
    return [{"stage": name, "state": state, "detail": detail} for name, (state, detail) in stages.items()]


def _of(history: History, tasks: list[Task], detail: str) -> State:
    states = {task.state for task in tasks}
    if not tasks:
        return UNUSED
    if states <= {*DONE}:
        return "done" if "merged" in states else "dropped", detail
    if states <= {"waiting", "ready", "blocked"}:
        return "not reached", ""
    return "waiting" if "held" in states else "unfinished" if history.is_over else "under way", detail


def _done(tasks: list[Task], noun: str) -> str:
    return f"{sum(task.is_merged for task in tasks)} of {count(len(tasks), noun)}"


def _apply(history: History, writers: list[Task]) -> State:
    mission = history.mission
    if mission.state == MissionState.COMPLETE and (left := afterwards.unmerged(history.project, mission)):
        return "waiting", left
    return _of(history, writers, _done([task for task in writers if not task.is_stage], "change"))


def _first_slices(history: History) -> str:
    latest = {event.task: Figures(**event.data) for event in history.of_kind("pilot")}
    return " ".join(each.describe() for each in latest.values())


def _verify(history: History, tasks: list[Task]) -> State:
    facts = []
    sources = {task.id for task in tasks if task.read_only} | {task.spec.fan for task in tasks if task.read_only}
    if first := [task for task in tasks if task.read_only and task.is_merged and sources.isdisjoint(task.needs)]:
        facts.append(results.join(history.project.store, first).summary())
    gates = [agent.gate for agent in history.agents if agent.gate and agent.state == AgentState.DELIVERED]
    reports = Counter("verifier" if gate == VERIFICATION else "reviewer" for gate in gates)
    facts += [count(number, f"{role} report") for role, number in reports.items()]
    if rounds := history.of_kind("acceptance"):
        facts.append(f"{count(len(rounds), 'round')} of acceptance commands")
    return _of(history, tasks, ", ".join(facts))


def _gates(history: History, tasks: list[Task], actions: dict[str, str], *, due: bool) -> State:
    gates = [task for task in tasks if task.stage == Stage.ASK]
    told = [*(f"{task.id}: {task.reason or task.state}" for task in gates), *(f"{k}: {v}" for k, v in actions.items())]
    state, detail = _of(history, gates, "; ".join(told))
    if actions and state in ("done", "not used"):
        return "waiting" if due else "done", "; ".join(told)
    return state, detail
