"""What a mission's agents were refused, and what a person has allowed them since."""

from __future__ import annotations

import re
from collections.abc import Sequence

from harness.agents import permissions
from harness.model.records import Agent, HoldKind, Mission, Task
from harness.project import Project
from harness.system.store import Event, Store
from harness.system.text import one_line

MAX_ASKED = 5  # of an agent's last refusals, which a question shows and a yes allows
MAX_RULE = 300


def allowed(project: Project, mission: Mission) -> list[str]:
    """The entries of `allow` in force: the config's, the approved plan's, and those that a person granted."""
    granted = [rule for event in project.store.events(mission.id, kind="granted") for rule in event.data["rules"]]
    return list(dict.fromkeys([*project.config.allow, *mission.allow, *granted]))


def for_brief(project: Project, mission: Mission, task: Task) -> str:
    """What a worker may run, and what the earlier ones at its task were refused and still may not."""
    allow = allowed(project, mission)
    text = permissions.what_workers_may_run(project.config, allow, task.spec.verify)
    if rules := [rule for rule in _rules(project.store.events(task.mission, task.id, "refused")) if rule not in allow]:
        text += f"\nAn earlier attempt was refused {permissions.quoted(rules)}. Look for a way that does without."
    return text


def record(project: Project, agent: Agent, reason: str, rule: str) -> None:
    """`rule` is the entry of `allow` that would have let the call through, or empty where none could."""
    reason = re.sub(r" --as \S+", "", reason)  # the agent's token
    # A person allows only what they can be shown whole.
    rule = rule if rule == one_line(rule, MAX_RULE) else ""
    project.store.log("refused", agent.mission, agent.task, agent=agent.id, reason=one_line(reason, 400), rule=rule)


def in_the_way(project: Project, agent: Agent, by_host: Sequence[str]) -> str:
    """What may have kept an agent from delivering. `by_host` are the calls that Claude Code refused by itself."""
    refused = _of_agent(project.store, agent.mission, agent.task, agent.id)
    if rules := _rules(refused):
        return _question(rules)
    if refused:
        reasons = list(dict.fromkeys(event.data["reason"] for event in refused))
        return f"It was refused: {one_line(' '.join(reasons[-MAX_ASKED:]), 600)}"
    if by_host:
        return f"Claude Code's own settings refused it: {one_line('; '.join(dict.fromkeys(by_host)))}."
    return ""


def wanted(store: Store, task: Task) -> list[str]:
    """The entries of `allow` that a held task asks for, if that is why it is held."""
    if not task.held_for(HoldKind.FAULT):
        return []
    last = store.events(task.mission, task.id, "refused")[-1:]
    rules = _rules(_of_agent(store, task.mission, task.id, last[0].data["agent"])) if last else []
    return rules if rules and _question(rules) in task.reason else []


def grant(store: Store, task: Task, by: str) -> None:
    """A person's yes to a held task allows what its question listed, for the rest of the mission."""
    if rules := wanted(store, task):
        store.log("granted", task.mission, task.id, rules=rules, by=by)


def _of_agent(store: Store, mission: str, task: str, agent: str) -> list[Event]:
    return [event for event in store.events(mission, task, "refused") if event.data["agent"] == agent]


def _rules(refused: list[Event]) -> list[str]:
    return list(dict.fromkeys(event.data["rule"] for event in refused if event.data["rule"]))[-MAX_ASKED:]


def _question(rules: list[str]) -> str:
    listed = permissions.quoted(rules)
    return f"It was refused, and did not finish without: {listed}. Allow that for the rest of the mission?"
