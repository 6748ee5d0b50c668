"""A mission or one task, as text."""

from __future__ import annotations

from dataclasses import replace

from harness.engine.scheduling import waiting
from harness.engine.state import lookup, rounds
from harness.engine.state.history import History
from harness.gates import blind_spots
from harness.gates.report import Report, counts, merged_findings, render
from harness.model.records import Mission, Task, TaskState, task_state_in_words
from harness.project import Project
from harness.report import board
from harness.system.text import count, one_line
from harness.workflows.evaluation.terms import GATE
from harness.workflows.loops import results

MAX_EARLIER = 5  # findings shown for each earlier round
_WORST_FIRST = ("fail", "cannot-verify", "pass")


def of_mission(project: Project, mission: Mission) -> str:
    return board.as_text(board.lines(History(project, mission), board.Screen()))


def of_task(project: Project, task: Task) -> str:
    """The merged report of its latest round, after what sent the earlier ones back."""
    reports = rounds.latest_reports(project.store, task)
    state = task_state_in_words(lookup.mission_of(project.store, task), task) if task.is_merged else task.state
    lines = [f"{task.ref}: {task.title}", f"{state}, {count(task.attempts, 'attempt')}. {task.reason}".rstrip()]
    lines += [
        f"note: {one_line(event.data['text'], board.NOTE_SIZE)}"
        for event in project.store.events(task.mission, task.id, "note")
    ]
    for number, round in enumerate(rounds.history(project.store, task)[:-1], 1):
        found = merged_findings(rounds.reports(task, round).values())
        lines += [f"round {number}: {finding.describe(200)}" for _, finding in found if finding.blocks][:MAX_EARLIER]
    if reports:
        lines += ["", render(reports), *blind_spots.caveat(project.config), *_evidence(reports)]
        lines += ["", f"Findings: {counts(report.without_excused() for report in reports)}"]
    if task.hold and task.hold.results:
        sources = results.sources_of(project.store, task)
        lines.append(results.page(results.with_refuted(results.join(project.store, sources)), 1, sources))
    if task.state in (TaskState.HELD, TaskState.FAILED):
        wait = replace(waiting.of_task(project, task), question="A person answers with one of:", results=())
        lines += [f"See the change: harness show {task.ref} --diff"] if task.round else []
        lines.append(board.as_text(board.question(wait)))
    return "\n".join(lines)


def _evidence(reports: list[Report]) -> list[str]:
    """An evaluator's answers, one for each criterion and score."""
    details = next((report.details for report in reports if report.gate == GATE), {})
    lines = []
    for item in sorted(details.get("criteria", []), key=lambda item: _WORST_FIRST.index(item["result"])):
        lines += [
            f"{item['result']:14}{item['id']}. {one_line(item['text'])}",
            f"{'':14}{one_line(item['evidence'], 300)}",
        ]
    for item in details.get("scores", []):
        lines.append(f"{item['score']} of 5{'':8}{item['name']}: {one_line(item['evidence'], 300)}")
    return ["", *lines] if lines else []
