"""What can be seen in a plan before it runs: its order, where its tasks may collide, and what it leaves out."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from graphlib import TopologicalSorter

from harness.engine.building.collisions.merging import is_mechanical
from harness.knowledge.pages import committed_pages
from harness.knowledge.path_index import PathIndex
from harness.model.records import Task
from harness.project import Project
from harness.system import reach
from harness.system.globs import matching
from harness.system.record import Json
from harness.system.text import one_line
from harness.workflows.evaluation import terms

_WILD = re.compile(r"\*+|\?|\[[^\]]*\]")
# Every task adds its own tests, so sharing the folder that holds them is no collision.
_TEST_FOLDER = re.compile(r"(.*/)?(tests?|specs?|__tests__|e2e|scenarios)(/\*\*?|/)?")


def waves(tasks: list[Task]) -> list[list[str]]:
    """The tasks in each wave need only those of earlier waves."""
    return reach.waves({task.id: task.needs for task in tasks})


def warnings(project: Project, plan: Json, tasks: list[Task]) -> list[str]:
    """`tasks` are those still to be built, and may need others that are not among them."""
    tip = project.config.tip(project.repo)
    files = project.repo.files(tip)
    found = []
    covered = {number for entry in plan["tasks"] for number in entry.get("covers", [])}
    if uncovered := [number for number in terms.agreed(plan) if number not in covered]:
        found.append(f"No task `covers` these criteria of the contract: {', '.join(uncovered)}.")
    if strangers := _unknown_ground(project, tip, tasks, files):
        found.append(
            f"No knowledge-base entry names the code that {_some(strangers)} would change, so workers know least "
            "there. You may prefer to make that change with /harness:iterate first."
        )
    return found + [
        f"{_some(names)} may run at the same time, and share {place}. Order them with `needs`, or give each the same "
        "`lock: NAME`."
        for place, names in overlaps(tasks, files)
        if not is_mechanical([place])  # harness merges manifests and lock files by itself
    ]


def overlaps(tasks: list[Task], files: list[str]) -> list[tuple[str, list[str]]]:
    """Each place that tasks name which nothing keeps apart, with those tasks."""
    owners: dict[str, int] = defaultdict(int)  # a set of tasks is one bit for each, since a plan may have thousands
    for number, task in enumerate(tasks):
        for pattern in task.spec.paths:
            if not task.read_only and not pattern.startswith("!") and not _TEST_FOLDER.fullmatch(pattern):
                owners[pattern.removeprefix("./").strip("/")] |= 1 << number
    # A pattern also stands for files that do not exist yet, so it counts as the name of one.
    samples = {_WILD.sub("x", pattern): pattern for pattern in owners}
    names = sorted({*files, *samples})
    sharing: dict[str, int] = defaultdict(int)
    for pattern, members in owners.items():
        for name in _named(pattern, names):
            sharing[name] |= members
    places: dict[int, str] = {}
    for name in sorted(sharing, key=lambda name: name not in samples):
        if sharing[name].bit_count() > 1:
            places.setdefault(sharing[name], samples.get(name, name))
    apart = kept_apart(tasks) if places else []
    found: dict[tuple[str, ...], str] = {}
    for members, place in places.items():
        if rivals := tuple(tasks[number].id for number in _numbers(members) if members & ~apart[number]):
            found.setdefault(rivals, place)
    return [(place, list(rivals)) for rivals, place in found.items()]


def _named(pattern: str, names: list[str]) -> list[str]:
    """Those of the sorted `names` that the pattern covers."""
    start = _WILD.split(pattern)[0]
    near = names[bisect_left(names, start) : bisect_left(names, start + "\U0010ffff")]
    if start == pattern:
        return [name for name in near if name == pattern or name.startswith(f"{pattern}/")]
    return matching([pattern], near)


def kept_apart(tasks: list[Task]) -> list[int]:
    """For each task, those that never run beside it: itself, all before and after it, and those with its lock."""
    number = {task.id: place for place, task in enumerate(tasks)}
    needs = {place: [number[need] for need in task.needs if need in number] for place, task in enumerate(tasks)}
    order = list(TopologicalSorter(needs).static_order())
    before, after = [1 << place for place in needs], [0] * len(tasks)
    for place in order:
        for need in needs[place]:
            before[place] |= before[need]
    for place in reversed(order):
        for need in needs[place]:
            after[need] |= after[place] | 1 << place
    locks: dict[str, int] = defaultdict(int)
    for place, task in enumerate(tasks):
        if task.spec.lock:
            locks[task.spec.lock] |= 1 << place
    return [before[place] | after[place] | locks[task.spec.lock] for place, task in enumerate(tasks)]


def _numbers(members: int) -> list[int]:
    digits = f"{members:b}"[::-1]
    return [match.start() for match in re.finditer("1", digits)]


def _unknown_ground(project: Project, tip: str, tasks: list[Task], files: list[str]) -> list[str]:
    """Tasks that change existing code, none of which an entry covers. A repository with no entries hears nothing."""
    entries = [page for page in committed_pages(project.repo, tip)[0] if page.paths and not page.is_rule]
    index, names = PathIndex(files), sorted(files)
    known = set[str]().union(*(index.matching(page.paths) for page in entries))
    strangers = []
    for task in tasks if entries else []:
        patterns = [each.removeprefix("./").strip("/") for each in task.spec.paths]
        touched = [name for each in patterns if not _TEST_FOLDER.fullmatch(each) for name in _named(each, names)]
        if touched and known.isdisjoint(touched) and task.spec.kind != "docs" and not task.read_only:
            strangers.append(task.id)
    return strangers


def _some(names: list[str]) -> str:
    return one_line(", ".join(names[:8])) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
