"""What the page says of each task, within a size that a browser opens at once."""

from __future__ import annotations

import base64
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from harness.engine.judging import flags
from harness.engine.judging.flags import Flag
from harness.engine.state import criteria
from harness.engine.state.history import History, Sighting, Story
from harness.model.decisions import Decision
from harness.model.records import Task, TaskState, task_state_in_words
from harness.model.spec import Criterion
from harness.report.page import diffs
from harness.system.record import Json
from harness.system.secrets.masking import mask

# For the whole page. The flagged tasks draw on these first.
DIFF_LINES = 30_000
PICTURE_BYTES = 15_000_000
EXCERPTS = 200
TASK_DIFF_LINES = 1500
MAX_FLAGS = 30
MAX_FINAL_SHOTS = 24


class Shot(NamedTuple):
    caption: str
    verdict: str
    source: Markup  # empty if the picture is gone or left out


@dataclass
class Card:
    story: Story
    anchor: str
    state: str  # in words
    flags: list[tuple[Flag, list[diffs.Row]]]  # each with the code that it is about
    more_flags: int
    others: list[Sighting]  # the findings that raise no flag
    wait: Decision | None
    files: list[diffs.File] | None  # None where git no longer has the commits
    shots: list[Shot]
    criteria: dict[str, Criterion]

    @property
    def task(self) -> Task:
        return self.story.task

    @property
    def tone(self) -> str:
        if self.task.is_merged:
            return "warn" if self.flags else "good"
        tones = {"held": "ask", "failed": "bad", "blocked": "idle", "dropped": "idle", "waiting": "idle"}
        return tones.get(self.task.state, "busy")


def grouped(history: History, waits: list[Decision], maker: Maker) -> dict[str, list[Card]]:
    answers = {wait.task: wait for wait in waits}
    anchors = {name: f"task-{number}" for number, name in enumerate(history.stories, 1)}
    raised = flags.by_task(history)
    stories: dict[str, list[Story]] = {"waiting": [], "flagged": [], "cleared": [], "unfinished": []}
    for name, story in history.stories.items():
        flagged = raised[name] and story.task.state != TaskState.BLOCKED
        rest = "cleared" if story.task.is_merged else "unfinished"
        stories["waiting" if name in answers else "flagged" if flagged else rest].append(story)
    stories["flagged"].sort(key=lambda story: raised[story.task.id][0].rank)
    return {
        group: [
            maker.card(each, anchors[each.task.id], raised[each.task.id], answers.get(each.task.id)) for each in own
        ]
        for group, own in stories.items()
    }


class Maker:
    """Makes the parts of one page, which share its limits."""

    def __init__(self, history: History) -> None:
        self.mission = history.mission
        self.repo, self.store = history.project.repo, history.project.store
        self.lines, self.bytes, self.excerpts = DIFF_LINES, PICTURE_BYTES, EXCERPTS

    def card(self, story: Story, anchor: str, raised: list[Flag], wait: Decision | None) -> Card:
        files = diffs.of_task(self.repo, story, min(self.lines, TASK_DIFF_LINES))
        self.lines -= sum(len(file.rows) for file in files or [])
        # The card's own heading says what state it is in, and why.
        raised = [flag for flag in raised if flag.label != story.task.state]
        flagged = {id(flag.sighting) for flag in raised}
        return Card(
            story,
            anchor,
            task_state_in_words(self.mission, story.task),
            [(flag, self._excerpt(story, flag.sighting)) for flag in raised[:MAX_FLAGS]],
            len(raised[MAX_FLAGS:]),
            [seen for seen in story.sightings if id(seen) not in flagged],
            wait,
            files,
            self._shots(story),
            criteria.named(self.store, story.task),
        )

    def final_shots(self, runs: list[Json]) -> list[Shot]:
        return [
            Shot(f"{run['id']} on {run['device']}", run["verdict"], self._embedded(Path(run["screenshot"])))
            for run in runs[:MAX_FINAL_SHOTS]
        ]

    def _excerpt(self, story: Story, seen: Sighting | None) -> list[diffs.Row]:
        """The lines that the finding names, and what became of them if it was repaired."""
        if not (seen and seen.finding.line and self.excerpts):
            return []
        self.excerpts -= 1
        judged, last = (each.head or each.commit for each in (seen.round, story.rounds[-1]))
        if seen.fate == "repaired" and (rows := diffs.repair(self.repo, judged, last, seen.finding)):
            return rows
        text = self.repo.read(judged, seen.finding.file)
        return diffs.excerpt(seen.finding.file, mask(text or ""), seen.finding.line)

    def _shots(self, story: Story) -> list[Shot]:
        """Every picture of the latest round, and the failures of earlier ones."""
        shots = []
        for number, reports in reversed(list(enumerate(story.reports, 1))):
            for run in (run for report in reports for run in report.details.get("scenarios", [])):
                latest = number == len(story.reports)
                if run["screenshot"] and (latest or run["verdict"] == "failed"):
                    caption = f"{run['id']} on {run['device']}" + ("" if latest else f", round {number}")
                    path = Path(run["screenshot"])
                    shots.append(Shot(caption, run["verdict"], self._embedded(path)))
                    if run["verdict"] == "drifted" and (marked := path.with_suffix(".diff.png")).exists():
                        shots.append(Shot(f"{caption}: changes in red", "drifted", self._embedded(marked)))
        return shots

    def _embedded(self, path: Path) -> Markup:
        """Only harness's own pictures, since the page may be sent to others."""
        own = path.resolve().is_relative_to(self.repo.state.resolve()) and path.suffix == ".png"
        if not own or not path.is_file() or path.stat().st_size > self.bytes:
            return Markup()
        self.bytes -= path.stat().st_size
        return Markup("data:image/png;base64,") + base64.b64encode(path.read_bytes()).decode()
