"""One line for each event worth telling."""

from __future__ import annotations

from harness.system.store import Event
from harness.system.text import one_line

OUTCOMES = ("merged", "rejected", "failed", "held", "blocked", "dropped")


def digest_line(event: Event) -> str:
    """A short line for an event that is an outcome, or else nothing. This is what reaches the lead's context."""
    if event.kind == "fixes" and event.data["tasks"]:
        return f"{event.task} failed its evaluation, and waits for: {', '.join(event.data['tasks'])}"
    if event.kind == "mission" or (event.kind == "transition" and event.data["new"] in OUTCOMES):
        reason = f": {event.data['reason']}" if event.data["reason"] else ""
        return one_line(f"{event.task or event.mission} {event.data['new']}{reason}", 240)
    return ""


def live_line(event: Event) -> str:
    if event.kind == "agent_started":
        return f"{event.task} {event.data['role']} started"
    if event.kind == "submitted":
        return f"{event.task} submitted {event.data['commit'][:8]}"
    if event.kind == "report" and event.data["status"] != "skipped":
        return f"{event.task} {event.data['gate']} {event.data['status']}"
    return digest_line(event)
