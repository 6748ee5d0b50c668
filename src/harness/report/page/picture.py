"""Lay the task graph out from left to right, each task after all that it needs."""

from __future__ import annotations

from collections import defaultdict
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from harness.model.records import Task
from harness.report.lanes import simplified

ROOMY_TASKS = 30
MAX_ROWS = 20  # a fuller column of small boxes wraps
MARGIN = 2
Point = tuple[float, float]


class Size(NamedTuple):
    width: int
    height: int
    across: int  # between columns
    down: int


ROOMY, SMALL = Size(200, 50, 56, 14), Size(42, 18, 20, 4)


class Graph(NamedTuple):
    box: Size
    width: float
    height: float
    places: dict[str, Point]  # the top left corner of each task's box
    edges: list[str]  # SVG paths

    @property
    def roomy(self) -> bool:
        return self.box == ROOMY


def lay_out(tasks: list[Task]) -> Graph:
    box = ROOMY if len(tasks) <= ROOMY_TASKS else SMALL
    depth: dict[str, int] = {}
    tasks = simplified(tasks)
    for task in tasks:
        depth[task.id] = max((depth[need] + 1 for need in task.needs), default=0)
    routes = []
    for task in tasks:
        for need in task.needs:
            # A long edge takes a place in each column that it crosses, so that it passes behind no box.
            crossed = range(depth[need] + 1, depth[task.id]) if box == ROOMY else ()
            stops = {f"{need} at {column}": column for column in crossed}
            depth |= stops
            routes.append([need, *stops, task.id])
    places = _places(_columns(depth, routes), box)
    edges = [_path([places[name] for name in route], box) for route in routes]
    width, height = (max(place[axis] for place in places.values()) + box[axis] + MARGIN for axis in (0, 1))
    return Graph(box, width, height, {task.id: places[task.id] for task in tasks}, edges)


def _columns(depth: dict[str, int], routes: list[list[str]]) -> list[list[str]]:
    """Each box goes level with what leads to it, which undoes most crossings."""
    sources, layers = defaultdict(list), defaultdict(list)
    for source, target in (pair for route in routes for pair in pairwise(route)):
        sources[target].append(source)
    for name, column in depth.items():
        layers[column].append(name)
    level: dict[str, float] = {}
    columns = []
    for _, names in sorted(layers.items()):
        names.sort(key=lambda name: fmean([level[source] for source in sources[name]] or [0]))
        level |= {name: row - len(names) / 2 for row, name in enumerate(names)}
        columns += [names[start : start + MAX_ROWS] for start in range(0, len(names), MAX_ROWS)]
    return columns


def _places(columns: list[list[str]], box: Size) -> dict[str, Point]:
    tallest = max(map(len, columns))
    return {
        name: (
            MARGIN + number * (box.width + box.across),
            MARGIN + (row + (tallest - len(names)) / 2) * (box.height + box.down),
        )
        for number, names in enumerate(columns)
        for row, name in enumerate(names)
    }


def _path(stops: list[Point], box: Size) -> str:
    middle = box.height / 2
    parts: list[str] = []
    for (left, top), (right, bottom) in pairwise(stops):
        start, bend = left + box.width, (left + box.width + right) / 2
        parts.append(f"{'L' if parts else 'M'}{start:g} {top + middle:g}")
        parts.append(f"C{bend:g} {top + middle:g} {bend:g} {bottom + middle:g} {right:g} {bottom + middle:g}")
    return "".join(parts)
