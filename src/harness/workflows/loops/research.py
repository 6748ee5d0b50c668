"""A read-only task's attempt: it reads one commit, needs no workspace, and submits results in place of a commit."""

from __future__ import annotations

import json

from harness.agents.callers import Caller
from harness.engine.building import attempts, claims, reservations
from harness.engine.state import lookup, rounds, targets, writer
from harness.model.events import Started, Submitted
from harness.model.records import Task, TaskState
from harness.project import Project
from harness.system.documents.parsing import parse, schema
from harness.system.errors import Refused
from harness.system.record import Json
from harness.system.text import each_text, recorded
from harness.workflows.loops import stages
from harness.workflows.loops.results import PAGE_SIZE, Answer


def claim(project: Project, caller: Caller, task: Task) -> None:
    store, tip = project.store, targets.tip(project, lookup.mission_of(project.store, task))
    with store.transaction():
        claims.begin(project, caller, task)
        if (task := store.fresh(task)).state == TaskState.CLAIMED:
            task.commit = tip
            store.put(task)
            writer.apply(project, task, Started())


def submit(project: Project, caller: Caller, task: Task, source: bytes, name: str) -> list[Json]:
    store, mission = project.store, lookup.mission_of(project.store, task)
    agent = attempts.holder(project, caller, task)
    found = _read(task, source, name)
    commit = store.fresh(task).commit or targets.tip(project, mission)
    with store.transaction():
        reservations.deliver(project, agent)
        if (task := store.fresh(task)).state != TaskState.IN_PROGRESS:
            raise Refused(f"{task.id} is {task.state}, so nothing more from this attempt counts.\nEnd your turn.")
        writer.apply(project, task, Submitted(commit))
        round = rounds.current(store, task)
        round.base = round.head = commit
        store.put(round)
        store.put(Answer(id=round.id, mission=task.mission, results=found))
        if agent.runs == "remote":  # it has to travel to the store that counts
            store.log("review", task.mission, task.id, agent=agent.id, document={"results": found})
        stages.advance(project, mission, task)
    return found


def _read(task: Task, source: bytes, name: str) -> list[Json]:
    rules = schema("results")
    one = {"additionalProperties": False} | task.spec.output
    document = parse(source, name, rules | {"properties": {"results": rules["properties"]["results"] | {"items": one}}})
    for number, result in enumerate(document.data["results"]):
        if len(json.dumps(result, ensure_ascii=False)) > PAGE_SIZE:
            document.fail(("results", number), f"A result has at most {PAGE_SIZE} characters. Shorten or split it.")
    return list(each_text(document.data["results"], recorded))
