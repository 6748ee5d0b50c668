"""Give every Bash call in a workspace that workspace's variables.

Claude Code sources one file before each call, and permission rules would not match a command that was
rewritten to set them.
"""

from __future__ import annotations

import shlex
from pathlib import Path

from harness.project import Project
from harness.system.locks import lock
from harness.workspaces.worktrees import Workspace


def _script(project: Project) -> Path:
    return project.repo.state / "workspaces.sh"


def loader(project: Project) -> str:
    """The line for CLAUDE_ENV_FILE."""
    script = shlex.quote(str(_script(project)))
    return f"if [ -r {script} ]; then . {script}; fi\n"


def write(project: Project) -> None:
    with lock(project.repo.lock_file("shell-env")):
        own_path = "PATH" in project.config.env
        cases = [_case(workspace, own_path) for workspace in project.store.all(Workspace)]
        draft = _script(project).with_suffix(".new")
        draft.touch(mode=0o600)
        draft.write_text(f'case "$(pwd -P)/" in\n{"".join(cases)}esac\n' if cases else "")
        draft.replace(_script(project))


def _case(workspace: Workspace, own_path: bool) -> str:
    """The shell `case` branch that exports a workspace's variables. PATH is only added to, unless `own_path`."""
    values = {name: shlex.quote(value) for name, value in workspace.variables.items()}
    if "PATH" in values and not own_path:
        folders = workspace.variables["PATH"].split(":")
        inside = "".join(f"{folder}:" for folder in folders if Path(folder).is_relative_to(workspace.path))
        values["PATH"] = f'{shlex.quote(inside)}"$PATH"'
    variables = " ".join(f"{name}={value}" for name, value in values.items())
    return f"{shlex.quote(workspace.path)}/*) export {variables} ;;\n"
