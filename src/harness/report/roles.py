"""For the receipt: each role's model, effort and tools, and how many agents were planned and started."""

from __future__ import annotations

from collections import Counter

from harness.agents import model_choice, permissions, refusals, spend
from harness.agents.spend import Spend
from harness.config import loading as configs
from harness.engine.state.history import History
from harness.model.records import RESEARCHER, VERIFIER
from harness.report import figures
from harness.system.errors import BadInput
from harness.system.globs import matching
from harness.system.record import Json


def of_mission(history: History) -> list[Json]:
    project, mission = history.project, history.mission
    try:
        config = configs.at_commit(project.repo, project.config, mission.base)
    except BadInput:  # a later harness may not read that day's config
        config = project.config
    # One of each for a task that passes first time.
    planned = Counter(story.task.role for story in history.built if mission.is_plan)
    planned += Counter({VERIFIER: planned[RESEARCHER]})
    written = [story for story in history.built if not story.task.read_only and not mission.is_loop]
    planned += Counter(evaluator=sum(bool(story.task.spec.terms) for story in history.stories.values()))
    for gate in config.review_gates:
        scopes = (history.changed[story.task.id] or story.task.spec.paths for story in written)
        planned[gate.agent] += sum(not (gate.paths and s) or bool(matching(gate.paths, s)) for s in scopes)
    starts = [event.data for event in history.of_kind("agent_started")]
    answered, found = spend.by_role(project.store, mission.id), []
    needed = [name for name, number in planned.items() if number]
    for name in dict.fromkeys([*needed, *(start["role"] for start in starts)]):
        role, own = config.role(name), [start for start in starts if start["role"] == name]
        declared = model_choice.declared(role)
        asked = [(start["command"], start["model"]) for start in own] or [(role.command, role.model)]
        allowed = [permissions.HARNESS]
        if name == "worker":
            verifies = dict.fromkeys(story.task.spec.verify for story in written if story.task.spec.verify)
            entries = [*permissions.gate_lines(config), *verifies, *refusals.allowed(project, mission)]
            allowed += ["git", "file tools", *(entry if entry.endswith(")") else f"Bash({entry})" for entry in entries)]
        agents = {start["agent"] for start in own}
        refused = [event.data for event in history.of_kind("refused") if event.data["agent"] in agents]
        found.append(
            {
                "role": name,
                "planned": planned[name],
                "started": len(own),
                "programs": sorted({command for command, _ in asked if command}),
                "models": sorted(
                    {model or declared.get("model", "default") for command, model in asked if not command}
                ),
                "answered": answered.get(name, Spend()).models,
                **(
                    {} if name in ("worker", RESEARCHER) else {"other_model_than_worker": _independence(answered, name)}
                ),
                "effort": role.effort or declared.get("effort"),
                "tools": declared.get("tools"),
                "allowed": None if role.command else allowed,
                "refused": list(dict.fromkeys(each["rule"] or each["reason"] for each in refused)),
            }
        )
    return found


def _independence(answered: dict[str, Spend], name: str) -> bool | None:
    """Whether other models reviewed than built. Only answers show that: a name can stand for any model."""
    own, workers = (answered.get(role, Spend()) for role in (name, RESEARCHER if name == VERIFIER else "worker"))
    if set(own.models) & set(workers.models):
        return False
    return True if own.models and workers.models and not (own.partial or workers.partial) else None


def describe(role: Json) -> list[str]:
    lines = [f"{role['role']}: {role['planned']} planned, {role['started']} started"]
    lines += [f"  program: {program} (its model, effort and tools are its own)" for program in role["programs"]]
    if role["models"]:
        lines.append(f"  model asked for: {', '.join(role['models'])}; effort: {role['effort'] or 'default'}")
        lines.append(f"  tools: {role['tools'] or 'as its own file says'}")
        lines.append(f"  allowed without asking: {', '.join(role['allowed'] or [])}")
    lines += [f"  refused: {text}" for text in role["refused"]]
    if role["started"]:
        versus = {True: "not the worker's", False: "the worker's too", None: "not known to differ from the worker's"}
        note = f" ({versus[role['other_model_than_worker']]})" if "other_model_than_worker" in role else ""
        lines.append(f"  model that answered: {', '.join(role['answered']) or figures.UNKNOWN}{note}")
    return lines
