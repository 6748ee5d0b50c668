"""The jobs `push` and `watch`: put approved work on a pull request, and act on what its checks say."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from harness.door import message_hook
from harness.door.github import checks, pulls
from harness.door.github.api import GitHub, NoAnswer
from harness.engine.judging import checking
from harness.engine.state import commit_messages, delivery, lookup, rounds, writer
from harness.gates.report import Finding, Report, render
from harness.model.causes import Cause
from harness.model.events import Faulted, Held, Passed, Submitted
from harness.model.records import HoldKind, Mission, Task, TaskState
from harness.model.severity import Severity
from harness.project import Project
from harness.system import remote
from harness.system.errors import HarnessError, Refused
from harness.system.record import Json
from harness.workflows.pull_requests import after_merge

GATE = "pull request checks"


def run(project: Project, mission: Mission, task: Task, job: str) -> None:
    if task.state != TaskState.APPROVED or task.next_job != job:
        return
    try:
        (_push if job == "push" else _watch)(project, GitHub.of(project.repo), mission, task)
    except NoAnswer as error:
        writer.apply(project, task, Faulted(Cause.REMOTE, str(error), retry=TaskState.APPROVED))
    except HarnessError as error:
        writer.apply(project, task, Held(HoldKind.FAULT, str(error), back=TaskState.APPROVED))


def _push(project: Project, github: GitHub, mission: Mission, task: Task) -> None:
    branch = task.pull.branch or _branch(project, mission, task)
    pushed = task.pull.head
    # What was pushed before may be this same commit, brought up to date.
    same = task.pull.commit == task.commit
    head = pushed if same else task.commit
    pulls.push(project, mission.id, head, branch, _authority(mission), replaces=pushed)
    _note(project, task, branch=branch, head=head, commit=task.commit)
    if not task.pull.number:
        title = commit_messages.pull_request_title(project, mission, task)
        fields = {
            "head": branch,
            "base": project.config.branch,
            "title": title[:250],
            "draft": mission.is_plan,
        }
        fields["body"] = _body(project, mission, task)
        pull = pulls.create(project, github, mission.id, head, _authority(mission), fields)
        project.store.log("pull_request", mission.id, task.id, number=pull["number"], url=pull["html_url"])
        _note(project, task, number=pull["number"], url=pull["html_url"])
    _note(project, task, job="watch")


def _watch(project: Project, github: GitHub, mission: Mission, task: Task) -> None:
    store, number = project.store, task.pull.number
    found = checks.watch(github, project.config, number, checks.WATCH_SECONDS, lambda _: None, task.pull.head)
    if settled_elsewhere(project, mission, task, found.pull):
        return
    if found.state == "passed" and bring_up_to_date(project, mission, task, found.pull):
        return
    failed = [check for check in found.checks if check.state == "failed"]
    report = Report(GATE, found.pull["html_url"], tuple(_finding(github, number, check) for check in failed))
    with store.transaction():
        if not (now := _unchanged(project, task)):
            return
        if found.state == "passed" or failed:
            rounds.record(store, now, rounds.current(store, now), {GATE: report})
        if failed:
            checking.send_back(project, mission, now, [report], retry=TaskState.APPROVED)
        elif found.state == "passed":
            await_merge(project, now)
        elif found.pull["mergeable_state"] == "dirty" and now.pull.dirty != now.round:
            # The door names the conflicting paths, and gives them to a worker.
            now.pull.job, now.pull.dirty = "door", now.round
            store.put(now)
        else:
            reason = f"The checks of {now.pull.url} will not finish by themselves:\n{found.describe()}"
            writer.apply(project, now, Held(HoldKind.FAULT, reason, back=TaskState.APPROVED))


def await_merge(project: Project, task: Task) -> None:
    writer.apply(
        project, task, Held(HoldKind.MERGE, f"{task.pull.url} has passed its checks.", back=TaskState.APPROVED)
    )


def settled_elsewhere(project: Project, mission: Mission, task: Task, pull: Json) -> bool:
    """Take note if someone merged the pull request, or pushed to it. Their commits are judged like any others."""
    repo, store, head = project.repo, project.store, pull["head"]["sha"]
    if head == task.pull.head and not pull["merged"]:
        return False
    remote.fetch(repo, f"refs/pull/{pull['number']}/head")
    holds_the_work = repo.contains(head, task.commit)
    if pull["merged"] and holds_the_work:
        after_merge.record_merge(project, mission, task, pull)
        return True
    if pull["state"] == "open" and not holds_the_work:
        raise Refused(f"Someone replaced the commits of {pull['html_url']}. Push {task.pull.head} to it again.")
    rounds.protect(project, task, head)
    with store.transaction():
        if (now := _unchanged(project, task)) and pull["state"] == "open":
            now.pull.head = now.pull.commit = head
            store.put(now)
            writer.apply(project, now, Submitted(head))
        elif now:
            # It ended before this work was pushed, so the work needs a pull request of its own.
            now.pull.number, now.pull.job = 0, "push"
            store.put(now)
            writer.apply(project, now, Passed())
    return True


def bring_up_to_date(project: Project, mission: Mission, task: Task, pull: Json) -> bool:
    """Where the branch requires it, push the merge with the tip that the door's gates passed."""
    repo, head, base = project.repo, task.pull.head, task.pull.base
    if pull["mergeable_state"] != "behind" or repo.contains(head, base):
        return False
    tree, conflicts = repo.merge_tree(head, base)
    if conflicts:
        return False
    what = f"{project.config.branch} into {task.pull.branch}"
    offers = (f"Merge {what}\n", f"chore: merge {what}\n", repo.git("log", "-1", "--format=%B", task.commit, "--"))
    merged = repo.commit(tree, head, base, message=message_hook.first_accepted(repo, project.config, offers))
    rounds.protect(project, task, merged)
    pulls.push(project, mission.id, merged, task.pull.branch, _authority(mission))
    _note(project, task, head=merged)
    return True


def _unchanged(project: Project, seen: Task) -> Task | None:
    task = project.store.fresh(seen)
    return task if (task.state, task.round) == (seen.state, seen.round) else None


def _note(project: Project, task: Task, **facts: Any) -> None:
    with project.store.editing(task) as now:
        task.pull = now.pull = replace(now.pull, **facts)


def _authority(mission: Mission) -> str:
    return f"the approval of {mission.id}" if mission.is_plan else "deliver: pr"


def _branch(project: Project, mission: Mission, task: Task) -> str:
    if task.is_stage:
        return mission.target
    own = mission.is_branch and project.repo.resolve(f"refs/heads/{mission.source}")
    if own and mission.source != project.config.branch:
        return mission.source
    return f"{delivery.branch_name(mission)}-{task.id}"


def _finding(github: GitHub, number: int, check: checks.Check) -> Finding:
    detail = f"{check.note}\n{checks.evidence(github, number, check)}".strip()
    return Finding(Severity.P0, f"The check {check.name} fails on the pull request", detail=detail)


def _body(project: Project, mission: Mission, task: Task) -> str:
    store = project.store
    parts = [mission.goal]
    for each in store.all(Task, mission.id) if task.is_stage else [task]:
        reports = (
            render(rounds.latest_reports(store, each), detail=False) if each.state != TaskState.DROPPED else each.reason
        )
        parts.append(f"{each.id}: {each.title}\n{reports}")
    opening = "Gated by harness. Merge it with `harness merge`."
    if mission.is_plan and task.is_stage and (issue := lookup.current_plan(store, mission).get("closes")):
        is_whole = all(each.state != TaskState.DROPPED for each in store.all(Task, mission.id))
        opening += f"\n\n{'Closes' if is_whole else 'Part of'} {issue}"
    return f"{opening}\n\n" + pulls.fenced("\n\n".join(parts).strip())
