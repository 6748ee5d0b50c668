"""For the receipt: each role's model, effort and tools, and how many agents were planned and started."""

from __future__ import annotations

from collections import Counter

from harness import config as configs
from harness import permissions
from harness.config import PLUGIN_AGENTS, Role
from harness.errors import BadInput
from harness.globs import matching
from harness.mission.history import History
from harness.mission.records import RESEARCHER, VERIFIER, Json
from harness.places import plugin_root


def of_mission(history: History) -> list[Json]:
    project, mission = history.project, history.mission
    try:
        config = configs.at_commit(project.repo, project.config, mission.base)
    except BadInput:  # a later harness may not read that day's config
        config = project.config
    # One of each for a task that passes first time.
    planned = Counter(story.task.role for story in history.built if mission.kind == "plan")
    planned += Counter({VERIFIER: planned[RESEARCHER]})
    written = [story for story in history.built if not story.task.read_only and mission.kind != "loop"]
    planned += Counter(evaluator=sum("terms" in story.task.spec for story in history.stories.values()))
    for gate in (gate for gate in config.gates.values() if gate.kind == "agent"):
        scopes = (history.changed[story.task.id] or story.task.spec.get("paths") for story in written)
        planned[gate.options["agent"]] += sum(not (gate.paths and s) or bool(matching(gate.paths, s)) for s in scopes)
    starts = [event.data for event in history.of_kind("agent_started")]
    found = []
    for name in dict.fromkeys([*planned, *(start["role"] for start in starts)]):
        role, own = config.role(name), [start for start in starts if start["role"] == name]
        declared = _declared(role)
        asked = [(start["command"], start["model"]) for start in own] or [(role.command, role.model)]
        allowed = permissions.rules(config) if name == "worker" else [permissions.HARNESS]
        found.append(
            {
                "role": name,
                "planned": planned[name],
                "started": len(own),
                "programs": sorted({command for command, _ in asked if command}),
                "models": sorted(
                    {model or declared.get("model", "default") for command, model in asked if not command}
                ),
                "effort": role.options.get("effort") or declared.get("effort"),
                "tools": declared.get("tools"),
                "allowed": None if role.command else allowed,
            }
        )
    return found


def _declared(role: Role) -> Json:
    """The frontmatter of one of the plugin's own agents."""
    import frontmatter

    name = role.agent.removeprefix("harness:")
    file = plugin_root() / "agents" / f"{name}.md"
    if role.command or name not in PLUGIN_AGENTS or not file.is_file():
        return {}
    return dict(frontmatter.loads(file.read_text(encoding="utf-8")).metadata)


def describe(role: Json) -> list[str]:
    lines = [f"{role['role']}: {role['planned']} planned, {role['started']} started"]
    lines += [f"  program: {program} (its model, effort and tools are its own)" for program in role["programs"]]
    if role["models"]:
        lines.append(f"  model asked for: {', '.join(role['models'])}; effort: {role['effort'] or 'default'}")
        lines.append(f"  tools: {role['tools'] or 'as its own file says'}")
        lines.append(f"  allowed without asking: {', '.join(role['allowed'] or [])}")
    return lines
