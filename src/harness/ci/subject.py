"""The context job: which commit of which pull request is judged, and what applies to it."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field, replace
from functools import cache
from urllib.parse import quote

from harness.ci import actions
from harness.config import loading as configs
from harness.config.settings import Gate
from harness.door.github.api import Declined, GitHub
from harness.door.github.checks import GATE_CHECK
from harness.gates.order import why_not_applicable
from harness.gates.report import Report
from harness.gates.work import Conflict, Work
from harness.project import Project
from harness.system import remote
from harness.system.record import Json
from harness.system.text import digest, one_line

_ORDER = re.compile(r"^/harness +(?:check|waive +(?P<gate>\S.{0,80}?)) +(?P<commit>[0-9a-f]{40})\b(?P<reason>.*)", re.M)


@dataclass(frozen=True)
class Subject:
    number: int
    head: str
    base: str
    check: str = GATE_CHECK
    waived: dict[str, str] = field(default_factory=dict)  # gate -> who waived it
    halt: list[str] = field(default_factory=list)  # the check's state and the reason, where nothing is to run

    @classmethod
    def given(cls) -> Subject:
        return cls(**json.loads(actions.setting("HARNESS_SUBJECT")))

    def work(self, project: Project) -> Work:
        """The change to judge, under the base's config even if the branch moves meanwhile. Raises Conflict."""
        project.config = configs.at_commit(project.repo, project.config, self.base)
        return replace(Work.merging(project.repo, project.config, self.base, self.head), at_door=True)

    def passed_over(self, work: Work) -> dict[str, Report]:
        """The configured gates that will not run. Commands and tests cannot be waived."""
        found = {}
        for name, gate in work.config.gates.items():
            if reason := why_not_applicable(work, gate):
                found[name] = Report(name, f"because {reason}", outcome="skipped")
            elif name in self.waived and gate.is_waivable:
                found[name] = Report(name, f"because {self.waived[name]} waived it", outcome="skipped")
        return found

    def reviews(self, work: Work) -> list[Gate]:
        skipped = self.passed_over(work)
        return [gate for gate in work.config.review_gates if gate.name not in skipped]


def artifact_name(gate: str) -> str:
    """A gate's name may hold a colon, and an artifact's may not."""
    return f"review-{digest(gate)[:8]}" if gate else "gates"


def decide(project: Project, github: GitHub) -> Subject | str:
    """The subject, or why the event has none."""
    pull = _pull_of(github, actions.event(), project.config.branch)
    if isinstance(pull, str):
        return pull
    config, head, target = project.config, pull["head"]["sha"], pull["base"]["ref"]
    subject = Subject(pull["number"], head, config.tip(project.repo))
    if target != config.branch:
        # A check belongs to a commit. Under its usual name, this would pass the commit for any pull request.
        reason = f"Skipped, because it targets {target} and the gates protect {config.branch}."
        return replace(subject, check=f"{GATE_CHECK} (other branch)", halt=["success", reason])
    admitted, waived = _orders(github, pull, anyone=config.ci.waivers == "anyone")
    forked = (pull["head"]["repo"] or {}).get("full_name") != pull["base"]["repo"]["full_name"]
    if forked and not admitted and not _can_write(github, pull["user"]["login"]):
        reason = f"It is from a fork. Someone with write access comments: /harness check {head}"
        return replace(subject, halt=["pending", reason])
    remote.fetch(project.repo, head)
    try:
        subject.work(project)
    except Conflict as error:
        return replace(subject, halt=["failure", one_line(f"It conflicts with {target} in: {', '.join(error.paths)}")])
    return replace(subject, waived=waived)


def _pull_of(github: GitHub, event: Json, protected: str) -> Json | str:
    if run := event.get("workflow_run"):
        # The event's own list of pull requests is empty for a fork.
        branch = f"{run['head_repository']['owner']['login']}:{run['head_branch']}"
        found = github.pages("pulls", state="open", head=branch)
        return max(
            found, key=lambda pull: pull["base"]["ref"] == protected, default="its branch has no open pull request"
        )
    if comment := event.get("comment"):
        if not _ORDER.search(comment["body"]):
            return "the comment is neither `/harness check COMMIT` nor `/harness waive GATE COMMIT REASON`"
        if not _can_write(github, comment["user"]["login"]):
            return "the comment's author has no write access"
    number = str(event["issue"]["number"] if comment else event["inputs"]["number"]).strip().removeprefix("#")
    if not number.isdecimal():
        return "what was given is not the number of a pull request"
    pull: Json = github.get(f"pulls/{number}")
    return pull if pull["state"] == "open" else "the pull request is closed"


def _orders(github: GitHub, pull: Json, *, anyone: bool) -> tuple[bool, dict[str, str]]:
    """What people with write access have said in comments: whether this commit may run, and what they waived."""
    admitted, waived = False, {}
    for comment in github.pages(f"issues/{pull['number']}/comments"):
        user = comment["user"] or {}
        # Anyone with write access can edit another's comment.
        if user.get("type") != "User" or comment["updated_at"] != comment["created_at"]:
            continue
        for order in _ORDER.finditer(comment["body"] or ""):
            if order["commit"] != pull["head"]["sha"] or not _can_write(github, user["login"]):
                continue
            if not order["gate"]:
                admitted = True
            elif order["reason"].strip() and (anyone or user["login"] != pull["user"]["login"]):
                waived[order["gate"]] = user["login"]
    return admitted, waived


@cache
def _can_write(github: GitHub, login: str) -> bool:
    try:
        return github.get(f"collaborators/{quote(login)}/permission")["permission"] in ("admin", "write")
    except Declined as error:
        if error.code == 404:
            return False
        raise
