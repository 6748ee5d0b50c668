"""What a task's criteria are called, so that one name means one criterion to every agent and to the person."""

from __future__ import annotations

from harness.model.records import DELIVERY, Stage, Task
from harness.model.spec import Criterion
from harness.system.store import Store


def named(store: Store, task: Task) -> dict[str, Criterion]:
    """1, 2 and so on. Where there is a contract the plain numbers are its own, and the task's are T1.1, T1.2."""
    stages = store.all(Task, task.mission, id=DELIVERY, stage=Stage.DELIVERY)
    prefix = f"{task.id}." if any("contract" in stage.spec.terms for stage in stages) else ""
    return {item.number or f"{prefix}{n}": item for n, item in enumerate(task.spec.criteria, 1)}
