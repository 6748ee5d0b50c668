"""One agent's permit, and the answer that it gives to a call of any tool."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urlsplit

from harness.agents import permissions, refusals
from harness.agents.callers import Caller
from harness.guard.permits.commands import Shell
from harness.guard.permits.denial import Denied, collected
from harness.guard.permits.project_commands import ProjectCommands
from harness.guard.permits.territory import Territory
from harness.guard.permits.user_rules import UserRules
from harness.model.records import VERIFICATION, Limits, Mission, Task
from harness.project import Project
from harness.system import claude_settings
from harness.system.places import plugin_root, scratch_root
from harness.system.record import Json
from harness.workspaces.worktrees import Workspace

_READING = frozenset({"brief", "explain", "graph", "guidance", "qa", "results", "show", "status", "validate"})
# Each of these commands checks its caller too.
_HARNESS_COMMANDS = {
    "worker": _READING | {"act", "check", "claim", "note", "submit", "try"},
    "reviewer": _READING | {"contract", "review", "try"},
    "session": _READING | {"act", "evaluate", "loop", "next", "note", "plan", "receipt", "report", "review", "step"},
}
_READ_TOOLS = ("Read", "Glob", "Grep", "LSP")
_WRITE_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")


@dataclass(frozen=True)
class Permit:
    shell: Shell
    summary: str  # what the agent may do, in a few lines

    def denials(self, tool: str, given: Json, cwd: str) -> list[Denied]:
        """Empty if the call may go ahead."""
        found: list[Denied] = []
        with collected(found):
            self.shell.territory.user_rules.check_tool(tool, _host(str(given.get("url"))))
            if tool not in ("Bash", "Monitor") or not isinstance(given.get("command"), str):
                self._check_tool(tool, given, cwd)
            elif given.get("dangerouslyDisableSandbox"):
                raise Denied("only a person lets a command leave the sandbox. Run it without that setting.")
            else:
                found += self.shell.denials(given["command"], cwd)
        return found

    def _check_tool(self, tool: str, given: Json, cwd: str) -> None:
        territory = self.shell.territory
        path = str(given.get("file_path") or given.get("notebook_path") or given.get("path") or ".")
        if tool in _READ_TOOLS:
            pattern = str(given.get("pattern", "")).partition("*")[0] if tool == "Glob" else ""
            territory.check_read(str(Path(path, pattern)), cwd)
        elif tool in _WRITE_TOOLS:
            territory.user_rules.check_tool("Edit")
            territory.check_write(path, cwd)
        elif tool in ("WebFetch", "WebSearch") and territory.limits.network is not None:
            raise Denied(f"the mission's limits allow only these hosts: {', '.join(territory.limits.network)}.")
        elif tool in ("WebFetch", "WebSearch") or tool.startswith("mcp__"):
            rule = f"WebFetch(domain:{_host(str(given.get('url')))})" if tool == "WebFetch" else tool
            entries = [entry for entry in territory.allow if entry.startswith(("Web", "mcp__"))]
            if not any(entry == tool or fnmatchcase(rule, entry) for entry in entries):
                raise Denied(f"{rule} is not among the things that you may use.", rule)
        else:
            raise Denied(f"{tool} needs a person, and nobody is there.")


def permit_of(project: Project, caller: Caller, own_outputs: Path) -> Permit:
    """`own_outputs` is where Claude Code keeps the agent's long tool results."""
    store, config, agent = project.store, project.config, caller.agent
    mission = store.get(Mission, agent.mission) if agent else None
    task = store.get(Task, agent.task, agent.mission) if agent else None
    builds = agent is not None and agent.active and not agent.gate
    workspace = store.get(Workspace, agent.id, agent.mission) if agent and builds else None
    allow = refusals.allowed(project, mission) if mission else []
    home = project.repo.home().root.resolve()
    # Logs and screenshots are in the state's folders. Its database, with every agent's token, is not.
    readable = [own_outputs, plugin_root(), *(entry for entry in project.repo.state.iterdir() if entry.is_dir())]
    root = Path(workspace.path).resolve() if workspace else home
    territory = Territory(
        root=root,
        user_rules=_user_rules(project, root, home),
        writes=workspace is not None,
        repository=home,
        since=mission.created if mission else 0,
        readable=[folder.resolve() for folder in (readable if workspace else [*readable, scratch_root()])],
        allow=allow,
        limits=mission.limits if mission and agent and agent.gate in ("", VERIFICATION) else Limits(),
    )
    variables = workspace.variables if workspace else {}
    commands, summary = None, permissions.READ_ONLY
    if workspace and task:
        checks = [*permissions.gate_lines(config), task.spec.verify]
        commands = ProjectCommands(territory.root, checks, config.setup, allow, variables)
        summary = permissions.what_workers_may_run(config, allow, task.spec.verify)
    shell = Shell(territory, commands, _HARNESS_COMMANDS[caller.kind], variables, config.refused_commands)
    return Permit(shell, summary)


def denials_of_try(project: Project, caller: Caller, script: str) -> list[Denied]:
    """A worker's script for `harness try` may do what the worker may, and use the browser that it is given."""
    shell = permit_of(project, caller, project.repo.state / "screenshots").shell
    root, commands = shell.territory.root, shell.project
    # What these will be is not known yet. Each is the worker's own, as its stand-in is.
    given = {"HARNESS_URL": f"http://localhost:{shell.variables.get('PORT')}"}
    given |= {name: str(root / name) for name in ("HARNESS_LOG", "HARNESS_EVIDENCE")}
    if commands:
        commands = replace(commands, allow=[*commands.allow, "agent-browser *"])
    return replace(shell, project=commands, variables=shell.variables | given).denials(script, str(root))


def permit_for_own_work(project: Project, mission: Mission, folder: Path, checks: list[str]) -> Permit:
    """For a session that makes a change itself, in `folder`: what a worker could do there, judged also by `checks`."""
    config, root, home = project.config, folder.resolve(), project.repo.home().root.resolve()
    allow = refusals.allowed(project, mission)
    territory = Territory(
        root=root,
        user_rules=_user_rules(project, root, home),
        writes=True,
        repository=home,
        since=mission.created,
        readable=[],
        allow=[],
        limits=mission.limits,
    )
    commands = ProjectCommands(root, [*permissions.gate_lines(config), *checks], config.setup, allow, {})
    refused = config.refused_commands
    return Permit(Shell(territory, commands, _HARNESS_COMMANDS["session"] | {"check", "iterate"}, {}, refused), "")


def _user_rules(project: Project, root: Path, home: Path) -> UserRules:
    held_back = [rule for rules in claude_settings.held_back(project.repo).values() for rule in rules]
    return UserRules(held_back, [root, home])


def _host(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""
