"""The door job: hand a mission's approved tasks to the merge queue, and record what became of each."""

from __future__ import annotations

import time
from dataclasses import replace
from functools import partial

from harness.config import config_digest
from harness.config import loading as configs
from harness.config.optin import CONFIG_PATH
from harness.config.settings import Config
from harness.door import upstream
from harness.door.branch import Landing
from harness.door.queue import Entry, Outcome, Queue
from harness.engine.building.collisions import blame, catching_up
from harness.engine.judging import checking, replays
from harness.engine.landing import admission, origins
from harness.engine.state import clock, delivery, lookup, remote_target, removals, rounds, states, targets
from harness.gates import rules
from harness.gates.work import Conflict
from harness.model.causes import Cause
from harness.model.events import Faulted, Held, Merged
from harness.model.records import DELIVERY, JUDGING, OVER, HoldKind, Mission, Task, TaskState
from harness.project import Project
from harness.system import process
from harness.system.locks import lock

MAX_WAIT = 30  # seconds that approved work waits for others to share its batch


def land(project: Project, mission: Mission) -> None:
    store = project.store
    _await_company(project, mission)
    with lock(project.repo.lock_file("door")):
        reconcile(project)
        project.reload()
        if project.config.pull_requests and (due := store.all(Task, mission.id, state=TaskState.APPROVED)):
            remote_target.refresh(project, mission, due[0])
        # Read first: if a branch moves after this, nothing that is decided below lands.
        tips = {project.config.branch: project.config.tip(project.repo), mission.target: targets.tip(project, mission)}
        removals.notice(project, mission)
        config, tasks = _batch(project, mission, configs.load(project.repo))

        def still_wanted(entries: list[Entry]) -> bool:
            now = [store.get(Task, entry.task, mission.id) for entry in entries]
            approved = {(task.id, task.commit) for task in now if task and task.state == TaskState.APPROVED}
            same = approved == {(entry.task, entry.commit) for entry in entries}
            return same and store.fresh(mission).is_running

        # A delivery comes after every other task, so it is alone in its batch.
        first = next(iter(tasks), None)
        branch = targets.branch(project, mission, first)
        moves = not remote_target.goes_out(project, mission, first)
        tip = partial(targets.tip, project, mission, first)
        queue = Queue(project, config, mission.id, branch, tips[branch], tip, still_wanted, moves)
        tasks = catching_up.line_up(project, mission, tasks, tips[branch])
        entries = [entry for task in tasks if (entry := admission.entry(project, mission, task, tips[branch]))]
        for outcome in queue.process(entries):
            for entry in outcome.entries:
                _record(project, mission, entry, outcome, queue.base)
            reconcile(project)
        project.reload()
    if branch == config.branch and queue.base != tips[branch]:
        _warn_of_upstream(project, mission, tasks[-1])


def _warn_of_upstream(project: Project, mission: Mission, last: Task) -> None:
    """Only after a mission's last merge, since it takes a fetch."""
    is_over = all(task.state in OVER for task in project.store.view(Task, mission.id))
    if is_over and (warning := upstream.coming_conflict(project.repo, project.config.branch)):
        project.store.log("note", mission.id, last.id, text=warning, by="harness")


def _await_company(project: Project, mission: Mission) -> None:
    """Wait for tasks submitted at about the same time, so that one run of the gates serves them all."""
    store = project.store

    def submitted(task: Task) -> float:
        return max((event.at for event in store.events(mission.id, task.id, "submitted")), default=0)

    for first in store.all(Task, mission.id, state=TaskState.APPROVED)[:1]:
        patience = min(max((report.seconds for report in rounds.latest_reports(store, first)), default=0), MAX_WAIT)
        deadline, latest = time.monotonic() + patience, submitted(first) + patience
        close = [task for task in store.view(Task, mission.id) if task.state in JUDGING and submitted(task) <= latest]
        while time.monotonic() < deadline and any(store.fresh(task).state in JUDGING for task in close):
            process.pause(0.05)


def reconcile(project: Project) -> None:
    """Turn each recorded intent into merged tasks, or drop it. The caller holds the door's lock."""
    store = project.store
    for landing in store.all(Landing):
        happened = landing.happened(project.repo)
        last = store.get(Task, DELIVERY, landing.mission)
        if happened and last and last.is_stage and last.id in landing.merges:
            delivery.clean_up(project, lookup.mission_of(store, last), last)
        with store.transaction():
            store.delete(landing)
            if not happened:
                continue
            store.log("landed", landing.mission, branch=landing.branch, old=landing.old, new=landing.new)
            if (mission := store.get(Mission, landing.mission)) and mission.target == landing.branch:
                store.put(replace(mission, seen=landing.new))
            for task_id, commit in landing.merges.items():
                task = store.require(Task, task_id, landing.mission)
                # It is on the branch, whatever a person decided between a crash and now.
                task.state = TaskState.APPROVED
                states.record(store, task, Merged(commit, f"{commit[:8]} on {landing.branch}"))
            states.settle(store, landing.mission)
        for task_id in landing.merges:
            origins.record(project, store.require(Task, task_id, landing.mission))


def _batch(project: Project, mission: Mission, protected: Config) -> tuple[Config, list[Task]]:
    """What can go through together, and the config that judges it. A change to the config goes alone."""
    store, repo = project.store, project.repo
    batch = []
    for task in sorted(store.all(Task, mission.id, state=TaskState.APPROVED), key=lambda task: -task.rank):
        if task.next_job != "door" or task.id in mission.frozen:
            continue
        round = rounds.current(store, task)
        own_config = rules.GATE in round.reports and CONFIG_PATH in repo.changed(round.base, round.head)
        if round.config != config_digest.of_config(protected):
            with store.transaction():
                if (task := store.fresh(task)).state == TaskState.APPROVED:
                    states.move(store, task, TaskState.SUBMITTED, "The config changed after it passed.")
        elif replays.move_if_needed(project, mission, task, targets.tip(project, mission, task)):
            continue
        elif own_config or remote_target.goes_out(project, mission, task):
            return configs.at_commit(repo, protected, round.head) if own_config else protected, [task]
        else:
            batch.append(task)
    return protected, batch


def _collided(project: Project, mission: Mission, entry: Entry, outcome: Outcome, tip: str) -> bool:
    """Whether the gates refused it only for what has merged since it began."""
    failed = {gate for gate, report in outcome.reports.items() if report.status == "failed"}
    if not any(gate.door_only for name, gate in project.config.gates.items() if name in failed):
        return bool(failed)  # it passed these before it came to the door
    task = project.store.get(Task, entry.task, mission.id)
    with clock.in_gates(project.store, mission.id, entry.task):
        return task is not None and blame.passes_alone(project, mission, task, tip, outcome.reports)


def _record(project: Project, mission: Mission, entry: Entry, outcome: Outcome, tip: str) -> None:
    store = project.store
    collided = outcome.kind == "refused" and _collided(project, mission, entry, outcome, tip)
    with store.transaction():
        task = store.get(Task, entry.task, mission.id)
        if task is None or task.state != TaskState.APPROVED:
            return
        round = rounds.current(store, task)
        # A pass at the door says less than the one before it, unless the gate ran only here or could not judge.
        replaced = {name for name, gate in project.config.gates.items() if gate.door_only}
        replaced |= {gate for gate, report in rounds.reports(task, round).items() if report.status == "error"}
        news = {
            gate: report
            for gate, report in outcome.reports.items()
            if gate in replaced or report.status not in ("passed", "skipped")
        }
        rounds.record(store, task, round, news)
        if outcome.kind == "conflict":
            catching_up.hand_back(project, mission, task, Conflict(mission.target, outcome.paths))
        elif outcome.kind == "passed" and task.commit == entry.commit:
            task.pull.round, task.pull.base, task.pull.job = task.round, outcome.base, "push"
            store.put(task)
        elif outcome.kind == "moved":
            states.record(store, task, Faulted(Cause.MOVED, outcome.reason, retry=TaskState.APPROVED))
        elif outcome.kind == "waiting":
            states.record(store, task, Held(HoldKind.CHECKOUT, outcome.reason, back=TaskState.APPROVED))
        elif outcome.kind == "fault":
            states.record(store, task, Held(HoldKind.FAULT, outcome.reason, back=TaskState.APPROVED))
        elif collided:
            blame.excuse(project, mission, task, news)
        elif outcome.kind == "refused":
            checking.send_back(project, mission, task, outcome.reports.values(), retry=TaskState.APPROVED)
        if outcome.kind != "landed":
            states.settle(store, mission.id)
