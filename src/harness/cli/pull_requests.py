"""The part of `merge` that ends on GitHub."""

from __future__ import annotations

from harness.cli.context import Context, say
from harness.driver import pull_merge
from harness.engine.state import remote_target
from harness.model.records import Task
from harness.system.errors import BadInput, Refused
from harness.system.record import Json
from harness.workflows.pull_requests import after_merge


def meant(context: Context, name: str | None, number: int | None) -> Task | None:
    """The task whose pull request the caller means. With no name: the current branch's, else the only one."""
    project, repo = context.project, context.repo
    tasks = pull_merge.published(project)
    if name or number:
        return next((t for t in tasks if name in (t.mission, t.ref, t.id) or number == t.pull.number), None)
    head = repo.resolve("HEAD")
    if own := [task for task in tasks if task.commit == head and pull_merge.is_out(task)]:
        return own[0] if not repo.names("diff", "--name-only", "HEAD") else None
    if not tasks or not head or not repo.contains(project.config.ref, head):
        return None
    if len(tasks) > 1:
        raise BadInput(
            "Several pull requests are open. Name one:" + "".join(f"\n  {t.mission}  {t.pull.url}" for t in tasks)
        )
    return tasks[0]


def merge_task(context: Context, task: Task) -> Task:
    """Returns the task as it then stands."""
    if pull_merge.is_out(task) and (pull := pull_merge.of_task(context.project, context.caller, task)):
        _conclude(context, pull)
    return context.project.store.fresh(task)


def merge_number(context: Context, number: int) -> None:
    if not context.project.config.pull_requests:
        raise Refused("this repository merges locally.\nFor pull requests, commit `deliver: pr` in its config.")
    remote_target.prepare(context.project)
    _conclude(context, pull_merge.by_number(context.project, context.caller, number))


def _conclude(context: Context, pull: Json) -> None:
    say(f"GitHub merged {pull['html_url']} as {pull['merge_commit_sha'][:12]}.")
    for path in after_merge.sweep(context.project, pull):
        say(f"Removed the worktree {path}")
