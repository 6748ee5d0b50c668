"""The application that a mission built: how to start it, and how it last looked."""

from __future__ import annotations

from harness.engine.state.history import History
from harness.system.record import Json

PORT = 4173
ADDRESS = f"http://localhost:{PORT}"


def how_to_run(history: History) -> list[str]:
    """Lines for a shell, which start it as the browser gate does. Empty where there is nothing to start."""
    config = history.project.config
    gate = next((gate for gate in config.browser_gates if gate.serve), None)
    if gate is None or not any(story.task.merged for story in history.stories.values()):
        return []
    lines = [f"git switch {history.destination}"] if history.destination != config.branch else []
    lines += [config.setup.strip()] if config.setup else []
    return [*lines, f"export PORT={PORT}", gate.serve.strip()]


def last_runs(history: History) -> list[Json]:
    """Each scenario's last run on work that merged, if it left a screenshot. The happy paths come first."""
    merged = [story for story in history.merged if story.rounds]
    merged.sort(key=lambda story: max((event.number for event in story.of_kind("report")), default=0))
    # A browser gate replays all of its scenarios, so its last report also says which there still are.
    reports = {report.gate: report for story in merged for report in story.latest if "scenarios" in report.details}
    runs = [run for report in reports.values() for run in report.details["scenarios"] if run["screenshot"]]
    return sorted(runs, key=lambda run: (not run["id"].startswith(("HP-", "VIS-")), run["device"]))
