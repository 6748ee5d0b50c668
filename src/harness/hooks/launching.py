"""PreToolUse, when a lead starts an agent: note the launch, and set its model and its opening prompt."""

from __future__ import annotations

from harness.agents import model_choice
from harness.agents.callers import Caller
from harness.briefs import opening
from harness.engine.scheduling import schedule
from harness.engine.scheduling.schedule import Start
from harness.engine.steering import sessions
from harness.hooks.events import read_meters
from harness.model.records import Task
from harness.project import Project
from harness.system.record import Json


def rewritten_call(project: Project, caller: Caller, event: Json) -> Json | None:
    call = event["tool_input"]
    read_meters(project, event)
    agent = sessions.launching(
        project, caller, call.get("subagent_type", ""), call.get("prompt", ""), event["tool_use_id"]
    )
    task = project.store.get(Task, agent.task, agent.mission) if agent else None
    planner = call.get("subagent_type", "").casefold().partition("harness:")[2]
    if agent and task:
        # The config chooses the model and the effort, not the lead.
        rest = {key: value for key, value in call.items() if key not in ("model", "effort")}
        start = Start(task, schedule.role_of(project, task, agent.gate), agent.gate)
        rewritten = rest | model_choice.for_agent_tool(start.role) | {"prompt": opening.of(project, start).text}
    elif planner in model_choice.PLANNERS:
        rewritten = call | model_choice.for_agent_tool(project.config.role(planner))
    else:
        return None
    return rewritten if rewritten != call else None
