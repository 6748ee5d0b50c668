"""Agents that end for a reason outside the work: which kind of reason it is, and what the mission does about it."""

from __future__ import annotations

import re
import time
from pathlib import Path

from harness.agents import budgets, metering, refusals, transcript
from harness.engine.scheduling import schedule
from harness.engine.state import states
from harness.model.causes import Cause
from harness.model.records import Agent, Mission, MissionState, Task, TaskState
from harness.project import Project
from harness.system import process
from harness.system.git import CannotCommit
from harness.system.record import Json
from harness.system.text import one_line
from harness.workspaces.worktrees import Workspace

FREE = (Cause.LIMIT, Cause.ACCOUNT, Cause.SIGNING, Cause.CAP)
# After these, the next worker gets even what this one had not committed.
CUT_SHORT = (*FREE, Cause.TRANSIENT, Cause.PERMISSION, Cause.INTERRUPTED)
LONGEST_WAIT = 900
MAX_STRIKES = 700  # at the longest wait, a week: the longest that an allowance takes to come back
_BY_NAME = {
    "rate_limit": Cause.LIMIT,
    "server_error": Cause.TRANSIENT,
    "overloaded": Cause.TRANSIENT,
    "authentication_failed": Cause.ACCOUNT,
    "oauth_org_not_allowed": Cause.ACCOUNT,
    "billing_error": Cause.ACCOUNT,
    "model_not_found": Cause.ACCOUNT,
    "cloud_credential_error": Cause.ACCOUNT,
    "account_on_hold": Cause.ACCOUNT,
    "verification_required": Cause.ACCOUNT,
    "max_output_tokens": Cause.OWN,
}
_TOO_MUCH_READ = r"(prompt|input|request|image|pdf) (is |was )?too (long|large)|context (window|limit)"


def of_api_error(said: str, *, name: str = "", status: int | None = None) -> tuple[Cause, str]:
    """The cause and the reason. Hooks and transcripts give the error's `name`, and results give its `status`.

    An error is the worker's own only if it is known to be: the worker read or wrote more than a request can hold.
    """
    if re.search(r"usage limit|hit your .{0,20}limit", said, re.IGNORECASE) or status == 429:
        cause = Cause.LIMIT
    elif "not logged in" in said.casefold():  # no request was made, so it has no status
        cause = Cause.ACCOUNT
    elif name in _BY_NAME:
        cause = _BY_NAME[name]
    elif status in (401, 402, 403, 404) or "credit balance" in said.casefold():
        cause = Cause.ACCOUNT
    elif status == 413 or re.search(_TOO_MUCH_READ, said, re.IGNORECASE):
        cause = Cause.OWN
    else:
        cause = Cause.TRANSIENT
    return cause, f"The model's API failed: {one_line(said, 400)}"


def of_transcript(project: Project, agent: Agent) -> tuple[Cause, str]:
    """Why an agent of Claude Code ended, as far as its transcript tells."""
    meter = metering.meter_of(project.store, agent)
    if meter.warnings:
        return Cause.CAP, ""
    error, denied = transcript.ending(Path(meter.path)) if meter.path else ({}, [])
    if error:
        return of_last_word(error)
    if reason := refusals.in_the_way(project, agent, denied):
        return Cause.PERMISSION, reason
    return Cause.OWN, ""


def of_last_word(error: Json) -> tuple[Cause, str]:
    said = " ".join(block.get("text", "") for block in error["message"]["content"])
    return of_api_error(said, name=error.get("error", ""), status=error.get("apiErrorStatus"))


def of_signing(project: Project, agent: Agent) -> str:
    """The error that kept a worker from signing commits, or nothing. A passphrase tends to expire in the night."""
    repo = project.repo
    try:
        if agent.active and project.store.get(Workspace, agent.id, agent.mission) and repo.signs():
            repo.commit(f"{project.config.ref}^{{tree}}", message="harness: trying the signer\n")
    except CannotCommit as error:
        return str(error)
    return ""


def agent_ended(project: Project, agent: Agent, cause: Cause | None, reason: str) -> None:
    """Book an agent's end, and pause if `cause` calls for it.

    Call it in the transaction that ends the agent. `cause` is None if it delivered.
    """
    store = project.store
    if cause in (Cause.LIMIT, Cause.ACCOUNT, Cause.SIGNING):
        pause(project, agent.mission, cause, reason)
    with budgets.updating(store, agent.mission) as account:
        if cause != Cause.INTERRUPTED:  # which may be noticed a night later
            budgets.count_time(account)
        # A start that the API turned away is no part of the plan's size.
        if account.out.pop(agent.id, None) and cause in (Cause.LIMIT, Cause.ACCOUNT, Cause.TRANSIENT):
            account.agents = max(0, account.agents - 1)
        task = store.get(Task, agent.task, agent.mission) if cause == Cause.TRANSIENT else None
        if task and task.state != TaskState.HELD:
            tries = task.faults.get(f"{Cause.TRANSIENT} {agent.gate}".strip(), 1)
            account.not_before = max(account.not_before, time.time() + delay(project, 2 ** (tries - 1)))


def delay(project: Project, factor: int) -> float:
    return float(min(project.config.budgets.backoff * min(factor, 10**9), LONGEST_WAIT))


def pause(project: Project, mission_id: str, cause: Cause, reason: str) -> None:
    store = project.store
    with budgets.updating(store, mission_id) as account:
        mission = store.get(Mission, mission_id)
        if mission is None or not mission.is_running:
            return
        account.capped, account.wakes = cause == Cause.CAP, 0
        if cause == Cause.LIMIT and account.strikes < MAX_STRIKES:
            account.wakes, account.strikes = time.time() + delay(project, 3**account.strikes), account.strikes + 1
            clock = time.strftime("%H:%M:%S", time.localtime(account.wakes))
            reason = f"{reason.rstrip('.')}. `harness run` tries again at {clock}."
        states.move_mission(store, mission, MissionState.PAUSED, reason)


def pause_at_cap(project: Project, mission: Mission) -> None:
    """The pause job. It is due once everything that was under way has finished."""
    with project.store.transaction():
        agenda = schedule.agenda(project, project.store.fresh(mission))
        if any(job.kind == "pause" for job in (*agenda.jobs, *agenda.busy)):
            reason = budgets.shortfall(project.config, budgets.account(project.store, mission.id))
            pause(project, mission.id, Cause.CAP, reason)


def pause_own_work(project: Project, mission: Mission) -> None:
    """Pause a loop that the session works on itself, once it has reached a cap. Its files stay where they are."""
    account = budgets.account(project.store, mission.id)
    if shortfall := budgets.shortfall(project.config, account):
        pause(project, mission.id, Cause.CAP, shortfall)


def back_off(project: Project, mission: Mission) -> None:
    """The backoff job, which gives every driver something to wait for."""
    began = time.monotonic()
    while (left := budgets.account(project.store, mission.id).not_before - time.time()) > 0:
        process.pause(min(left, 1))
    project.store.log("backed_off", mission.id, seconds=round(time.monotonic() - began, 3))


def outwait(project: Project, mission: Mission) -> bool:
    """Sit out a pause for a rate limit. Returns whether the mission is running now."""
    store = project.store
    while True:
        with store.transaction():
            mission, account = store.fresh(mission), budgets.account(store, mission.id)
            if mission.state != MissionState.PAUSED or not account.wakes:
                return mission.is_running
            if account.wakes <= time.time():
                states.move_mission(store, mission, MissionState.RUNNING)
                return True
        process.pause(min(max(0, account.wakes - time.time()), 1))
