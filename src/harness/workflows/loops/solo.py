"""A loop that the session works on itself, in its own checkout. The contract's commands say when it is done."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from harness.agents import limits
from harness.agents.callers import Caller
from harness.engine.state import lookup, writer
from harness.engine.state.mission_ids import new_mission_id
from harness.engine.steering import lifecycle
from harness.model import decisions
from harness.model.causes import Cause
from harness.model.events import Faulted, Finished, Held, RoundEnded
from harness.model.records import STARTABLE, TASK_STALLED, HoldKind, Mission, MissionKind, MissionState, Task, TaskState
from harness.model.spec import Spec
from harness.model.transitions import repairs_left, signature
from harness.project import Project
from harness.system.errors import Refused
from harness.system.locks import lock
from harness.system.record import Json
from harness.system.text import count, one_line, tail
from harness.workflows.loops import afterwards
from harness.workflows.plans import loop_contract, plan
from harness.workflows.plans.loop_contract import Loop
from harness.workspaces import provision, worktrees

TASK = "work"
NOT_STARTED = (126, 127)  # the shell could not run the program, or find it


@dataclass(frozen=True)
class _Verdict:
    """What the acceptance commands said."""

    failures: list[str]
    signature: str
    started: bool  # whether the shell could start them all
    seconds: float
    files: str  # a snapshot of the checkout after them


def start(project: Project, caller: Caller, loop: Loop) -> Mission:
    """Its commands will run with no permission prompt, so it is approved as a plan is."""
    store, terms, here = project.store, loop.terms, str(project.repo.root)
    content: Json = {"title": one_line(terms["objective"], 200), "loop": loop.id, "tasks": []}
    content |= {"limits": terms["limits"], "budgets": loop_contract.budgets(terms)}
    before = _snapshot(project)
    with store.transaction():
        for other in (other for other in store.all(Mission, source=here) if other.is_loop):
            if other.is_open and other.hash == plan.hash_of(content):
                return other
            if other.state == MissionState.AWAITING_APPROVAL and other.owner == caller.session:
                lifecycle.supersede(store, other, "contract")
            elif other.is_open and other.limits.write and terms["limits"]["write"]:
                raise Refused(
                    f"{other.id} also writes in this checkout, and nothing would isolate the two.\n"
                    f"Use `shape: verifier`, which gets a workspace, or have the person run: harness stop {other.id}"
                )
        name, branch = new_mission_id(store), project.config.branch
        mission = Mission(
            id=name, title="", kind=MissionKind.LOOP, target=branch, base=before, created=time.time(), source=here
        )
        mission.shown = not caller.session
        plan.adopt(project, mission, content, caller.name)
        spec = Spec(kind="chore", every=terms.get("every", ""))
        task = Task(id=TASK, mission=name, title=mission.title, spec=spec, commit=before)
        task.repairs, task.granted = 0, terms["budgets"]["rounds"] - 1  # the config's repairs are for workers
        store.put(task)
        approved_by = plan.AUTOMATIC if plan.needs_nobody(project, content) else ""
        mission = lifecycle.begin(project, mission, caller.session, approved_by)
    project.repo.git("update-ref", afterwards.before_ref(mission), before)
    return mission


def _snapshot(project: Project) -> str:
    return worktrees.snapshot(project.repo, frozenset(provision.copied_files(project.repo, project.config)))


def _keep_after(project: Project, mission: Mission) -> str:
    """Snapshot the checkout under a ref, so that git still has it when someone asks whether the edits merged."""
    project.repo.git("update-ref", f"refs/harness/{mission.id}/after", commit := _snapshot(project))
    return commit


def _terms(project: Project, mission: Mission) -> Json:
    return project.store.require(Loop, lookup.current_plan(project.store, mission)["loop"]).terms


def acceptance_commands(project: Project, mission: Mission) -> list[str]:
    return loop_contract.commands(_terms(project, mission))


def task_of(project: Project, mission: Mission) -> Task:
    return project.store.require(Task, TASK, mission.id)


def check(project: Project, mission: Mission) -> list[str]:
    """Spend one round on the acceptance commands. Returns what failed."""
    store = project.store
    with lock(project.repo.lock_file(mission.id, "check", TASK)):
        mission, task, terms = store.fresh(mission), task_of(project, mission), _terms(project, mission)
        if not mission.is_running or task.state not in STARTABLE:
            raise Refused(f"no round of {mission.id} is open.\n{instructions(project, mission)}")
        if mission.source != str(project.repo.root):
            raise Refused(f"{mission.id} works in another checkout.\nRun this in: {mission.source}")
        if "every" not in terms and _hold_strays(project, mission, task):
            return []
        verdict = _run_commands(project, mission, terms)
        with store.transaction():
            if (task := store.fresh(task)).state in STARTABLE:
                task.commit = verdict.files  # what the commands themselves wrote is no stray
                store.put(task)
                if verdict.started:
                    _record(project, task, terms, verdict)
                else:
                    writer.apply(project, task, Faulted(Cause.START, _cannot_start(project, mission), retry=task.state))
    return verdict.failures


def _run_commands(project: Project, mission: Mission, terms: Json) -> _Verdict:
    site, began = provision.Site(Path(mission.source), {}), time.monotonic()
    ran = {line: site.run(line) for line in loop_contract.commands(terms)}
    seconds, files = time.monotonic() - began, _keep_after(project, mission)
    failed = {line: done for line, done in ran.items() if not done.ok}
    outputs = [f"{line} {done.output}" for line, done in failed.items()]
    if not all(done.output.strip() for done in failed.values()):
        # A silent command cannot show progress, so only unchanged files show that there was none.
        outputs.append(project.repo.git("rev-parse", f"{files}^{{tree}}"))
    return _Verdict(
        failures=[
            f"`{one_line(line)}` {done.ending}.\n{tail(done.output, 3000)}".strip() for line, done in failed.items()
        ],
        signature=signature(outputs),
        started=all(done.status not in NOT_STARTED for done in ran.values()),
        seconds=round(seconds, 3),
        files=files,
    )


def _cannot_start(project: Project, mission: Mission) -> str:
    setup = project.config.setup
    return (
        "An acceptance command could not start, so no round was spent. Provide its program in this checkout"
        + (f" (workspaces get theirs from `{one_line(setup)}`)" if setup else "")
        + f". If the command is wrong, freeze a new contract once the person has run: harness stop {mission.id}"
    )


def _hold_strays(project: Project, mission: Mission, task: Task) -> bool:
    """Hold the task if files changed that the loop may not write. A person may have done it, so nothing is undone."""
    now = _keep_after(project, mission)
    if strays := limits.forbidden(mission.limits, project.repo.changed(task.commit, now)):
        with project.store.transaction():
            task = project.store.fresh(task)
            task.commit = now
            project.store.put(task)
            reason = f"These changed, and the contract does not allow it: {one_line(', '.join(strays), 300)}"
            writer.apply(project, task, Held(HoldKind.DECISION, reason, back=task.state))
    return bool(strays)


def _record(project: Project, task: Task, terms: Json, verdict: _Verdict) -> None:
    store, failures = project.store, verdict.failures
    # A recurring job may rightly find the same fault at every tick.
    stalled = verdict.signature == task.failure and "every" not in terms
    task.failure = verdict.signature
    task.attempts, task.spent, task.faults = task.attempts + 1, task.spent + 1, {}
    failed = [one_line(text) for text in failures]
    store.log("acceptance", task.mission, task.id, round=task.attempts, failed=failed, seconds=verdict.seconds)
    hours = (time.time() - store.events(task.mission, "", "approval")[0].at) / 3600
    late = hours >= terms["budgets"].get("hours", math.inf)
    last = late or repairs_left(task, project.config.budgets.repairs) < 0
    event: Finished | RoundEnded
    first = failures[0].partition("\n")[0] if failures else ""
    if failures and last:
        over = f"No {'time' if late else 'round'} is left after {count(task.attempts, 'round')}."
        event = RoundEnded(TaskState.FAILED, f"{over} {first}")
    elif failures and stalled:
        event = RoundEnded(TaskState.FAILED, f"{TASK_STALLED}. {first}")
    elif failures:
        event = RoundEnded(TaskState.REJECTED, first)
    elif last or "every" not in terms:
        task.spent -= 1
        event = Finished("Every acceptance command passed.")
    else:
        event = RoundEnded(TaskState.READY, f"Round {task.attempts} passed. The next begins at the next tick.")
    store.put(task)
    writer.apply(project, task, event)


def instructions(project: Project, mission: Mission) -> str:
    """Where the loop stands, and what the session does now."""
    task, terms = task_of(project, mission), _terms(project, mission)
    call = f"harness loop --show {mission.id}"
    if mission.state == MissionState.AWAITING_APPROVAL or task.state == TaskState.HELD:
        subject = task.ref if task.state == TaskState.HELD else mission.id
        return f"{mission.id} waits for the person. {task.reason}\nThey answer with: harness approve {subject}"
    if not mission.is_running:
        lines = [f"{mission.id} is {mission.state_in_words}. {task.reason or mission.reason}"]
        if "every" in terms:
            lines.append("Cancel its schedule, and do no more.")
        if task.state == TaskState.FAILED:
            lines.append(f"The person grants another round with: {decisions.of_failed(task).choices['Try again']}")
        return "\n".join([*lines, *afterwards.steps(project, mission)])
    lines = [*filter(None, [task.reason]), loop_contract.for_agents(terms), *limits.describe(mission.limits)]
    left = count(repairs_left(task, project.config.budgets.repairs) + 1, "round")
    lines.append(f"You do this work yourself, with {left} left. End each with: harness loop --check {mission.id}")
    lines.append(f"To give up, say why and end your turn. The person ends the loop with: harness stop {mission.id}")
    if "every" in terms:
        lines.append(f"One round for each tick of: /loop {terms['every']} Run `{call}` and do as it says.")
    return "\n".join(lines)


def limit(missions: list[Mission], targets: dict[Path, Path | None]) -> None:
    """Refuse a session's write that its running loop does not allow. Each target comes with its worktree."""
    for mission, (path, tree) in product(missions, targets.items()):
        if mission.is_running and tree and path != tree:
            name = path.relative_to(tree).as_posix()
            # A folder is allowed if the files in it are.
            if tree != Path(mission.source).resolve() or len(limits.forbidden(mission.limits, [name, f"{name}/x"])) > 1:
                allowed = ", ".join(mission.limits.write or []) or "nothing"
                raise Refused(
                    f"the contract of {mission.id} lets this session write {allowed}, and not {name}.\n"
                    f"Do without it, or ask the person to type: /harness:stop {mission.id}"
                )
