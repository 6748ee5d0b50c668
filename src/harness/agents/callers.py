"""Who is calling, and what each kind of caller may do."""

from __future__ import annotations

import getpass
import os
from dataclasses import dataclass
from typing import Literal, NamedTuple

from harness.model.records import RESEARCHER, VERIFIER, Agent
from harness.project import Project
from harness.system.errors import Refused
from harness.system.record import Record
from harness.system.store import Store
from harness.system.text import digest
from harness.workspaces.worktrees import Workspace

# "unknown" is inside Claude Code with the hooks off.
Kind = Literal["person", "script", "session", "worker", "reviewer", "unknown"]
_DESCRIPTIONS = {
    "worker": "a worker",
    "reviewer": "a reviewer",
    "session": "the model",
    "script": "a caller with no person present (a script, a pipe, claude -p)",
    "person": "a person",
}
_INSTEAD = {
    "worker": "Commit your task, then run: harness submit TASK",
    "reviewer": "Record what you found with: harness review TASK",
}


@dataclass(kw_only=True)
class Identity(Record):
    """What a token stands for. The hook makes one for each agent of a session, and `run` for each child."""

    secret: str
    session: str = ""
    host_id: str = ""
    agent_type: str = ""
    in_mission: str = ""
    agent: str = ""  # the last Agent record that it held

    @property
    def token(self) -> str:
        return f"{self.id}-{self.secret}"


class Caller(NamedTuple):
    kind: Kind
    name: str
    session: str = ""
    identity: Identity | None = None
    agent: Agent | None = None

    def require(self, action: str, *kinds: Kind, instead: str = "") -> None:
        if self.kind in kinds:
            return
        if self.kind == "unknown":
            raise Refused(
                f"cannot {action}, because this call comes from Claude Code with no identity: it was typed after "
                "`!` or hidden in a script, or harness's hooks are switched off.\n"
                "A person can type its /harness: command, ask Claude to run it, or use a terminal of their own.\n"
                "Claude calls harness directly, with the plugin's hooks on (no --bare, --safe-mode or disableAllHooks)."
            )
        hint = _INSTEAD.get(self.kind, instead)
        raise Refused(f"{_DESCRIPTIONS[self.kind]} cannot {action}.\n{hint}".strip())

    def require_person(self, action: str) -> None:
        self.require(action, "person", instead="A person does that in a terminal, or by typing its /harness: command.")


def mint(store: Store, key: str, **known: str) -> Identity:
    """The identity for `key`, which is the same on every call."""
    with store.transaction():
        identity = store.get(Identity, digest(key))
        if identity is None:
            identity = Identity(id=digest(key), secret=os.urandom(12).hex(), **known)
            store.put(identity)
    return identity


def of_host_agent(store: Store, session: str, host_id: str, agent_type: str) -> Identity:
    # A subagent keeps its id across /clear, and the main thread has none.
    identity = mint(store, host_id or f"session {session}", session=session, host_id=host_id, agent_type=agent_type)
    if identity.session != session:
        identity.session = session
        store.put(identity)
    return identity


def assign(store: Store, identity: Identity, agent: Agent) -> None:
    identity.in_mission, identity.agent = agent.mission, agent.id
    store.put(identity)


def identify(project: Project, token: str) -> Caller:
    if token:
        identity = project.store.get(Identity, token.partition("-")[0])
        if identity is None or identity.token != token:
            raise Refused("this token is not one that harness gave out in this repository.\nCall harness without it.")
        return of_identity(project, identity)
    if (caller := without_token()).kind != "script":
        return caller
    # A script that stands in a task's workspace is that task's worker, with or without its token.
    for workspace in project.store.all(Workspace, path=str(project.repo.root)):
        return Caller("worker", "worker", agent=project.store.get(Agent, workspace.id, workspace.mission))
    return caller


def without_token() -> Caller:
    if os.environ.get("CLAUDECODE"):
        return Caller("unknown", "unknown")
    return person() if os.isatty(0) else Caller("script", "script")


def person(session: str = "") -> Caller:
    try:
        return Caller("person", getpass.getuser(), session)
    except (KeyError, OSError):  # a container's user may have no name
        return Caller("person", f"uid {os.getuid()}", session)


def of_identity(project: Project, identity: Identity) -> Caller:
    agent = project.store.get(Agent, identity.agent, identity.in_mission) if identity.agent else None
    config = project.config
    reviewers = {config.role(gate.agent).agent for gate in config.review_gates}
    reviewers |= {"harness:evaluator", config.role("evaluator").agent, config.role(VERIFIER).agent}
    kind: Kind
    if agent:
        kind = "reviewer" if agent.gate else "worker"
    elif identity.agent_type in ("harness:worker", config.role("worker").agent, config.role(RESEARCHER).agent):
        kind = "worker"
    elif identity.agent_type in reviewers or identity.agent_type.startswith("harness:reviewer-"):
        kind = "reviewer"
    else:
        kind = "session"
    return Caller(kind, identity.agent_type or (agent.role if agent else "session"), identity.session, identity, agent)
