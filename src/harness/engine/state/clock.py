"""A mission's time, worked out from its events: how long it took, how long gates ran, and when it waited."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from harness.model.records import Mission, MissionState, TaskState
from harness.system.store import Event, Store

GATES_RAN = "gates_ran"
IDLE_SECONDS = 60  # a shorter silence is one step handing over to the next
IDLE = "No agent and no gate was at work."


class Span(NamedTuple):
    start: float
    end: float


class Wait(NamedTuple):
    start: float
    seconds: float | None  # None for a dialog, whose answer no hook hears
    task: str
    reason: str
    is_over: bool = True

    @property
    def span(self) -> Span:
        return Span(self.start, self.start + (self.seconds or 0))


@contextmanager
def in_gates(store: Store, mission_id: str, task_id: str) -> Iterator[None]:
    """Count the block as time in gates."""
    began = time.monotonic()
    yield
    store.log(GATES_RAN, mission_id, task_id, seconds=round(time.monotonic() - began, 3))


def merged(spans: Iterable[Span]) -> list[Span]:
    """The same moments, in order and with none of them twice."""
    found: list[Span] = []
    for span in sorted(spans):
        if found and span.start <= found[-1].end:
            found[-1] = Span(found[-1].start, max(found[-1].end, span.end))
        else:
            found.append(span)
    return found


def length(spans: Iterable[Span]) -> float:
    return float(sum(span.end - span.start for span in merged(spans)))


def period(mission: Mission, events: list[Event], now: float) -> Span:
    """From its approval to its end, or to `now` while it is open."""
    start = next((event.at for event in events if _begins(event)), None)
    if start is None:
        return Span(mission.created, mission.created)
    moves = [event.at for event in events if event.kind == "mission"]
    return Span(start, max(start, now if mission.is_open else max(moves, default=events[-1].at)))


def _begins(event: Event) -> bool:
    if event.kind == "mission":
        return bool(event.data["new"] == MissionState.RUNNING)
    return event.kind in ("agent_started", "submitted")


def gate_spans(events: list[Event]) -> list[Span]:
    """When gates ran: in a worker's own check, on what it submitted, and at the door."""
    kinds = [GATES_RAN, "door", "acceptance"]
    if not any(event.kind == GATES_RAN for event in events):
        kinds.append("report")  # all that 0.1.0 timed
    return [Span(event.at - event.data.get("seconds", 0), event.at) for event in events if event.kind in kinds]


def waits(mission: Mission, events: list[Event], whole: Span) -> list[Wait]:
    """Every time that the mission or one of its tasks stood still, oldest first."""
    events = [event for event in events if whole.start <= event.at <= whole.end]
    found = []
    for number, event in enumerate(events):
        if event.kind == "dialog":
            found.append(Wait(event.at, None, "", f"Claude Code asked about: {event.data['call']}"))
        elif event.kind == "backed_off":
            seconds = event.data["seconds"]
            found.append(Wait(event.at - seconds, seconds, "", "The model's API failed, and got time to recover."))
        elif reason := _why_it_waits(event):
            ended = next((later.at for later in events[number + 1 :] if _ends(event, later)), None)
            if ended is not None:
                found.append(Wait(event.at, ended - event.at, event.task, reason))
            elif mission.is_open or (event.kind != "mission" and event.data.get("new") != TaskState.FAILED):
                # A failure that nobody took up again is how the mission ended, and no wait.
                found.append(Wait(event.at, whole.end - event.at, event.task, reason, is_over=not mission.is_open))
    if mission.is_plan:  # otherwise the session does the work, which leaves no event
        found += _silences(events, found, whole)
    return sorted(found, key=lambda wait: wait.start)


def _why_it_waits(event: Event) -> str:
    data = event.data
    if event.kind == "transition" and data["new"] in (TaskState.HELD, TaskState.FAILED):
        return f"{data['new'].capitalize()}. {data['reason']}"
    if event.kind == "mission" and data["new"] != MissionState.RUNNING:
        return f"{data['new'].replace('_', ' ').capitalize()}. {data['reason']}".strip()
    if event.kind == "stalled":
        return f"Nothing was driving it. {data['reason']}"
    if event.kind == "amendment" and data.get("waits"):
        return "An amendment needed approval."
    if event.kind == "action" and data["state"] == "requested":
        return f"An outside action needed approval: {data['what']}"
    return ""


def _ends(wait: Event, later: Event) -> bool:
    if wait.kind == "stalled":
        return later.kind in ("stalled", "resumed", "mission", "agent_started", GATES_RAN)
    if wait.kind == "amendment":
        return later.kind == "amendment" or (later.kind == "approval" and not later.task)
    return (later.kind, later.task, later.data.get("key")) == (wait.kind, wait.task, wait.data.get("key"))


def _silences(events: list[Event], known: list[Wait], whole: Span) -> list[Wait]:
    """Long gaps that nothing explains, as when `harness run` was interrupted and started again later."""
    ends = {event.data["agent"]: event.at for event in events if event.kind == "agent_ended"}
    spans = [Span(each.at, ends.get(each.data["agent"], math.inf)) for each in events if each.kind == "agent_started"]
    spans += [*gate_spans(events), *(wait.span for wait in known), *(Span(event.at, event.at) for event in events)]
    found, last = [], whole.start
    for span in merged(spans):
        if span.start - last >= IDLE_SECONDS:
            found.append(Wait(last, span.start - last, "", IDLE))
        last = span.end
    return found
