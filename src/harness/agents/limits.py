"""A plan's limits on tools, network and writes, as Claude Code's own permission and sandbox settings."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath

from harness.model.records import Limits
from harness.system.documents.parsing import Document
from harness.system.git import Repo
from harness.system.globs import are_patterns, matching
from harness.system.record import Json
from harness.workspaces import worktrees

WEB_TOOLS = ("WebFetch", "WebSearch")
# The sandbox covers these in its working folder whether or not they exist, which `git add -A` would stumble over.
COVERED = [".bash_profile", ".bashrc", ".gitconfig", ".gitmodules", ".profile", ".ripgreprc", ".zprofile", ".zshrc"]
COVERED += [".idea", ".vscode"]
MAX_DENIED = 300  # each is a mount in the sandbox. Past this, the deepest are left to the check at submission


def check(document: Document) -> None:
    limits = document.data.get("limits", {})
    if "Bash" not in limits.get("tools", ["Bash"]):
        document.fail(("limits", "tools"), "An agent reaches harness through Bash. Add it to the list.")
    if not are_patterns(*limits.get("write", [])):
        document.fail(("limits", "write"), "One of these is not a pattern. Write them as in .gitignore, with '/'.")


def of_plan(plan: Json) -> Limits:
    """Without a `write` that allows everything, which needs no process to hold it."""
    limits = Limits(**plan.get("limits", {}))
    return replace(limits, write=None) if "**" in (limits.write or []) else limits


def forbidden(limits: Limits, names: Iterable[str]) -> list[str]:
    """Those of a repository's paths that may not be written."""
    names = list(names)
    allowed = set(names if limits.write is None else matching(limits.write, names))
    return [name for name in names if name not in allowed]


def describe(limits: Limits) -> list[str]:
    if not limits:
        return []
    kinds = {"Tools": limits.tools, "Network": limits.network, "May write": limits.write}
    told = {label: "not limited" if names is None else ", ".join(names) or "none" for label, names in kinds.items()}
    return [". ".join(f"{label}: {text}" for label, text in told.items())]


def need_a_process(limits: Limits, *, writes: bool) -> bool:
    """A subagent has its session's permissions. The hooks already keep one that only reads from writing."""
    return bool(limits if writes else replace(limits, write=None))


def obstacle(limits: Limits) -> str:
    """Why agents cannot be started under them from this process, if they cannot."""
    if limits and worktrees.is_sandboxed():
        return "Agents with limits cannot start inside this session's sandbox. Drive it in a terminal: harness run"
    return ""


def flags(limits: Limits) -> list[str]:
    """What settings cannot say: that there is no other tool."""
    tools = [f"--tools={','.join(limits.tools)}"] if limits.tools is not None else []
    # An MCP server runs outside the sandbox.
    return [*tools, "--strict-mcp-config"] if limits else []


def settings(limits: Limits, allowed: list[str], workspace: Repo, *, writes: bool) -> Json:
    """`allowed` are the role's usual rules. An agent that only reads stands in the user's checkout."""
    limits = replace(limits, write=[]) if limits and not writes else limits
    allow, deny, found = list(allowed), list[str](), {}
    if limits.network is not None:
        hosts = limits.network
        allow += [f"WebFetch(domain:{host})" for host in hosts]
        search = bool(hosts) and "WebSearch" in (limits.tools or [])
        (allow if search else deny).append("WebSearch")
        deny += [] if hosts else ["WebFetch"]
        found["sandbox"] = {
            "enabled": True,
            "failIfUnavailable": True,
            "allowUnsandboxedCommands": False,
            "autoAllowBashIfSandboxed": False,  # a limit allows no command that was not allowed before
            "network": {"allowedDomains": hosts},
        }
    else:
        allow += [tool for tool in WEB_TOOLS if tool in (limits.tools or [])]
    if limits.write is not None:
        allow += [f"Edit(/{_literal(workspace.root)}/{rule})" for each in limits.write for rule in _anchored(each)]
        # The user's own settings may allow every edit, and only a denial outranks that.
        closed = [workspace.root / name for name in _closed(limits, workspace.files("HEAD"))]
        deny += [f"Edit(/{_literal(path)})" for path in closed if path.exists() and not path.is_symlink()]
    return {"permissions": {"allow": allow, **({"deny": deny} if deny else {})}, **found}


def _anchored(pattern: str) -> list[str]:
    """A .gitignore pattern, spelt out from the root."""
    pattern = pattern.removeprefix(".") if pattern.startswith("./") else pattern
    rule = pattern.strip("/") if "/" in pattern.rstrip("/") else f"**/{pattern.rstrip('/')}"
    return [rule] if rule.endswith("**") else [rule, f"{rule}/**"]


def _literal(path: Path) -> str:
    return re.sub(r"([\\()\[\]*?])", r"\\\1", str(path))


def _closed(limits: Limits, files: list[str]) -> list[str]:
    """The fewest files and folders that cover what exists and may not change, and shut out no allowed new file."""
    rules = [_anchored(pattern)[0].split("/") for pattern in limits.write or []]

    def may_hold_some(folder: PurePosixPath) -> bool:
        return any(_leads_to(folder.parts, rule) for rule in rules)

    closed = set()
    for name in forbidden(limits, files):
        folders = list(PurePosixPath(name).parents)[-2::-1]
        closed.add(next((str(folder) for folder in folders if not may_hold_some(folder)), name))
    return sorted(closed, key=lambda name: (name.count("/"), name))[:MAX_DENIED]


def _leads_to(folder: tuple[str, ...], rule: list[str]) -> bool:
    for part, wanted in zip(folder, rule, strict=False):
        if wanted == "**":
            return True
        if not matching([wanted], [part]):
            return False
    return True
