"""What read-only tasks found: only what a verifier confirmed, with duplicates joined."""

from __future__ import annotations

import json
from dataclasses import dataclass

from harness.engine.state import rounds
from harness.model.records import VERIFICATION, Stage, Task, TaskState
from harness.system.record import Json, Record
from harness.system.store import Store
from harness.system.text import count, one_line, paged

PAGE_SIZE = 10000
GLIMPSE_WIDTH = 70


@dataclass(kw_only=True)
class Answer(Record):
    """The results that one round submitted. It has that round's id."""

    results: list[Json]


class Joined:
    """`found` has each distinct `result`, the tasks that it came `from`, and any `variants` that share its key.

    `refutations` has each `result` that did not hold, the task that it came `from`, and the verifier's `evidence`.
    """

    def __init__(self) -> None:
        self.found: list[Json] = []
        self.refutations: list[Json] = []
        self.submitted = self.refuted = self.duplicates = 0
        self.gaps: list[str] = []

    @property
    def disputed(self) -> int:
        return sum("disputed" in each for each in self.found)

    def summary(self) -> str:
        dropped = f"{self.refuted} refuted, {count(self.duplicates, 'duplicate')}"
        gaps = f", {count(len(self.gaps), 'gap')}" if self.gaps else ""
        return f"{count(len(self.found), 'verified result')} ({dropped}{gaps})"


def has_results(task: Task) -> bool:
    return task.read_only or (task.stage == Stage.GATHER and task.spec.unique is not None)


def submitted(store: Store, task: Task) -> list[Json]:
    answer = store.get(Answer, f"{task.id}#{task.round}", task.mission)
    return answer.results if answer else []


def needs_of(store: Store, task: Task) -> list[Task]:
    return [need for name in task.needs if (need := store.get(Task, name, task.mission))]


def sources_of(store: Store, task: Task) -> list[Task]:
    """The tasks whose results it is given."""
    return [need for need in needs_of(store, task) if has_results(need)]


def last(store: Store, mission: str) -> list[Task]:
    """Those whose results no other read-only task takes further."""
    tasks = [task for task in store.all(Task, mission) if has_results(task)]
    taken = {need for task in tasks for need in task.needs}
    return [task for task in tasks if task.id not in taken]


def held_up(store: Store, tasks: list[Task]) -> list[str]:
    """Which of these, or of the tasks that they wait for, wait for a person."""
    queue, seen = list(tasks), {task.ref for task in tasks}
    for task in queue:
        queue += (needs := [need for need in needs_of(store, task) if need.ref not in seen])
        seen.update(need.ref for need in needs)
    stuck = (task for task in queue if task.state in (TaskState.HELD, TaskState.FAILED))
    return [f"{task.state.title()}: {task.ref}. {one_line(task.reason)}" for task in stuck]


def join(store: Store, sources: list[Task]) -> Joined:
    """A gather stands for its copies. Whatever did not finish is named as a gap, never passed over."""
    joined, refutations = Joined(), {}
    distinct: dict[str, Json] = {}
    tasks = {
        task.ref: task for source in sources for task in (needs_of(store, source) if source.is_stage else [source])
    }
    for task in tasks.values():
        if not task.is_merged:
            joined.gaps.append(f"{task.spec.item or task.id} has no verified results: its task is {task.state}.")
            continue
        details = rounds.current(store, task).reports[VERIFICATION]["details"]
        joined.gaps += [f"The verifier of {task.id} thinks it missed: {text}" for text in details["missed"]]
        judged = list(zip(submitted(store, task), details["verdicts"], strict=True))
        for result, verdict in [*_withdrawn(store, task), *judged]:
            key = _key(task, result)
            joined.submitted += 1
            if not verdict["holds"]:
                joined.refuted, refutations[key, task.id] = joined.refuted + 1, verdict["evidence"]
                joined.refutations.append({"result": result, "from": [task.id], "evidence": verdict["evidence"]})
            elif key in distinct:
                joined.duplicates += 1
                _add(distinct[key], result, task.id)
            else:
                distinct[key] = {"result": result, "from": [task.id]}
    for (key, task_id), evidence in refutations.items():
        if key in distinct and task_id not in distinct[key]["from"]:  # one verifier confirmed what another refuted
            distinct[key]["disputed"] = evidence
    joined.found = list(distinct.values())
    return joined


def _key(task: Task, result: Json) -> str:
    fields = task.spec.unique or []
    # Results that lack a field of the key are not thereby the same.
    return _canonical({name: result[name] for name in fields} if fields and result.keys() >= {*fields} else result)


def _withdrawn(store: Store, task: Task) -> list[tuple[Json, Json]]:
    """The results that were refuted in an earlier round and not given again, each with its verdict."""
    again = {_key(task, result) for result in submitted(store, task)}
    found = {}
    for old in rounds.earlier(store, task):
        answer = store.get(Answer, old.id, task.mission)
        if answer and VERIFICATION in old.reports:
            for result, verdict in zip(answer.results, old.reports[VERIFICATION]["details"]["verdicts"], strict=True):
                if not verdict["holds"] and _key(task, result) not in again:
                    found[_key(task, result)] = result, verdict
    return list(found.values())


def _add(entry: Json, result: Json, task_id: str) -> None:
    if task_id not in entry["from"]:
        entry["from"].append(task_id)
    if _canonical(result) not in map(_canonical, [entry["result"], *entry.get("variants", [])]):
        entry.setdefault("variants", []).append(result)


def _canonical(result: Json) -> str:
    tidy = {k: " ".join(v.split()).removeprefix("./") if isinstance(v, str) else v for k, v in result.items()}
    return json.dumps(tidy, sort_keys=True)


def lines(joined: Joined) -> list[str]:
    """As JSON, one to a line, so that no text in a result can pass for anything else."""
    found = [json.dumps(each | {"from": each["from"][:3]}, ensure_ascii=False) for each in joined.found]
    return [joined.summary(), *(f"Gap: {one_line(gap, 600)}" for gap in joined.gaps), *found]


def with_refuted(joined: Joined) -> list[str]:
    """For a person. The tasks that build on the results are given only those that hold."""
    return [*lines(joined), *(f"Refuted: {describe_refuted(each)}" for each in joined.refutations)]


def describe_refuted(refutation: Json) -> str:
    result = json.dumps(refutation["result"], ensure_ascii=False)
    return f"{result}, from {refutation['from'][0]}. The verifier: {one_line(refutation['evidence'], 2000)}"


def glimpse(joined: Joined, size: int) -> list[str]:
    """The first results for a person, one to a line, in about `size` characters."""
    first = joined.found[: max(1, size // GLIMPSE_WIDTH)]
    values = (", ".join(map(str, each["result"].values())) for each in first)
    rest = len(joined.found) - len(first)
    shown = [one_line(text, max(GLIMPSE_WIDTH, size // len(first))) for text in values]
    return [*shown, f"and {rest} more"] if rest else shown


def numbered(store: Store, task: Task) -> list[str]:
    found = [f"{n}. {json.dumps(each, ensure_ascii=False)}" for n, each in enumerate(submitted(store, task), 1)]
    return [f"{count(len(found), 'result')}, not verified", *found]


def command(tasks: list[Task]) -> str:
    """The one that prints their results."""
    return f"harness results {' '.join(task.ref for task in tasks)}"


def page(every: list[str], number: int, tasks: list[Task]) -> str:
    return "\n".join(filter(None, paged(every, PAGE_SIZE, number, command(tasks))))
