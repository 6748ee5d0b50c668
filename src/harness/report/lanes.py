"""The task graph for a terminal: one row a task, with lines down the left as in `git log --graph`."""

from __future__ import annotations

import heapq
from collections import defaultdict
from dataclasses import replace
from functools import reduce
from operator import or_

from harness.model.records import Task

MAX_LANES = 7
NODE = "*"


def in_order(tasks: list[Task]) -> list[Task]:
    """The plan's order, but each task after what it needs."""
    place = {task.id: number for number, task in enumerate(tasks)}
    unmet = [len(task.needs) for task in tasks]
    followers = defaultdict(list)
    for number, task in enumerate(tasks):
        for need in task.needs:
            followers[place[need]].append(number)
    free, found = [number for number, left in enumerate(unmet) if not left], []
    while free:
        found.append(tasks[number := heapq.heappop(free)])
        for follower in followers[number]:
            unmet[follower] -= 1
            if not unmet[follower]:
                heapq.heappush(free, follower)
    return found


def simplified(tasks: list[Task]) -> list[Task]:
    """In order, and without the needs that other needs imply, whose lines would only hide the shape."""
    ordered = in_order(tasks)
    bit = {task.id: 1 << number for number, task in enumerate(ordered)}
    above: dict[str, int] = {}
    found = []
    for task in ordered:
        implied = reduce(or_, (above[need] for need in task.needs), 0)
        above[task.id] = reduce(or_, (bit[need] for need in task.needs), implied)
        found.append(replace(task, needs=[need for need in task.needs if not bit[need] & implied]))
    return found


def draw(tasks: list[Task]) -> dict[str, tuple[str, str]] | None:
    """For each task, its row and the filler for any line below it. None where it would be too wide to follow.

    A lane carries one task down to the last that needs it. A task joins the lanes of its needs on its own row.
    """
    last_use = {need: task.id for task in tasks for need in task.needs}
    lanes: list[str] = []
    rows = {}
    for task in tasks:
        joined = {lanes.index(need) for need in task.needs}
        lanes = ["" if last_use.get(name) == task.id else name for name in lanes]
        free = [lane for lane, name in enumerate(lanes) if not name]
        own = next((lane for lane in free if lane in joined), free[0] if free else len(lanes))
        if own == len(lanes):
            lanes.append("")
        if len(lanes) > MAX_LANES:
            return None
        lanes[own] = task.id if task.id in last_use else ""
        filler = "".join("│ " if name else "  " for name in lanes)
        rows[task.id] = (_row(lanes, joined, own), filler)
    width = 2 * len(lanes)
    return {name: (row.ljust(width), filler.ljust(width)) for name, (row, filler) in rows.items()}


def _row(lanes: list[str], joined: set[int], own: int) -> str:
    left, right = min({own, *joined}), max({own, *joined})
    cells = []
    for lane, name in enumerate(lanes):
        if lane == own:
            cell = NODE
        elif lane in joined:
            ending, continuing = ("╰", "├") if lane == left else ("╯", "┤") if lane == right else ("┴", "┼")
            cell = continuing if name else ending
        else:
            cell = "│" if name else "─" if left < lane < right else " "
        cells.append(cell + ("─" if left <= lane < right else " "))
    return "".join(cells)
