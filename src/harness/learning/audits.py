"""Samples of cleared merges for a person to read, and when the next is due."""

from __future__ import annotations

import random
import time
from dataclasses import dataclass, field

from harness.agents.callers import Caller
from harness.engine.judging import flags
from harness.engine.state import history
from harness.model.records import DELIVERY, Stage, Task, TaskState
from harness.project import Project
from harness.system.errors import Refused
from harness.system.record import Record
from harness.system.store import Store
from harness.system.text import one_line


@dataclass(kw_only=True)
class Audit(Record):
    drawn: float
    merges: int  # in the repository when it was drawn
    verdicts: dict[str, str] = field(default_factory=dict)  # task -> sound, faulty, or empty until a person says

    @property
    def unread(self) -> list[str]:
        return [ref for ref, verdict in self.verdicts.items() if not verdict]


def overdue(project: Project) -> int:
    """The number of merges since the last finished audit, or 0 if the next is not due."""
    finished = [audit.merges for audit in project.store.all(Audit) if not audit.unread]
    since = len(_arrived(project.store)) - max(finished, default=0)
    return since if 0 < project.config.audit.every <= since else 0


def _arrived(store: Store) -> list[Task]:
    """The merged tasks, without those on a mission's own branch that was not delivered."""
    undelivered = {task.mission for task in store.all(Task, stage=Stage.DELIVERY) if not task.is_merged}
    return [task for task in store.all(Task, state=TaskState.MERGED) if task.mission not in undelivered]


def _arrival(past: history.History, story: history.Story) -> int:
    """The number of the event that put the task's work on the protected branch."""
    last = past.stories.get(DELIVERY)
    arriving = last if last and last.task.stage == Stage.DELIVERY else story
    return arriving.of_kind("transition")[-1].number


def sample(project: Project) -> Audit:
    """The audit under way, or a new one. Asking again draws nothing new, so nobody can pick the sample."""
    store = project.store
    arrived = {task.ref for task in _arrived(store)}
    histories = history.of_every_mission(project)
    merges = [(past, story) for past in histories for story in past.merged if story.task.ref in arrived]
    merges.sort(key=lambda pair: _arrival(*pair))
    unflagged = {ref for past in histories for ref in flags.cleared(past)}
    cleared = {story.task.ref: number for number, (_, story) in enumerate(merges) if story.task.ref in unflagged}
    with store.transaction():
        earlier = store.all(Audit)
        if earlier and (earlier[-1].unread or earlier[-1].merges >= len(merges)):
            return earlier[-1]
        new = [ref for ref, number in cleared.items() if number >= (earlier[-1].merges if earlier else 0)]
        chosen = random.sample(new, min(len(new), project.config.audit.sample))
        audit = Audit(id=str(len(earlier) + 1), drawn=time.time(), merges=len(merges))
        audit.verdicts = {ref: "" for ref in new if ref in chosen}
        store.put(audit)
    return audit


def judge(project: Project, caller: Caller, task: Task, fault: str) -> None:
    """Record a person's verdict on a merge: faulty if they name a `fault`. Only a sampled merge can be sound."""
    caller.require_person("judge a merge")
    if not task.is_merged:
        raise Refused(f"{task.id} is {task.state}, and an audit reads merges.\nSee the sample: harness audit")
    if not task.merged:
        raise Refused(f"{task.ref} merged no commit, and an audit reads merges.\nSee the sample: harness audit")
    if not fault and not any(task.ref in audit.verdicts for audit in project.store.all(Audit)):
        raise Refused(f"{task.ref} was never in the sample.\nSee what is: harness audit")
    store, verdict = project.store, "faulty" if fault else "sound"
    with store.transaction():
        store.log("audit", task.mission, task.id, verdict=verdict, reason=fault, by=caller.name, hash=task.merged)
        for audit in store.all(Audit):
            if task.ref in audit.verdicts:
                audit.verdicts[task.ref] = verdict
                store.put(audit)


def describe(project: Project, audit: Audit) -> str:
    if not audit.verdicts:
        return "No merge has been cleared since the last audit, so there is nothing to sample."
    lines = [f"A sample of what merged with nothing flagged ({len(audit.unread)} of {len(audit.verdicts)} to read):"]
    for ref, verdict in audit.verdicts.items():
        mission, _, name = ref.partition("/")
        task = project.store.require(Task, name, mission)
        lines.append(f"  {ref}  {verdict or 'unread':6}  {one_line(task.title, 56)}")
        lines += [] if verdict else [f"    harness show {ref} --diff"]
    for ref in audit.unread[:1]:
        lines += [
            "Give each a verdict:",
            f"  harness audit {ref} --sound",
            f'  harness audit {ref} --faulty "what is wrong"',
        ]
    return "\n".join([*lines, "Test the reviewers on faults planted in these: harness audit --plant"])
