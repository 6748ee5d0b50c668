"""Validate a plan and freeze it as a mission."""

from __future__ import annotations

import json
import time
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from harness.agents import budgets, limits
from harness.agents.callers import Caller
from harness.engine.state import delivery, lookup, remote_target
from harness.engine.state.mission_ids import STORED, new_mission_id
from harness.engine.steering import lifecycle
from harness.model.records import DELIVERY, Limits, Mission, MissionState, Stage, Task, TaskKind
from harness.model.spec import Criterion, Spec
from harness.project import Project
from harness.system.documents.diagnosis import suggestion
from harness.system.documents.parsing import Document, parse
from harness.system.errors import BadInput
from harness.system.globs import are_patterns
from harness.system.record import Json
from harness.system.store import Store
from harness.system.text import digest, one_line
from harness.workflows.evaluation import negotiation, terms
from harness.workflows.plans import fanout, own_config, vetting
from harness.workflows.plans import loop_contract as loops
from harness.workspaces import worktrees

SAVED = "plan.json"  # a copy outside the database, to recover from
AUTOMATIC = "approvals.plan: auto"


def read(source: bytes, name: str, root: Path = Path(), project: Project | None = None) -> Json:
    """`root` is the repository's, where the plan's contract and rubric are looked for. To run, it needs `project`."""
    document = parse(source, name, "plan")
    _check_graph(document)
    _check_paths(document)
    for entry in entries(document.data):
        if "criteria" in entry:
            entry["criteria"] = [{"text": item} if isinstance(item, str) else item for item in entry["criteria"]]
    terms.freeze_into(document, root)
    vetting.vet(document, project)
    if "loop" in document.data:
        _check_graph(document)  # with what the contract added
    return document.data


def entries(plan: Json) -> list[Json]:
    return [*plan["tasks"], *plan.get("milestones", [])]


def size(plan: Json) -> int:
    """The number of tasks, which sets the default caps. A loop with no tasks counts its rounds."""
    return len(entries(fanout.spread(plan))) or int(plan["budgets"]["repairs"]) + 1


def has_branch(plan: Json) -> bool:
    """Whether the tasks land on a branch of the mission's own, to be delivered as a whole."""
    return plan.get("deliver") == "whole" or any(map(plan.get, ("contract", "rubric", "milestones", "accept")))


def _check_graph(document: Document) -> None:
    plan = document.data
    if plan.get("deliver") == "tasks" and has_branch(plan):
        document.fail(("deliver",), "What is evaluated reaches the protected branch as a whole. Remove this line.")
    listed = [((key, n), entry) for key in ("tasks", "milestones") for n, entry in enumerate(plan.get(key, []))]
    places: dict[str, tuple[str, int]] = {}
    for place, entry in listed:
        if places.setdefault(entry["id"], place) != place:
            document.fail((*place, "id"), f"The id '{entry['id']}' is a duplicate. Give each task its own.")
        if entry["id"] == DELIVERY and has_branch(plan):
            document.fail((*place, "id"), "Harness uses this id for the mission's last step. Choose another.")
    for place, entry in listed:
        for need in entry.get("needs", []):
            if need not in places:
                fix = "Write a list, as in [T1, T2]." if "," in need else suggestion(need, list(places))
                document.fail((*place, "needs"), f"There is no task '{one_line(need, 80)}'. {fix}")
    try:
        TopologicalSorter({entry["id"]: entry.get("needs", []) for _, entry in listed}).prepare()
    except CycleError as error:
        cycle = error.args[1]
        problem = f"These tasks form a cycle: {one_line(' -> '.join(cycle), 300)}. Remove one of the needs."
        document.fail((*places[cycle[0]], "needs"), problem)


def _check_paths(document: Document) -> None:
    for number, task in enumerate(document.data["tasks"]):
        for pattern in (pattern for pattern in task.get("paths", []) if set(pattern) & set("\\![")):
            if not are_patterns(pattern):
                problem = f"'{one_line(pattern, 80)}' is not a pattern. Write it as in .gitignore, with '/'."
                document.fail(("tasks", number, "paths"), problem)


def tasks_of(project: Project, plan: Json, mission: Mission | None) -> list[Task]:
    """A plan that is only previewed has no mission."""
    mission_id = mission.id if mission else ""
    agreed, config = terms.agreed(plan), project.config
    tasks: list[Task] = []
    spread = fanout.spread(plan)
    for entry in entries(spread):
        spec = Spec.of_entry(entry)
        task = Task(id=entry["id"], mission=mission_id, title=one_line(entry["title"], 500), spec=spec)
        task.needs, task.stage = list(dict.fromkeys(entry.get("needs", []))), Stage(entry.get("stage", ""))
        task.repairs = plan.get("budgets", {}).get("repairs")
        if len(tasks) >= len(spread["tasks"]):
            task.stage, task.spec = Stage.MILESTONE, Spec(kind="chore", terms=terms.of_milestone(plan, entry))
        else:
            spec.criteria += [Criterion(agreed[number], number=number) for number in spec.covers]
        tasks.append(task)
    by_id = {task.id: task for task in tasks}
    for name in reversed(list(TopologicalSorter({task.id: task.needs for task in tasks}).static_order())):
        for need in by_id[name].needs:
            by_id[need].rank = max(by_id[need].rank, by_id[name].rank + 1)
    if has_branch(plan) or config.pull_requests or (mission and mission.target != config.branch):
        last = delivery.task_for(mission_id, tasks, config.branch)
        if "frozen" in plan:
            last.spec.terms = terms.of_whole(plan["frozen"])
        accept = plan.get("accept", [])
        last.spec.verify = _all_of(accept)
        last.repairs = plan["budgets"]["repairs"] if "loop" in plan else None
        writers = [task for task in tasks if task.kind == TaskKind.BUILD]
        if len(writers) == 1:  # its work is the whole, so no reviewer need see any that would not be accepted
            writers[0].spec.verify = _all_of([writers[0].spec.verify, *accept])
        tasks.append(last)
    return tasks


def _all_of(commands: list[str]) -> str:
    """One shell line that passes if each of these does."""
    lines = [line for line in dict.fromkeys(commands) if line]
    return " && ".join(f"( {line}\n)" for line in lines) if len(lines) > 1 else "".join(lines)


def hash_of(plan: Json) -> str:
    return digest(json.dumps(plan, sort_keys=True))


def as_written(store: Store, mission: Mission) -> Json:
    """The plan in force, in the form that `read` takes."""
    written = {key: value for key, value in lookup.current_plan(store, mission).items() if key != "frozen"}
    for entry in (entry for entry in entries(written) if "criteria" in entry):
        entry["criteria"] = [item if "test" in item else item["text"] for item in entry["criteria"]]
    return written


def needs_nobody(project: Project, plan: Json) -> bool:
    """Even if plans need no approval, a person decides on new rules, and where builder and evaluator disagree."""
    contract = plan.get("frozen", {}).get("contract")
    disputed = contract and negotiation.unsettled(project.store, contract)
    return project.config.approvals.plan == "auto" and not disputed and not own_config.edits(project, plan)


def adopt(project: Project, mission: Mission, plan: Json, by: str) -> None:
    """Make it the mission's plan. The caller stores its tasks."""
    if has_branch(plan) and terms.GATE in own_config.planned(project, plan).gates:
        raise BadInput(
            f"The config has a gate named {terms.GATE}, which is the evaluator's name for its own. Rename it."
        )
    mission.title, mission.goal, mission.hash = one_line(plan["title"], 500), plan.get("goal", ""), hash_of(plan)
    mission.limits = Limits(**plan["limits"]) if mission.is_loop else limits.of_plan(plan)
    mission.allow = plan.get("allow", [])
    if loop := loops.of_plan(project.store, plan):
        mission.goal = f"{mission.goal}\n{loops.for_agents(loop.terms)}".strip()
    own_branch = has_branch(plan) or (project.config.pull_requests and not mission.is_loop)
    if mission.target == project.config.branch and own_branch:
        mission.target = delivery.branch_name(mission)
    project.store.put(mission)
    budgets.adopt(project.store, mission.id, size(plan), plan.get("budgets", {}), widens=by != AUTOMATIC)
    project.store.log("plan", mission.id, hash=mission.hash, plan=plan, by=by)
    (project.repo.state / mission.id).mkdir(exist_ok=True)
    (project.repo.state / mission.id / SAVED).write_text(json.dumps(plan))


def freeze(project: Project, caller: Caller, plan: Json, source: str, *, needs_person: bool = False) -> Mission:
    """Store the plan. It replaces an unapproved draft of itself, and a plan that is already open stays as it is."""
    remote_target.prepare(project)
    worktrees.require_room(project.repo)
    store, config = project.store, project.config
    if config.pull_requests and any(task["id"] == DELIVERY for task in plan["tasks"]):
        raise BadInput(f"{source}: Harness uses the id '{DELIVERY}' for the mission's last step. Choose another.")
    needs_person |= bool(own_config.scaffolds(plan))  # it may write the first rules for agents
    plan_hash, base = hash_of(plan), config.tip(project.repo)
    with store.transaction():
        for other in store.all(Mission):
            if other.hash == plan_hash and other.is_open:
                return other
            same_author = other.owner == caller.session if caller.session else other.source == source
            if other.state == MissionState.AWAITING_APPROVAL and same_author:
                lifecycle.supersede(store, other, "plan")
        mission = Mission(
            id=new_mission_id(store),
            title="",
            target=config.branch,
            base=base,
            created=time.time(),
            source=source,
            shown=not caller.session,
        )
        adopt(project, mission, plan, caller.name)
        for task in tasks_of(project, plan, mission):
            store.put(task)
        approved_by = AUTOMATIC if needs_nobody(project, plan) and not needs_person else ""
        mission = lifecycle.begin(project, mission, caller.session, approved_by)
    (project.repo.state / mission.id / STORED).touch()
    return mission
