"""What `approve` and `resume` share: set a mission going from the session in which a person typed them."""

from __future__ import annotations

from harness.cli.context import Context, say
from harness.driver.handing_over import hand_over
from harness.engine.state import ownership
from harness.engine.steering import checkpoint
from harness.model.records import HANDED_IN, Mission, Task
from harness.project import Project


def in_session(context: Context, mission: Mission) -> None:
    project, session = context.project, context.caller.session
    if context.host and mission.is_plan:
        arrangement = hand_over(project, mission, session, context.host)
        say(arrangement.text)
        context.needs_model = arrangement.leads
    else:
        ownership.take(project, mission, session)
        if task := _ready_to_merge(project, mission):
            say(f"Go on with: harness merge {task.ref}")  # one call, where `step` would take a wake-up too
            return
    if context.needs_model:
        say("\n".join(["Next:", *checkpoint.next_steps(project, mission)]))


def _ready_to_merge(project: Project, mission: Mission) -> Task | None:
    if not mission.is_branch or mission.iteration or project.config.pull_requests:
        return None
    return next((task for task in project.store.all(Task, mission.id) if task.state in HANDED_IN), None)
