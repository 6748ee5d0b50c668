"""Where each task's time went."""

from __future__ import annotations

from typing import NamedTuple

from harness.engine.state.history import History
from harness.report import figures

PHASES = {
    "claimed": "building",
    "in_progress": "building",
    "submitted": "gates",
    "checking": "gates",
    "in_review": "review",
    "approved": "door",
    "held": "held",
}
_SETBACKS = ("rejected", "failed")


class Bar(NamedTuple):
    phase: str  # or "setback", which takes no time
    left: float  # percentages of the mission's time
    width: float
    label: str


class Timeline(NamedTuple):
    rows: dict[str, list[Bar]]  # in the order in which the tasks began
    ticks: list[str]

    @property
    def phases(self) -> set[str]:
        return {bar.phase for bars in self.rows.values() for bar in bars}


def lay_out(history: History) -> Timeline:
    start, end = history.period
    if not history.is_over:  # or a night's wait for an answer would leave no room for the work
        end = max([start, *(event.at for event in history.events)])
    whole = end - start or 1.0

    def share(seconds: float) -> float:
        return round(100 * max(0.0, seconds) / whole, 2)

    rows = {}
    for name, story in history.stories.items():
        spans: list[tuple[str, float]] = []
        marks = []
        for event in story.of_kind("transition"):
            phase = PHASES.get(event.data["new"], "")
            if not spans or spans[-1][0] != phase:
                spans.append((phase, event.at))
            if event.data["new"] in _SETBACKS:
                marks.append(Bar("setback", share(event.at - start), 0, event.data["reason"]))
        ends = [*(at for _, at in spans[1:]), end]
        bars = [
            Bar(phase, share(at - start), share(until - at), f"{phase}, {figures.duration(until - at)}")
            for (phase, at), until in zip(spans, ends, strict=False)
            if phase
        ]
        if bars:
            rows[name] = bars + marks
    ticks = ["0", *(figures.duration(whole * quarter / 4) for quarter in range(1, 5))]
    return Timeline(dict(sorted(rows.items(), key=lambda row: row[1][0].left)), ticks)
