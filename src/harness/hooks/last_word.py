"""An agent has ended its turn: take a reviewer's answer as its report, or remind the agent once of what it owes."""

from __future__ import annotations

from harness.agents import fenced_report
from harness.agents.callers import Caller
from harness.model.records import Agent, AgentState, Task
from harness.project import Project
from harness.system.errors import BadInput, Refused
from harness.system.record import Json


def hear(project: Project, agent: Agent, event: Json) -> Json | None:
    """Returns the hook's answer, which sends the agent back to work if it has delivered nothing."""
    task = project.store.get(Task, agent.task, agent.mission)
    if task is None or not agent.active:
        return None
    if agent.gate:
        owed = _record(project, agent, task, event.get("last_assistant_message", ""))
    elif agent.state == AgentState.WORKING:
        owed = (
            f"Nothing counts until you run: harness submit {task.ref}\n"
            "If you are waiting for a command, end your turn again. If you cannot go on, say why and stop."
        )
    else:
        owed = ""
    return {"decision": "block", "reason": owed} if owed and not event.get("stop_hook_active") else None


def _record(project: Project, agent: Agent, task: Task, answer: str) -> str:
    """Returns what is wrong with the answer, if anything."""
    from harness.driver import reviews  # noqa: PLC0415 - loads the gates, and most turns are not a reviewer's

    report = fenced_report.report_in(answer).encode(errors="replace")
    try:
        reviews.record(project, Caller("reviewer", agent.role, agent=agent), task, report, "your answer")
    except BadInput as error:
        return (
            f"Your answer is not a report yet. {error}\nAnswer again with the whole report in one yaml fence, "
            f"or give it in a heredoc to: harness review {task.ref}"
        )
    except Refused:
        pass  # the task has moved on, so nothing is owed
    return ""
