"""What `approve` and `resume` share: set a mission going from the session in which a person typed them."""

from __future__ import annotations

from harness.cli.context import Context, say
from harness.driver.handing_over import hand_over
from harness.engine.state import ownership
from harness.engine.steering import checkpoint
from harness.model.records import Mission


def in_session(context: Context, mission: Mission) -> None:
    project, session = context.project, context.caller.session
    if context.host and mission.is_plan:
        arrangement = hand_over(project, mission, session, context.host)
        say(arrangement.text)
        context.needs_model = arrangement.leads
    else:
        ownership.take(project, mission, session)
    if context.needs_model:
        say("\n".join(["Next:", *checkpoint.next_steps(project, mission)]))
