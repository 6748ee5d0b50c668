"""Publish a verdict: the check, one comment that is kept up to date, and the team's own mirror."""

from __future__ import annotations

from harness.ci import actions
from harness.ci.subject import Subject
from harness.door.github import checks
from harness.door.github.api import GitHub
from harness.door.github.bots import MARKER
from harness.door.github.pulls import fenced
from harness.gates.report import Report, counts, render
from harness.project import Project
from harness.system import process
from harness.system.errors import Refused
from harness.system.git import clean_environment
from harness.system.text import one_line, tail

MIRROR_SECONDS = 300
# The first of these that any gate shows decides the check's state, and opens its description.
_STATES = {"failed": ("failure", "Failed"), "error": ("error", "Not judged"), "held": ("pending", "Waits for a person")}


def set_check(github: GitHub, subject: Subject, state: str, description: str) -> None:
    # GitHub takes 140 characters here, and none outside the basic plane.
    short = one_line("".join(char for char in description if ord(char) <= 0xFFFF), 140)
    facts = {"state": state, "context": subject.check, "description": short, "target_url": actions.run_url(github)}
    github.send("POST", f"statuses/{subject.head}", **facts)


def publish(project: Project, github: GitHub, subject: Subject, reports: list[Report]) -> str:
    """Returns the check's state."""
    state, headline = subject.halt or _conclusion(reports)
    text = "\n\n".join(filter(None, [headline, render(reports)]))
    body = f"{MARKER}\n### harness: {state} at {subject.head}\n\n{fenced(text, 50_000)}"
    body += _waivers(project, subject, reports)
    set_check(github, subject, state, headline)
    actions.summarise(body)
    pull = github.get(f"pulls/{subject.number}")
    if pull["head"]["sha"] != subject.head:
        return state  # a newer commit's run has the comment
    if earlier := checks.gate_comment(github, subject.number):
        github.send("PATCH", f"issues/comments/{earlier['id']}", body=body)
    else:
        github.send("POST", f"issues/{subject.number}/comments", body=body)
    if command := project.config.ci.mirror:
        facts = {"NUMBER": str(subject.number), "URL": pull["html_url"], "BRANCH": pull["head"]["ref"], "STATE": state}
        env = clean_environment() | {f"HARNESS_PR_{name}": value for name, value in facts.items()}
        done = process.run(command, cwd=project.repo.root, env=env, timeout=MIRROR_SECONDS, stdin=text)
        if not done.ok:
            said = one_line(tail(done.output, 400), 400)
            raise Refused(f"the verdict is published, and `ci.mirror` {done.ending}: {said}")
    return state


def _conclusion(reports: list[Report]) -> tuple[str, str]:
    for status, (state, words) in _STATES.items():
        if gates := [report.gate for report in reports if report.status == status]:
            return state, f"{words}: {', '.join(gates)}"
    return "success", f"Passed ({counts(reports)})"


def _waivers(project: Project, subject: Subject, reports: list[Report]) -> str:
    config = project.config
    opinions = {name for name, gate in config.gates.items() if gate.is_waivable}
    gates = [r.gate for r in reports if r.status == "held" or (r.gate in opinions and r.status in ("failed", "error"))]
    if not gates:
        return ""
    others = "" if config.ci.waivers == "anyone" else ", other than the author,"
    lines = "\n".join(f"/harness waive {gate} {subject.head} REASON" for gate in gates)
    return f"\n\nSomeone with write access{others} can let this commit pass with a new comment:\n\n{fenced(lines)}"
