"""Turn the open issues of a Beads export into a plan, keeping the order that Beads would keep."""

from __future__ import annotations

import re
from collections import defaultdict
from datetime import datetime, timezone

from harness.system.errors import BadInput
from harness.system.reach import reachable
from harness.system.record import Json
from harness.system.text import one_line
from harness.workflows.beads.issues import deferred_until

CLOSED = ("closed", "done", "tombstone")
_OPEN = ("open", "in_progress", "hooked", "blocked")
_NOT_WORK = ("message", "event", "gate", "agent", "role", "rig", "convoy", "merge-request", "decision")
_CONTAINERS = ("epic", "molecule", "milestone")
KINDS = {"bug": "fix", "chore": "chore", "docs": "docs", "test": "chore", "refactor": "refactor"}
_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s*)?")


def to_plan(issues: dict[str, Json], name: str) -> tuple[Json, list[str]]:
    """The plan, and a note on each kind of thing that was left out of it."""
    graph = _Graph({key: issue for key, issue in issues.items() if issue.get("status") not in CLOSED}, issues)
    needs = {key: graph.needs(key) for key in graph.live if not graph.is_container(key)}
    left_out = {key: why for key in needs if (why := graph.objection(key, needs[key]))}
    followers = defaultdict(list)
    for key, wanted in needs.items():
        for need in wanted:
            followers[need].append(key)
    for key in reachable(left_out, lambda need: followers[need]):
        left_out.setdefault(key, "waiting for an issue that was left out")
    chosen = sorted((key for key in needs if key not in left_out), key=lambda key: _priority(issues[key]))
    reasons = defaultdict(list)
    for key in graph.live:
        if key in left_out or key not in needs:
            reasons[left_out.get(key, "epics, which their tasks stand for")].append(key)
    notes = [f"Left out as {why}: {one_line(', '.join(keys))}" for why, keys in reasons.items()]
    if graph.dangling:
        notes.append(f"Taken as done, since the export lacks them: {one_line(', '.join(sorted(graph.dangling)))}")
    if not chosen:
        raise BadInput("\n".join([f"{name} has no open issue that can be built.", *notes]))
    tasks = [_task(issues[key], needs[key], [issues[above] for above in graph.above(key)]) for key in chosen]
    return {"title": "Open issues from Beads", "tasks": tasks}, notes


class _Graph:
    def __init__(self, live: dict[str, Json], every: dict[str, Json]) -> None:
        self.live, self.every = live, every
        self.dangling: set[str] = set()
        self.children = defaultdict(list)
        for key in every:
            for parent in self.edges(key, "parent-child"):
                self.children[parent].append(key)

    def edges(self, key: str, *types: str) -> list[str]:
        edges = self.every[key].get("dependencies") or []
        return [edge["depends_on_id"] for edge in edges if (edge.get("type") or "blocks") in types]

    def above(self, key: str) -> list[str]:
        """Its parent, and theirs."""
        return reachable([key], lambda each: [up for up in self.edges(each, "parent-child") if up in self.every])[1:]

    def parts(self, key: str) -> list[str]:
        """What an issue is made of. Some teams give an epic its tasks as blockers rather than as children."""
        if self.children[key] or self.every[key].get("issue_type") not in _CONTAINERS:
            return self.children[key]
        blockers = [other for other in self.edges(key, "blocks") if other in self.every]
        return [other for other in blockers if self.every[other].get("issue_type") not in _CONTAINERS]

    def is_container(self, key: str) -> bool:
        return self.every[key].get("issue_type") in _CONTAINERS and bool(self.parts(key))

    def below(self, key: str) -> list[str]:
        return reachable([key], self.parts)[1:]

    def needs(self, key: str) -> list[str]:
        """A child waits for whatever blocks its parent, and to wait for an epic is to wait for all that is in it."""
        above = self.above(key)
        blockers = self.edges(key, "blocks", "waits-for")
        for parent in (parent for parent in above if parent in self.live):
            if inherited := self.edges(parent, "blocks", "waits-for"):
                family = set(self.below(parent))
                blockers += [other for other in inherited if other not in family]
        self.dangling |= {other for other in blockers if other not in self.every}
        found = [part for part in self.below(key) if key not in self.edges(part, "blocks")]
        for other in (other for other in blockers if other in self.live):
            # Many exports also have a child blocked by its own epic, which could never close.
            if other not in above:
                found += [other, *self.below(other)]
            elif not self.is_container(other):
                found.append(other)
        return [
            each for each in dict.fromkeys(found) if each != key and each in self.live and not self.is_container(each)
        ]

    def objection(self, key: str, needs: list[str]) -> str:
        issue = self.every[key]
        status = issue.get("status") or "open"
        if issue.get("issue_type") in _NOT_WORK or any(map(issue.get, ("ephemeral", "is_template", "pinned"))):
            return "not work to build"
        if status not in _OPEN or (status == "blocked" and not needs):
            return one_line(status, 40)
        if any(_is_deferred(self.every[each]) for each in (key, *self.above(key))):
            return "deferred"
        return "needed only if another issue fails" if self.edges(key, "conditional-blocks") else ""


def _is_deferred(issue: Json) -> bool:
    until = deferred_until(issue)
    return issue.get("status") == "deferred" or (until is not None and until > datetime.now(timezone.utc))


def _priority(issue: Json) -> int:
    return 2 if issue.get("priority") is None else int(issue["priority"])


def _task(issue: Json, needs: list[str], above: list[Json]) -> Json:
    texts = [
        issue.get("description"),
        *(issue.get(key) and f"{key.title()}:\n{issue[key]}" for key in ("design", "notes")),
    ]
    texts += [f"Part of: {parent.get('title')}\n{parent.get('description') or ''}".strip() for parent in above[:1]]
    task = {
        "id": issue["id"],
        "title": one_line(issue.get("title") or "", 500) or issue["id"],
        "description": "\n\n".join(filter(None, texts)),
        "kind": KINDS.get(issue.get("issue_type") or ""),
        "needs": needs,
        "criteria": _criteria(issue.get("acceptance_criteria") or ""),
    }
    return {key: value for key, value in task.items() if value}


def _criteria(text: str) -> list[str]:
    """One for each list item, with the lines that continue it, or one for each line where there is no list."""
    lines = [line for line in text.splitlines() if line.strip()]
    is_list = any(map(_MARKER.match, lines))
    found: list[str] = []
    for line in lines:
        if marker := _MARKER.match(line):
            found.append(line[marker.end() :].strip())
        elif is_list and found and line[0].isspace():
            found[-1] += f" {line.strip()}"
        elif not (is_list and line.startswith("#")):
            found.append(line.strip())
    return list(filter(None, found))
