"""What `status --json` prints of a mission."""

from harness.agents import budgets
from harness.model.records import Mission, Task
from harness.model.transitions import repairs_left
from harness.project import Project
from harness.system.record import Json


def of_mission(project: Project, mission: Mission) -> Json:
    tasks = [
        {
            "id": task.id,
            "title": task.title,
            "state": task.state,
            "reason": task.reason,
            "needs": task.needs,
            "attempts": task.attempts,
            "repairs_left": max(0, repairs_left(task, project.config.budgets.repairs)),
            "commit": task.merged or task.commit,
        }
        for task in project.store.all(Task, mission.id)
    ]
    fields = ("id", "title", "state", "reason", "target", "hash")
    caps = budgets.shown(project.config, budgets.account(project.store, mission.id))
    return {"mission": {name: getattr(mission, name) for name in fields} | {"caps": caps}, "tasks": tasks}
