"""Everything that the store knows of one mission, read once and arranged by task."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from harness.agents import budgets, spend
from harness.agents.spend import Spend
from harness.engine.state import clock, rounds
from harness.gates.report import Finding, Report
from harness.model.records import Agent, Mission, Round, Stage, Task, TaskState, achievement, merged_of
from harness.project import Project
from harness.system.store import Event


class Sighting(NamedTuple):
    """One finding, however many rounds repeated it. `finding` and `round` are from the last that did."""

    gate: str
    finding: Finding
    round: Round
    fate: str  # open, repaired, excused, or noted for a P2 that stands
    reviewed: bool  # a reviewer's judgement, rather than a program's result


@dataclass
class Story:
    task: Task
    spend: Spend
    rounds: list[Round] = field(default_factory=list)  # oldest first
    events: list[Event] = field(default_factory=list)
    agents: list[Agent] = field(default_factory=list)

    @cached_property
    def reports(self) -> list[list[Report]]:
        """Those of each round."""
        return [list(rounds.reports(self.task, round).values()) for round in self.rounds]

    @property
    def latest(self) -> list[Report]:
        return self.reports[-1] if self.rounds else []

    @cached_property
    def sightings(self) -> list[Sighting]:
        """Worst first."""
        found: dict[tuple[str, str], Sighting] = {}
        for round, reports in zip(self.rounds, self.reports, strict=True):
            judged = [report for report in reports if report.outcome == "judged"]
            # A gate that has not looked again has not seen a repair, unless the work passed without it.
            passed = round is self.rounds[-1] and self.task.state in (TaskState.APPROVED, TaskState.MERGED)
            for key, old in found.items():
                if old.fate == "open" and (passed or any(report.gate == old.gate for report in judged)):
                    found[key] = old._replace(fate="repaired")
            for report in judged:
                for each in report.findings:
                    fate = "excused" if each.excused else "open" if each.blocks or each.holds else "noted"
                    found[report.gate, each.id] = Sighting(report.gate, each, round, fate, is_review(report))
        return sorted(found.values(), key=lambda seen: (seen.fate != "open", seen.finding.severity))

    def of_kind(self, kind: str) -> list[Event]:
        return [event for event in self.events if event.kind == kind]

    @property
    def round_count(self) -> int:
        """A session that works on a loop itself submits no commit. Its rounds end in the acceptance commands."""
        return len(self.rounds) + len(self.of_kind("acceptance"))

    @property
    def notes(self) -> list[str]:
        return [event.data["text"] for event in self.of_kind("note")]

    @property
    def rejections(self) -> list[str]:
        """Why it went back to a worker each time, the latest last."""
        return [event.data["reason"] for event in self.of_kind("transition") if event.data["new"] == TaskState.REJECTED]

    @property
    def was_sent_back(self) -> bool:
        return any(event.data["decision"] == "send_back" for event in self.of_kind("approval"))


def is_review(report: Report) -> bool:
    return "confidence" in report.details or "criteria" in report.details


class History:
    def __init__(self, project: Project, mission: Mission) -> None:
        self.project, self.mission = project, mission
        store = project.store
        # Tasks are read first, so that a mission under way never has a task whose round is missing.
        tasks, spent = store.all(Task, mission.id), spend.by_task(store, mission.id)
        self.stories = {task.id: Story(task, spent.get(task.id, Spend())) for task in tasks}
        self.events, self.agents = store.events(mission.id), store.all(Agent, mission.id)
        self.spend = spend.of_mission(store, mission.id)
        for round in store.all(Round, mission.id):
            if story := self.stories.get(round.id.rpartition("#")[0]):
                story.rounds.append(round)
        for event in self.events:
            if event.task in self.stories:
                self.stories[event.task].events.append(event)
        for agent in self.agents:
            if agent.task in self.stories:
                self.stories[agent.task].agents.append(agent)

    def of_kind(self, kind: str) -> list[Event]:
        return [event for event in self.events if event.kind == kind]

    @property
    def built(self) -> list[Story]:
        """Without the stages, such as a milestone, which only judge what other tasks built."""
        return [story for story in self.stories.values() if not story.task.is_stage]

    @property
    def begun(self) -> bool:
        return bool(self.agents) or any(story.round_count for story in self.stories.values())

    @property
    def merged(self) -> list[Story]:
        return [story for story in self.stories.values() if story.task.is_merged]

    @property
    def tally(self) -> str:
        return merged_of([story.task for story in self.stories.values()])

    @property
    def achievement(self) -> str:
        return achievement(self.mission, [story.task for story in self.stories.values()])

    @property
    def destination(self) -> str:
        """The branch that holds the work. A mission's own is deleted once it has been delivered."""
        delivered = any(story.task.stage == Stage.DELIVERY and story.task.merged for story in self.stories.values())
        return self.project.config.branch if delivered else self.mission.target

    @cached_property
    def period(self) -> clock.Span:
        return clock.period(self.mission, self.events, time.time())

    @property
    def seconds(self) -> float:
        return self.period.end - self.period.start

    @property
    def gate_seconds(self) -> float:
        """For how long at least one gate was running."""
        return clock.length(clock.gate_spans(self.events))

    @cached_property
    def waits(self) -> list[clock.Wait]:
        return clock.waits(self.mission, self.events, self.period)

    @property
    def waited_seconds(self) -> float:
        return clock.length(wait.span for wait in self.waits)

    @property
    def caps(self) -> dict[str, float]:
        found = budgets.caps(self.project.config, budgets.account(self.project.store, self.mission.id))
        return {name: found[name] for name in (budgets.OWN_CAPS if self.mission.is_loop else budgets.CAPS)}

    @property
    def is_over(self) -> bool:
        return not self.mission.is_open

    @cached_property
    def changed(self) -> dict[str, list[str]]:
        """The paths that each task changes, from one call of git."""
        pairs = {}
        for name, story in self.stories.items():
            if story.task.merged:
                pairs[name] = story.task.merged
            elif story.rounds and story.rounds[-1].head:
                pairs[name] = f"{story.rounds[-1].head} {story.rounds[-1].base}"
        by_commit = self.project.repo.changed_by(list(pairs.values()))
        return {name: by_commit[pairs[name]] if name in pairs else [] for name in self.stories}


def of_every_mission(project: Project) -> list[History]:
    return [History(project, mission) for mission in project.store.all(Mission)]
