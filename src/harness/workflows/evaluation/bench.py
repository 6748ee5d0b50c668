"""Where an evaluator or a worker uses the product: its own workspace, with the application running for each script."""

from __future__ import annotations

import os
import shlex
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness.engine.building import claims
from harness.engine.judging import reading
from harness.engine.state import lookup
from harness.model.records import Agent, Task
from harness.project import Project
from harness.system.errors import Refused
from harness.system.locks import lock
from harness.system.store import Event
from harness.system.text import plain, tail
from harness.workspaces import worktrees
from harness.workspaces.checkouts import furnishing
from harness.workspaces.provision import Site
from harness.workspaces.worktrees import Workspace

MAX_RUNS = 200
SCRIPT_SECONDS = 300
OUTPUT_SIZE = 20_000
DRIVER = "agent-browser"


def runs(project: Project, agent: Agent) -> list[Event]:
    return [
        event for event in project.store.events(agent.mission, agent.task, "tried") if event.data["agent"] == agent.id
    ]


def run(project: Project, agent: Agent, task: Task, script: str, *, serve: bool, device: str) -> str:
    """Run the script, and keep it with its output as evidence. Returns what to show."""
    with lock(project.repo.lock_file(agent.mission, "workspace", agent.id)):
        number = len(runs(project, agent)) + 1
        if number > MAX_RUNS:
            raise Refused(f"an evaluation has at most {MAX_RUNS} runs.\nReport now: harness review {task.ref}")
        evidence = evidence_folder(project, agent) / f"run-{number}"
        with site(project, agent, task, serve=serve, device=device if DRIVER in script else "") as place:
            evidence.mkdir(exist_ok=True)
            result = place.run(script, SCRIPT_SECONDS, HARNESS_EVIDENCE=str(evidence))
        output = plain(result.output).strip()
        kept = {"script": script, "output": tail(output)}
        project.store.log("tried", task.mission, task.id, agent=agent.id, number=number, status=result.status, **kept)
    return _shown(output, f"Run {number} {result.ending}.", evidence)


def run_own(project: Project, agent: Agent, workspace: Workspace, script: str, *, serve: bool, device: str) -> str:
    """Run a worker's script on its files as they are now. It proves nothing, so it is not recorded."""
    home = evidence_folder(project, agent)
    home.mkdir(parents=True, exist_ok=True)
    evidence = Path(tempfile.mkdtemp(prefix="try-", dir=home))
    place = Site(Path(workspace.path), workspace.variables | {"PORT": _free_port(workspace.variables["PORT"])})
    with ExitStack() as stack:
        if serve and project.config.browser_gates:
            head = project.repo.at(workspace.path).git("rev-parse", "HEAD")
            place = stack.enter_context(_serving(project, workspace.branch, place, head, home / ".seeded"))
        if DRIVER in script:
            place = stack.enter_context(_browsing(place, device))
        result = place.run(script, SCRIPT_SECONDS, HARNESS_EVIDENCE=str(evidence))
    return _shown(plain(result.output).strip(), f"The script {result.ending}.", evidence)


def _free_port(own: str) -> str:
    """The worker's own, unless it has a server there already."""
    try:
        socket.create_connection(("localhost", int(own)), timeout=5).close()
    except OSError:
        return own
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


def _shown(output: str, ending: str, evidence: Path) -> str:
    if len(output) > OUTPUT_SIZE:
        half = OUTPUT_SIZE // 2
        output = f"{output[:half]}\n[{len(output) - OUTPUT_SIZE} characters left out]\n{output[-half:]}"
    left = f" Its files are in {evidence}" if any(evidence.glob("*")) else ""
    return f"{output}\n\n{ending}{left}".strip()


@contextmanager
def site(project: Project, agent: Agent, task: Task, *, serve: bool = True, device: str = "") -> Iterator[Site]:
    """The commit under evaluation, ready to use. Raises SetupFailed."""
    base, head = reading.span(project, task)
    workspace = _workspace(project, agent, task)
    evidence = evidence_folder(project, agent)
    evidence.mkdir(parents=True, exist_ok=True)
    own = {"HARNESS_BASE": base, "HARNESS_EVIDENCE": str(evidence)}
    place = Site(Path(workspace.path), workspace.variables | own)
    with ExitStack() as stack:
        if serve and project.config.browser_gates:
            branch = lookup.mission_of(project.store, task).target
            place = stack.enter_context(_serving(project, branch, place, head, evidence / ".seeded"))
        if device:
            place = stack.enter_context(_browsing(place, device))
        yield place


def folder(project: Project, agent: Agent, task: Task) -> Path:
    """Where scripts start."""
    with lock(project.repo.lock_file(agent.mission, "workspace", agent.id)):
        return Path(_workspace(project, agent, task).path)


def evidence_folder(project: Project, agent: Agent) -> Path:
    """Inside the git directory, where Claude Code lets an agent read a screenshot."""
    return project.repo.state / agent.mission / "evidence" / agent.id


def _workspace(project: Project, agent: Agent, task: Task) -> Workspace:
    repo, store, config = project.repo, project.store, project.config
    if not store.fresh(agent).active:
        raise Refused(f"this evaluation of {agent.task} is over.\nEnd your turn.")
    head, ready = reading.span(project, task)[1], evidence_folder(project, agent) / ".ready"
    workspace = store.get(Workspace, agent.id, agent.mission)
    if workspace and ready.exists():
        # Data stays from one run to the next, and edits do not: what is evaluated is the commit.
        repo.at(workspace.path).git("checkout", "--quiet", "--force", "--no-track", "-B", workspace.branch, head)
        return workspace
    workspace = workspace or claims.place(project, agent, task)
    worktrees.create(repo.at(workspace.path) if Path(workspace.path, ".git").exists() else repo, workspace, head)
    furnishing.prepare(repo, config, Site(Path(workspace.path), workspace.variables))
    ready.parent.mkdir(parents=True, exist_ok=True)
    ready.touch()
    return workspace


@contextmanager
def _serving(project: Project, branch: str, place: Site, head: str, seeded: Path) -> Iterator[Site]:
    """The application of the first browser gate, started as that gate starts it."""
    from harness.gates.browser.session import Run  # noqa: PLC0415 - slow to load

    gate = Run(project.repo, project.config, project.config.browser_gates[0], head, branch)
    place = gate.named(place)
    with gate.application(place) as (url, server):
        if not (seeded.exists() and server):
            gate.seed(place, url)
            seeded.touch()
        log = {"HARNESS_LOG": str(server.log_file)} if server else {}
        yield Site(place.path, place.variables | {"HARNESS_URL": url} | log)


@contextmanager
def _browsing(place: Site, device: str) -> Iterator[Site]:
    """With the pinned driver on PATH, attached to a browser of this script's own."""
    from harness.gates.browser.browsers import browsers  # noqa: PLC0415 - slow to load

    with browsers({device}) as made:
        browser = made[device]
        browser.start()
        browser.fit()
        # A script of its own, so that the user's settings for the driver never attach it to their everyday browser.
        settings = {name: value for name, value in browser.env.items() if name.startswith("AGENT_BROWSER_")}
        theirs = [f"-u{name}" for name in place.env if name.startswith("AGENT_BROWSER_")]
        command = shlex.join(["env", *theirs, *(f"{name}={value}" for name, value in settings.items()), browser.driver])
        launcher = browser.folder / "bin" / DRIVER
        launcher.parent.mkdir()
        launcher.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        launcher.chmod(0o700)
        path = f"{launcher.parent}{os.pathsep}{place.env.get('PATH', os.defpath)}"
        yield Site(place.path, place.variables | {"PATH": path})
