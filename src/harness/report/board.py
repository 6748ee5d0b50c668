"""A mission as lines of styled text, for `status`."""

from __future__ import annotations

import json
import os
import re
import shlex
import textwrap
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from rich.cells import cell_len, chop_cells

from harness.agents import budgets
from harness.engine.judging import flags, late_faults
from harness.engine.judging.flags import Flag
from harness.engine.scheduling import remaining, schedule, waiting
from harness.engine.scheduling.notify import Notified
from harness.engine.state import lookup
from harness.engine.state.history import History, Story
from harness.engine.steering import checkpoint, control
from harness.learning import audits, record
from harness.model import decisions
from harness.model.decisions import Decision
from harness.model.records import (
    STARTABLE,
    UNDER_WAY,
    Mission,
    MissionState,
    Task,
    TaskState,
    progress,
    task_state_in_words,
)
from harness.model.severity import Severity
from harness.model.transitions import repairs_left
from harness.project import Project
from harness.report import app, figures, first_tries, lanes
from harness.system.text import count, one_line
from harness.workflows.loops import afterwards

Line = list[tuple[str, str]]  # pieces of text, each with a style of rich's
WIDTH = 80
MAX_SERIOUS = 5
MAX_WAITS = 3
NOTE_SIZE = 4000
MAX_NAME = 32  # a longer id gets a line of its own
_LOOKS = {
    "merged": ("●", "green"),
    "held": ("◆", "bold yellow"),
    "failed": ("✗", "bold red"),
    "blocked": ("○", "red"),
    "dropped": ("○", "dim"),
    "waiting": ("○", "dim"),
    "ready": ("○", ""),
}
_UNDER_WAY = ("◐", "cyan")


class Screen(NamedTuple):
    width: int = WIDTH
    graphic: bool = False  # a terminal, where lines can draw the graph
    height: int = 0  # where it cannot scroll


def lines(history: History, screen: Screen) -> list[Line]:
    """The board of a mission. What waits for a person comes last, where the eye is when the command ends."""
    raised = flags.by_task(history)
    head, foot = _head(history, screen.width), _foot(history, screen.width)
    if not screen.height:
        head += _most_serious(history, raised, screen.width)
        foot = [*_how_it_went(history, screen.width), *foot]
    tasks = lanes.simplified([story.task for story in history.stories.values()])
    stories = [history.stories[task.id] for task in tasks]
    graph = lanes.draw(tasks) if screen.graphic else None
    rows = _rows(history, stories, raised, screen, graph)
    room = max(screen.height - len(head) - len(foot) - 1, 5)
    if screen.height and len(rows) > room:
        quiet = {"waiting": 1, "ready": 1, "blocked": 2, "merged": 3, "dropped": 3}
        stories.sort(key=lambda story: quiet.get(story.task.state, 0))
        states = Counter(task_state_in_words(history.mission, story.task) for story in stories)
        rest = f"  ... in all: {', '.join(f'{number} {state}' for state, number in states.items())}"
        rows = [*_rows(history, stories[:room], raised, screen, None)[: room - 1], [(rest, "dim")]]
    return [*head, *rows, *foot]


def _head(history: History, width: int) -> list[Line]:
    mission = history.mission
    facts = [_state(history), progress(mission, [story.task for story in history.stories.values()])]
    facts += [figures.duration(history.seconds)] if history.begun else []
    facts += [figures.cost(history.spend) or "cost unknown"] if history.begun else []
    title = one_line(f"{mission.id}: {mission.title}", width)
    caps = "" if history.is_over else f"Caps: {', '.join(budgets.amount(*cap) for cap in history.caps.items())}."
    state = _wrapped(f"{', '.join(facts)}. {mission.reason}", width)
    return [[(title, "bold")], *state, *_wrapped(caps, width, "dim"), []]


def _state(history: History) -> str:
    states = {story.task.state for story in history.stories.values()}
    if history.mission.is_running and TaskState.HELD in states and states.isdisjoint((*STARTABLE, *UNDER_WAY)):
        return "waiting for you"
    return history.mission.state_in_words


def _most_serious(history: History, raised: dict[str, list[Flag]], width: int) -> list[Line]:
    """What was found in work that merged, in full. What did not merge is asked about at the foot."""
    worst = [(story.task.id, flag) for story in history.merged for flag in raised[story.task.id]]
    # What an evaluator found is told once, of the task that it was traced to.
    traced = {flag.text for _, flag in worst if flag.label == late_faults.BROKEN}
    worst = [
        (name, flag)
        for name, flag in worst
        if not flag.label.endswith("repaired")
        or not any(text.startswith(late_faults.EVALUATOR_FOUND + flag.text) for text in traced)
    ]
    if not worst or not history.mission.has_plan:
        return []
    worst.sort(key=lambda pair: pair[1].rank)
    found: list[Line] = [[("Flagged, the most serious first", "bold yellow")]]
    for name, flag in worst[:MAX_SERIOUS]:
        excuse = flag.sighting.finding.excused if flag.sighting else ""
        why = f" ({one_line(excuse)})" if excuse else ""
        found += _item(f"{name} {flag.label}: {one_line(flag.text, 400)}{why}", width)
    if rest := len(worst[MAX_SERIOUS:]):
        found.append([(f"  And {rest} more: harness report {history.mission.id} --open", "dim")])
    return [*found, []]


def _how_it_went(history: History, width: int) -> list[Line]:
    if not history.mission.is_plan or not history.begun:
        return []
    tally = first_tries.tally(history)
    found = _wrapped(tally.describe(), width) if tally.judged else []
    if waits := history.waits:
        total = f"It waited {count(len(waits), 'time')}, {figures.duration(history.waited_seconds)} in all."
        longest = sorted((wait for wait in waits if wait.is_over), key=lambda wait: -(wait.seconds or 0))
        found += _wrapped(f"{total} Every wait: harness receipt {history.mission.id}", width)
        for wait in longest[:MAX_WAITS]:
            found += _item(f"{wait.task or 'mission'}, {figures.waited(wait)}: {one_line(wait.reason)}", width)
    return [[], *found] if found else []


def _rows(
    history: History,
    stories: list[Story],
    raised: dict[str, list[Flag]],
    screen: Screen,
    graph: dict[str, tuple[str, str]] | None,
) -> list[Line]:
    names = max((len(story.task.id) for story in stories if len(story.task.id) <= MAX_NAME), default=0)
    words = {story.task.id: task_state_in_words(history.mission, story.task) for story in stories}
    states = max(map(len, words.values()), default=0)
    rows: list[Line] = []
    for story in stories:
        task = story.task
        mark, style = _LOOKS.get(task.state, _UNDER_WAY)
        row, filler = graph[task.id] if graph else (f"{lanes.NODE} " if screen.graphic else "  ", "  ")
        before, node, after = row.partition(lanes.NODE)
        name, state = f"{task.id:{names}}  ", f"{words[task.id]:{states}}  "
        start: Line = [(before, "dim"), (mark if node else "", style), (after, "dim")]
        if len(task.id) > names:
            rows.append([*start, (task.id, "bold")])
            start, name = [(filler, "dim")], " " * (names + 2)
        facts = _facts(history, story)
        room = max(screen.width - len(row + name + state) - (len(facts) + 2 if facts else 0), 12)
        title = _title(task, room)
        gap = " " * (room - cell_len(title) + 2) if facts else ""
        rows.append([*start, (name, "bold"), (state, style), (title + gap, ""), (facts, "dim")])
        indent = filler + " " * (names + 2)
        room = screen.width - len(indent)
        for text, look in _remarks(story, raised[task.id], needs=not graph):
            rows.append([(indent, "dim"), (_fitted(text, room), look)])
        if screen.height:
            notes = [_fitted(f"note: {note}", room) for note in story.notes[-1:]]
        else:
            notes = [line for note in story.notes for line in _folded(f"note: {note}", room, NOTE_SIZE)]
        rows += [[(indent, "dim"), (line, "dim")] for line in notes]
    return rows


def _title(task: Task, width: int) -> str:
    """The copies of a fan-out differ only in their item, so that is what stays when a title is too long."""
    if task.spec.item and cell_len(task.title) > width:
        return _fitted(task.spec.item, width)
    return _fitted(task.title, width)


def _facts(history: History, story: Story) -> str:
    task, facts = story.task, []
    if task.is_merged:
        facts += [count(task.attempts, "attempt")] if task.attempts > 1 else []
    elif task.attempts and task.state != TaskState.DROPPED:
        left = repairs_left(task, history.project.config.budgets.repairs)
        if task.state in (TaskState.READY, TaskState.REJECTED, TaskState.FAILED):
            left += 1
        facts.append(f"attempt {task.attempts}, {max(0, left)} left")
    return "  ".join(filter(None, [*facts, figures.cost(story.spend)]))


def _remarks(story: Story, raised: list[Flag], *, needs: bool) -> list[tuple[str, str]]:
    task, found = story.task, []
    if needs and task.needs and not task.is_merged:
        found.append((f"after {', '.join(task.needs)}", "dim"))
    if task.is_merged and raised:
        more = f" (and {len(raised) - 1} more)" if len(raised) > 1 else ""
        found.append((f"{raised[0].label}{more}: {raised[0].text}", "yellow"))
    elif task.is_merged and (repaired := [seen for seen in story.sightings if seen.fate == "repaired"]):
        found.append((f"{repaired[0].finding.severity} repaired: {repaired[0].finding.summary}", "dim"))
    elif task.is_merged and story.rejections:
        found.append((f"tried again: {story.rejections[-1]}", "dim"))
    elif task.reason and task.state not in (TaskState.MERGED, TaskState.HELD, TaskState.FAILED):
        found.append((task.reason, ""))
    evaluations = [report for report in story.latest if "criteria" in report.details] if task.is_stage else []
    if left := [
        each for report in evaluations for each in report.findings if each.severity == Severity.P2 and not each.hold
    ]:
        more = f" (and {len(left) - 1} more)" if len(left) > 1 else ""
        found.append((f"P2 open{more}: {left[0].summary}", "yellow"))
    return found


def _has_something_to_teach(history: History) -> bool:
    sightings = (seen for story in history.stories.values() for seen in story.sightings)
    if not any(seen.reviewed and seen.finding.blocks for seen in sightings):
        return False
    project = history.project
    return project.repo.read(project.config.ref, record.solution_file(history.mission)) is None


def _foot(history: History, width: int) -> list[Line]:
    project, mission = history.project, history.mission
    found: list[Line] = []
    if history.is_over:
        tasks = [story.task for story in history.stories.values()]
        if kept := checkpoint.kept_work(project, mission, tasks):
            found += [[], [("Work that did not merge is kept:", "")], *([(f"  {line}", "")] for line in kept)]
    hints = []
    if history.is_over and history.begun:
        hints.append(f"Read the report: harness report {mission.id} --open")
    if history.is_over and mission.is_plan and _has_something_to_teach(history):
        hints.append(f"Turn what reviewers caught into lessons: harness learn {mission.id}")
    if history.is_over and mission.is_plan and (commands := app.how_to_run(history)):
        hints += [
            f"Run the app, at {app.ADDRESS}:",
            *(f"  {line}" for command in commands for line in command.splitlines()),
        ]
    if mission.state == MissionState.COMPLETE and mission.is_plan and (specs := _uncommitted_specs(history)):
        commit = f"git add {specs} && git commit -m 'Keep the spec' {specs}"
        hints += ["The spec is not committed. To keep it with the code, run this yourself:", f"  {commit}"]
    hints += afterwards.steps(project, mission)
    if mission.state == MissionState.STOPPED and history.begun:
        hints.append(f"Take it up again: {remaining.how_to_resume(project, mission.id)}")
    if _is_idle(history):
        hints.append(f"Nothing is driving it. To go on: {remaining.how_to_drive(mission)}")
    if merges := audits.overdue(project):
        hints.append(f"An audit is due, after {count(merges, 'merge')} without one: harness audit")
    found += [[], *([(hint, "")] for hint in hints)] if hints else []
    if error := project.store.fresh(Notified(id=mission.id)).error:
        found += [[], *_wrapped(f"The notify command failed. {error}", width, "red")]
    waits = what_waits(project, mission, width)
    return [*found, [], *waits] if waits else found


def what_waits(project: Project, mission: Mission, width: int = WIDTH) -> list[Line]:
    found: list[Line] = []
    for wait in decisions.joined(waiting.of_mission(project, mission)):
        read = {"Read": f"harness status {wait.subject}"} if wait.task else {}
        found.append([] if found else [("Waiting for you", "bold yellow")])
        found += question(replace(wait, choices=read | wait.choices), width)
    return found


def _uncommitted_specs(history: History) -> str:
    """The folder of the spec that its plan lies beside or names, as a word for the shell. Others hold drafts."""
    project, mission = history.project, history.mission
    named = json.dumps([mission.source, lookup.current_plan(project.store, mission)], ensure_ascii=False)
    own = re.search(r'\.harness/specs/[^/"]+(?=/)', named)
    if not own or not (folder := project.repo.root / own[0]).joinpath("spec.md").is_file():
        return ""
    is_new = project.repo.names("status", "--porcelain", "-uall", "--", str(folder))
    return shlex.quote(os.path.relpath(folder)) if is_new else ""


def _is_idle(history: History) -> bool:
    project, mission = history.project, history.mission
    if not mission.is_running or mission.owner or mission.iteration or control.is_driven(project, mission):
        return False
    agenda = schedule.agenda(project, mission)
    at_work = any(agent.active and not schedule.orphaned(project, agent) for agent in agenda.agents)
    return bool(agenda.starts or agenda.jobs) and not agenda.busy and not at_work


def question(wait: Decision, width: int = WIDTH) -> list[Line]:
    """A question with its answers. Their commands are never wrapped or cut, so that they can be pasted."""
    labels = {label: label.split()[0] if label.startswith("Waive") else label for label in wait.choices}
    size = max(map(len, labels.values())) + 2
    answers = [[(f"  {labels[label] + ':':{size}}", "dim"), (line, "cyan")] for label, line in wait.choices.items()]
    return [*_wrapped(wait.question, width), *([(f"  - {line}", "")] for line in wait.results), *answers]


def _wrapped(text: str, width: int, style: str = "") -> list[Line]:
    return [[(line, style)] for line in _folded(text, width)]


def _item(text: str, width: int) -> list[Line]:
    return [[(f"{'    ' if number else '  '}{line}", "")] for number, line in enumerate(_folded(text, width - 4))]


def _folded(text: str, width: int, size: int = 600) -> list[str]:
    """At most `size` characters, in lines of at most `width` columns."""
    width = max(width, 12)
    lines = textwrap.wrap(one_line(text, size), width, break_on_hyphens=False)
    return [part for line in lines for part in chop_cells(line, width)]


def _fitted(text: str, width: int) -> str:
    """One line that takes at most `width` columns, where some characters take two."""
    size = width
    while cell_len(line := one_line(text, size)) > width and size > 4:
        size -= 1
    return line


def as_text(found: list[Line]) -> str:
    return "\n".join("".join(text for text, _ in line).rstrip() for line in found)
