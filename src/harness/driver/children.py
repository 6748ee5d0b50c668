"""One agent as a child process, from its claim to what its ending costs."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from harness.agents import callers, fenced_report
from harness.agents.callers import Identity
from harness.briefs.reviewer import for_reviewer
from harness.briefs.worker import for_worker
from harness.config.settings import BranchGone
from harness.driver import claude, reviews
from harness.engine.building import attempts, claims, reservations
from harness.engine.judging import reading
from harness.engine.scheduling.schedule import Start
from harness.gates.agent import read as read_review
from harness.model.causes import Cause
from harness.model.records import Agent
from harness.model.severity import Severity
from harness.project import Project
from harness.system import process
from harness.system.errors import HarnessError
from harness.system.places import plugin_root
from harness.system.reaper import end_marked
from harness.system.text import tail
from harness.workflows.evaluation import bench, judging
from harness.workflows.loops import research
from harness.workspaces import checkouts
from harness.workspaces.provision import Site
from harness.workspaces.worktrees import Workspace

# A program's "try again later", and the shell's own statuses for one that cannot be run or is missing.
CAUSES = {os.EX_TEMPFAIL: Cause.TRANSIENT, 126: Cause.SETUP, 127: Cause.SETUP}


def run(project: Project, agent: Agent, start: Start) -> tuple[Cause, str]:
    """Returns the cause and the reason that the agent was ended with."""
    identity = _identity(project, agent)
    cause, reason = Cause.INTERRUPTED, ""
    try:
        with _site(project, identity, start) as site:
            task = project.store.fresh(start.task)
            own = {"HARNESS_TASK": task.id, "HARNESS_ATTEMPT": str(task.attempts), "HARNESS_TOKEN": identity.token}
            own["PATH"] = f"{site.env.get('PATH', os.defpath)}:{plugin_root() / 'bin'}"
            site = Site(site.path, site.variables | own | claude.interpreter())
            if start.role.command:
                cause, reason = _program(project, identity, start._replace(task=task), site)
            else:
                cause, reason = claude.run(project, agent, start._replace(task=task), site)
    except (HarnessError, OSError) as error:
        cause, reason = Cause.SETUP, str(error)
    finally:
        reservations.end(project, agent, cause, reason)
    return cause, reason


def end(project: Project, agent: Agent) -> None:
    """End its programs, from another thread."""
    token = _identity(project, agent).token
    end_marked("HARNESS_TOKEN", token, process.sessions_given("HARNESS_TOKEN", token))


def _identity(project: Project, agent: Agent) -> Identity:
    return callers.mint(project.store, f"child {agent.mission} {agent.id}", in_mission=agent.mission, agent=agent.id)


@contextmanager
def _site(project: Project, identity: Identity, start: Start) -> Iterator[Site]:
    if not start.gate and start.task.read_only:
        research.claim(project, callers.of_identity(project, identity), start.task)
    if not start.gate and not start.task.read_only:
        workspace = claims.claim(project, callers.of_identity(project, identity), start.task)
        yield Site(Path(workspace.path), workspace.variables)
    elif start.role.command and judging.is_evaluation(start.task, start.gate):
        agent = project.store.require(Agent, identity.agent, identity.in_mission)
        with bench.site(project, agent, start.task) as site:
            yield site
    elif start.role.command:
        # A reviewer only reads, so it needs neither the dependencies nor the secrets.
        bare = replace(project.config, setup="", teardown="", copy=(), databases=())
        head = reading.span(project, project.store.fresh(start.task))[1]
        with checkouts.checkout(project.repo, bare, head) as site:
            # The checkout is a clone, so `harness show` has to be told where the mission is.
            yield Site(site.path, site.variables | {"HARNESS_REPOSITORY": str(project.repo.root)})
    else:
        # Not the work's folder, whose CLAUDE.md and settings would steer its own reviewer.
        yield Site(project.repo.root, {})


def _objects(output: str) -> bool:
    """Like a linter, a reviewer may exit 1 because it found something. An approval counts only with 0."""
    try:
        findings = read_review(output.encode(), "").data.get("findings", [])
    except HarnessError:
        return False
    return any(finding["severity"] != Severity.P2 for finding in findings)


def _program(project: Project, identity: Identity, start: Start, site: Site) -> tuple[Cause, str]:
    task, role, gate = start
    assert role.command is not None
    if gate:
        brief = for_reviewer(project, task, gate, role.name, program=True)
    else:
        brief = for_worker(project, task, project.store.get(Workspace, identity.agent, task.mission))
    answers = bool(gate) or task.read_only
    result = process.run(role.command, cwd=site.path, env=site.env, timeout=role.timeout, stdin=brief, split=answers)
    said = tail(result.output + result.errors, 2000)
    result = result._replace(output=fenced_report.report_in(result.output))
    if result.timed_out:
        return Cause.OWN, f"It was ended after {role.timeout:g} seconds.\n{said}"
    if result.status and not (gate and result.status == 1 and _objects(result.output)):
        return CAUSES.get(result.status, Cause.OWN), f"`{role.command}` exited {result.status}.\n{said}"
    caller = callers.of_identity(project, identity)
    try:
        if gate:
            reviews.record(project, caller, task, result.output.encode(), f"the output of {role.name}")
        elif task.read_only:
            research.submit(project, caller, task, result.output.encode(), f"the output of {role.name}")
        else:
            attempts.submit(project, caller, project.store.fresh(task))
    except BranchGone as error:
        return Cause.SETUP, str(error)
    except HarnessError as error:
        return Cause.OWN, str(error)
    return Cause.OWN, ""
